"""Reads OR, by turning a query that has it into several that don't."""

import math
import re
from collections.abc import Callable
from itertools import pairwise, product

from hare_cli.errors import HsearchError
from hare_cli.system import limits

from .syntax import QUOTED

_TERM = re.compile(rf"(?:{QUOTED}|\S)+")


def alternatives_of(query: str, is_a_filter: Callable[[str], bool] = lambda term: False) -> list[str]:
    """Return the queries of which a text must answer one: "a OR b c" gives "a c" and "b c".

    OR joins the two terms beside it, as in mail programs. It stays where it joins only terms that are each
    `is_a_filter`, since one search can apply those. Raise HsearchError if there would be too many queries.
    """
    terms = [term[0] for term in _TERM.finditer(query)]
    if "OR" not in terms[1:-1] or _is_shouted(query, terms):
        return [query]
    choices = []
    for group in map(_without_brackets, _groups_of(terms)):
        choices.append([" OR ".join(group)] if all(map(is_a_filter, group)) else list(dict.fromkeys(group)))
    count = math.prod(map(len, choices))
    if count > limits.ALTERNATIVES:
        raise HsearchError(f"the query's ORs make {count:,} searches, over the limit of {limits.ALTERNATIVES}")
    return [" ".join(chosen) for chosen in product(*choices)]


def _groups_of(terms: list[str]) -> list[list[str]]:
    """Gather the terms that ORs join. Any other term is a group by itself, and so is an OR with nothing to join."""
    groups = [[terms[0]]]
    rest = iter(terms[1:])
    for term in rest:
        following = next(rest, None) if term == "OR" else None
        if following is None:
            groups.append([term])
        else:
            groups[-1].append(following)
    return groups


def _without_brackets(group: list[str]) -> list[str]:
    """Take off the brackets that people put around alternatives, as in (a OR b)."""
    if len(group) > 1 and group[0].startswith("(") and group[-1].endswith(")"):
        return list(filter(None, [group[0][1:], *group[1:-1], group[-1][:-1]])) or group
    return group


def _is_shouted(query: str, terms: list[str]) -> bool:
    """Say whether a query is a sentence in capitals, such as TO BE OR NOT TO BE, in which OR is only a word."""
    neighbours = [pair for pair in pairwise(terms) if "OR" not in pair]
    return query.isupper() and len(neighbours) > 1
