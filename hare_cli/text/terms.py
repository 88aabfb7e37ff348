"""What keyword search knows of a passage: its own terms in order, then a divider, then terms that have no position."""

import re
from functools import lru_cache

from hare_cli.words.analysis import terms_in
from hare_cli.words.folding import fold

from .definitions import definitions_in
from .formats import CODE, format_of
from .formats.results import Place
from .passages import Passage

DIVIDER = " | "
# Marks that no word's term starts with. They let a query ask for a name or a definition in the same search.
IN_NAME, DEFINED = "/", "="


def further_terms(passage: Passage, name: str) -> str:
    """Those of its file's name, of its headings and labels, and of what it defines."""
    marked, is_code = _of_name(name)
    place = passage.place
    above = " ".join(terms_of_labels((*place.headings, *place.labels, *_whereabouts(place)))) if place else ""
    is_code = format_of(passage.member) is CODE if passage.member else is_code
    defined = (
        [term for own, _ in definitions_in(passage.text) for term in defined_terms(own)]
        if is_code and not passage.is_generated
        else []
    )
    return " ".join(filter(None, (marked, above, *dict.fromkeys(defined))))


def _whereabouts(place: Place) -> list[str]:
    """Each passage of a member is found by the member's folders, and by the subject and sender of its message."""
    named = [re.sub(r"(?:\A|(?<=/))message \d+(?:/|\Z)", "", place.member)] if place.member else []
    return named + ([place.mail.subject, place.mail.sender] if place.mail and not place.unread else [])


@lru_cache(maxsize=1000)
def defined_terms(identifier: str) -> tuple[str, str]:
    """As it is spelled, and whatever its case and underscores."""
    return DEFINED + DEFINED + identifier, DEFINED + fold(identifier).replace("_", "")


@lru_cache(maxsize=20_000)
def terms_of_labels(labels: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(term for label in labels for term in terms_in(label)))


@lru_cache(maxsize=64)
def _of_name(name: str) -> tuple[str, bool]:
    return " ".join(IN_NAME + term for term in dict.fromkeys(terms_in(name))), format_of(name) is CODE
