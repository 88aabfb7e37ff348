"""A query and its options. Light enough for the command line to import."""

import re
import time
import unicodedata
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from hare_cli import limits
from hare_cli.errors import HsearchError

Mode = Literal["hybrid", "semantic", "keyword"]
Rewrite = Literal["replace", "merged"]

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


@dataclass(frozen=True)
class Request:
    text: str
    paths: list[str] = field(default_factory=list)
    limit: int = 10
    per_file: int = 3
    mode: Mode = "hybrid"
    globs: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)
    since: float | None = None  # seconds since the epoch
    context: int = 0
    rerank: bool = False
    meaning: str | None = None  # what to embed in place of `text`
