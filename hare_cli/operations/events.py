"""Runs `hsearch events`: finds the logs that are meant, and sums them up. It uses no model, and needs no index."""

import os
from collections.abc import Iterator
from contextlib import suppress

from hare_cli.errors import HsearchError, explain
from hare_cli.events.kinds import list_kinds
from hare_cli.events.timeline import timeline_of
from hare_cli.files.globs import Globs
from hare_cli.files.listing import visible_files_under
from hare_cli.files.paths import is_under
from hare_cli.files.rotation import is_rotated_from
from hare_cli.files.secret_names import has_secret_name
from hare_cli.files.skip import Skip
from hare_cli.logs.timestamps import zone_named
from hare_cli.queries.alternatives import alternatives_of
from hare_cli.queries.fields import check_levels
from hare_cli.queries.literal import LiteralQuery
from hare_cli.queries.times import moment_of, period_of
from hare_cli.store.logs.cache import LogFile
from hare_cli.store.logs.choice import RecordChoice, absent_from, calendar_of
from hare_cli.store.logs.gathering import Gatherer
from hare_cli.store.logs.index import LogIndex, showing_progress
from hare_cli.store.logs.indexed import log_file_of, logs_in
from hare_cli.system.job import Job
from hare_cli.text.log_files import starts_as_a_log
from hare_cli.text.source import access_to
from hare_cli.types import EventList

from .calls import EventsCall, PulseCall
from .forget import being_forgotten
from .fresh import catch_up_briefly
from .library import Library

MOST_EVENTS = 100_000  # in one answer


def events(library: Library, call: EventsCall, job: Job) -> EventList:
    """List the kinds of event in the call's logs, or their timeline."""
    check_levels(call.query or "")
    logs = _LogFinder(library, call, job).logs()
    if not logs:
        return EventList(events=(), logs=0)
    zone = zone_named(call.zone)
    calendar = calendar_of(logs, zone)
    starts, ends = ([] if when is None else [when] for when in (call.since, call.until))
    choice = RecordChoice(zone, period_of(starts, ends, calendar))
    alternatives = [_with_query(choice, query) for query in alternatives_of(call.query)] if call.query else [choice]
    choice = alternatives[0] if len(alternatives) == 1 else choice._replace(alternatives=alternatives)
    if call.since is not None or call.until is not None or call.timeline:
        for log in logs:
            if len(log) and not log.has_times:
                job.say(f"no times were found in {log.path}, so the file's own stands for all its records")
    for name in dict.fromkeys(absent_from(logs, [field for each in alternatives for field in each.fields])):
        job.say(f"no record of these logs has the field {name}")
    gatherer = Gatherer(logs, job.check)
    limit = min(call.limit or MOST_EVENTS, MOST_EVENTS)
    if call.timeline:
        return timeline_of(gatherer, choice, None if call.around is None else moment_of(call.around, calendar), limit)
    return list_kinds(gatherer, choice, call.new, limit)


def _with_query(choice: RecordChoice, query: str) -> RecordChoice:
    words = LiteralQuery(query, "keyword")
    return choice._replace(fields=words.fields, words=words if words.words or words.needed or words.unwanted else None)


class _LogFinder:
    """Finds the logs that a call means, and brings their indexes up to date."""

    def __init__(self, library: Library, call: EventsCall, job: Job) -> None:
        self._library = library
        self._call = call
        self._job = job
        needs_an_index = call.only_indexed or not call.paths
        self._store = library.find(call.choice, job) if needs_an_index or library.stores() else None
        self._has_caught_up = False

    def logs(self) -> list[LogIndex]:
        """Return the logs' indexes, the oldest file first. Say which can't be read, or raise if one that was named."""
        passes = Globs(self._call.bounds).passes
        files = {file.path: file for path in self._call.paths or ["/"] for file in self._files_at(path)}
        logs = []
        for file in files.values():
            if not passes(file.path):
                continue
            cache = self._store.logs if self._store and file.doc is not None else self._library.unindexed_logs
            try:
                if file.access == "file" and has_secret_name(file.path):
                    raise Skip.secret("its name suggests a key or credentials")
                logs.append(cache.current(file, showing_progress(self._job)))
            except (OSError, Skip) as error:
                problem = f"{file.path}: {error}" if isinstance(error, Skip) else explain(error)
                if self._call.paths == (file.path,):
                    raise HsearchError(problem) from error
                self._job.say(f"left out {problem}")
        return sorted(logs, key=lambda log: (log.head.end.modified if log.head.end else 0, log.path))

    def _files_at(self, path: str) -> Iterator[LogFile]:
        """Yield the logs in a folder, or a file with those that were rotated from it."""
        is_a_folder = os.path.isdir(path)
        is_indexed = self._store is not None and (not self._call.paths or self._store.selection().covers(path))
        if self._call.only_indexed or (is_a_folder and is_indexed):
            yield from self._indexed_logs(path)
        elif is_a_folder:
            formats = self._library.unindexed_logs.formats
            for found in visible_files_under(path, self._say_unreadable):
                self._job.check()
                file = self._file_at(found)
                if not os.access(found, os.R_OK) or starts_as_a_log(found, file.access, formats):
                    yield file
        else:
            yield self._file_at(path)
            with suppress(OSError), os.scandir(os.path.dirname(path)) as entries:
                rotated = [entry.path for entry in entries if is_rotated_from(entry.path, path) and entry.is_file()]
                yield from map(self._file_at, rotated)

    def _indexed_logs(self, path: str) -> list[LogFile]:
        """Return the indexed logs under a path or rotated from it, once new files have been taken in."""
        store = self._store
        assert store
        if not self._has_caught_up:
            self._has_caught_up = True
            embedder = self._library.embedder(store, self._call.choice, self._job)
            pulse = PulseCall(choice=self._call.choice, settings_file=self._call.settings_file)
            catch_up_briefly(self._library, store, embedder, pulse, self._job)
        erased = being_forgotten(self._library.home)
        return [
            log_file_of(record)
            for record in logs_in(store.files, store.logs.formats)
            if is_under(record.path, path) or _is_beside_and_rotated_from(record.path, path)
            if not any(is_under(record.path, scope) for scope in erased)
        ]

    def _file_at(self, path: str) -> LogFile:
        record = self._store.files.at(path) if self._store else None
        if record and not record.skipped:
            return log_file_of(record)
        return LogFile(path, access_to(path, (), self._library.home))

    def _say_unreadable(self, error: OSError) -> None:
        self._job.say(f"left out {explain(error)}")


def _is_beside_and_rotated_from(path: str, log: str) -> bool:
    return os.path.dirname(path) == os.path.dirname(log) and is_rotated_from(path, log)
