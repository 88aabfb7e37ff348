import json
import os
import resource
import shutil
import signal
import subprocess
import sys

import pytest
from support import BATTERY, GARDEN, append, assert_same_index, names, obey_permissions, prose, wait_for, write

from hare_cli.errors import HsearchError
from hare_cli.store import upkeep
from hare_cli.store.snapshot import Caches, Snapshot
from hare_cli.store.states import States
from hare_cli.store.table import Damaged, Table, Version, manifests
from hare_cli.system.job import Job


def encoded(app):
    status = app.status() if app.home.index_folders() else {"chunks": 0, "chunks_waiting": 0}
    return status["chunks"] - status["chunks_waiting"]


# This commits after each batch and then pauses, so that however fast the processor is, a signal finds work left.
SLOW_HSEARCH = """
import time
from hare_cli.app import main
from hare_cli.ingest.tasks import passages

passages._TURN_SECONDS = 0
run = passages.PassageHandler.run
passages.PassageHandler.run = lambda *arguments: time.sleep(1) or run(*arguments)
main()
"""


def test_kill_and_interrupt_lose_nothing_that_was_committed(app, cli, fresh, docs, monkeypatch):
    monkeypatch.setattr(cli, "command", lambda *arguments: [sys.executable, "-c", SLOW_HSEARCH, *map(str, arguments)])
    write(docs / "long", prose(0, 1200))
    write(docs / "short", BATTERY)
    done = 0
    for how, status in ((signal.SIGKILL, -9), (signal.SIGINT, 130)):
        running = cli.start("index", docs, "--no-daemon", env=os.environ | {"OMP_NUM_THREADS": "1"})
        seen = wait_for(lambda done=done: (now := encoded(app)) > done and now)
        running.send_signal(how)
        assert running.ended() == status
        assert len(running.messages) == (how == signal.SIGINT)
        done = encoded(app)
        assert done >= seen
    left = app.status()["chunks_waiting"]
    assert app.index()["chunks_encoded"] == left > 0
    assert_same_index(app.snapshot(), fresh(docs))


class Crash(BaseException):
    pass


@pytest.mark.parametrize("after", [False, True], ids=["before", "after"])
def test_a_failure_at_each_step_around_each_commit(app, fresh, docs, tmp_path, monkeypatch, after):
    for name in ("grows", "changes", "goes"):
        write(docs / name, prose(name, 25))
    app.index(docs)
    shutil.copytree(app.home.path, tmp_path / "start")
    append(docs / "grows", prose(1, 20))
    write(docs / "changes", GARDEN + prose("changes", 25))
    (docs / "goes").rename(docs / "moved")
    expected, steps_left = fresh(docs), -1

    def failing(original):
        def step(*args, **options):
            nonlocal steps_left
            steps_left -= 1
            if steps_left or after:
                original(*args, **options)
            if not steps_left:
                raise Crash

        return step

    for owner, name in ((Table, "upsert"), (Table, "delete"), (Table, "compact"), (States, "save")):
        monkeypatch.setattr(owner, name, failing(getattr(owner, name)))
    for step in range(1, 7):
        shutil.rmtree(app.home.path)
        shutil.copytree(tmp_path / "start", app.home.path)
        app.restart()
        steps_left = step
        with pytest.raises(Crash):
            app.index()
        app.restart()
        assert app.keyword("river")
        assert app.index()["chunks_encoded"] <= 6
        assert_same_index(app.snapshot(), expected)


def test_two_runs_and_a_query_at_once_on_a_new_index(app, cli, fresh, docs):
    for n in range(30):
        write(docs / str(n), prose(n, 20))
    runs = [cli.start("index", docs, "--no-daemon") for _ in range(2)]
    while any(run.poll() is None for run in runs):
        if wait_for(lambda: app.home.index_folders() or runs[0].poll() is not None):
            hits = app.keyword("river", limit=200, per_file=200)
            assert len({(hit["path"], hit["start_line"]) for hit in hits}) == len(hits)
    assert [run.ended() for run in runs] == [0, 0]
    assert_same_index(app.snapshot(), fresh(docs))


