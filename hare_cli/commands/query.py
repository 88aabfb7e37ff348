import os
import sys
from typing import Annotated

import typer

from hare_cli.screen import hits as screen
from hare_cli.screen.terminal import count, nearby, say, write, write_json, write_name
from hare_cli.types import Answer, Mode, Rewrite

from . import common

_FILTERS, _OUTPUT = "Filters", "Output"
_WEAK_HITS = 3


def query(
    context: typer.Context,
    text: Annotated[str, typer.Argument(metavar="TEXT", help='What to find. "A quoted phrase" must match exactly.')],
    paths: Annotated[list[str] | None, typer.Argument(metavar="[PATH]...", help="Look only here.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", metavar="N", min=1, help="How many hits.")] = 10,
    per_file: Annotated[int, typer.Option(metavar="N", min=1, help="The most hits from one file.")] = 3,
    mode: Annotated[Mode, typer.Option(help="Rank by meaning, by keywords, or by both.")] = "hybrid",
    rerank: Annotated[bool, typer.Option(help="Rescore the best passages token by token. Slower.")] = False,
    rewrite: Annotated[
        Rewrite | None, typer.Option(help="Have a language model that you have set up expand the query first.")
    ] = None,
    glob: Annotated[
        list[str] | None,
        typer.Option(
            "--glob", "-g", metavar="GLOB", help="Only paths that match; ! excludes.", rich_help_panel=_FILTERS
        ),
    ] = None,
    types: Annotated[
        list[str] | None,
        typer.Option(
            "--type",
            "-t",
            metavar="TYPE",
            help="Only this extension, or a group such as office or code.",
            rich_help_panel=_FILTERS,
        ),
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(
            metavar="WHEN", help="Only files changed since: 2h, 3d, 2w or 2026-01-31.", rich_help_panel=_FILTERS
        ),
    ] = None,
    lines: Annotated[
        int | None,
        typer.Option(
            "--context",
            "-C",
            metavar="N",
            min=0,
            help="Show whole passages, and N lines around each.",
            rich_help_panel=_OUTPUT,
        ),
    ] = None,
    files: Annotated[
        bool, typer.Option("--files-with-matches", "-l", help="Print only the files.", rich_help_panel=_OUTPUT)
    ] = False,
    null: Annotated[
        bool, typer.Option("--null", "-0", help="End each path with NUL.", rich_help_panel=_OUTPUT)
    ] = False,
    vimgrep: Annotated[
        bool, typer.Option("--vimgrep", help="Print path:line:column:text.", rich_help_panel=_OUTPUT)
    ] = False,
    open_best: Annotated[
        bool, typer.Option("--open", help="Open the best hit in $EDITOR, at its line.", rich_help_panel=_OUTPUT)
    ] = False,
    json: common.Json = False,
    engine: common.Engine = None,
    model: common.Model = None,
    dims: common.Dims = None,
    device: common.DeviceOption = "auto",
    no_daemon: common.NoDaemon = False,
) -> None:
    """Find passages by meaning and by keywords."""
    with common.opened(context, no_daemon, engine, model, dims, device) as hsearch:
        answer = hsearch.search(
            text,
            *paths or (),
            limit=limit,
            per_file=1 if files else per_file,
            mode=mode,
            globs=glob or (),
            types=types or (),
            since=since,
            context=lines or 0,
            rerank=rerank,
            rewrite=rewrite,
        )

    hits, for_reading = answer.hits, not (json or files or vimgrep)
    _warn(answer, mode, for_reading)
    if not hits:
        raise typer.Exit(1)
    if open_best:
        from hare_cli.screen.editor import open_hit

        open_hit(hits[0])
    elif for_reading:
        write(screen.render(hits[:_WEAK_HITS] if answer.weak else hits, whole=lines is not None))
    for hit in hits if not (open_best or for_reading) else ():
        if json:
            write_json(hit)
        elif files:
            write_name(nearby(hit.location.path), "\0" if null else "\n")
        else:
            write_name(nearby(hit.location.path), "\0" if null else "")
            sys.stdout.buffer.write(os.fsencode(screen.vimgrep(hit)[null:] + "\n"))


def _warn(answer: Answer, mode: Mode, for_reading: bool) -> None:
    if behind := answer.behind:
        which = nearby(behind[0]) if len(behind) == 1 else count(len(behind), "file")
        say(f"the index is behind: {which} changed or can't be read; `hsearch index` catches up")
    if answer.waiting and mode != "keyword":
        share = f"{answer.waiting:,} of {count(answer.chunks, 'passage')}"
        say(f"{share} still waiting to be encoded: until then they match only by keyword")
    if not answer.hits:
        say("nothing matched")
    elif answer.weak:
        say("nothing matched well" + ("; these are the closest" if for_reading else ""))
