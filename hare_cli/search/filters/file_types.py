"""The filter for `--type` and `type:`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from hare_cli.queries.syntax import Condition
from hare_cli.store.catalogue import Catalogue
from hare_cli.store.items import IndexedItem
from hare_cli.store.record import FileRecord
from hare_cli.text.formats import BY_NAME, CODE, SOUND, VIDEO, extension
from hare_cli.types import Request

from .base import Choice, ItemTest, SearchFilter

# Any other type is an extension.
TYPES = {
    "markdown": "md markdown mdx",
    "text": "txt text md rst org",
    "office": "docx pptx xlsx odt odp ods rtf doc ppt xls docm pptm xlsm xlsb",
    "word": "docx docm doc odt rtf pages",
    "slides": "pptx pptm ppsx ppt pps odp key",
    "web": "html htm xhtml webarchive",
    "mail": "eml emlx mbox mbx msg",
    "calendar": "ics ical icalendar vcs",
    "contact": "vcf vcard",
    "archive": BY_NAME["archive"].extensions,
    "table": "csv tsv tab psv xlsx xlsm xlsb xls ods numbers",
    "subtitles": "srt vtt",
    "notebook": "ipynb",
    "python": "py pyi",
    "rust": "rs",
    "code": CODE.extensions,
    "image": f"{BY_NAME['picture'].extensions} svg",
    "audio": SOUND,
    "video": VIDEO,
}
_OTHER_NAMES = {"spreadsheet": "table", "email": "mail", "photo": "image", "picture": "image", "presentation": "slides"}

_GROUPS = ", ".join(sorted(TYPES))
_EXTENSION_LISTS = [*TYPES.values(), *(format.extensions for format in BY_NAME.values())]
_KNOWN_TYPES = {*TYPES, *" ".join(_EXTENSION_LISTS).split()}


@dataclass(frozen=True)
class TypeFilter(SearchFilter):
    """Keeps the files, attachments and members of some types. In a search, an archive's or a mailbox's type is also
    that of all it holds.
    """

    names: tuple[str, ...]  # extensions, and groups of them

    @classmethod
    def accepts(cls, condition: Condition, files: Catalogue) -> bool:
        return condition.is_named("type") and any(_is_a_type(name, files) for name in _names_in(condition.value))

    @classmethod
    def advice_on(cls, condition: Condition) -> str | None:
        return f"an extension, or one of {_GROUPS}" if condition.is_named("type") else None

    @classmethod
    def asked_for(cls, request: Request, conditions: Sequence[Condition]) -> Self | None:
        lists = [*request.types, *(condition.value for condition in conditions)]
        return cls(tuple(name for listed in lists for name in _names_in(listed))) if lists else None

    def test(self, choice: Choice) -> ItemTest:
        for name in self.names:
            if not _is_a_type(name, choice.files):
                choice.unknown.append(f'no indexed file has the type "{name}": give an extension, or one of {_GROUPS}')
        extensions = extensions_in(self.names)

        def passes(item: IndexedItem) -> bool:
            if item.type in extensions:
                return True
            goes_by_its_holders = item.is_a_message if choice.is_for_a_list else item.member or item.is_a_message
            goes_by_its_holders = goes_by_its_holders or (item.is_an_entry and not item.is_attached)
            return bool(goes_by_its_holders) and not extensions.isdisjoint(types_around(item))

        return passes


def extensions_in(names: Iterable[str]) -> frozenset[str]:
    """Return the extensions that some types, and groups of types, stand for."""
    return frozenset(suffix for name in names for suffix in TYPES.get(name, name).split())


@lru_cache(maxsize=1)
def types_in(files: Catalogue) -> Counter[str]:
    """Count the files that have each extension, and each group of extensions."""
    types = Counter[str]()
    extension_sets = Counter(record.tally.extensions.union(_extensions_of(record)) for record in files.all())
    for extensions, count in extension_sets.items():
        groups = [group for group, suffixes in TYPES.items() if not extensions.isdisjoint(suffixes.split())]
        types.update({name: count for name in (*groups, *sorted(extensions)) if name})
    return types


def _extensions_of(record: FileRecord) -> tuple[str, str]:
    """Return a file's extension, and the usual one if it is mail, which a mailbox or a Maildir's message may lack."""
    return extension(record.path), {"mail": "eml", "mailbox": "mbox"}.get(record.format.name, "")


def types_around(item: IndexedItem) -> list[str]:
    """Return the types of the file that an item is in, and of any archive or attached message between the two."""
    between = (item.member or "").split("/")[:-1]
    return [*_extensions_of(item.record), *(extension(name) for name in between if "." in name)]


def _names_in(listed: str) -> list[str]:
    """Split a list such as "PDF,.docx" into the names of its types."""
    names = [name.strip().lower().lstrip(".") for name in listed.split(",")]
    return [_OTHER_NAMES.get(name, name) for name in names]


def _is_a_type(name: str, files: Catalogue) -> bool:
    """Say whether a name is a group, an extension that has a reader, or the extension of some indexed file."""
    return name in _KNOWN_TYPES or name in types_in(files)
