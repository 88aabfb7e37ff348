import errno
import logging
import os
import random
import shutil
import threading
from contextlib import closing

import pytest
from support import BATTERY, GARDEN, append, names, prose, same_index, stored, traces, wait_for, write
from watchdog.events import EventsLostEvent

from hare_cli.files import watch
from hare_cli.files.watch import Watcher
from hare_cli.operations import live


def watching(app, *paths):
    return app.running("index", "indexed", paths=[str(path) for path in paths], watch=True)


def test_a_watching_process_keeps_up_with_random_operations(app, cli, fresh, docs, tmp_path):
    rng = random.Random(0)

    def operate(step):
        files = sorted(path for path in docs.rglob("*.md"))
        folders = sorted(path for path in docs.iterdir() if path.is_dir())
        new = rng.choice([docs, *folders, docs / f"folder{step}"]) / f"{step}.md"
        action = rng.choice(["create", "create", "append", "edit", "save", "rename", "delete", "move", "out", "in"])
        if action == "create" or not files:
            write(new, prose(step, rng.choice([1, 30])))
        elif action == "append":
            append(rng.choice(files), prose(step, 3))
        elif action == "edit":
            write(path := rng.choice(files), prose(step, 1) + path.read_text())
        elif action == "save":
            write(docs / "draft.tmp", prose(step, 4)).replace(rng.choice(files))
        elif action == "rename":
            new.parent.mkdir(exist_ok=True)
            rng.choice(files).rename(new)
        elif action == "delete":
            rng.choice(files).unlink()
        elif action == "in":
            write(tmp_path / f"in{step}" / "deep" / "a.md", prose(step, 2))
            (tmp_path / f"in{step}").rename(docs / f"in{step}")
        elif folders:
            rng.choice(folders).rename((docs if action == "move" else tmp_path) / f"moved{step}")

    def settles():
        expected = fresh(docs)
        wait_for(lambda: same_index(app.snapshot(), expected))

    running = cli.start("index", docs, "--watch")
    running.said("watching")
    for step in range(80):
        operate(step)
        if step % 10 == 9:
            settles()
    running.terminate()
    assert running.ended() == 130
    for step in range(80, 90):
        operate(step)
    cli.start("index", "--watch")  # It catches up on what it missed.
    settles()


def test_a_file_written_without_pause_is_indexed(app, docs):
    path, stop = write(docs / "a.log", ""), threading.Event()

    def keep_writing():
        append(path, BATTERY)
        while not stop.wait(0.002):
            append(path, ".")

    with watching(app, docs):
        writer = threading.Thread(target=keep_writing)
        writer.start()
        try:
            assert names(wait_for(lambda: app.query("battery", mode="semantic"))[:1]) == ["a.log"]
        finally:
            stop.set()
            writer.join()


def test_the_watcher_obeys_ignore_files_and_a_rename_encodes_no_passage(app, docs):
    write(docs / "sub" / "a.log", BATTERY)
    app.index(docs)
    with watching(app, docs) as events:
        (docs / "sub").rename(docs / "other")
        wait_for(lambda: app.files() == [str(docs / "other" / "a.log")])
        write(docs / ".gitignore", "*.log\n")
        wait_for(lambda: app.files() == [])
        assert not any(event.get("chunks_encoded") for event in events)
        write(docs / "b.log", GARDEN)
        write(docs / "c.md", GARDEN)
        assert wait_for(app.files) == [str(docs / "c.md")]


def test_a_root_that_is_deleted_and_made_again(app, docs, monkeypatch):
    monkeypatch.setattr(watch, "_RESCAN", (1e9, 1))
    write(docs / "a", BATTERY)
    with watching(app, docs):
        shutil.rmtree(docs)
        for name in "bc":
            write(docs / name, GARDEN)
            wait_for(lambda name=name: app.files()[-1:] == [str(docs / name)])
        assert len(app.files()) == 2


def test_at_the_watch_limit_it_looks_on_a_timer(app, docs, monkeypatch):
    def refuse(self):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr(watch.Observer, "start", refuse)
    monkeypatch.setattr(watch, "_RESCAN_UNWATCHED", (0.2, 1))
    with watching(app, docs) as events:
        write(docs / "a", BATTERY)
        wait_for(app.files)
    assert any("watch limit" in event.get("text", "") for event in events)


@pytest.fixture
def watcher(docs):
    notes = []
    with closing(Watcher("/home/x", notes.append)) as watcher:
        watcher.watch([str(docs)], [])
        watcher.take(0)
        watcher.notes = notes
        yield watcher


def test_lost_events_bring_a_full_scan(watcher, docs):
    watcher.dispatch(EventsLostEvent(str(docs)))
    assert watcher.take(5) == {str(docs)}


def test_a_limit_that_is_only_logged_is_noticed(watcher):
    logging.getLogger("watchdog.observers.inotify").warning(
        "Unable to watch %r: %s", "a", "inotify watch limit reached"
    )
    assert "on a timer" in watcher.notes[0]


def test_reading_raises_no_event(tmp_path, watcher, docs):
    os.rename(write(tmp_path / "a", "x"), docs / "a")
    assert watcher.take(5) == {str(docs / "a")}
    (docs / "a").read_text()
    os.rename(write(tmp_path / "b", "x"), docs / "b")
    assert watcher.take(5) == {str(docs / "b")}


def test_a_passing_overflow_is_not_taken_for_the_limit(watcher, docs):
    logging.getLogger("watchdog.observers.inotify_c").warning("Inotify queue overflowed; filesystem events were lost")
    assert (watcher.take(5), watcher.notes) == ({str(docs)}, [])


def test_deleted_text_leaves_the_disk_under_a_watch(app, home, docs, monkeypatch):
    monkeypatch.setattr(live, "_PURGE_SECONDS", (0.2, 0.2))
    write(docs / "keep", prose(0, 100))
    path = write(docs / "a", "zqxjkvbw")
    with watching(app, docs):
        assert traces(home, "zqxjkvbw")
        path.unlink()
        wait_for(lambda: not traces(home, "zqxjkvbw"))
    assert not stored(home, "zqxjkvbw")
