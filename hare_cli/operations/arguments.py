"""Checks the options that are given to the API. It runs in the caller's process, so it imports nothing heavy."""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any, get_args

from msgspec.structs import replace

from hare_cli.errors import HsearchError
from hare_cli.queries.alternatives import alternatives_of
from hare_cli.queries.syntax import clean_query
from hare_cli.types import JudgeName, Matching, Mode, When

Words = str | Iterable[str]  # one, or several


def as_tuple(words: Words) -> tuple[str, ...]:
    return (words,) if isinstance(words, str) else tuple(words)


def as_timestamp(when: str | datetime | None, parse: Callable[[str], When]) -> When | None:
    """Return a time as a call takes it. `parse` reads one that was given as text."""
    if isinstance(when, datetime):
        return when.timestamp()
    return parse(when) if when else None


def check_one_of(value: str | None, literal: object) -> None:
    """Refuse a value that the `Literal` type doesn't list. None passes."""
    allowed = get_args(literal)
    if value is not None and value not in allowed:
        raise HsearchError(f"{value}: give one of {', '.join(allowed)}")


def check_search_options(limit: int, per_file: int, context: int, mode: str, sort: str) -> None:
    """Raise HsearchError if a search's counts are out of range, or its mode or its sort order is unknown."""
    if limit < 1 or per_file < 1 or context < 0:
        raise HsearchError("limit and per_file must be 1 or more, and context 0 or more")
    _check_mode(mode)
    if sort not in ("score", "date"):
        raise HsearchError(f"sort {sort}: give score or date")


def checked_text(text: str, regex: str | None) -> str:
    """Return a query as a request takes it. It may be empty only if there is a regex."""
    return "" if regex is not None and not text.strip() else clean_query(text)


def checked_pattern(regex: str | None, ignore_case: bool) -> str | None:
    if regex is None:
        return None
    from hare_cli.queries.patterns import checked_regex

    return checked_regex(regex, ignore_case)


def checked_matching(options: Mapping[str, Any]) -> Matching | None:
    """Turn the options of standing queries into a record, or return None if they have nothing to match.

    A standing query is matched against text as it arrives, and `like` and `unlike` are examples of what should and
    shouldn't match. Raise HsearchError for options that are invalid or that conflict.
    """
    fields = dict(options)
    for name in ("queries", "like", "unlike"):
        fields[name] = tuple(clean_query(text) for text in as_tuple(options.get(name, ())))
    # A record matches if any query does, so each alternative of an OR can be a query of its own.
    fields["queries"] = tuple(alternative for query in fields["queries"] for alternative in alternatives_of(query))
    matching = Matching(**fields)
    if matching.queries:
        from hare_cli.queries.fields import check_levels

        for query in matching.queries:
            check_levels(query)

    _check_mode(matching.mode)
    if matching.judge not in get_args(JudgeName) or matching.context < 0:
        raise HsearchError("judge must be local, llm or none, and context 0 or more")
    if not (matching.queries or matching.like):
        if matching.unlike:
            raise HsearchError("--unlike sharpens a query: give one with -q, or an example with --like")
        return None
    if matching.mode == "keyword" and (matching.like or matching.unlike or matching.judge == "llm"):
        raise HsearchError("--like, --unlike and --judge llm go by meaning, and --mode keyword by words alone")
    if matching.threshold is not None and matching.judge == "llm":
        raise HsearchError("--threshold lets the cosine decide, and --judge llm a language model: give one of them")
    if matching.mode == "keyword":
        return replace(matching, threshold=None)  # A cosine's threshold means nothing to keywords.
    return matching


def _check_mode(mode: str) -> None:
    if mode not in get_args(Mode):
        raise HsearchError(f"mode {mode}: give hybrid, semantic or keyword")
