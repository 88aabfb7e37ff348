"""Nothing waits for ever behind a resident process, and no alert ends with one."""

import os
import signal

import pytest
from support import BATTERY, append, names, wait_for, write
from test_resident import is_running, resident

from hare_cli.api import Hsearch
from hare_cli.resident import client, exchange
from hare_cli.system.locks import turn


@pytest.fixture
def hsearch(app, cli, docs, monkeypatch):
    """The API, with little patience. It keeps what it is told in `notes`."""
    app.index(write(docs / "a", BATTERY))
    monkeypatch.setattr(exchange, "SILENT_SECONDS", 2.0)
    notes = []
    api = Hsearch(on_event=lambda event: notes.append(getattr(event, "text", "")))
    api.notes = notes
    return api


def test_a_query_ends_a_stuck_process_and_gets_its_answer(hsearch):
    stuck = hsearch.status().resident_pid
    os.kill(stuck, signal.SIGSTOP)
    assert hsearch.search("battery", mode="keyword").hits[0].text == BATTERY.strip()
    assert "the resident process doesn't answer, so it was ended" in hsearch.notes
    assert not is_running(stuck)


def test_stop_ends_a_stuck_process(hsearch):
    stuck = hsearch.status().resident_pid
    os.kill(stuck, signal.SIGSTOP)
    assert hsearch.stop()
    assert not is_running(stuck)


def test_long_and_silent_work_is_left_alone(app, hsearch, docs, monkeypatch):
    working = hsearch.status().resident_pid
    beats = []
    hear = client._Attempt.hear
    monkeypatch.setattr(client._Attempt, "hear", lambda *arguments: (beats.append(1), hear(*arguments)))
    with turn(app.current.folder / "commit.lock"):
        watch = hsearch.watch(docs)
        wait_for(lambda: len(beats) > 3)
    with watch:
        next(watch)
        assert hsearch.status().resident_pid == working


def test_a_code_is_matched_however_often_the_resident_process_dies(cli, docs):
    log = write(docs / "app.log", "")
    follower = cli.start("tail", log, "--watch", "-q", "E4711", "--json")
    follower.said("following")
    while not any("matching goes on" in message for message in follower.messages):
        os.kill(resident(cli), signal.SIGKILL)
    append(log, "ERROR E4711 zebra\n")
    assert follower.next_json()["text"] == "ERROR E4711 zebra"
    follower.said("indexing has resumed")
    assert names(cli.json("query", "zebra", "--mode", "keyword")) == ["app.log"]


def test_a_code_is_matched_where_no_home_can_be_made(cli, docs):
    log = write(docs / "app.log", "")
    environment = {**os.environ, "HSEARCH_HOME": str(log / "home")}
    follower = cli.start("tail", log, "--watch", "-q", "E4711", "--json", env=environment)
    follower.said("indexing has stopped, and matching goes on")
    append(log, "ERROR E4711\n")
    assert follower.next_json()["text"] == "ERROR E4711"
    once = cli.run("tail", log, "-q", "E4711", status=2, env=environment)
    assert "ERROR E4711" in once.stdout and "Not a directory" in once.stderr
