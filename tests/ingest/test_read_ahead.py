"""Many new files are read by worker processes, and the index is the one that a single process makes."""

import gzip
import os

import psutil
import pytest
from files_of import mbox, message
from support import App, prose, stored, write

from hare_cli.errors import Cancelled
from hare_cli.ingest.ahead import pool
from hare_cli.ingest.reading import Reader
from hare_cli.store.rows import TO_ENCODE, Key
from hare_cli.system.job import Job


@pytest.fixture
def folder(docs, monkeypatch):
    monkeypatch.setattr(pool, "_WORK_IN_A_GROUP", 2000)
    for number in range(12):
        write(docs / f"note-{number:02}.md", f"# Part {number}\n\n{prose(number, 30)}token=zqsecret{number}Kx7Lm2Pw9\n")
    write(docs / "page.html", f"<h1>A page</h1><p>{prose(20, 5)}")
    write(docs / "packed.log.gz", gzip.compress(b"2026-01-05 12:00:01 ERROR the till is jammed\n"))
    write(docs / "a mailbox.txt", mbox(message("Hello", prose(21, 5))))
    write(docs / "binary.txt", b"\0\1\2" * 100)
    write(docs / "empty.txt", "")
    return docs


@pytest.fixture
def read_here(monkeypatch):
    """The names of the files that this process reads itself."""
    names = []
    read = Reader.read

    def noting(reader, path, *arguments):
        names.append(os.path.basename(path))
        return read(reader, path, *arguments)

    monkeypatch.setattr(Reader, "read", noting)
    return names


def text_read(app, folder, monkeypatch, cores, job=None):
    """Each file's reason for being skipped, and its passages with their terms and contexts."""
    monkeypatch.setenv("OMP_NUM_THREADS", str(cores))
    app.index(write(folder.parent / "first" / "a.txt", "A first note.\n").parent)
    with app.current.changing_selection() as selection:
        selection.add(str(folder))
    app.read_text(folder, job)
    snapshot = app.current.snapshot()
    found = {}
    for record in snapshot.files.all():
        rows = snapshot.rows((Key(record.doc, number) for number in range(record.passages)), TO_ENCODE)
        found[record.path] = record.skipped, [(row.passage, row.terms, row.context) for _, row in sorted(rows.items())]
    return found


def workers():
    return [child for child in psutil.Process().children() if "ahead.worker" in " ".join(child.cmdline())]


def test_workers_give_the_index_that_one_process_does(app, folder, read_here, tmp_path, monkeypatch):
    expected = text_read(App(tmp_path / "alone", app.models), folder, monkeypatch, cores=1)
    assert len(read_here) == 18
    read_here.clear()
    assert text_read(app, folder, monkeypatch, cores=2) == expected
    assert sorted(read_here) == ["a mailbox.txt", "a.txt"]
    assert not stored(app.home.path, "zqsecret")
    assert not workers()


def test_the_files_of_a_dead_worker_are_read_here(app, folder, read_here, tmp_path, monkeypatch):
    expected = text_read(App(tmp_path / "alone", app.models), folder, monkeypatch, cores=1)
    read = pool._Worker.read

    def dying(worker, files):
        worker.process.kill()
        return read(worker, files)

    monkeypatch.setattr(pool._Worker, "read", dying)
    assert text_read(app, folder, monkeypatch, cores=2) == expected
    assert len(read_here) == 2 * 18


def test_cancelling_ends_the_workers(app, folder, monkeypatch):
    job = Job()
    monkeypatch.setattr(pool._Worker, "read", lambda worker, files: (job.cancelled.set(), worker.process.wait()))
    with pytest.raises(Cancelled):
        text_read(app, folder, monkeypatch, cores=2, job=job)
    assert not workers()
