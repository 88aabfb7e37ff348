"""Prints what `query --lines` finds, in the forms that ripgrep has."""

import sys
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import Literal

import typer

from hare_cli.screen import lines as screen
from hare_cli.screen.terminal import Span, count, is_styled, nearby, safe, say, write, write_json, write_named
from hare_cli.system.batches import batched
from hare_cli.types import MatchingLine

Form = Literal["lines", "vimgrep", "json", "files", "counts"]

_STYLED_AT_ONCE = 200  # lines
_MOST_COUNTED = 10_000  # of the lines that aren't printed


def print_all(lines: Iterator[MatchingLine], form: Form, null: bool, limit: int | None) -> None:
    """Print matching lines up to any limit, and say how many that keeps out."""
    printed = _print_lines(islice(lines, limit), form, null)
    sys.stdout.flush()
    if not printed:
        say("no line matched; a plain word must be there whole, while word* and --regex can match a part of one")
        raise typer.Exit(1)
    left = _count_of(lines, 0)
    if left:
        say(f"{left} left out: see -n")


def lines_left(lines: Iterator[MatchingLine], printed: int) -> str | None:
    """Say how many more matching lines the index has than were printed, or return None for none."""
    left = _count_of(lines, printed)
    return left and f"{left} in the index: --lines gives them all"


def _count_of(lines: Iterator[MatchingLine], printed: int) -> str | None:
    """Say how many of some lines weren't printed, or return None for none. Counting stops at a bound."""
    left = sum(1 for _ in islice(lines, printed + _MOST_COUNTED)) - printed
    if left <= 0:
        return None
    return ("at least " if left == _MOST_COUNTED else "") + count(left, "more matching line")


def _print_lines(lines: Iterator[MatchingLine], form: Form, null: bool) -> int:
    """Print matching lines, or their files, and return how many lines there were."""
    total = 0
    for path, of_a_file in groupby(lines, lambda line: line.location.path):
        if form in ("files", "counts"):
            in_this_file = sum(1 for _ in of_a_file)
            write_named(nearby(path), [Span(str(in_this_file))] if form == "counts" else None, null)
            total += in_this_file
            continue
        for batch in batched(of_a_file, _STYLED_AT_ONCE):
            _print_some(batch, nearby(path), form, null)
            total += len(batch)
    return total


def _print_some(lines: Iterable[MatchingLine], path: str, form: Form, null: bool) -> None:
    if form == "json":
        for line in lines:
            write_json(line)
        return
    rests = [screen.after_the_path(line, with_column=form == "vimgrep") for line in lines]
    if is_styled() and not null:
        write([Span(safe(path), "magenta"), Span(":"), *rest] for rest in rests)
    else:
        for rest in rests:
            write_named(path, rest, null)
