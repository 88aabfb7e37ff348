"""Checking and taking apart what the user typed as a query."""

import re
import time
import unicodedata
from datetime import datetime

from . import limits
from .errors import HsearchError

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}
_PHRASE = re.compile(r'["“„]([^"“”„]*)["”“]')


def clean_query(text: str) -> str:
    if len(text) > limits.QUERY_CHARACTERS:
        raise HsearchError(f"the query has {len(text):,} characters, over the limit of {limits.QUERY_CHARACTERS:,}")
    text = unicodedata.normalize("NFC", text.encode(errors="replace").decode()).strip()
    if not text:
        raise HsearchError("the query is empty")
    return text


def parse_since(text: str) -> float:
    if age := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhdwy])", text):
        # Whole seconds, so that a burst of queries shares one filter.
        return int(time.time() - float(age[1]) * _SECONDS[age[2]])
    try:
        return datetime.fromisoformat(text).timestamp()
    except ValueError:
        raise HsearchError(
            f"--since {text}: give an age such as 30m, 2h, 3d or 2w, or a date such as 2026-01-31"
        ) from None


def phrases_in(text: str) -> list[str]:
    """A quotation mark with no partner is only punctuation."""
    return [phrase.strip() for phrase in _PHRASE.findall(text) if phrase.strip()]
