import os
from unittest.mock import Mock

import pytest
from support import BATTERY, GARDEN, prose, write

from hare_cli.errors import Cancelled
from hare_cli.ingest.queue import ONE_TURN, TaskQueue
from hare_cli.ingest.tasks import HANDLERS
from hare_cli.ingest.tasks.handler import BULK, SCANNING, URGENT, TaskHandler
from hare_cli.ingest.tasks.passages import PassageHandler
from hare_cli.store import rows
from hare_cli.store.rows import TO_ENCODE
from hare_cli.store.tasks import Task
from hare_cli.system.job import Job


def queue_of(app, docs, priority, job=None):
    return TaskQueue(app.current, app.embedder, job or Job(), [str(docs)], priority)


def pending(app):
    records = app.current.files.all()
    return {os.path.basename(record.path): [task.kind for task in record.tasks] for record in records if record.tasks}


def test_urgent_work_takes_what_is_short_and_leaves_the_backlog(app, docs):
    app.index(docs)
    write(docs / "long", prose(0, 600))
    write(docs / "short", GARDEN)
    app.read_text(docs)
    assert pending(app) == {"long": ["name", "passages"], "short": ["name", "passages"]}
    queue_of(app, docs, URGENT).work()
    assert pending(app) == {"long": ["passages"]}
    queue_of(app, docs, BULK).work()
    assert pending(app) == {}


def test_names_and_passages_share_a_commit(app, docs):
    app.index(docs)
    write(docs / "a", GARDEN)
    app.read_text(docs)
    before = app.current.snapshot().number
    queue_of(app, docs, URGENT).work()
    assert (pending(app), app.current.snapshot().number) == ({}, before + 1)


def test_work_stops_at_its_deadline_and_goes_on_from_there(app, docs, monkeypatch):
    monkeypatch.setattr("hare_cli.ingest.tasks.passages._TURN_BATCHES", 1)
    app.index(docs)
    write(docs / "long", prose(0, 1500))
    app.read_text(docs)
    total = app.current.files.waiting_passages
    queue = queue_of(app, docs, BULK)
    assert queue.work(ONE_TURN)
    assert 0 < app.current.files.waiting_passages < total
    assert not queue.work()
    assert pending(app) == {}


class Measuring(TaskHandler):
    """A made-up kind of task, which cancels its job after each batch."""

    kind = "measure"
    needs_model = False
    docs = ()

    def plan(self, records):
        self.docs = [record.doc for record in records]

    def has_planned(self):
        return bool(self.docs)

    def start_turn(self):
        self.done = []
        return 60

    def gather(self):
        return self.docs.pop()

    def run(self, batch):
        self._job.cancelled.set()
        return batch

    def keep(self, result):
        self.done.append(result)

    def has_results(self):
        return bool(self.done)

    def commit(self, commit):
        for doc in self.done:
            commit.put(commit.record_of(doc).without_task(self.kind), [])


def test_a_new_kind_is_queued_outlasts_a_restart_and_keeps_cancelled_work(app, docs, monkeypatch):
    monkeypatch.setitem(HANDLERS, Measuring, (SCANNING,))
    app.index(docs)
    write(docs / "a", GARDEN)
    write(docs / "b", BATTERY)
    app.read_text(docs)
    with app.current.writing() as writer:
        writer.commit([], [record.with_task(Task("measure")) for record in writer.files.all()])
    queue_of(app, docs, BULK).work()
    app.restart()
    assert pending(app) == {"a": ["measure"], "b": ["measure"]}
    with pytest.raises(Cancelled):
        queue_of(app, docs, SCANNING).work()
    assert list(pending(app).values()) == [["measure"]]


def test_encoding_analyses_no_passage_again(app, docs, monkeypatch):
    app.index(docs)
    write(docs / "a", prose(0, 60))
    app.read_text(docs)
    analyse = Mock(wraps=rows.further_terms)
    monkeypatch.setattr(rows, "further_terms", analyse)
    queue_of(app, docs, BULK).work()
    assert (pending(app), analyse.call_count) == ({}, 0)
    assert app.keyword("river")


def test_a_file_that_is_renamed_while_it_is_encoded_takes_its_new_names_terms(app, docs, monkeypatch):
    app.index(docs)
    path = write(docs / "walrus", GARDEN)
    app.read_text(docs)
    keep = PassageHandler.keep

    def rename_and_keep(handler, result):
        if path.exists():
            path.rename(docs / "otter")
            app.read_text(docs)
        keep(handler, result)

    monkeypatch.setattr(PassageHandler, "keep", rename_and_keep)
    queue_of(app, docs, BULK).work()
    assert pending(app) == {}
    snapshot = app.current.snapshot()
    [row] = snapshot.rows((row.key for row in snapshot.all_rows()), TO_ENCODE).values()
    assert "otter" in row.terms
    assert "walrus" not in row.terms
