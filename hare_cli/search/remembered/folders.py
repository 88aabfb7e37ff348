"""Reads the words for where a thing is kept, such as "in my tax folder"."""

import re
from collections.abc import Iterator

from hare_cli.words.stop_words import STOP_WORDS

from ..filters.naming import FolderFilter
from ..filters.wording import has_whole_words
from .preference import Certainty, Preference, as_filter

_WEIGHT = 0.35
_IN = r"\b(?:(?:saved|kept|filed|somewhere) )?(?:in|under|from)"
_FORMS = [
    (rf"{_IN} (?:(?:my|the|our) )?(?P<name>[\w-]+(?: [\w-]+)??) (?:folder|directory|dir|mailbox)\b", Certainty.SURE),
    (rf"{_IN} (?:my|the|our) folder (?:called |named )?(?P<name>[\w-]+)", Certainty.SURE),
    (rf"{_IN} my (?P<name>[\w-]+)(?=\s*$|[,?]| (?:about|from|with|that)\b)", Certainty.LIKELY),
]
_PATTERNS = [(re.compile(form, re.IGNORECASE), certainty) for form, certainty in _FORMS]


def folders_in(text: str) -> Iterator[Preference]:
    for pattern, certainty in _PATTERNS:
        for found in pattern.finditer(text):
            name = found["name"]
            if STOP_WORDS.isdisjoint(name.lower().split()):
                fit = FolderFilter((name,)).testing_texts(has_whole_words(name))
                yield Preference(*found.span(), as_filter("in", name), _WEIGHT, fit, certainty)
