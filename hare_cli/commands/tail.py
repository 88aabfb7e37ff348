from contextlib import nullcontext
from typing import Annotated

import typer

from hare_cli.api import Pipe
from hare_cli.errors import HsearchError
from hare_cli.screen import reports
from hare_cli.screen.as_json import as_json
from hare_cli.screen.hits import render_match
from hare_cli.screen.terminal import say, write, write_json
from hare_cli.types import Event, Grew, Match, Started

from . import common
from .piping import to_its_end


def tail(
    context: typer.Context,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Files that grow, or - for a pipe.")],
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
    include_secrets: common.IncludeSecrets = None,
    json: common.Json = False,
    engine: common.Engine = None,
    model: common.Model = None,
    dims: common.Dims = None,
    device: common.DeviceOption = "auto",
    trust: common.Trust = False,
    no_daemon: common.NoDaemon = False,
) -> None:
    """Index what is new in growing files, resuming from their saved states."""
    if ("-" in files) != (name is not None):
        raise HsearchError("a pipe needs a name, and only a pipe has one: `hsearch tail - --name NAME`")
    queries, matched, started = queries or [], False, False

    def show(match: Match) -> None:
        nonlocal matched
        matched = True
        write_json(match) if json else write([render_match(match, len(queries) > 1)])

    def on_event(event: Event) -> None:
        nonlocal started
        if isinstance(event, Started) and watch and not started:
            started = True
            say("following; Ctrl-C stops")
        elif isinstance(event, Grew) and watch and (not queries or (event.first and not started)):
            write_json(event.file) if json and not queries else say(reports.tailed(event.file))

    with common.opened(context, no_daemon, engine, model, dims, device, trust, on_event) as hsearch:
        pipe = None if name is None else hsearch.keep(name)
        given: list[str | Pipe] = [*(file for file in files if file != "-"), *([pipe] if pipe else [])]
        with to_its_end(pipe) if pipe else nullcontext():
            if watch:
                following = hsearch.follow(
                    *given, queries=queries, threshold=threshold, include_secrets=include_secrets
                )
                for match in following:
                    show(match)
                result = following.result
            else:
                result = hsearch.tail(
                    *given, queries=queries, threshold=threshold, limit=limit, include_secrets=include_secrets
                )
    assert result
    for file in result.files:
        say(reports.tailed(file))
    for match in result.matches:
        show(match)
    if json and not queries:
        write_json(result.summary, files=[as_json(file) for file in result.files])
    if any(file.skipped for file in result.files):
        raise typer.Exit(2)
    if queries and not matched:
        say("nothing matched well; --threshold lowers the bar")
        raise typer.Exit(1)
