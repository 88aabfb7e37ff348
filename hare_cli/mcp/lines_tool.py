"""The `lines` tool, which gives every line that matches, as grep does."""

from collections.abc import Callable
from itertools import islice
from typing import Annotated

from mcp.types import CallToolResult

from hare_cli.screen.as_json import as_json
from hare_cli.types import MatchingLine

from .notes import gathering_notes
from .parameters import GlobList, IgnoreCase, Offset, Paths, Regex, Since, Types, Until
from .replies import Fields, entries_that_fit, in_schema, paging, reply
from .results import LinesResult, Matched, about
from .served import Served

_MOST_COUNTED = 5000  # lines after a page
_LONGEST_LINE = 500  # characters
_BEFORE_THE_MATCH = 100  # characters, in a line that is longer than that
_QUERY = (
    'Words and "phrases" that a line must all have. It takes OR, -word and the filters of `search`. '
    "It can be empty if there is a `regex`."
)


def lines_tool(served: Served) -> Callable[..., CallToolResult]:
    defaults = served.defaults

    def lines(
        query: Annotated[str, about(_QUERY)] = "",
        regex: Regex = None,
        ignore_case: IgnoreCase = False,
        limit: Annotated[int, about("The most lines on a page.", ge=1, le=500)] = 50,
        offset: Offset = 0,
        paths: Paths = None,
        globs: GlobList = None,
        types: Types = None,
        since: Since = defaults.since,
        until: Until = defaults.until,
    ) -> Annotated[CallToolResult, LinesResult]:
        """Give every line that has a phrase or matches a regex, as grep does, in documents and mail too.

        They come in the files' order. Use it to count, or to miss none; `search` gives only the best passages.
        """
        scopes = served.paths.scopes(paths)
        narrowing = defaults.narrowing(globs, types, since, until)
        # Changed files are taken in by a call of their own, since a note about them could name one outside the bounds.
        behind = served.hsearch.items(*scopes, limit=1, **narrowing).behind
        with gathering_notes() as notes:
            found = served.hsearch.lines(query, *scopes, regex=regex, ignore_case=ignore_case, fresh=False, **narrowing)
            wanted = list(islice(found, offset, offset + limit))
            later = sum(1 for _ in islice(found, _MOST_COUNTED))
        page = entries_that_fit(map(_as_matched, wanted))
        more = paging(offset, len(page), len(wanted) - len(page) + later, "lines", is_exact=later < _MOST_COUNTED)
        return reply({"lines": page}, {"behind": list(served.discretion.of_behind(behind)), "notes": notes, **more})

    return lines


def _as_matched(line: MatchingLine) -> Fields:
    """Give a line with its place. Of a long one, give the part around its first match."""
    fields = in_schema(as_json(line), Matched)
    if len(line.text) > _LONGEST_LINE:
        start = max(0, line.marks[0][0] - _BEFORE_THE_MATCH) if line.marks else 0
        fields |= {"text": line.text[start : start + _LONGEST_LINE], "start_column": start + 1, "truncated": True}
    return fields
