"""The `search` tool, which finds the passages that answer a query."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Annotated

from mcp.types import CallToolResult
from msgspec.structs import replace

from hare_cli.errors import HsearchError
from hare_cli.screen.as_json import as_json
from hare_cli.types import Hit, Mode

from .discretion import MOST_PATHS
from .parameters import FILTERS, LOG_FIELDS, GlobList, IgnoreCase, Paths, Regex, Since, Types, Until
from .replies import Fields, entries_that_fit, in_schema, paging, reply
from .results import Found, SearchResult, about
from .served import Served

# Going deeper changes scores a little. So pages are cut from these two searches alone, and never overlap.
_SHALLOW = 25
_DEEP = 200
_QUERY = (
    "Plain words, which can say what kind of thing, from whom and when: the PDF Anna sent last March. "
    '"A phrase" is exact, word* is a prefix, -word leaves out, and OR joins words, phrases or filters. '
    f"Filters: {FILTERS} {LOG_FIELDS} It can be empty if there is a `regex`."
)
_OUT_OF_REACH = "Narrow the query, or raise per_file. `lines` gives every line that has a phrase or matches a regex."


def search_tool(served: Served) -> Callable[..., CallToolResult]:
    defaults = served.defaults

    def search(
        query: Annotated[str, about(_QUERY)] = "",
        limit: Annotated[int, about("The most hits on a page.", ge=1, le=100)] = min(defaults.limit, 100),
        offset: Annotated[int, about("Hits to pass over: the last reply's next_offset.", ge=0, lt=_DEEP)] = 0,
        per_file: Annotated[int, about("The most hits from one file. 1 lists files.", ge=1)] = defaults.per_file,
        mode: Annotated[Mode, about("Rank by meaning (semantic), by keywords, or by both (hybrid).")] = defaults.mode,
        regex: Regex = None,
        ignore_case: IgnoreCase = False,
        paths: Paths = None,
        globs: GlobList = None,
        types: Types = None,
        since: Since = defaults.since,
        until: Until = defaults.until,
    ) -> Annotated[CallToolResult, SearchResult]:
        """Find passages in the user's files, mail and logs, best first. A hit that is weak is probably no answer.

        Give a hit's path, with its lines, page or member, to `read`. For filters alone, use `list`.
        """
        ask = partial(
            served.hsearch.search,
            query,
            *served.paths.scopes(paths),
            per_file=per_file,
            mode=mode,
            regex=regex,
            ignore_case=ignore_case,
            **defaults.narrowing(globs, types, since, until),
        )
        answer = deepest = ask(limit=_SHALLOW)
        if answer.unknown:
            raise HsearchError("; ".join(answer.unknown))
        if len(answer.hits) == _SHALLOW and offset + limit >= _SHALLOW:
            deepest = ask(limit=_DEEP)
        # Deeper hits are added after the quick search's own.
        hits = list(_without_repeats(answer.hits + deepest.hits, per_file))[:_DEEP]
        page = entries_that_fit(map(_as_found, hits[offset : offset + limit]))
        shown = hits[offset : offset + len(page)]
        weak = bool(shown) and all(hit.weak for hit in shown)
        notes = as_json(served.discretion.of_answer(replace(answer, hits=tuple(shown), weak=weak)))
        del notes["hits"]

        end = offset + len(page)
        more = max(len(hits), len(deepest.hits) + deepest.more) - end
        notes |= paging(offset, len(page), more, "hits", is_exact=False)
        if more > 0 and end >= len(hits):
            del notes["next_offset"]
            notes["to_continue"] = f"At least {more:,} more hits are beyond these pages. {_OUT_OF_REACH}"
        return reply({"hits": page}, in_schema(notes, SearchResult))

    return search


def _as_found(hit: Hit) -> Fields:
    return in_schema(as_json(replace(hit, score=round(hit.score, 4), copies=hit.copies[:MOST_PATHS])), Found)


def _without_repeats(hits: Sequence[Hit], per_file: int) -> Iterator[Hit]:
    """Yield each passage once, and at most `per_file` from one file.

    If `per_file` is above 1, each member of an archive or a mailbox counts as a file of its own.
    """
    taken: defaultdict[tuple[str, str | None], set[tuple[int | None, int]]] = defaultdict(set)
    for hit in hits:
        member = hit.location.member if per_file > 1 else None
        passages = taken[hit.location.path, member]
        place = (hit.passage, hit.location.start_line)  # A log's passage has several records.
        if place not in passages and len(passages) < per_file:
            passages.add(place)
            yield hit
