"""Says why a file has none of the text that `read` was asked for, and what it has instead."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from hare_cli.errors import HsearchError
from hare_cli.files.paths import is_under, upwards
from hare_cli.text.excerpts import Excerpter, Extent, Stretch, is_in_member

_MOST_NAMED = 12  # members, or runs of pages, in one message


def why_absent(path: str, extent: Extent, excerpter: Excerpter) -> HsearchError:
    """Explain why a reading found no lines: the member, the page or else the lines don't exist."""
    passed = excerpter.stretches
    if not extent.is_of_a_part:
        return HsearchError(f"{path} ends before line {extent.start_line}")
    if extent.member is not None and not any(is_in_member(stretch.place, extent.member) for stretch in passed):
        return no_such_member(path, extent.member, (stretch.place.member for stretch in passed))
    title = path if extent.member is None else f"{path}, {extent.member}"
    named = [stretch for stretch in passed if excerpter.is_named(stretch.place)]
    if not named:
        return _no_such_page(title, extent, passed)
    own = [stretch for stretch in named if stretch.place.member == extent.member] or named
    if extent.page is not None:
        title = f"{title}, page {extent.page}"
    lines = _runs(line for stretch in own for line in range(stretch.first_line, stretch.last_line + 1))
    return HsearchError(f"{title} has none of those lines. Lines count from the file's start, and it has {lines}")


def no_such_member(path: str, member: str, members: Iterable[str | None]) -> HsearchError:
    """Name the members that were most likely meant: those of that name elsewhere, or else those beside it."""
    names = list(dict.fromkeys(filter(None, members)))
    if not names:
        return HsearchError(f"{path} has no messages, attachments or members")
    problem = f'{path} has no member "{member}"'
    for holder in filter(None, upwards(member)):
        if any(is_under(name, holder) for name in names):
            inside = [name for name in names if name != holder and is_under(name, holder)]
            return HsearchError(f"{problem}. {holder} holds {_some_of(inside) or 'no other'}")
    last_step = member.rpartition("/")[2].casefold()
    namesakes = [name for name in names if name.rpartition("/")[2].casefold() == last_step]
    if namesakes:
        return HsearchError(f"{problem}. Give its whole name: {_some_of(namesakes)}")
    known = set(names)
    outermost = [name for name in names if known.isdisjoint(list(upwards(name))[1:])]
    return HsearchError(f"{problem}. It has {_some_of(outermost)}")


def _no_such_page(title: str, extent: Extent, passed: Sequence[Stretch]) -> HsearchError:
    starts = list(filter(None, (stretch.page_start() for stretch in passed)))
    own = [start for start in starts if start.member == extent.member]
    if own:
        unit = own[0].unit
        pages = _runs(start.page for start in own)
        return HsearchError(f"{title} has no {unit} {extent.page} with text. Its {unit}s with text are {pages}")
    inside = (
        start.member for start in starts if start.member and is_under(start.member, extent.member or start.member)
    )
    paged = list(dict.fromkeys(inside))
    if paged:
        return HsearchError(f"{title} has no pages of its own. Name a member that has: {_some_of(paged)}")
    return no_pages(title)


def no_pages(title: str) -> HsearchError:
    return HsearchError(f"{title} has no pages: read it by its lines")


def _runs(numbers: Iterable[int]) -> str:
    """Write numbers as "1 to 4, 7"."""
    runs = []
    for _, pairs in groupby(enumerate(sorted(set(numbers))), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        runs.append(f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]))
    return _some_of(runs)


def _some_of(names: Sequence[str]) -> str:
    """List the names. Of a long list, give the first few and the last."""
    if len(names) <= _MOST_NAMED:
        return ", ".join(names)
    first = names[: _MOST_NAMED - 2]
    return f"{', '.join(first)}, {len(names) - len(first) - 1:,} others, and {names[-1]}"
