"""The limits that macOS sets or refuses, with Linux made to do the same."""

import os
import resource

import psutil
import pytest
from support import BATTERY, GARDEN, write

from hare_cli.system import limits
from hare_cli.text.extraction import pool

# A worker that runs this first can't limit its memory, and takes 600 MB when it opens a file named greedy.html.
GREEDY_WORKER = """
import resource
import sys
import threading

def refuse(kind, limit):
    if kind == resource.RLIMIT_DATA:
        raise ValueError("current limit exceeds maximum limit")

def on_audit(event, arguments):
    if event == "open" and str(arguments[0]).endswith("greedy.html"):
        hoard = b"x" * 600_000_000
        threading.Event().wait()

resource.setrlimit = refuse
sys.addaudithook(on_audit)
"""


@pytest.fixture
def new_workers():
    pool._dismiss_all()
    yield
    pool._dismiss_all()


def test_a_worker_that_cannot_limit_its_memory_is_stopped_from_outside(app, docs, tmp_path, monkeypatch, new_workers):
    monkeypatch.setenv("PYTHONPATH", str(write(tmp_path / "site" / "sitecustomize.py", GREEDY_WORKER).parent))
    monkeypatch.setattr(limits, "EXTRACTION_MEMORY", 400 * 10**6)
    write(docs / "greedy.html", f"<p>{BATTERY}")
    write(docs / "modest.html", f"<p>{GARDEN}")
    app.index(docs)
    assert app.files() == [str(docs / "modest.html")]
    refusal = app.current.files.at(str(docs / "greedy.html")).skipped
    assert (refusal.reason, refusal.detail) == ("too large", "reading it needs over 400 MB")


def test_a_worker_is_heard_when_over_a_thousand_files_are_open(app, docs, new_workers):
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (2048, before[1]))
    descriptors = [os.open(os.devnull, os.O_RDONLY) for _ in range(1024)]
    try:
        app.index(write(docs / "a.html", f"<p>{GARDEN}"))
    finally:
        for descriptor in descriptors:
            os.close(descriptor)
        resource.setrlimit(resource.RLIMIT_NOFILE, before)
    assert app.files() == [str(docs / "a.html")]


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="only Linux shows another process's limits")
def test_a_command_and_its_resident_process_raise_their_limit_of_open_files(cli, docs):
    def start_low():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 4000))

    watch = cli.start("index", docs, "--watch", preexec_fn=start_low)
    watch.said("watching")
    [status] = cli.json("status")
    for pid in (watch.pid, status["resident_pid"]):
        assert psutil.Process(pid).rlimit(resource.RLIMIT_NOFILE) == (4000, 4000)
