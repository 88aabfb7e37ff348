"""The filters for `in:`, `name:` and `tag:`, which go by where an item is kept and what it is called."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from hare_cli.files.paths import is_under
from hare_cli.queries.phrases import literal
from hare_cli.store.items import IndexedItem
from hare_cli.store.snapshot import Filter
from hare_cli.text.formats import CODE
from hare_cli.words.folding import fold

from .base import Choice, ItemTest
from .wording import WordsFilter, has_letters


@dataclass(frozen=True)
class FolderFilter(WordsFilter):
    """Keeps what lies in a folder, a mailbox or an archive of some name, or has that label in Gmail."""

    name = "in"
    nothing_passes = 'no indexed folder, mailbox or archive is named "{}"'

    def texts_of(self, item: IndexedItem) -> Iterable[str]:
        record = item.record
        # Those above the folder that the user named don't count, since all its files share them.
        holders = record.name if item.member and record.format.kind == "container" else os.path.dirname(record.name)
        inner = os.path.dirname(item.member or "") if not item.is_attached else ""
        return (f"{holders}/{inner}", *(item.mail.tags if item.mail else ()))

    def tests_for(self, value: str, choice: Choice) -> Iterator[ItemTest]:
        if value.startswith(("/", "~")):
            path = os.path.realpath(os.path.expanduser(value))
            yield lambda item: is_under(item.record.path, path)
        else:
            yield from super().tests_for(value, choice)


@dataclass(frozen=True)
class NameFilter(WordsFilter):
    """Keeps the files, attachments and members whose own names have some letters, or fit a pattern such as *.pdf."""

    name = "name"
    nothing_passes = 'nothing in the index has "{}" in its name'
    ways = (has_letters,)

    def texts_of(self, item: IndexedItem) -> Iterable[str]:
        if item.is_a_message and item.record.format.kind == "container" and not item.is_attached:
            return ()  # A mailbox's messages have only numbers.
        if item.is_an_entry and item.member:
            return (item.name,)
        return ((item.member or item.record.name).rpartition("/")[2],)

    def tests_for(self, value: str, choice: Choice) -> Iterable[ItemTest]:
        if "*" in value or "?" in value:
            return [self.testing_texts(lambda name: fnmatchcase(_folded(name), _folded(value)))]
        return super().tests_for(value, choice)


@dataclass(frozen=True)
class TagFilter(WordsFilter):
    """Keeps what has a tag: in front matter, as #tag in a note's text, or as a mail program's label."""

    name = "tag"
    nothing_passes = 'nothing in the index has the tag "{}"'

    def texts_of(self, item: IndexedItem) -> Iterable[str]:
        return item.tags

    def tests_for(self, value: str, choice: Choice) -> Iterator[ItemTest]:
        wanted = _folded(value).removeprefix("#")
        # A tag such as work/hiring lies under the tag "work", and "tags: a b" is two tags.
        is_listed = self.testing_texts(lambda tags: any(is_under(tag, wanted) for tag in _each_tag_in(tags)))
        name = literal(value.removeprefix("#"))
        pattern = rf"(?im)(?:^|\s)#{name}(?:$|[^\w-])|^(?:\*+ .*|#\+filetags: *\S*):{name}:"  # The second is Org's.
        docs = {key.doc for key in choice.snapshot.keys_passing(Filter(patterns=[pattern]))}
        yield lambda item: is_listed(item) or (item.record.doc in docs and _is_a_note(item))


def _each_tag_in(listed: str) -> set[str]:
    return {_folded(listed), *(tag.lstrip("#") for tag in _folded(listed).split())}


def _folded(text: str) -> str:
    return " ".join(map(fold, text.split()))


def _is_a_note(item: IndexedItem) -> bool:
    """Say whether a word with # before it is a tag in this item. In code it is a comment, a colour or a directive."""
    return not item.record.format.is_extracted and item.record.format is not CODE
