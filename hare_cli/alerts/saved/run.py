"""Runs one saved alert. A match is acted on before its place is saved, so a kill can repeat it but never lose it."""

import math
import os
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache

from msgspec.structs import replace

from hare_cli.errors import Cancelled, HsearchError, explain
from hare_cli.files.bookmarks import at_end_of, before_any_text, places_of
from hare_cli.files.identity import stamp_of
from hare_cli.logs.formats import Formats
from hare_cli.logs.timestamps import in_iso
from hare_cli.queries.literal import LiteralQuery
from hare_cli.queries.times import as_an_age
from hare_cli.system.home import Home
from hare_cli.system.job import Job
from hare_cli.text.secrets.masks import mask
from hare_cli.text.source import Access, access_to
from hare_cli.types import Firing, Match, Matching, SavedAlert

from ..followed import Followed
from ..judge import Judge
from ..standing import matches_in
from .folder import AlertFolder, AlertProgress
from .names import MOST_FILES, names_to_follow
from .triggers import Triggers

# It does what a firing calls for, and returns what went wrong, if anything did.
Act = Callable[[SavedAlert, Firing], str | None]

_POLL_SECONDS = 0.1
_LIST_SECONDS = 1.0  # between two listings of its folders and globs, or longer if a listing is slow
_LISTING_SHARE = 0.02
_SAVE_SECONDS = 5.0
_LATE_SECONDS = 30.0  # Many alerts share the models, so a short wait is no news.


def first_progress(alert: SavedAlert, home: Home, from_start: bool) -> AlertProgress:
    """Return the progress of a new alert, which has yet to check whatever is written from now on."""
    now = time.time_ns()
    names = names_to_follow(alert.paths, (), home)
    if len(names) > MOST_FILES:
        raise HsearchError(f"that is {len(names):,} files, and an alert follows {MOST_FILES} at most: narrow it")
    bookmarks = {name: before_any_text(now) if from_start else at_end_of(name) for name in names}
    return AlertProgress(bookmarks=bookmarks, looked_at=now, heard_at=now / 1e9)


def matching_of(alert: SavedAlert) -> Matching:
    """Return an alert's queries and options. Its wrong matches are examples too, unless it needs no model."""
    matching = alert.matching
    if matching.like or any(LiteralQuery(query, matching.mode).needs_a_model for query in matching.queries):
        return replace(matching, unlike=(*matching.unlike, *(example.text for example in alert.wrong)))
    return matching