def _overwrite(paths, data):
    paths = [path for path in paths if path.is_file()]
    assert paths
    for path in paths:
        path.write_bytes(data(path.read_bytes()))


DAMAGE = {
    "states deleted": lambda folder: shutil.rmtree(folder / "states"),
    "states zeroed": lambda folder: _overwrite(folder.glob("states/*"), lambda data: data[:99] + bytes(len(data) - 99)),
    "table deleted": lambda folder: shutil.rmtree(folder / "table"),
    "manifest emptied": lambda folder: _overwrite(manifests(folder / "table"), lambda data: b""),
    "data cut short": lambda folder: _overwrite(folder.glob("table/*/data/*"), lambda data: data[: len(data) // 2]),
    "data deleted": lambda folder: shutil.rmtree(folder / "table/chunks.lance/data"),
    "indexes deleted": lambda folder: shutil.rmtree(folder / "table/chunks.lance/_indices"),
    "indexes garbled": lambda folder: _overwrite(folder.glob("table/*/_indices/*/*"), lambda data: data[::-1]),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_the_next_run_repairs_damage(app, fresh, docs, damage):
    # A lost state is warmed up on as much as the model remembers, which must be the lesser part of the file.
    path = write(docs / "a", prose(0, 400 if damage.startswith("states") else 150))
    whole = app.index(docs)["tokens_encoded"]
    DAMAGE[damage](app.current.folder)
    append(path, BATTERY)
    tokens = app.index()["tokens_encoded"]
    if damage.startswith(("states", "indexes")):
        assert tokens < whole / 2
    assert any("damaged" in note for note in app.notes) != damage.startswith("states")
    assert names(app.keyword("backlight")) == ["a"]
    assert_same_index(app.snapshot(), fresh(docs))


def test_a_torn_last_commit_costs_only_itself(app, docs):
    path = write(docs / "a", prose(0, 150))
    app.index(docs)
    append(path, BATTERY)
    app.read_text(docs)
    manifests(app.current.folder / "table")[0].write_bytes(b"")
    app.restart()
    with pytest.raises(HsearchError, match="run `hsearch index` to repair"):
        app.keyword("river")
    assert app.index()["tokens_encoded"] < 300
    assert "its last changes will be redone" in app.notes[-1]
    assert names(app.keyword("backlight")) == ["a"]


@pytest.mark.parametrize(("change", "message"), [({"format": 9}, "newer hsearch"), ({"weights": "x"}, "other weights")])
def test_a_foreign_index_is_never_mixed_or_wiped(app, docs, change, message):
    path = write(docs / "a", BATTERY)
    app.index(docs)
    folder = app.current.folder
    manifest = folder / "index.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    append(path, GARDEN)

    def contents():
        return {path: path.read_bytes() for path in (manifest, *folder.rglob("table/**/*")) if path.is_file()}

    before = contents()
    for attempt in (app.index, lambda: app.query("battery"), lambda: app.index(choice={"engine": "hare-mini"})):
        with pytest.raises(HsearchError, match=message):
            attempt()
    assert contents() == before


def test_a_full_disk(app, cli, fresh, docs):
    write(docs / "a", BATTERY)
    app.index(docs)
    write(docs / "b", prose(0, 400))
    line = cli.fails("index", "--no-daemon", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
    assert "too large" in line
    assert names(app.keyword("backlight")) == ["a"]
    app.index()
    assert_same_index(app.snapshot(), fresh(docs))


def test_what_cannot_be_read_is_counted_and_kept(app, cli, docs, tmp_path):
    locked = [
        write(docs / "file", GARDEN),
        write(docs / "folder" / "a", BATTERY).parent,
        write(tmp_path / "root" / "b", GARDEN).parent,
    ]
    app.index(docs, tmp_path / "root")
    for path in locked:
        path.chmod(0)
    try:
        [summary] = cli.json("index", "--no-daemon", preexec_fn=obey_permissions)
        [status] = cli.json("status", docs / "file", "--no-daemon", preexec_fn=obey_permissions)
    finally:
        for path in locked:
            path.chmod(0o700)
    assert (summary["skipped"], summary["files_removed"], status["reason"]) == ({"unreadable": 2}, 0, "unreadable")
    assert set(summary["unreachable"]) == {str(path) for path in locked[1:]}
    assert len(app.files()) == 3


def test_no_network_at_the_first_run(cli, home, docs, tmp_path):
    write(docs / "a", BATTERY)
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    done = cli.run("index", docs, env=offline)
    assert "can't download sentence-transformers/all-MiniLM-L6-v2" in done.stderr
    assert names(cli.json("query", "battery", env=offline)) == ["a"]


def test_once_downloaded_it_makes_no_request(engine, cli, docs):
    write(docs / "a", BATTERY)
    guard = (
        "import os, sys; from hare_cli.app import main; "
        "sys.addaudithook(lambda event, _: event in ('socket.connect', 'socket.getaddrinfo') and os._exit(99)); main()"
    )
    command = [cli.command()[0], "-P", "-c", guard, "index", str(docs), "--no-daemon"]
    assert subprocess.run(command, capture_output=True).returncode == 0


def test_losing_the_newest_manifests_is_noticed(app, docs):
    write(docs / "a", prose(0, 20))
    app.index(docs)
    write(docs / "b", BATTERY)
    app.read_text(docs)
    manifests(app.current.folder / "table")[0].unlink()
    app.restart()
    with pytest.raises(HsearchError, match="latest changes are missing"):
        app.keyword("backlight")
    app.index(docs / "a")
    assert "its last changes will be redone" in app.notes[-1]
    assert names(app.keyword("backlight")) == ["b"]


def test_a_snapshot_does_not_see_later_commits_and_a_read_outlives_upkeep(app, docs):
    app.index(write(docs / "a", BATTERY).parent)
    store, seen = app.current, []

    def work(snapshot):
        if not seen:
            write(docs / "b", GARDEN)
            app.read_text(docs)
            seen.append((len(snapshot.files.all()), len(snapshot.all_rows())))
            upkeep.tidy(store, Job())
            Snapshot(store.table, snapshot.number, snapshot.files, Caches(None)).all_rows()  # whose version is gone
        return len(snapshot.all_rows())

    assert (store.read(work), seen) == (2, [(1, 1)])


def test_a_wrong_request_of_ours_is_not_taken_for_damage(app, docs):
    app.index(write(docs / "a", BATTERY))
    version = app.current.table.at(app.current.table.latest())
    for where, columns in (("no_such_column = 1", ["key"]), ("key = = 1", ["key"]), ("true", ["no_such_column"])):
        with pytest.raises((ValueError, RuntimeError)):
            version.select(where, columns)


def test_a_bug_that_looks_like_damage_costs_no_text(app, docs, tmp_path, monkeypatch):
    def fail(*arguments, **options):
        raise Damaged("a bug of ours")

    app.index(write(docs / "a", BATTERY).parent)
    docs.rename(tmp_path / "unplugged")
    with monkeypatch.context() as patch:
        patch.setattr(Version, "matches", fail)
        with pytest.raises(HsearchError, match="may be a bug: a bug of ours"):
            app.index()
    assert [passage.text for _, passage, _ in app.snapshot()] == [BATTERY.strip()]


def test_a_missing_row_costs_only_its_file(app, fresh, docs):
    write(docs / "a", prose(0, 100))
    write(docs / "b", BATTERY)
    app.index(docs)
    store = app.current
    store.table.delete(f"doc = {store.files.at(str(docs / 'b')).doc} AND line = 1")
    summary = app.index()
    assert (summary["files_added"], summary["files_unchanged"]) == (1, 1)
    assert_same_index(app.snapshot(), fresh(docs))
