"""Which files a query may draw on."""

import re
from dataclasses import dataclass
from functools import lru_cache

from hare_cli.errors import HsearchError
from hare_cli.files.ignore import regex_of
from hare_cli.files.paths import inside
from hare_cli.store.catalogue import Catalogue
from hare_cli.store.record import Record
from hare_cli.text.blocks import normalise
from hare_cli.text.formats import CODE, extension
from hare_cli.types import Request

# Any other type is an extension.
TYPES = {
    "markdown": "md markdown mdx",
    "text": "txt text md rst org",
    "office": "docx pptx xlsx odt odp ods rtf",
    "web": "html htm xhtml",
    "mail": "eml mbox",
    "subtitles": "srt vtt",
    "notebook": "ipynb",
    "python": "py pyi",
    "rust": "rs",
    "code": CODE.extensions,
    "image": "jpg jpeg png gif heic webp tif tiff bmp svg",
    "audio": "mp3 m4a wav flac ogg opus",
    "video": "mp4 mov mkv avi webm m4v",
}

# The store is slow to parse a long list of files. It is quicker to ask for more rows and sift them.
_LONG_LIST, _SMALLEST_SHARE = 300, 0.05


@dataclass(frozen=True)
class Scope:
    docs: frozenset[int] | None  # None for all
    share: float = 1.0  # of the index's chunks

    @property
    def listed(self) -> frozenset[int] | None:
        """The files to give the store as a filter, or None if `allows` has to do the work."""
        return None if self.docs and len(self.docs) > _LONG_LIST and self.share >= _SMALLEST_SHARE else self.docs

    def allows(self, doc: int) -> bool:
        return self.docs is None or doc in self.docs

    def rows_for(self, wanted: int) -> int:
        """How many rows to ask for, to be left with about `wanted`."""
        return int(wanted / self.share) if self.listed is None else wanted


def scope_of(files: Catalogue, request: Request) -> Scope:
    if not (request.paths or request.globs or request.types or (request.since, request.until) != (None, None)):
        return Scope(None)
    return _scope(files, request.paths, request.globs, request.types, request.since, request.until)


@lru_cache(maxsize=4)  # Search as you type repeats its filters.
def _scope(
    files: Catalogue,
    paths: tuple[str, ...],
    globs: tuple[str, ...],
    types: tuple[str, ...],
    since: float | None,
    until: float | None,
) -> Scope:
    records = files.all()
    if since is not None:
        earliest = int(since * 1e9)
        records = [record for record in records if record.stamp.mtime >= earliest]
    if until is not None:
        latest = int(until * 1e9)
        records = [record for record in records if record.stamp.mtime < latest]
    if paths:
        prefixes = tuple(map(inside, paths))
        records = [record for record in records if record.path.startswith(prefixes) or record.path in paths]
    if types:
        names = (name.lower().lstrip(".") for listed in types for name in listed.split(","))
        suffixes = {suffix for name in names for suffix in TYPES.get(name, name).split()}
        records = [record for record in records if extension(record.path) in suffixes]
    if globs:
        records = _globbed(records, globs)
    chunks = sum([record.chunks for record in records])
    return Scope(frozenset(record.doc for record in records), chunks / max(files.chunks, 1))


def _globbed(records: list[Record], globs: tuple[str, ...]) -> list[Record]:
    """As in .gitignore, but in any case and at any depth. The last glob that matches decides; ! leaves out."""
    patterns = []
    for glob in reversed(globs):
        body = normalise(glob.removeprefix("!").removeprefix("./"))
        regex = regex_of(body if body.startswith("/") else f"**/{body}")
        if regex is None or not body:
            raise HsearchError(f"--glob {glob}: not a valid glob")
        patterns.append((re.compile(regex.pattern, re.IGNORECASE | re.DOTALL).search, not glob.startswith("!")))
    otherwise = not any(wanted for _, wanted in patterns)

    def passes(path: str) -> bool:
        for search, wanted in patterns:
            if search(path):
                return wanted
        return otherwise

    return [record for record in records if passes(normalise(record.path[1:]))]
