import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from hare_cli.errors import HsearchError
from hare_cli.queries.syntax import conditions_in
from hare_cli.screen.terminal import say, write, write_json
from hare_cli.types import EventList

from . import common
from .searching import check_time

_ON_A_TERMINAL = 50  # rows, unless -n is given
_AROUND = 40


def events(
    context: typer.Context,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Logs, folders, or - for a pipe. With none, all indexed logs."),
    ] = None,
    queries: Annotated[
        list[str] | None,
        typer.Option("--query", "-q", metavar="TEXT", help="Only records with these words and fields: level>=error."),
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="WHEN", callback=check_time, help="Only records from then on: 2h, 18:05 or 2026-01-31."),
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="WHEN", callback=check_time, help="Only records before then.")
    ] = None,
    new: Annotated[
        bool, typer.Option("--new", help="Only kinds that first came after --since, or come far more often since.")
    ] = False,
    timeline: Annotated[
        bool, typer.Option("--timeline", help="Give the records themselves, in one order, with repeats folded.")
    ] = False,
    around: Annotated[
        str | None, typer.Option(metavar="TIME", callback=check_time, help="Centre the timeline on this moment.")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option("--limit", "-n", metavar="N", min=1, help="How many rows. A terminal gets 50, and --around 40."),
    ] = None,
    color: common.Color = "auto",
    json: common.Json = False,
    no_daemon: common.NoDaemon = False,
) -> None:
    """List the kinds of event in logs, what is new among them, or their timeline."""
    from hare_cli.screen import events as screen

    is_a_timeline = timeline or around is not None
    if new and is_a_timeline:
        raise HsearchError("--new lists kinds of event, so it can't go with --timeline or --around")
    conditions = [word for word in paths or () if _is_a_condition(word)]
    named = [word for word in paths or () if word not in conditions]
    query = " ".join([*(queries or ()), *conditions]) or None
    if limit is None and around:
        limit = _AROUND
    elif limit is None and sys.stdout.isatty() and not json:
        limit = _ON_A_TERMINAL

    with common.opened(context, no_daemon) as hsearch, _as_files(named) as (named, piped):
        if is_a_timeline:
            listed = hsearch.timeline(*named, query=query, since=since, until=until, around=around, limit=limit)
        else:
            listed = hsearch.events(*named, query=query, since=since, until=until, new=new, limit=limit)
    listed = replace(
        listed, events=tuple(replace(event, path=piped.get(event.path, event.path)) for event in listed.events)
    )
    if not listed.events:
        say(_why_none(listed, new, bool(query or since or until)))
        raise typer.Exit(1)
    if json:
        for event in listed.events:
            write_json(event)
    else:
        write(screen.timeline(listed) if is_a_timeline else screen.kinds(listed))
    if listed.more or not json:
        say(screen.summary(listed, is_a_timeline))


@contextmanager
def _as_files(words: list[str]) -> Iterator[tuple[list[str], dict[str, str]]]:
    """Expand any globs, and copy any pipes into temporary files. Provide the paths, and the pipes' names by theirs."""
    import glob
    import shutil
    import tempfile

    paths = []
    piped = {}
    with ExitStack() as stack:
        for word in words:
            if word == "-" or Path(word).is_fifo():
                copy = os.path.join(os.path.realpath(stack.enter_context(tempfile.TemporaryDirectory())), "pipe.log")
                with open(0 if word == "-" else word, "rb", closefd=word != "-") as pipe, open(copy, "wb") as file:
                    shutil.copyfileobj(pipe, file)
                piped[copy] = word
                paths.append(copy)
            else:
                matches = [] if os.path.lexists(word) else sorted(glob.glob(word, recursive=True))
                paths += matches or [word]
        yield paths, piped


def _is_a_condition(word: str) -> bool:
    """Say whether an argument is a condition such as level>=error, and no file's name."""
    conditions = [condition for condition in conditions_in(word) if condition.operator != ":"]
    return len(conditions) == len(word.split()) > 0 and not os.path.lexists(word)


def _why_none(listed: EventList, new: bool, is_narrowed: bool) -> str:
    if not listed.logs:
        return "no logs were found; name the files themselves, or see `hsearch status` for what is left out"
    if new:
        return "nothing is new"
    if is_narrowed and listed.start and listed.end:
        from hare_cli.screen.events import span_of

        return f"no record matched; the logs run {span_of(listed)}"
    return "no record matched" if is_narrowed else "the logs have no records"
