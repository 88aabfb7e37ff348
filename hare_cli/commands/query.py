import os
import sys
from typing import Annotated

import typer

from hare_cli.screen import hits as screen
from hare_cli.screen.terminal import count, nearby, say, write, write_json, write_name
from hare_cli.types import Answer, Hit, Mode, Order, Rewrite

from . import common

_FILTERS, _OUTPUT = "Filters", "Output"
_WEAK_HITS = 3


def query(
    context: typer.Context,
    text: Annotated[
        str,
        typer.Argument(
            metavar="TEXT", help='What to find. "A phrase" must match exactly, word* is a prefix, and -word leaves out.'
        ),
    ],
    paths: Annotated[list[str] | None, typer.Argument(metavar="[PATH]...", help="Look only here.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", metavar="N", min=1, help="How many hits.")] = 10,
    per_file: Annotated[
        int, typer.Option(metavar="N", min=1, help="The most hits from one file, message or archive member.")
    ] = 3,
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
            metavar="WHEN",
            help="Only files changed, or mail sent, since: 2h, 3d, 2w or 2026-01-31.",
            rich_help_panel=_FILTERS,
        ),
    ] = None,
    until: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="Only files last changed, or mail sent, by then.", rich_help_panel=_FILTERS),
    ] = None,
    sort: Annotated[
        Order, typer.Option(help="Order the best hits by score, or the newest first.", rich_help_panel=_OUTPUT)
    ] = "score",
    every: Annotated[
        bool, typer.Option("--all", help="Keep weak hits, which are probably no answer.", rich_help_panel=_OUTPUT)
    ] = False,
    explain: Annotated[bool, typer.Option(help="Show what each score is made of.", rich_help_panel=_OUTPUT)] = False,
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
            until=until,
            context=lines or 0,
            sort=sort,
            explain=explain,
            rerank=rerank,
            rewrite=rewrite,
        )

    for_reading = not (json or files or vimgrep or open_best)
    kept = [hit for hit in answer.hits if every or not hit.weak or (json and not open_best)]
    _warn(answer, mode, bool(kept), for_reading)
    if open_best and kept:
        from hare_cli.screen.editor import open_hit

        open_hit(kept[0])
    elif for_reading:
        shown = answer.hits if kept else answer.hits[:_WEAK_HITS]
        write(screen.render(shown, whole=lines is not None))
    else:
        for hit in kept:
            write_json(hit) if json else _write_for_a_script(hit, files, null)
    if not kept:
        raise typer.Exit(1)


def _write_for_a_script(hit: Hit, only_files: bool, null: bool) -> None:
    if only_files:
        for path in (hit.location.path, *hit.copies):
            write_name(nearby(path), "\0" if null else "\n")
    else:
        write_name(nearby(hit.location.path), "\0" if null else "")
        sys.stdout.buffer.write(os.fsencode(screen.vimgrep(hit)[null:] + "\n"))


def _warn(answer: Answer, mode: Mode, any_kept: bool, for_reading: bool) -> None:
    if behind := answer.behind:
        which = nearby(behind[0]) + (f" and {len(behind) - 1:,} more" if behind[1:] else "")
        say(f"the index is behind on {which}; `hsearch index` catches up")
    if answer.waiting and mode != "keyword":
        share = f"{answer.waiting:,} of {count(answer.chunks, 'passage')}"
        say(f"{share} still waiting to be encoded: until then they match only by keyword")
    for typed, searched in ((correction.typed, correction.searched) for correction in answer.corrections):
        say(f'no file has "{typed}", so searched for "{searched}"; put a word in quotes to keep it as it is')
    if answer.left_out:
        say(f"left out passages with {' or '.join(answer.left_out)}; put a -word in quotes to search for it")
    if not answer.hits:
        say("nothing matched")
    elif answer.weak:
        advice = "; these are the closest" if for_reading or any_kept else "; --all gives the closest"
        say(f"nothing matched well{advice}")
