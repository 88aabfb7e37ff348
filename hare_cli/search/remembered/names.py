"""Reads who sent a thing or was sent it. Only the name of someone in the index's messages counts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from hare_cli.store.items import IndexedItem
from hare_cli.words.stop_words import STOP_WORDS

from ..filters.wording import spaced_words
from ..people import address_of, addresses_of_the_user, name_of, recipients_of, senders_of
from .preference import Certainty, Fit, Preference, as_filter, topic_start

_WEIGHT = 0.35
_WEIGHT_OF_THE_USER = 0.25
_LESS_LIKELY = 0.6  # the fit of a message that has the person, but not quite as the words say
_LONGEST_NAME = 4  # words
_WORD = re.compile(r"[\w.+-]+@[\w.-]+\w|[^\W\d_]+(?:(?:-|['’](?!s\b))[^\W\d_]+)*")
_NEVER_NAMES = STOP_WORDS - {"will"}

_SENT = "sent|emailed|e-mailed|mailed|forwarded|wrote|messaged|shared|attached|replied|gave"
_SAID = "said|told|asked|mentioned|recommended|suggested|answered|invited|thanked|reminded"
_SEND = "send|email|mail|forward|write|share|attach|reply|give|say|tell|ask|mention|recommend|suggest"
_TO_ME = r"(?: (?:to |with )?(?:me|us)\b| over\b| round\b)?"
_ARTICLE = r"(?:(?:the|my|our) )?"
_MESSAGE = r"(?:e-?mail|mail|message|reply|letter|thread|conversation)s?"

Role = Literal["from", "to", "either"]


class _Cue(NamedTuple):
    """Words before and after a name that say what part the person has."""

    before: str
    after: str
    role: Role
    certainty: Certainty = Certainty.SURE


# The first that fits counts.
_CUES = [
    _Cue(rf"\b(?:did )?(?:I|we) (?:have |had )?(?:{_SENT}|{_SAID}|{_SEND}) (?:to |with )?{_ARTICLE}", "", "to"),
    _Cue(rf"\b(?:{_SENT}|addressed) (?:to|with) {_ARTICLE}", "", "to"),
    _Cue(rf"\b(?:(?:{_SENT}|written|got|received) )?(?:from|by) {_ARTICLE}", "", "from"),
    _Cue(rf"\bdid {_ARTICLE}", rf" (?:{_SEND})\b{_TO_ME}", "from"),
    _Cue(rf"(?<!\w){_ARTICLE}", rf" (?:(?:has|had|just|once|recently) )?(?:{_SENT}|{_SAID})\b{_TO_ME}", "from"),
    _Cue("", rf"['’]s(?= (?:\w+ )?{_MESSAGE}\b)", "from"),
    _Cue(r"\bwhat ", rf" (?:\w+ed|thought|thinks?|felt|meant|found|knew)\b{_TO_ME}", "from"),
    _Cue(r"^\s*", r"['’]s(?= (?:\w+ ){1,2}(?:about|on|to|regarding|re)\b)", "from"),
    _Cue(rf"\b{_MESSAGE} (?P<cue>to {_ARTICLE})", "", "to"),
    _Cue(rf"\b{_MESSAGE} (?P<cue>with {_ARTICLE})", "", "either"),
    _Cue(r"\bto ", "", "to", Certainty.LIKELY),
    _Cue("", "['’]s", "from", Certainty.LIKELY),
    _Cue(r"^\s*", r"(?=,? (?:about|re|regarding|on)\b)", "from", Certainty.LIKELY),
    _Cue("", "", "either", Certainty.POSSIBLE),
]
_PATTERNS = [(re.compile(f"(?:{cue.before})$", re.IGNORECASE), re.compile(cue.after, re.IGNORECASE)) for cue in _CUES]
_ANY_SURE_CUE = re.compile(
    rf"\b(?:from|by|did|what|I|we|addressed|{_SENT}|{_SAID}|{_MESSAGE})\b|['’]s\b", re.IGNORECASE
)
_BY_THE_USER = re.compile(
    r"\b(?:did )?(?:I|we) (?:sent|send|emailed|mailed|forwarded|replied|wr[io]te to)\b", re.IGNORECASE
)
_HAS_THE_USER = re.compile(r"(?:did )?(?:I|we) ", re.IGNORECASE)


class KnownPeople:
    """The senders and recipients of some items, by the words of their names and addresses."""

    def __init__(self, items: Sequence[IndexedItem]) -> None:
        self._messages = [item for item in items if item.is_a_message or item.sent]
        self._by_word: dict[str, set[str]] = defaultdict(set)
        self._first_names: set[str] = set()
        for person in {person for item in self._messages for person in (*senders_of(item), *recipients_of(item))}:
            name = name_of(person)
            mailbox, _, domain = address_of(person).partition("@")
            for word in (*spaced_words(f"{name} {mailbox} {_owner_of(domain)}").split(), address_of(person)):
                self._by_word[word].add(person)
            self._first_names.update(spaced_words(name.rpartition(",")[2]).split()[:1])

    def is_how_one_is_called(self, name: str) -> bool:
        """Say whether a known name is a first name or a whole one. A surname or part of an address is often a word."""
        words = spaced_words(name).split()
        return len(words) > 1 or not self._first_names.isdisjoint(words)

    def called(self, words: Iterable[str]) -> frozenset[str]:
        """Return the people who have all of these words in their names or addresses."""
        parts = [part for word in words for part in ([word.lower()] if "@" in word else spaced_words(word).split())]
        return frozenset.intersection(*(frozenset(self._by_word.get(part, ())) for part in parts or [""]))

    @cached_property
    def user(self) -> frozenset[str]:
        return addresses_of_the_user(self._messages)

    def is_from_the_user(self, item: IndexedItem) -> bool:
        return any(address_of(sender) in self.user for sender in senders_of(item))


def _owner_of(domain: str) -> str:
    """Return the label that names a domain's owner: "fenwick" for mail.fenwick.com and for fenwick.co.uk."""
    *labels, last = domain.split(".")
    if len(labels) > 1 and len(last) == 2 and len(labels[-1]) <= 3:
        labels.pop()
    return labels[-1] if labels else last


