import errno
import logging
import os
import random
import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest
from support import BATTERY, GARDEN, append, names, prose, same_index, stored, traces, wait_for, write
from watchdog.events import EventsLostEvent, FileClosedEvent, FileModifiedEvent

from hare_cli.files import held_open, watch
from hare_cli.files.selection import Folder, Selection
from hare_cli.files.walk import survey
from hare_cli.files.watch import Watcher
from hare_cli.operations import live
from hare_cli.system.home import Home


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


def test_a_move_holds_no_event_back(docs, home, tmp_path):
    write(docs / "0" / "a", BATTERY)
    with closing(Watcher(str(home), print)) as watcher:
        watcher.watch([str(docs)], [])
        waits = []
        for n in range(5):
            write(docs / "leaves", GARDEN)
            wait_for(watcher.take_now)
            heard = set()
            started = time.monotonic()
            (docs / "leaves").rename(tmp_path / "left")
            (docs / f"{n}").rename(docs / f"{n + 1}")
            while str(docs / f"{n + 1}") not in heard:
                heard |= wait_for(watcher.take_now)
            waits.append(time.monotonic() - started)
    assert min(waits) < 0.45  # watchdog's own delay is half a second, however quick the machine.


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


on_linux = pytest.mark.skipif(sys.platform != "linux", reason="this is about inotify")


@pytest.fixture
def no_rescan(monkeypatch):
    monkeypatch.setattr(watch, "_RESCAN", (1e9, 1))


def watched_folders(root):
    """Ask the kernel which of the folders under the root this process watches."""
    inodes = set()
    for descriptor in Path("/proc/self/fdinfo").iterdir():
        with suppress(OSError):
            inodes |= {int(inode, 16) for inode in re.findall(r"inotify wd:\w+ ino:(\w+)", descriptor.read_text())}
    folders = [root, *(path for path in root.rglob("*") if path.is_dir())]
    return {str(folder.relative_to(root)) for folder in folders if folder.stat().st_ino in inodes}


@on_linux
def test_only_the_folders_that_are_indexed_take_a_watch(app, docs, tmp_path, no_rescan):
    write(docs / ".gitignore", "/notes/made/\nvendor/\n")
    for folder in (".cache/browser", "notes/made/deep", "notes/vendor/a", ".git/objects/ab", ".git/info"):
        (docs / folder).mkdir(parents=True)
    with watching(app, docs):
        always = {".", ".git", ".git/info"}
        assert watched_folders(docs) == always | {"notes"}

        write(tmp_path / "project" / "vendor" / "b" / "c.md", GARDEN)
        write(tmp_path / "project" / "d.md", BATTERY)
        (tmp_path / "project").rename(docs / "project")
        assert wait_for(app.files) == [str(docs / "project" / "d.md")]
        assert watched_folders(docs) == always | {"notes", "project"}

        (docs / "notes").rename(docs / "moved")
        moved = {"moved", "moved/made", "moved/made/deep"}
        wait_for(lambda: watched_folders(docs) == always | moved | {"project"})

        write(docs / ".gitignore", "moved/\n")
        wait_for(lambda: watched_folders(docs) == always | {"project", "project/vendor", "project/vendor/b"})
        write(docs / "project" / "vendor" / "b" / "e.md", "A walrus.\n")
        assert names(wait_for(lambda: app.keyword("walrus"))) == ["e.md"]


@on_linux
def test_a_folder_is_watched_once_another_command_lets_it_in(app, docs, no_rescan):
    write(docs / "drafts" / "a.md", BATTERY)
    app.index(docs, exclude=["drafts/"])
    with watching(app, docs):
        assert watched_folders(docs) == {"."}
        app.index(docs, exclude=[""])
        wait_for(lambda: watched_folders(docs) == {".", "drafts"})


def test_a_named_path_is_watched_inside_a_folder_that_is_left_out(app, docs, no_rescan):
    named = write(docs / ".config" / "todo.md", BATTERY)
    (docs / ".config" / "notes").mkdir()
    with watching(app, docs, named, docs / ".config" / "notes"):
        write(docs / ".config" / "draft", "A walrus.\n").replace(named)
        write(docs / ".config" / "notes" / "b.md", "An otter.\n")
        assert names(wait_for(lambda: app.keyword("walrus"))) == ["todo.md"]
        assert names(wait_for(lambda: app.keyword("otter"))) == ["b.md"]


@on_linux
@pytest.mark.parametrize("is_every_folder_watched", [False, True], ids=["as on Linux", "as on macOS"])
def test_writes_to_what_is_left_out_wake_nobody(docs, home, tmp_path, monkeypatch, is_every_folder_watched):
    if is_every_folder_watched:
        monkeypatch.setattr("hare_cli.files.inotify._WatchGroup._needs_watch", lambda group, folder: True)
    noisy = [write(docs / name, "") for name in (".cache/browser/entry", ".history", ".git/FETCH_HEAD")]
    selection = Selection(folders={str(docs): Folder()})
    with closing(Watcher(str(home), print)) as watcher:
        watcher.watch([str(docs)], [], selection=selection)
        dirty = watcher.take(0)
        watcher.scanned(dirty, 0, survey(selection, dirty, Home(home)).skipped)
        for path in noisy:
            append(path, "more")
        write(docs / ".cache" / "new" / ".gitignore", "*")
        os.rename(write(tmp_path / "note", "x"), docs / "note")  # Events keep their order, so this one comes last.
        assert watcher.take(30) == {str(docs / "note")}


@pytest.fixture
def like_a_mac(monkeypatch, no_rescan):
    """Have inotify report a write only when the file is closed, as FSEvents does."""
    monkeypatch.setattr(watch, "_WRITES_WAIT_FOR_CLOSE", True)
    monkeypatch.setattr(watch, "_EVENTS", [FileClosedEvent, *set(watch._EVENTS) - {FileModifiedEvent}])


@pytest.fixture
def writers_unseen(monkeypatch):
    """Hide every process's open files, as another user's are hidden."""
    monkeypatch.setattr(held_open, "_open_files", set)


def test_on_a_mac_a_quiet_file_that_a_process_holds_open_is_followed(app, docs, monkeypatch, like_a_mac):
    monkeypatch.setattr(held_open, "_MOST_FILES", 0)  # Nothing but being open tells this file from the rest.
    path = write(docs / "output", BATTERY)
    with (
        path.open("a") as file,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=file, bufsize=0) as writer,
    ):
        file.close()
        with watching(app, docs):
            for word in ("walrus", "otter"):
                writer.stdin.write(f"A {word}.\n".encode())
                assert names(wait_for(lambda word=word: app.keyword(word))) == ["output"]


def test_on_a_mac_an_old_log_of_another_users_is_followed(app, docs, monkeypatch, like_a_mac, writers_unseen):
    monkeypatch.setattr(held_open, "_MOST_FILES", 1)
    log = write(docs / "server.log", BATTERY)
    os.utime(log, (0, 0))
    write(docs / "newer.md", GARDEN)
    with log.open("ab", buffering=0) as writer, watching(app, docs):
        writer.write(b"A walrus.\n")
        assert names(wait_for(lambda: app.keyword("walrus"))) == ["server.log"]


def test_on_a_mac_a_query_sees_each_write_to_a_new_file_at_once(like_a_mac, writers_unseen, watcher, docs):
    with (docs / "output").open("ab", buffering=0) as writer:
        assert watcher.take(30) == {str(docs / "output")}
        for _ in range(2):
            assert watcher.take_now() == set()
            writer.write(b"more\n")
            assert watcher.take_now() == {str(docs / "output")}
