"""The options that `query`, `browse` and `mcp` share."""

import os
import re
from collections.abc import Sequence
from typing import Annotated

import typer

from hare_cli.api import Hsearch
from hare_cli.errors import HsearchError, Missing
from hare_cli.queries.times import parse_since
from hare_cli.screen.terminal import nearby, say
from hare_cli.types import Like, Mode

from .common import options_in
from .slips import for_loose_words


def check_time(option: typer.CallbackParam, when: str | None) -> str | None:
    """Check that an option's value is an age, a date or a time, and return it unchanged."""
    if when:
        parse_since(when, option.opts[0])
    return when


_AS_A_PATH = re.compile(r"(?:\.{0,2}|~)/\S*$")
_filter = options_in("Filters")


Paths = Annotated[list[str] | None, typer.Argument(metavar="[PATH]...", help="Look only here.")]
LikeOption = Annotated[
    str | None,
    typer.Option(
        "--like",
        metavar="FILE[:LINE]",
        help="Find what resembles this file, or its passage at that line. Every argument is then a path.",
    ),
]
Regex = Annotated[
    str | None,
    typer.Option("--regex", "-e", metavar="PATTERN", help="Only where a line matches this, in RE2's syntax."),
]
Limit = Annotated[int, typer.Option("--limit", "-n", metavar="N", min=1, help="How many hits.")]
PerFile = Annotated[
    int, typer.Option(metavar="N", min=1, help="The most hits from one file, message or archive member.")
]
ModeOption = Annotated[
    Mode, typer.Option("--mode", metavar="MODE", help="Rank by meaning (semantic), by keyword, or by both (hybrid).")
]
Globs = Annotated[list[str] | None, _filter("--glob", "-g", metavar="GLOB", help="Only paths that match; ! excludes.")]
Types = Annotated[
    list[str] | None,
    _filter("--type", "-t", metavar="TYPE", help="Only this extension, or a group such as office or code."),
]
Since = Annotated[
    str | None,
    _filter(
        metavar="WHEN",
        callback=check_time,
        help="Only files changed, mail sent or records logged since: 2h, tuesday, 'last March', 18:05 or 2026-01.",
    ),
]
Until = Annotated[
    str | None, _filter(metavar="WHEN", callback=check_time, help="Only those changed, sent or logged before then.")
]


def subject_of(
    hsearch: Hsearch, text: str | None, paths: list[str], like: str | None, regex: str | None = None
) -> tuple[str | Like | None, list[str]]:
    """Work out from a command's arguments what to look for, and in which paths. With --like, `text` is a path too.

    So it is with --regex, if there is such a path or it is written as one.
    """
    if regex is not None and like is None and (text is None or os.path.lexists(text) or _AS_A_PATH.match(text)):
        return "", [hsearch.locate(path) for path in (paths if text is None else [text, *paths])]
    try:
        if like is None:
            return text, [hsearch.locate(path) for path in paths]
        named = paths if text is None else [text, *paths]
        within = [hsearch.locate(path) for path in named]
    except Missing as error:
        advice = (
            "With --like, every argument is a path to look in" if like else for_loose_words(text or "", paths, error)
        )
        raise HsearchError(f"{error}. {advice}" if advice else str(error)) from error
    example = _like_of(like)
    return Like(hsearch.locate(example.path), example.line), within


def say_what_is_lacking(unknown: Sequence[str], behind: Sequence[str]) -> None:
    """Tell the user what was asked for that the index doesn't have, and which files it is behind on."""
    for sentence in unknown:
        say(sentence)
    if behind:
        which = nearby(behind[0])
        if len(behind) > 1:
            which += f" and {len(behind) - 1:,} more"
        unless = "" if os.path.lexists(behind[0]) else ", unless a disk is unplugged"
        say(f"the index is behind on {which}; `hsearch index` catches up{unless}")


def _like_of(word: str) -> Like:
    """Parse FILE or FILE:LINE, dropping any column or last line. If a file has that whole name, it is what is meant."""
    found = None if os.path.lexists(word) else re.fullmatch(r"(.+?):(\d{1,12})(?:[:-]\d+)?:?", word, re.DOTALL)
    return Like(found[1], int(found[2])) if found else Like(word)
