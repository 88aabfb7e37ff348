"""Finds the terms that lead to a passage though they aren't in its text. They follow its text's, after a divider."""

import re
from functools import lru_cache

from hare_cli.words.analysis import terms_in
from hare_cli.words.folding import fold

from .definitions import definitions_in
from .formats import CODE, format_of
from .formats.results import Place
from .passages import Passage

DIVIDER = " | "
# No word's term starts with these marks. They let a query ask for a name or a definition in the same search.
IN_NAME = "/"
DEFINED = "="


def further_terms(passage: Passage, name: str) -> str:
    """Return the terms of the file's name, of the passage's headings and labels, and of what its code defines.

    A term is a word as it is indexed. These let a keyword search find the passage by words that aren't in its text,
    and are joined by spaces. Labels are a document's title and tags. A member is a file inside an archive or a
    message, and its own name then decides whether the passage is code.
    """
    name_terms, is_code = _name_terms_and_is_code(name)
    terms = [name_terms]
    place = passage.place
    if place:
        terms += terms_of_labels((*place.headings, *place.labels, *_member_labels(place)))
    if passage.member:
        is_code = format_of(passage.member) is CODE
    if is_code and not passage.is_generated:
        identifiers = [identifier for identifier, _ in definitions_in(passage.text)]
        terms += dict.fromkeys(term for identifier in identifiers for term in defined_terms(identifier))
    return " ".join(filter(None, terms))


def _member_labels(place: Place) -> list[str]:
    """Return the labels of a member: its path without any "message 17", and its message's subject and sender.

    A member is a file in an archive, or a message or an attachment. Labels are further words by which it is found.
    One whose text couldn't be read (`unread`) gets only its path.
    """
    labels = []
    if place.member:
        labels.append(re.sub(r"(?:\A|(?<=/))(?:message|event|to-do|journal|contact) \d+(?:/|\Z)", "", place.member))
    if place.mail and not place.unread:
        labels += [place.mail.subject, place.mail.sender]
    return labels


@lru_cache(maxsize=1000)
def defined_terms(identifier: str) -> tuple[str, str]:
    """Return a definition's two terms: one for its exact spelling, and one that ignores case and underscores."""
    return DEFINED + DEFINED + identifier, DEFINED + fold(identifier).replace("_", "")


@lru_cache(maxsize=20_000)
def terms_of_labels(labels: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(term for label in labels for term in terms_in(label)))


@lru_cache(maxsize=64)
def _name_terms_and_is_code(name: str) -> tuple[str, bool]:
    """Return the marked terms of a file's name, and whether it is the name of source code."""
    return " ".join(IN_NAME + term for term in dict.fromkeys(terms_in(name))), format_of(name) is CODE
