"""What a watch does while its models are slow, or away. They are the real ones, behind a gate that a test can shut."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from support import append, wait_for, write

from hare_cli.alerts import backlog, outage
from hare_cli.alerts.followed import Followed
from hare_cli.alerts.judge import Judge
from hare_cli.alerts.models import Models
from hare_cli.alerts.standing import matches_in
from hare_cli.errors import HsearchError
from hare_cli.operations.calls import CompareCall, EntailCall
from hare_cli.operations.perform import perform
from hare_cli.operations.standing import ServiceByCalls
from hare_cli.system.job import Job
from hare_cli.types import Match, Matching, Neighbour

QUERY = "the database is failing"
BY_MEANING = "12:00:00 ERROR could not connect to the database\n"
BY_PHRASE = "12:00:01 ERROR the database is failing\n"
BY_WORDS = "12:00:02 WARN failing over to the other database\n"
CODE = "12:00:03 INFO E71 printer\n"
ROUTINE = "12:00:04 INFO served the front page\n"


class Watch:
    def __init__(self, app, log):
        self.log = log
        self.gate = threading.Event()
        self.gate.set()
        self.failing = ()  # the kinds of call that fail
        self.calls = []
        self.events = []
        self.notes = []
        self._app = app

    @contextmanager
    def running(self, *queries, context=0):
        job = Job(lambda note: self.notes.append(note.text))
        models = Models(ServiceByCalls(self._ask), "local", None, job.say)
        judge = Judge(Matching(queries=queries, context=context), models, job.say)
        self.lines = Followed({str(self.log): ()}, lambda path: "file", context, job.say)

        def watch():
            for event in matches_in(self.lines, judge, job, tells_of_lag=False):
                self.events.append(event)

        with closing(self.lines), ThreadPoolExecutor(1) as thread:
            done = thread.submit(watch)
            try:
                yield
            finally:
                self.gate.set()
                job.finishing.set()
                done.result(120)

    def found(self, query):
        return [event.location.line for event in self.events if isinstance(event, Match) and query in event.queries]

    def _ask(self, call, returns):
        fails = isinstance(call, self.failing)
        self.calls.append(call)
        self.gate.wait()
        if fails:
            raise HsearchError("it is switched off")
        return perform(self._app.library, call, Job())


@pytest.fixture
def watch(app, docs):
    return Watch(app, write(docs / "app.log", ""))


def test_a_code_waits_neither_for_models_to_load_nor_for_their_verdicts(watch):
    watch.gate.clear()
    with watch.running(QUERY, "E71"):
        append(watch.log, BY_MEANING + BY_PHRASE + CODE)
        wait_for(lambda: watch.found("E71") == [3])
        assert watch.found(QUERY) == []
        watch.gate.set()
        wait_for(lambda: watch.found(QUERY) == [1, 2])
        watch.gate.clear()
        append(watch.log, BY_MEANING.replace("connect", "write") + CODE + BY_MEANING)
        wait_for(lambda: watch.found("E71") == [3, 5])
    assert watch.found(QUERY) == [1, 2, 4, 6]


def test_a_late_match_has_its_context_and_says_if_it_is_a_repeat(watch):
    watch.gate.clear()
    with watch.running(QUERY, "E71", context=1):
        append(watch.log, ROUTINE + BY_MEANING + ROUTINE * 500 + BY_MEANING.replace("ERROR", "ERROR E71") + ROUTINE)
        wait_for(lambda: watch.found("E71"))
    matches = [event for event in watch.events if isinstance(event, Match)]
    assert [(match.location.line, match.queries, match.is_repeat) for match in matches] == [
        (503, ("E71",), None),
        (2, (QUERY,), None),
        (503, (QUERY,), True),
    ]
    assert all(match.before == match.after == (ROUTINE.strip(),) for match in matches)
    assert sorted(event.line for event in watch.events if isinstance(event, Neighbour)) == [3, 504]


def test_a_full_backlog_stops_reading_and_loses_nothing(watch, monkeypatch):
    monkeypatch.setattr(backlog, "_MOST_BYTES", 1000)
    watch.gate.clear()
    with watch.running(QUERY, "E71"):
        append(watch.log, CODE + BY_MEANING * 10)
        wait_for(lambda: watch.found("E71"))
        for count in (1, 2, 3):
            append(watch.log, CODE)
            wait_for(lambda: watch.lines.unread_bytes == count * len(CODE))  # noqa: B023
    assert watch.found("E71") == [1, 12, 13, 14]
    assert watch.found(QUERY) == list(range(2, 12))


@pytest.mark.parametrize("fails_from_the_start", [True, False])
def test_without_models_it_goes_by_words_until_they_are_back(watch, monkeypatch, fails_from_the_start):
    monkeypatch.setattr(outage, "_FIRST_WAIT_SECONDS", 0.01)
    monkeypatch.setattr(outage, "_LONGEST_WAIT_SECONDS", 0.05)
    watch.failing = (CompareCall, EntailCall) if fails_from_the_start else ()
    with watch.running(QUERY):
        wait_for(lambda: len(watch.calls) >= 2)  # The second is another try, or else it loads the judge.
        watch.failing = (CompareCall, EntailCall)
        append(watch.log, BY_MEANING + BY_WORDS)
        wait_for(lambda: watch.found(QUERY) == [2] and len(watch.calls) > 5)
        assert watch.notes == ["matching by meaning has stopped, and goes on by words alone: it is switched off"]
        watch.failing = ()
        wait_for(lambda: len(watch.notes) == 2)
        append(watch.log, BY_MEANING)
    assert watch.found(QUERY) == [2, 3]
    assert watch.notes[1:] == ["the models are back, and matching goes by meaning again"]


def test_a_model_that_has_failed_is_not_asked_for_each_line(watch, monkeypatch):
    monkeypatch.setattr(outage, "_FIRST_WAIT_SECONDS", 600)
    watch.failing = (CompareCall, EntailCall)
    with watch.running(QUERY):
        for line in (1, 2, 3):
            append(watch.log, BY_WORDS)
            wait_for(lambda: line in watch.found(QUERY))  # noqa: B023
    assert len(watch.calls) == 1


def test_what_was_decided_without_the_judge_is_put_to_it_once_it_is_back(watch, monkeypatch):
    monkeypatch.setattr(outage, "_FIRST_WAIT_SECONDS", 0.01)
    monkeypatch.setattr(outage, "_LONGEST_WAIT_SECONDS", 0.05)
    watch.failing = (EntailCall,)
    with watch.running(QUERY):
        append(watch.log, BY_MEANING)
        wait_for(lambda: watch.found(QUERY))
        watch.failing = ()
        wait_for(lambda: "the judge is back" in watch.notes)
        append(watch.log, BY_MEANING)
    assert len(watch.notes) == 2 and watch.notes[0].startswith("there is no judge")
    assert watch.found(QUERY) == [1, 2]
    assert "could not connect" in watch.calls[-1].pairs[0][0]


def test_the_best_matches_name_every_query(app, docs):
    log = write(docs / "app.log", BY_MEANING + CODE)
    first, second = app.best(log, queries=[QUERY, "ERROR", '"could not"', "E71"])
    assert (first["query"], first["queries"], second["queries"]) == ("ERROR", ["ERROR", '"could not"', QUERY], ["E71"])
    assert first["scores"][:2] == [1, 1] and 0.5 < first["scores"][2] < 1
    assert [first["text"][start:end] for start, end in first["marks"]] == ["ERROR", "could not", "database"]
