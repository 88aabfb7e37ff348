"""Which files a query may draw on."""

import os
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import lru_cache
from math import ceil

from hare_cli.files.globs import Globs
from hare_cli.files.paths import inside, is_under, upwards
from hare_cli.store.catalogue import Catalogue
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import Row
from hare_cli.store.snapshot import MemberFilter
from hare_cli.text.formats import BY_NAME, CODE, extension
from hare_cli.text.formats.results import Place
from hare_cli.types import Facets, Request

# Any other type is an extension.
TYPES = {
    "markdown": "md markdown mdx",
    "text": "txt text md rst org",
    "office": "docx pptx xlsx odt odp ods rtf doc ppt xls docm pptm xlsm xlsb",
    "web": "html htm xhtml",
    "mail": "eml emlx mbox mbx msg",
    "archive": BY_NAME["archive"].extensions,
    "table": "csv tsv tab psv xlsx xlsm xlsb xls ods",
    "subtitles": "srt vtt",
    "notebook": "ipynb",
    "python": "py pyi",
    "rust": "rs",
    "code": CODE.extensions,
    "image": "jpg jpeg png gif heic webp tif tiff bmp svg",
    "audio": "mp3 m4a wav flac ogg opus",
    "video": "mp4 mov mkv avi webm m4v",
}

_GROUPS = ", ".join(sorted(TYPES))
_KNOWN_TYPES = {*TYPES, *" ".join([*TYPES.values(), *(format.extensions for format in BY_NAME.values())]).split()}
_MOST_FOLDERS = 5000

# The store is slow to parse a long list of files. It is quicker to ask for more rows and sift them.
_LONG_LIST, _SMALLEST_SHARE = 300, 0.05
_ALWAYS = 10**12  # seconds


@dataclass(frozen=True)
class Scope:
    docs: frozenset[int] | None  # None for all
    share: float = 1.0  # of the index's passages
    some: MemberFilter = field(default_factory=MemberFilter)
    only_messages: frozenset[int] = frozenset()  # of `some.of_dates`, those whose own time is outside
    unknown: tuple[str, ...] = ()  # see `Answer`

    @property
    def listed(self) -> frozenset[int] | None:
        """The files to give the store as a filter, or None if `allows` has to do the work."""
        return None if self.docs and len(self.docs) > _LONG_LIST and self.share >= _SMALLEST_SHARE else self.docs

    def allows(self, doc: int) -> bool:
        return self.docs is None or doc in self.docs

    def allows_row(self, row: Row) -> bool:
        doc, place, some = row.key.doc, row.passage.place or Place(), self.some
        if doc in some.of_types and place.extension not in some.extensions:
            return False
        if doc in some.of_dates and place.mail and place.mail.date is not None:
            return some.times[0] <= place.mail.date < some.times[1]
        return self.allows(doc) and doc not in self.only_messages

    def rows_for(self, wanted: int) -> int:
        """How many rows to ask for, to be left with about `wanted`."""
        return int(wanted / self.share) if self.listed is None else wanted


def scope_of(files: Catalogue, request: Request) -> Scope:
    has_times = request.since is not None or request.until is not None
    if not (request.paths or request.globs or request.bounds or request.types or has_times):
        return Scope(None)
    return _scope(files, request.paths, request.globs, request.bounds, request.types, request.since, request.until)


@lru_cache(maxsize=4)  # Search as you type repeats its filters.
def _scope(
    files: Catalogue,
    paths: tuple[str, ...],
    globs: tuple[str, ...],
    bounds: tuple[str, ...],
    types: tuple[str, ...],
    since: float | None,
    until: float | None,
) -> Scope:
    records, some, only_messages = files.all(), MemberFilter(), frozenset[int]()
    unknown = []
    if bounds:
        records = _globbed(records, bounds)
    if paths:
        prefixes = tuple(map(inside, paths))
        records = [record for record in records if record.path.startswith(prefixes) or record.path in paths]
        empty = [path for path in paths if not any(is_under(record.path, path) for record in records)]
        unknown += [f"nothing of {path} is in the index" for path in empty]
    if globs:
        records = _globbed(records, globs)
    if types:
        names = [name.strip().lower().lstrip(".") for listed in types for name in listed.split(",")]
        suffixes = {suffix for name in names for suffix in TYPES.get(name, name).split()}
        odd = [name for name in names if name not in _KNOWN_TYPES and name not in _types_in(files)]
        unknown += [f'no indexed file has the type "{name}": give an extension, or one of {_GROUPS}' for name in odd]
        whole = [record for record in records if not suffixes.isdisjoint(_extensions_of(record))]
        docs = {record.doc for record in whole}
        holders = [own for own in records if own.doc not in docs and not suffixes.isdisjoint(own.tally.extensions)]
        wanted = frozenset().union(*(record.tally.extensions for record in holders)) & suffixes
        records, some = whole + holders, MemberFilter(of_types={record.doc for record in holders}, extensions=wanted)
    if (since, until) != (None, None):
        start, end = -_ALWAYS if since is None else since, _ALWAYS if until is None else until
        timely = {record.doc for record in records if int(start * 1e9) <= record.stamp.mtime < int(end * 1e9)}
        dated = {own.doc for own in records if (dates := own.tally.dates) and dates[0] < end and start <= dates[1]}
        # A message goes by its date. An archive can hold other things beside messages.
        records = [own for own in records if own.doc in dated or (own.doc in timely and not _is_all_dated(own))]
        mixed = {own.doc for own in records if own.tally.dates and not (_is_all_dated(own) and _is_one_date(own))}
        some, only_messages = some._replace(of_dates=mixed, times=(ceil(start), ceil(end))), frozenset(mixed - timely)
    passages = sum([record.passages for record in records])
    share = passages / max(files.passages, 1)
    return Scope(frozenset(record.doc for record in records), share, some, only_messages, tuple(unknown))


def facets_of(files: Catalogue, roots: Collection[str]) -> Facets:
    """`roots` are the folders that were named."""
    folders = Counter[str]()
    for folder, count in Counter(os.path.dirname(record.path) for record in files.all()).items():
        folders.update({above: count for above in upwards(folder) if any(is_under(above, root) for root in roots)})
    return Facets(dict(_types_in(files).most_common()), dict(folders.most_common(_MOST_FOLDERS)))


@lru_cache(maxsize=1)
def _types_in(files: Catalogue) -> Counter[str]:
    """Extensions and groups, each with its number of files."""
    types = Counter[str]()
    for own, count in Counter(record.tally.extensions.union(_extensions_of(record)) for record in files.all()).items():
        groups = [group for group, suffixes in TYPES.items() if not own.isdisjoint(suffixes.split())]
        types.update(dict.fromkeys(filter(None, (*groups, *sorted(own))), count))
    return types


def _extensions_of(record: FileRecord) -> tuple[str, str]:
    """A mailbox, or a Maildir's message, needn't have one."""
    return extension(record.path), {"mail": "eml", "mailbox": "mbox"}.get(record.format.name, "")


def _is_all_dated(record: FileRecord) -> bool:
    return bool(record.tally.dates) and record.format.name in ("mail", "outlook", "mailbox")


def _is_one_date(record: FileRecord) -> bool:
    return len(set(record.tally.dates or ())) == 1


def _globbed(records: list[FileRecord], globs: tuple[str, ...]) -> list[FileRecord]:
    passes = Globs(globs).passes
    return [record for record in records if passes(record.path)]
