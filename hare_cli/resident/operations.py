"""What the commands ask for. The resident process and --no-daemon both call `perform`."""

from collections.abc import Callable
from typing import Any

from hare_cli.errors import HsearchError
from hare_cli.files.selection import is_under
from hare_cli.files.skip import Skip
from hare_cli.files.source import read_lines
from hare_cli.files.walk import survey
from hare_cli.index import indexer, status, upkeep
from hare_cli.index.forget import forget
from hare_cli.index.library import Choice, Library
from hare_cli.index.table import Damaged
from hare_cli.job import Job, Message
from hare_cli.search.query import search
from hare_cli.search.request import Request
from hare_cli.search.standing import Standing

from . import live

_MOST_LINES, _MOST_CHARACTERS = 500, 100_000  # in one passage that is read


def perform(library: Library, operation: str, arguments: Message, job: Job) -> Message:
    arguments = dict(arguments)
    choice = Choice(**arguments.pop("choice", {}))
    return _OPERATIONS[operation](library, choice, job, **arguments)


def _index(
    library: Library,
    choice: Choice,
    job: Job,
    paths: list[str],
    watch: bool = False,
    hidden: bool | None = None,
    exclude: list[str] | None = None,
) -> Message:
    index = library.find_or_create(choice, job, inherit_paths=not paths)
    with index.changing_selection() as selection:
        for path in paths:
            selection.add(path)
        for path, folder in selection.folders.items():
            if path in paths or not paths:
                folder.hidden = folder.hidden if hidden is None else hidden
                folder.exclude = folder.exclude if exclude is None else [glob for glob in exclude if glob]
    if watch:
        live.watch(index, paths, job)
    return indexer.update(index, paths or selection.paths(), job).summary()


def _tail(
    library: Library,
    choice: Choice,
    job: Job,
    files: dict[str, str],
    starts: dict[str, Any] | None = None,
    queries: list[str] | None = None,
    live_queries: bool = False,
    threshold: float | None = None,
    limit: int = 10,
) -> Message:
    """`files` maps names to real paths. With `starts`, follow them until the job is told to finish."""
    index, paths = library.find_or_create(choice, job, inherit_paths=False), list(files.values())
    with index.changing_selection() as selection:
        for path in paths:
            selection.add(path)
    standing = Standing(index, queries, threshold, job) if queries else None
    if starts is None:
        report = indexer.update(index, paths, job)
    else:
        report = live.follow(index, {name: starts.get(name) for name in files}, standing if live_queries else None, job)
        report.add(indexer.update(index, paths, job))
    matches = standing.best_in(paths, limit) if standing and not live_queries else []
    return {**report.summary(), "files": live.describe(index, report, paths), "matches": matches}


def _query(library: Library, choice: Choice, job: Job, **options: Any) -> Message:
    index, request = library.find(choice), Request(**options)
    selection = index.selection()
    for path in request.paths:
        if selection.root_of(path) is None and not any(is_under(own, path) for own in selection.paths()):
            raise HsearchError(f"{path} is not indexed: run `hsearch index` on it first")
    try:
        return search(index, request, job).to_json()
    except Damaged:
        (index.folder / upkeep.SUSPECT).touch()
        raise


def _status(library: Library, choice: Choice, job: Job, path: str | None = None) -> Message:
    index = library.find(choice)
    return status.of_path(index, path, job) if path else status.overview(library, index, job)


def _forget(library: Library, choice: Choice, job: Job, path: str) -> Message:
    return forget(library, path, job)


def _read(library: Library, choice: Choice, job: Job, path: str, start_line: int, end_line: int) -> Message:
    """Lines of an indexed file, as search sees them."""
    index = library.find(choice)
    index.store.sync()
    selection, record = index.selection(), index.store.files.by_path.get(path)
    if not record or record.skipped or path not in survey(selection, [path], str(library.home.path)).found:
        raise HsearchError(f"{path} is not an indexed file")
    if not 1 <= start_line <= end_line:
        raise HsearchError("lines count from 1, and end_line can't come before start_line")
    try:
        lines = read_lines(
            path, [range(start_line, min(end_line + 1, start_line + _MOST_LINES))], path in selection.files
        )
    except Skip as skip:
        raise HsearchError(f"{path}: {skip}") from skip
    if not lines:
        raise HsearchError(f"{path} ends before line {start_line}")
    whole = "\n".join(lines.values())
    text = whole[:_MOST_CHARACTERS]
    cut = text != whole or end_line > max(lines) == start_line + _MOST_LINES - 1
    return {
        "path": path,
        "start_line": start_line,
        "end_line": start_line + text.count("\n"),
        "text": text,
        "truncated": cut,
    }


_OPERATIONS: dict[str, Callable[..., Message]] = {
    "index": _index,
    "tail": _tail,
    "query": _query,
    "status": _status,
    "forget": _forget,
    "read": _read,
}
