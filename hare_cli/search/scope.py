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
_EXTENSION_LISTS = [*TYPES.values(), *(format.extensions for format in BY_NAME.values())]
_KNOWN_TYPES = {*TYPES, *" ".join(_EXTENSION_LISTS).split()}
_MOST_FOLDERS = 5000

# The store is slow to parse a long list of files. It is quicker to ask for more rows and sift them.
_LONG_LIST = 300
_SMALLEST_SHARE = 0.05
_ALWAYS = 10**12  # seconds


@dataclass(frozen=True)
class Scope:
    docs: frozenset[int] | None  # None for all
    share: float = 1.0  # of the index's passages
    members: MemberFilter = field(default_factory=MemberFilter)
    only_messages: frozenset[int] = frozenset()  # files that hold messages of the right time, and aren't of it
    unknown: tuple[str, ...] = ()  # see `Answer`

    @property
    def listed(self) -> frozenset[int] | None:
        """Gives the files for the store to filter by, or None if `allows` has to do the work."""
        if self.docs and len(self.docs) > _LONG_LIST and self.share >= _SMALLEST_SHARE:
            return None
        return self.docs

    def allows(self, doc: int) -> bool:
        return self.docs is None or doc in self.docs

    def allows_row(self, row: Row) -> bool:
        """Tells whether a row is in scope, going by its member's type and date where those count."""
        doc = row.key.doc
        place = row.passage.place or Place()
        if doc in self.members.of_types and place.extension not in self.members.extensions:
            return False
        if doc in self.members.of_dates and place.mail and place.mail.date is not None:
            start, end = self.members.times
            return start <= place.mail.date < end
        return self.allows(doc) and doc not in self.only_messages

    def rows_for(self, wanted: int) -> int:
        """Gives how many rows to ask for, to be left with about `wanted`."""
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
    builder = _ScopeBuilder(files)
    if bounds:
        builder.by_globs(bounds)
    if paths:
        builder.by_paths(paths)
    if globs:
        builder.by_globs(globs)
    if types:
        builder.by_types(types)
    if since is not None or until is not None:
        builder.by_time(-_ALWAYS if since is None else since, _ALWAYS if until is None else until)
    return builder.scope()


class _ScopeBuilder:
    """Starts with all of an index's files, and narrows them by one filter after another."""

    def __init__(self, files: Catalogue) -> None:
        self._files = files
        self._records = files.all()
        self._members = MemberFilter()
        self._only_messages: frozenset[int] = frozenset()
        self._unknown: list[str] = []

    def scope(self) -> Scope:
        docs = frozenset(record.doc for record in self._records)
        share = sum([record.passages for record in self._records]) / max(self._files.passages, 1)
        return Scope(docs, share, self._members, self._only_messages, tuple(self._unknown))

    def by_globs(self, globs: tuple[str, ...]) -> None:
        passes = Globs(globs).passes
        self._records = [record for record in self._records if passes(record.path)]

    def by_paths(self, paths: tuple[str, ...]) -> None:
        prefixes = tuple(map(inside, paths))
        self._records = [record for record in self._records if record.path.startswith(prefixes) or record.path in paths]
        for path in paths:
            if not any(is_under(record.path, path) for record in self._records):
                self._unknown.append(f"nothing of {path} is in the index")

    def by_types(self, types: tuple[str, ...]) -> None:
        """Keeps the files of these types, and of other files only the members of these types."""
        names = [name.strip().lower().lstrip(".") for listed in types for name in listed.split(",")]
        for name in names:
            if name not in _KNOWN_TYPES and name not in _types_in(self._files):
                self._unknown.append(f'no indexed file has the type "{name}": give an extension, or one of {_GROUPS}')
        extensions = {suffix for name in names for suffix in TYPES.get(name, name).split()}
        whole = []
        holders = []
        for record in self._records:
            if not extensions.isdisjoint(_extensions_of(record)):
                whole.append(record)
            elif not extensions.isdisjoint(record.tally.extensions):
                holders.append(record)
        held = frozenset().union(*(record.tally.extensions for record in holders))
        self._records = whole + holders
        self._members = self._members._replace(
            of_types={record.doc for record in holders}, extensions=held & extensions
        )

    def by_time(self, start: float, end: float) -> None:
        """Keeps messages by their dates, and all else by when its file changed. An archive can hold both."""
        nanoseconds = range(int(start * 1e9), int(end * 1e9))
        changed_then = {record.doc for record in self._records if record.stamp.mtime in nanoseconds}
        self._records = [
            record
            for record in self._records
            if _may_have_messages_from(record, start, end) or (record.doc in changed_then and not _is_mail(record))
        ]
        mixed = {record.doc for record in self._records if record.tally.dates and not _is_mail_of_one_date(record)}
        self._members = self._members._replace(of_dates=mixed, times=(ceil(start), ceil(end)))
        self._only_messages = frozenset(mixed - changed_then)


def facets_of(files: Catalogue, roots: Collection[str]) -> Facets:
    """Counts the files of each type, and in each folder under the `roots`, which are the folders that were named."""
    folders = Counter[str]()
    for folder, count in Counter(os.path.dirname(record.path) for record in files.all()).items():
        folders.update({above: count for above in upwards(folder) if any(is_under(above, root) for root in roots)})
    return Facets(dict(_types_in(files).most_common()), dict(folders.most_common(_MOST_FOLDERS)))


@lru_cache(maxsize=1)
def _types_in(files: Catalogue) -> Counter[str]:
    """Counts the files that have each extension, and each group of extensions."""
    types = Counter[str]()
    extension_sets = Counter(record.tally.extensions.union(_extensions_of(record)) for record in files.all())
    for extensions, count in extension_sets.items():
        groups = [group for group, suffixes in TYPES.items() if not extensions.isdisjoint(suffixes.split())]
        types.update({name: count for name in (*groups, *sorted(extensions)) if name})
    return types


def _extensions_of(record: FileRecord) -> tuple[str, str]:
    """Gives a file's extension, and the usual one if it is mail, since a mailbox or a Maildir's message may lack it."""
    return extension(record.path), {"mail": "eml", "mailbox": "mbox"}.get(record.format.name, "")


def _may_have_messages_from(record: FileRecord, start: float, end: float) -> bool:
    if not record.tally.dates:
        return False
    earliest, latest = record.tally.dates
    return earliest < end and start <= latest


def _is_mail(record: FileRecord) -> bool:
    """Tells whether a file has nothing but dated messages."""
    return bool(record.tally.dates) and record.format.name in ("mail", "outlook", "mailbox")


def _is_mail_of_one_date(record: FileRecord) -> bool:
    return _is_mail(record) and len(set(record.tally.dates or ())) == 1