class AlertRun:
    """One run of one alert, which ends when its job is cancelled. The caller holds the alert's running lock."""

    def __init__(
        self, folder: AlertFolder, alert: SavedAlert, home: Home, formats: Formats, act: Act, job: Job
    ) -> None:
        self._folder = folder
        self._alert = alert
        self._stamp = stamp_of(folder.definition)
        self._home = home
        self._act = act
        self._job = job
        self._say_once = cache(job.say)
        self._progress = folder.progress() or self._start_afresh()
        self._triggers = Triggers(alert, self._progress)
        self._files = Followed(
            self._progress.bookmarks, self._access_to, alert.matching.context, job.say, formats=formats
        )
        self._saved: object = None  # the places as they were last saved
        self._saved_at = -math.inf
        self._next_listing = -math.inf
        self._ends = _ends_of(self._progress)

    def run(self, judge: Judge) -> None:
        self._folder.remove_drafts()
        with closing(self._files):
            self._follow_new_files()
            events = matches_in(
                self._files, judge, self._job, after_each_step=self._keep_up, poll=_POLL_SECONDS, late=_LATE_SECONDS
            )
            for event in events:
                # More lines or more queries for a record that has been taken are no new match.
                if isinstance(event, Match) and not (event.is_rest or event.is_repeat):
                    self._take(event)

    def _start_afresh(self) -> AlertProgress:
        self._job.say("its place was lost, so it goes on from the ends of its files")
        return replace(first_progress(self._alert, self._home, from_start=False), firings=self._folder.last_number())

    def _access_to(self, path: str) -> Access:
        return "with secrets" if self._alert.include_secrets else access_to(path, (), self._home)

    def _take(self, match: Match) -> None:
        if stamp_of(self._folder.definition) != self._stamp:  # It has been taught or removed just now.
            raise Cancelled
        if self._triggers.is_wrong(match):
            return
        count = self._triggers.count(match)
        if count:
            kind = "rate" if self._alert.at_least else "match"
            self._fire(replace(self._next_firing(), kind=kind, count=count, text=match.text, match=match))

    def _next_firing(self) -> Firing:
        self._progress.firings += 1
        name = self._alert.name
        return Firing(id=f"{name}-{self._progress.firings}", alert=name, fired=in_iso(round(time.time(), 3)), text="")

    def _fire(self, firing: Firing) -> None:
        self._note(firing)
        failure = self._act(self._alert, firing)
        if failure:
            self._note(replace(firing, failure=failure))
        self._save()

    def _note(self, firing: Firing) -> None:
        """Add a firing to the history, without any secret that its command was allowed to see."""
        if firing.match and self._alert.include_secrets:
            text = mask(firing.text)[0]
            match = replace(firing.match, text=text, marks=(), message=None, speaker=None, before=None, after=None)
            firing = replace(firing, text=text, match=match)
        try:
            self._folder.add_to_history(firing)
        except (OSError, HsearchError) as error:
            self._say_once(f"it goes on, but can't write its history: {explain(error)}")

    def _keep_up(self) -> None:
        """Do what is due between two steps of matching: look for new files, notice a silence, and save the place."""
        if time.monotonic() >= self._next_listing:
            self._follow_new_files()
        if self._alert.silent:
            self._listen_for_silence()
        if time.monotonic() >= self._saved_at + _SAVE_SECONDS:
            self._save(only_if_moved=True)

    def _listen_for_silence(self) -> None:
        assert self._alert.silent
        has_queries = bool(self._alert.matching.queries or self._alert.matching.like)
        if not has_queries:  # Any new text ends a silence.
            ends = _ends_of(replace(self._progress, bookmarks=self._files.bookmarks()))
            if not ends <= self._ends:
                self._triggers.hear()
            self._ends = ends
        if self._files.has_checked_all and self._triggers.has_fallen_silent():
            what = "nothing has matched" if has_queries else "nothing has been written"
            text = f"{what} for {as_an_age(self._alert.silent)} in {', '.join(self._alert.paths)}"
            self._fire(replace(self._next_firing(), kind="silence", count=0, text=text))

    def _follow_new_files(self) -> None:
        """Follow the files that have appeared, from their starts, and let go of those that are gone."""
        progress = self._progress
        started = time.monotonic()
        now = time.time_ns()
        names = names_to_follow(self._alert.paths, self._files.names, self._home)
        self._files.keep_only(names)
        progress.renamed = tuple(name for name in progress.renamed if os.path.exists(name))
        for name in names:
            if name in self._files.names or name in progress.renamed:
                continue
            if self._files.is_reading(name):
                progress.renamed += (name,)
            elif len(self._files.names) < MOST_FILES:
                self._files.add(name, before_any_text(progress.looked_at))
            else:
                self._say_once(f"it follows {MOST_FILES} files, which is the limit, so further ones aren't checked")
        progress.looked_at = now
        self._next_listing = time.monotonic() + max(_LIST_SECONDS, (time.monotonic() - started) / _LISTING_SHARE)

    def _save(self, only_if_moved: bool = False) -> None:
        """Save the progress. An alert must not depend on the disk, so a failure only means that some may repeat."""
        progress = self._progress
        self._saved_at = time.monotonic()
        progress.bookmarks = self._files.bookmarks()
        places = places_of(progress.bookmarks)
        if only_if_moved and places == self._saved:
            return
        try:
            with self._folder.changing():
                # The alert may have been removed just now, and another made under its name.
                if self._folder.alert().created == self._alert.created:
                    self._folder.save_progress(progress)
            self._saved = places
        except (OSError, HsearchError) as error:
            with suppress(OSError):
                if self._folder.definition.exists():
                    self._say_once(f"it goes on, but can't save its place: {explain(error)}")


def _ends_of(progress: AlertProgress) -> set[tuple[int, str]]:
    """Return where each file with any text ends, in a form that renaming or copying it doesn't change."""
    return {(mark.offset, mark.edges) for marks in progress.bookmarks.values() for mark in marks if mark.offset}
