"""Checks what the user typed as a query, and reads its dates."""

import re
import time
import unicodedata
from contextlib import suppress
from datetime import date, datetime, timedelta

from hare_cli.errors import HsearchError
from hare_cli.system import limits

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}
_DAYS_AGO = {"today": 0, "yesterday": 1}


def clean_query(text: str) -> str:
    """Gives a query as valid, normalised Unicode, and refuses one that is empty or too long."""
    if len(text) > limits.QUERY_CHARACTERS:
        raise HsearchError(f"the query has {len(text):,} characters, over the limit of {limits.QUERY_CHARACTERS:,}")
    text = unicodedata.normalize("NFC", text.encode(errors="replace").decode()).strip()
    if not text:
        raise HsearchError("the query is empty")
    return text


def parse_since(text: str, option: str = "--since") -> float:
    """Turns an age or a date into seconds since the epoch. `option` is named in the error."""
    if age := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhdwy])", text):
        # It is cut to whole seconds, so that a burst of queries shares one filter.
        return int(time.time() - float(age[1]) * _SECONDS[age[2]])
    try:
        return datetime.fromisoformat(_as_a_date(text)).timestamp()
    except ValueError:
        raise HsearchError(
            f"{option} {text}: give an age such as 30m, 2h, 3d or 2w, or a date such as 2026-01-31"
        ) from None


def _as_a_date(text: str) -> str:
    if text in _DAYS_AGO:
        return str(date.today() - timedelta(days=_DAYS_AGO[text]))
    return text


def parse_until(text: str) -> float:
    """Does as `parse_since` does, except that a date with no time includes its day."""
    with suppress(ValueError, OverflowError):
        next_day = date.fromisoformat(_as_a_date(text)) + timedelta(days=1)
        return datetime.combine(next_day, datetime.min.time()).timestamp()
    return parse_since(text, "--until")
