"""Prints what `query --lines` finds, in the forms that ripgrep has."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Literal

from hare_cli.screen import lines as screen
from hare_cli.screen.terminal import Span, is_styled, nearby, safe, write, write_json, write_named
from hare_cli.system.batches import batched
from hare_cli.types import MatchingLine

Form = Literal["lines", "vimgrep", "json", "files", "counts"]

_STYLED_AT_ONCE = 200  # lines


def print_lines(lines: Iterator[MatchingLine], form: Form, null: bool) -> int:
    """Print matching lines, or their files, and return how many lines there were."""
    total = 0
    for path, of_a_file in groupby(lines, lambda line: line.location.path):
        if form in ("files", "counts"):
            count = sum(1 for _ in of_a_file)
            write_named(nearby(path), [Span(str(count))] if form == "counts" else None, null)
            total += count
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
