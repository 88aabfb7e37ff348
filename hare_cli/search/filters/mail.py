"""The filters for `from:`, `to:`, `subject:` and `has:attachment`. An attachment has its message's envelope."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from hare_cli.queries.syntax import Condition
from hare_cli.store.catalogue import Catalogue
from hare_cli.store.items import IndexedItem
from hare_cli.types import Request

from ..people import address_of, addresses_of_the_user, recipients_of, senders_of
from .base import Choice, ItemTest, SearchFilter
from .wording import TextTest, WordsFilter, has_letters, has_words_that_begin, spaced_words


def has_names(value: str) -> TextTest:
    """Match a person who has all of these words in any order, since "Lee, Anna" is Anna Lee."""
    wanted = [f" {word} " for word in spaced_words(value).split()]
    if "@" in value:
        address = value.lower().strip("<>")
        return lambda person: address_of(person) == address
    return lambda person: bool(wanted) and all(word in spaced_words(person) for word in wanted)


@dataclass(frozen=True)
class PersonFilter(WordsFilter):
    """Goes by people's names and addresses. The value "me" stands for the user."""

    ways = (has_names, has_words_that_begin, has_letters)

    def tests_for(self, value: str, choice: Choice) -> Iterable[ItemTest]:
        if value.lower() == "me":
            addresses = addresses_of_the_user(choice.items)
            return [self.testing_texts(lambda person: address_of(person) in addresses)]
        return super().tests_for(value, choice)


@dataclass(frozen=True)
class SenderFilter(PersonFilter):
    name = "from"
    nothing_passes = 'no message is from "{}"'

    def texts_of(self, item: IndexedItem) -> Iterable[str]:
        return senders_of(item)


@dataclass(frozen=True)
class RecipientFilter(PersonFilter):
    """Goes by To, Cc and Bcc alike."""

    name = "to"
    nothing_passes = 'no message is to "{}"'
    other_names = ("cc", "bcc")

    def texts_of(self, item: IndexedItem) -> Iterable[str]:
        return recipients_of(item)


@dataclass(frozen=True)
class SubjectFilter(WordsFilter):
    name = "subject"
    nothing_passes = 'no message has "{}" in its subject'
    ways = (has_words_that_begin, has_letters)  # So `subject:invoice` finds "Invoices" too.

    def texts_of(self, item: IndexedItem) -> Iterable[str]:
        return (item.mail.subject,) if item.mail else ()


@dataclass(frozen=True)
class AttachmentFilter(SearchFilter):
    """Keeps the messages that have attachments, and those attachments."""

    @classmethod
    def accepts(cls, condition: Condition, files: Catalogue) -> bool:
        return condition.is_named("has") and condition.value.lower() in ("attachment", "attachments")

    @classmethod
    def advice_on(cls, condition: Condition) -> str | None:
        return '"attachment"' if condition.is_named("has") else None

    @classmethod
    def asked_for(cls, request: Request, conditions: Sequence[Condition]) -> Self | None:
        return cls() if conditions else None

    def test(self, choice: Choice) -> ItemTest:
        return lambda item: bool(item.attachments) or item.is_attached
