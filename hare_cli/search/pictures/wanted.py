"""Tells from a query's wording whether it wants a picture, and what that should show."""

import re

from hare_cli.words.stop_words import STOP_WORDS

from ..remembered.kinds import OPENING

# The second group has other meanings too, as in "Docker image", so no word may come before one of those.
_PICTURE = re.compile(
    r"(?<![\w./-])(?:(?P<plain>photo|photograph|picture|pic|selfie|screenshot)|image|snapshot|snap|shot)s?"
    r"(?:\s*$|\s*[,:]\s*|\s+(?P<link>of|with|where|showing|that shows?|in which|from|(?:I|we) took(?: of)?)\s+"
    r"|\s+(?=(?:in|at|on|by|taken)\s))",
    re.IGNORECASE,
)
_MOST_ADJECTIVES = 3
_QUESTION = re.compile(
    r"(?i)\s*(?:what|when|where|which|who|whose|why|how|is|are|was|were|do|does|did|can|could|should|will|has|have)\b"
    r"|.*\?\s*$"
)
_LONGEST_DESCRIPTION = 16  # words


def subject_if_asked_for(query: str) -> str | None:
    """Return what the picture should show, if the query asks for one, as "photos of the dog" and "dog photos" do."""
    opening = OPENING.match(query)
    assert opening
    asking = _PICTURE.search(query, opening.end())
    if not asking:
        return None
    adjectives = query[opening.end() : asking.start()].split()
    is_the_noun = STOP_WORDS.isdisjoint(word.lower() for word in adjectives if word.lower() != "and")
    if not is_the_noun or len(adjectives) > (_MOST_ADJECTIVES if asking["plain"] else 0):
        return None
    return " ".join([*adjectives, query[asking.end() :]]).strip()


def starts_with_a_picture(query: str) -> bool:
    """Say whether a query's first noun is a picture. A later one may be only its topic, as in "selling photos"."""
    opening = OPENING.match(query)
    assert opening
    return bool(_PICTURE.match(query, opening.end()))


def may_describe_a_picture(query: str) -> bool:
    """Say whether a query that names no picture could be the description of one. A question never is."""
    return not _QUESTION.match(query) and len(query.split()) <= _LONGEST_DESCRIPTION
