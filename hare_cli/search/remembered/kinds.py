"""Reads the words for a kind of thing, such as "the PDF" or "that spreadsheet"."""

import re
from collections.abc import Container, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from hare_cli.store.items import IndexedItem
from hare_cli.text.formats import extension
from hare_cli.words.stop_words import STOP_WORDS

from ..filters.file_types import extensions_in, types_around
from .preference import NEAR_MISS, Certainty, Fit, Preference, topic_start

_WEIGHT = 0.25
_CARRIES_IT = NEAR_MISS  # the fit of a message that has an attachment of the kind
_IN_A_MESSAGE = 0.8  # the fit of an attachment or a chat's message, when a message is asked for
_MOST_ADJECTIVES = 3


class _Kind(NamedTuple):
    types: str  # as `type:` takes them, or "" for any attachment
    plain_words: str  # a pattern for the words that mean only this
    other_words: str = ""  # and one for those that have other meanings too, as in "error message" or "Docker image"


_KINDS = [
    _Kind("pdf", "pdf"),
    _Kind("table", "spreadsheet|excel (?:file|sheet|spreadsheet)|workbook", "sheet|excel"),
    _Kind("slides", "slide ?deck|slides|powerpoint", "slide|deck|presentation"),
    _Kind("word", "word (?:doc|document|file)"),
    _Kind("pdf,word,txt", "", "document|doc"),
    _Kind("image", "photo|photograph|screenshot", "picture|pic|image"),
    _Kind("pdf,image", "", "scan"),
    _Kind("eml", "e-?mail", "mail|message"),
    _Kind("", "", "attachment|attached file"),
    _Kind("md,txt,org", "(?:daily note|(?:journal|diary) entry)", "note|journal|diary"),
    # Alone, "event", "meeting" and "contact" are far more often the topic.
    _Kind("calendar", "calendar (?:event|entry|invite|invitation|appointment)|meeting invite", "calendar"),
    _Kind("contact", "contact card|v-?card", "address book"),
    _Kind("html", "web ?page"),
    _Kind("epub", "e-?book"),
    _Kind("ipynb", "jupyter notebook", "notebook"),
    _Kind("zip,tar,tgz", "zip (?:file|archive)", "zip|archive|tarball"),
    _Kind("srt,vtt", "", "subtitles|captions"),
    _Kind("txt", "text file"),
    _Kind("video", "", "video|clip"),
    _Kind("audio,video", "voice (?:memo|note)", "recording"),
]
_LIKE_AN_EXTENSION = re.compile(
    r"(?<![\w./-])(?P<word>[a-z][a-z0-9]{2,5})(?: files?)?(?![\w/*]|[-.:]\w)", re.IGNORECASE
)
_SPELLINGS = {name: both for both in ("jpg,jpeg", "tif,tiff", "yml,yaml", "patch,diff") for name in both.split(",")}
_WRITTEN_DOWN = re.compile(r"\bI (?:(?:jotted|noted|wrote|scribbled) down|jotted|noted)\b", re.IGNORECASE)
_ASKING = r"(?:(?:please|find|show|get|open|me|where(?:'s| is| are)|I need|I'm looking for|looking for) )*"
OPENING = re.compile(rf"\s*{_ASKING}(?:(?:all )?(?:the|that|those|my|our|an?|all) )?", re.IGNORECASE)
# One of these, or the end of the query, follows the noun that names what is wanted.
_AFTER_THE_NOUN = re.compile(
    r"\s*(?:$|[,;:?]|(?:about|on|of|for|from|with|in|by|re|regarding|where|that|which|I|we|showing|saying)\b)",
    re.IGNORECASE,
)


def _pattern_of(kind: _Kind) -> re.Pattern[str]:
    words = f"(?P<plain>{kind.plain_words or '(?!)'})|{kind.other_words or '(?!)'}"
    return re.compile(rf"(?<![\w./-])(?:{words})s?(?: files?)?(?![\w/*]|[-.:]\w)", re.IGNORECASE)


_PATTERNS = [(kind, _pattern_of(kind)) for kind in _KINDS]


def kinds_in(text: str, extensions: Container[str]) -> Iterator[Preference]:
    """Yield a preference for the first word that names a kind, unless it is part of the topic.

    Any of the `extensions` that the index has is such a word too.
    """
    end = topic_start(text)
    found = [(match, kind) for kind, pattern in _PATTERNS for match in pattern.finditer(text) if match.start() < end]
    if found:
        match, kind = min(found, key=lambda pair: (pair[0].start(), -pair[0].end()))
        has_an_article = bool(re.search(r"(?i)\b(?:the|that|those|my|our|all)\b", text[: match.start()]))
        yield _preference(match, kind.types, _certainty_of(match, text))._replace(is_a_topic_too=not has_an_article)
    elif written := _WRITTEN_DOWN.search(text):
        yield _preference(written, "md,txt,org", Certainty.SURE)
    else:
        yield from islice(_extensions_in(text[:end], extensions), 1)


def _extensions_in(text: str, extensions: Container[str]) -> Iterator[Preference]:
    """Yield the words such as "csv" or "gifs". Alone, "json" or "log" is as likely a topic, so none is sure."""
    for match in _LIKE_AN_EXTENSION.finditer(text):
        word = match["word"].lower()
        named = next((name for name in (word, word.removesuffix("s")) if _is_among(name, extensions)), None)
        if named and word not in STOP_WORDS:
            yield _preference(match, _SPELLINGS.get(named, named), Certainty.LIKELY)


def _is_among(name: str, extensions: Container[str]) -> bool:
    return any(spelling in extensions for spelling in _SPELLINGS.get(name, name).split(","))


def _preference(match: re.Match[str], types: str, certainty: Certainty) -> Preference:
    as_filters = f"type:{types}" if types else "has:attachment"
    return Preference(*match.span(), as_filters, _WEIGHT, _fit_of(types), certainty)


def _certainty_of(match: re.Match[str], text: str) -> Certainty:
    """Judge a word for a kind. It is sure if it is the query's first noun, as in "the tax spreadsheet for 2025"."""
    opening = OPENING.match(text)
    assert opening
    adjectives = text[opening.end() : match.start()].lower().split()
    is_the_noun = _AFTER_THE_NOUN.match(text, match.end()) and STOP_WORDS.isdisjoint(adjectives)
    if is_the_noun and len(adjectives) <= (_MOST_ADJECTIVES if match["plain"] else 0):
        return Certainty.SURE
    return Certainty.LIKELY


def _fit_of(types: str) -> Fit:
    if types == "eml":
        return _as_a_message
    if not types:
        return _as_an_attachment
    return partial(_as_one_of, extensions_in(types.split(",")))


def _as_a_message(item: IndexedItem) -> float:
    if item.is_a_message:
        return 1.0
    return _IN_A_MESSAGE if item.is_attached or item.sent else 0.0


def _as_an_attachment(item: IndexedItem) -> float:
    if item.is_attached:
        return 1.0
    return _CARRIES_IT if item.attachments else 0.0


def _as_one_of(extensions: frozenset[str], item: IndexedItem) -> float:
    if item.type in extensions:
        return 1.0
    if item.is_a_message:
        return _CARRIES_IT if any(extension(name) in extensions for name in item.attachments) else 0.0
    return 1.0 if item.member and not extensions.isdisjoint(types_around(item)) else 0.0
