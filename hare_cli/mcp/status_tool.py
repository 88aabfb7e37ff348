"""The `status` tool, which says what is indexed."""

from collections.abc import Callable
from typing import Annotated

from mcp.types import CallToolResult

from hare_cli.screen.as_json import as_json

from .discretion import MOST_PATHS
from .parameters import WHERE, Offset
from .replies import Fields, entries_that_fit, in_schema, paging, reply
from .results import StatusResult, about
from .served import Served

_LISTS = ("unreachable", "folders", "named_files", "skipped_paths")  # They are paged as one list, in this order.


def status_tool(served: Served) -> Callable[..., CallToolResult]:
    def status(
        path: Annotated[str | None, about(f"A file or a folder: {WHERE}.")] = None,
        offset: Offset = 0,
    ) -> Annotated[CallToolResult, StatusResult]:
        """Say which folders are indexed, and what still waits. With a path: whether it is indexed, and if not, why."""
        found = served.discretion.of_index(served.hsearch.status()) if path is None else served.paths.status_of(path)
        notes = in_schema(as_json(found), StatusResult)
        notes["unreachable"] = [{"path": folder, "why": why} for folder, why in notes["unreachable"].items()]
        lists = {name: notes.pop(name) for name in _LISTS if name in notes}
        entries = [(name, entry) for name, listed in lists.items() for entry in listed][offset:]
        wanted = entries if path is None else entries[:MOST_PATHS]
        count = len(entries_that_fit({"path": entry} if isinstance(entry, str) else entry for _, entry in wanted))

        page: Fields = {name: [entry for of_list, entry in wanted[:count] if of_list == name] for name in lists}
        page["unreachable"] = {entry["path"]: entry["why"] for entry in page["unreachable"]}
        return reply(page, notes | paging(offset, count, len(entries) - count, "paths"))

    return status
