import os
from pathlib import Path
from typing import Annotated

import typer

from hare_cli.engines.spec import EngineError
from hare_cli.errors import HsearchError, explain
from hare_cli.files.pipe import Keeper, stream_path
from hare_cli.job import Message
from hare_cli.screen import reports
from hare_cli.screen.hits import render_match
from hare_cli.screen.terminal import say, write, write_json
from hare_cli.search.request import clean_query

from . import common


def tail(
    context: typer.Context,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Files that grow, or - for a pipe.", readable=False)
    ],
    watch: Annotated[bool, typer.Option("--watch", "-w", help="Keep following, as tail -F does.")] = False,
    queries: Annotated[
        list[str] | None,
        typer.Option(
            "--query", "-q", metavar="TEXT", help="Print each new line that means this; or, without --watch, the best."
        ),
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="COSINE", min=-1, max=1, help="How close a line must be to match.")
    ] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", metavar="N", min=1, help="How many best matches.")] = 10,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="What to keep a pipe's text as.")] = None,
    json: common.Json = False,
    engine: common.Engine = None,
    model: common.Model = None,
    dims: common.Dims = None,
    device: common.DeviceOption = "auto",
    trust: common.Trust = False,
    no_daemon: common.NoDaemon = False,
) -> None:
    """Index what is new in growing files, resuming from their saved states."""
    client, queries = common.client_of(context, no_daemon), [clean_query(query) for query in queries or []]
    if (Path("-") in files) != (name is not None):
        raise HsearchError("a pipe needs a name, and only a pipe has one: `hsearch tail - --name NAME`")
    files = [_checked(file, watch) for file in files if file != Path("-")]
    keeper = None
    if name is not None:
        files.append(stream_path(client.home, name))
        keeper = Keeper(client.home, files[-1])
    # Taken now, so that lines written while the model loads count as new.
    starts = {os.path.abspath(file): (status.st_ino, status.st_size) for file in files if (status := _status(file))}
    arguments = {
        "files": {os.path.abspath(file): common.real(file) for file in files},
        "starts": starts if watch or keeper else None,
        "queries": queries,
        "live_queries": watch,
        "threshold": threshold,
        "limit": limit,
        "choice": common.choice_of(engine, model, dims, device),
    }
    matched = False

    def show(match: Message) -> None:
        write_json(match) if json else write([render_match(match, len(queries) > 1)])

    def on_event(event: Message) -> None:
        nonlocal matched
        kind = event.pop("event")
        if kind == "match":
            matched = True
            show(event)
        elif kind == "position":  # where to go on from, should the resident process die
            starts.update(event["starts"])
        elif kind == "following" and watch:
            say("following; Ctrl-C stops")
        elif kind == "file" and watch and (event.pop("first") or not queries):
            write_json(event) if json and not queries else say(reports.tailed(event))

    if keeper:
        say(f"keeping the pipe's text in {files[-1]}")
        keeper.start()
    try:
        result = common.run(client, "tail", arguments, on_event, trust, keeper.ended if keeper else None)
    except (HsearchError, EngineError) as error:
        if not keeper:
            raise
        say(f"{explain(error)}; still keeping the pipe's text")
        keeper.wait()
        raise typer.Exit(2) from error
    if keeper:
        keeper.wait()
    matches = result.pop("matches")
    for file in result["files"]:
        say(reports.tailed(file))
    for match in matches:
        show(match)
    if json and not queries:
        write_json(result)
    if any(file["skipped"] for file in result["files"]):
        raise typer.Exit(2)
    if queries and not (matches or matched):
        say("nothing matched well; --threshold lowers the bar")
        raise typer.Exit(1)


def _checked(file: Path, may_be_absent: bool) -> Path:
    if not may_be_absent:
        common.existing(file)
    if file.exists() and not file.is_file():
        way = "use `hsearch index`" if file.is_dir() else "pipe it to `hsearch tail - --name NAME`"
        raise HsearchError(f"{file} is not a regular file: {way}")
    return file


def _status(file: Path) -> os.stat_result | None:
    return file.stat() if file.exists() else None