def may_name_someone(text: str) -> bool:
    """Say whether a text has a word that could make a name sure. Most queries have none, and need no list of people."""
    return bool(_ANY_SURE_CUE.search(text))


def names_in(text: str, people: KnownPeople) -> Iterator[Preference]:
    """Yield a preference for each known name in a text, and for "I sent" if it names nobody."""
    words = list(_WORD.finditer(text))
    first = 0
    while first < len(words):
        length = _length_of_name(words[first : first + _LONGEST_NAME], text, people)
        if length:
            name = words[first : first + length]
            yield from _preference_for(name[0].start(), name[-1].end(), text, people)
        first += max(length, 1)
    by_the_user = _BY_THE_USER.search(text)
    if by_the_user:
        yield Preference(*by_the_user.span(), "from:me", _WEIGHT_OF_THE_USER, people.is_from_the_user, Certainty.SURE)


def _length_of_name(words: Sequence[re.Match[str]], text: str, people: KnownPeople) -> int:
    """Count the words, from the first of these on, that make up the longest name of someone who is known."""
    if words[0][0].lower() in _NEVER_NAMES:
        return 0
    for length in range(len(words), 0, -1):
        name = [word[0] for word in words[:length]]
        is_one_run = text[words[0].start() : words[length - 1].end()] == " ".join(name)
        if is_one_run and name[-1].lower() not in _NEVER_NAMES and people.called(name):
            return length
    return 0


def _preference_for(start: int, end: int, text: str, people: KnownPeople) -> Iterator[Preference]:
    """Yield the preference that the words around a name make of it. A name in the topic makes none by itself."""
    name = text[start:end]
    for cue, (before_pattern, after_pattern) in zip(_CUES, _PATTERNS, strict=True):
        before = before_pattern.search(text, max(0, start - 60), start)
        after = after_pattern.match(text, end)
        if not before or not after:
            continue
        is_plainly_a_name = people.is_how_one_is_called(name) and not _is_a_common_noun(text, start)
        if cue.certainty == Certainty.SURE or (is_plainly_a_name and start < topic_start(text)):
            is_by_the_user = cue.role == "to" and bool(_HAS_THE_USER.match(before[0]))
            as_filters = " OR ".join(as_filter(role, name) for role in ("from", "to") if cue.role in (role, "either"))
            if is_by_the_user:
                as_filters = f"from:me {as_filters}"
            fit = _fit_of(people.called(name.split()), cue.role, people.is_from_the_user if is_by_the_user else None)
            cue_start = before.start("cue") if "cue" in before.groupdict() else before.start()
            yield Preference(cue_start, after.end(), as_filters, _WEIGHT, fit, cue.certainty)
        return


def _is_a_common_noun(text: str, start: int) -> bool:
    """Say whether the word at an offset is like "guy" in "the guy": it is in lower case, and follows an article."""
    return text[start].islower() and text[:start].lower().split()[-1:] in (["the"], ["a"], ["an"])


def _fit_of(persons: frozenset[str], role: Role, is_from_the_sender: Fit | None) -> Fit:
    def fit(item: IndexedItem) -> float:
        if item.mail is None:
            return 0.0
        if role != "to" and item.mail.sender in persons:
            return 1.0
        if role == "from" or persons.isdisjoint(recipients_of(item)):
            return 0.0
        is_as_said = role == "to" and (is_from_the_sender is None or is_from_the_sender(item))
        return 1.0 if is_as_said else _LESS_LIKELY

    return fit
