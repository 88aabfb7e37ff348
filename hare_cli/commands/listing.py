import os
from typing import Annotated

import typer

from hare_cli.errors import HsearchError
from hare_cli.queries.syntax import conditions_in
from hare_cli.screen import items as screen
from hare_cli.screen.links import links_to
from hare_cli.screen.terminal import nearby, say, write, write_json, write_named

from . import common, reaching, searching

_MOST_LINKED = 20  # A link to an attachment takes a copy of it.
_output = common.options_in("Output")


def list_items(
    context: typer.Context,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH or FILTER]...", help="Where to look, and filters such as from:anna or type:pdf."),
    ] = None,
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", metavar="N", min=1, help="How many. By default, all.")
    ] = None,
    glob: searching.Globs = None,
    types: searching.Types = None,
    since: searching.Since = None,
    until: searching.Until = None,
    files: Annotated[bool, _output("--files-with-matches", "-l", help="Print only the files, each once.")] = False,
    null: Annotated[bool, _output("--null", "-0", help="As -l, and end each path with NUL.")] = False,
    save: reaching.Save = None,
    color: common.Color = "auto",
    json: common.Json = False,
    engine: common.Engine = None,
    model: common.Model = None,
    dims: common.Dims = None,
    no_daemon: common.NoDaemon = False,
) -> None:
    """List files, messages and attachments by filters alone, newest first."""
    if json and (files or null or save):
        raise HsearchError("--json can't go with -l, -0 or --save")
    for word in words or ():
        if word.endswith(":") and not os.path.lexists(word):
            raise HsearchError(f"{word} has no value: put no space after its colon")
    filters = [_as_in_a_query(word) for word in words or () if _is_for_the_query(word)]
    paths = [word for word in words or () if not _is_for_the_query(word)]
    is_all_saved = True
    with common.opened(context, no_daemon, engine, model, dims) as hsearch:
        listing = hsearch.items(
            *paths, query=" ".join(filters), limit=limit, globs=glob or (), types=types or (), since=since, until=until
        )
        if save is not None:
            is_all_saved = reaching.save_all(hsearch, listing.items, save, null)
        is_for_reading = not (json or files or null) and save is None
        links = links_to(hsearch, (item.location for item in listing.items[:_MOST_LINKED])) if is_for_reading else {}
    if is_for_reading:
        write(screen.render(listing.items, links))
    elif json:
        for item in listing.items:
            write_json(item)
    elif save is None:
        for path in dict.fromkeys(item.location.path for item in listing.items):
            write_named(nearby(path), None, null)

    searching.say_what_is_lacking(listing.unknown, listing.behind)
    if listing.more:
        say(f"{listing.more:,} more; see -n")
    if not listing.items:
        say("nothing passes these filters")
    if not listing.items or not is_all_saved:
        raise typer.Exit(2 if listing.items else 1)


def _is_for_the_query(word: str) -> bool:
    """Say whether an argument is a filter, or several, and not a path."""
    return not os.path.lexists(word) and (word == "OR" or bool(conditions_in(word)))


def _as_in_a_query(word: str) -> str:
    """Put back the quotes that a shell takes from the argument from:"Anna Lee"."""
    name, _, value = word.strip().partition(":")
    has_lost_quotes = " " in value and not {":", '"'} & set(value)
    return f'{name}:"{value}"' if has_lost_quotes else word
