"""What happens to a log between two looks. Each test polls by hand, so that no change is seen early."""

import gzip
import os
import shutil
import subprocess

import pytest
from support import BATTERY, GARDEN, INVOICE, append, names, wait_for, write

from hare_cli.alerts import history
from hare_cli.alerts.followed import Followed
from hare_cli.alerts.judge import Judge, Verdict
from hare_cli.alerts.standing import step
from hare_cli.files import follow
from hare_cli.files.bookmarks import at_end_of
from hare_cli.files.identity import Stamp, stamp_of
from hare_cli.files.witness import Witness
from hare_cli.types import Matching

EVERY = Verdict("anything", 1, None, None)


@pytest.fixture
def log(docs):
    return write(docs / "app.log", "old one\nold two\n")


@pytest.fixture
def follower():
    judge = Judge(Matching(queries=("anything",), mode="keyword"), None, print)
    judge.verdicts = lambda units: [[(unit, [] if getattr(unit, "is_old", False) else [EVERY]) for unit in units]]

    started = []

    def start(log, bookmarks=None):
        notes = []
        lines = Followed({str(log): bookmarks or at_end_of(str(log))}, lambda path: "file", 0, notes.append)
        started.append(lines)

        def look(last_call=True):
            lines.poll()
            return [match.text for match in step(lines, judge, last_call) if match]

        look.lines = lines
        look.notes = notes
        return look

    yield start
    for lines in started:
        lines.close()


def rename(log):
    for n in (2, 1):
        older = log.with_name(f"{log.name}.{n}")
        if older.exists():
            older.rename(f"{log}.{n + 1}")
    log.rename(f"{log}.1")
    log.touch()


def copy_and_truncate(log):
    older = log.with_name(f"{log.name}.1")
    if older.exists():
        older.rename(f"{log}.2")
    shutil.copy(log, older)
    os.truncate(log, 0)


def date_and_compress(log):
    number = len(list(log.parent.glob("*.gz")))
    write(log.with_name(f"app-2026010{number}.log.gz"), gzip.compress(log.read_bytes()))
    os.truncate(log, 0)


ROTATIONS = [rename, copy_and_truncate, date_and_compress]


@pytest.mark.parametrize("rotate", ROTATIONS)
@pytest.mark.parametrize("start", ["running", "empty", "not yet running"])
def test_two_quick_rotations_lose_and_repeat_nothing(log, follower, rotate, start):
    if start == "empty":
        os.truncate(log, 0)
    bookmarks = at_end_of(str(log))
    if start != "not yet running":
        look = follower(log)
        assert look() == []
    for word in ("first", "middle"):
        append(log, f"{word} line\n")
        rotate(log)
    append(log, "last line\n")
    look = follower(log, bookmarks) if start == "not yet running" else look
    assert sorted(look()) == ["first line", "last line", "middle line"]
    rotate(log)
    assert look() == []


@pytest.mark.parametrize("rotate", ROTATIONS)
def test_rotated_lines_stay_searchable_between_two_runs(app, log, rotate):
    app.tail(log)
    for text in (BATTERY, GARDEN):
        append(log, text)
        rotate(log)
    append(log, INVOICE)
    app.tail(log)
    assert [len(app.keyword(word)) for word in ("old", "backlight", "tulip", "invoice")] == [1, 1, 1, 1]


def test_a_neighbour_or_an_editors_backup_is_no_rotation(app, log, docs):
    app.tail(log)
    for name in ("app-2.log", "other.log"):
        write(docs / name, log.read_text() + BATTERY)
    log.rename(docs / "app.log~")
    write(log, GARDEN)
    app.tail(log)
    assert names({"path": path} for path in app.files()) == ["app.log"]


@pytest.mark.parametrize(
    "edit",
    ["sed -i 1d", "sed -i.bak 2d", "sed -i /two/d", "sed -i '$d'", "f() { tail -n 3 $1 > t; cat t > $1; }; f"],
)
@pytest.mark.parametrize("remembered", [1000, 3])
def test_editing_a_log_repeats_no_line(log, follower, monkeypatch, edit, remembered):
    monkeypatch.setattr(history, "_MOST_LINES", remembered)
    look = follower(log)
    append(log, "it failed\nit failed\nall well\n")
    assert look() == ["it failed", "it failed", "all well"]
    subprocess.run(f"{edit} {log}", shell=True, check=True, cwd=log.parent)
    append(log, "something new\n")
    assert look() == ["something new"]


def test_the_same_message_after_a_truncation_is_new(log, follower):
    look = follower(log)
    for _ in range(3):
        append(log, "it failed\n")
        assert look() == ["it failed"]
        os.truncate(log, 0)
        assert look() == []


RUN = ["backup started", "backup failed", "giving up"]


def as_text(lines):
    return "".join(f"{line}\n" for line in lines)


def after_a_tick(log):
    """Waits until a write would give the file another time."""
    wait_for(lambda: stamp_of(log).is_old_enough())


@pytest.mark.parametrize("deletes", [False, True])
@pytest.mark.parametrize("is_seen_empty", [False, True])
@pytest.mark.parametrize("lines", [RUN[:1], RUN, [f"step {n} failed" for n in range(2000)]])
def test_a_job_that_fails_again_in_the_same_words_is_new_each_time(log, follower, deletes, is_seen_empty, lines):
    look = follower(log)
    for _ in range(3):
        after_a_tick(log)
        if deletes:
            log.unlink()
        if is_seen_empty:
            write(log, "")
            assert look() == []
        write(log, as_text(lines))
        assert look() == lines
        assert look() == []


@pytest.mark.parametrize(
    "second",
    [
        ["Tue Jan 6 03:00:02 start", *RUN],
        ["Tue Jan 6 03:00:02 start", "trying the mirror", *RUN],
        ["Mon Jan 5 03:00:01 start", *RUN[:2]],
    ],
)
def test_a_run_that_differs_in_its_time_or_ends_sooner_is_new(log, follower, second):
    write(log, as_text(["Mon Jan 5 03:00:01 start", *RUN]))
    look = follower(log)
    write(log, as_text(second))
    assert look() == second


def test_a_run_that_is_first_seen_in_the_middle_of_a_line_is_new(log, follower):
    write(log, as_text(RUN))
    look = follower(log)
    write(log, as_text(RUN)[:-4])
    assert look() == [*RUN[:2], "giving"]


def test_a_deleted_log_is_new_whatever_its_successor_holds(log, follower):
    look = follower(log)
    log.unlink()
    write(log, "first\nold one\nold two\n")
    assert look() == ["first", "old one", "old two"]


def test_where_the_kernel_tells_nothing_file_times_show_a_deletion(log, follower, monkeypatch):
    monkeypatch.setattr(Witness, "start", lambda: None)
    look = follower(log)
    write(log.with_name("draft"), log.read_text()).replace(log)
    assert look() == []
    with log.open() as deleted:
        log.unlink()
        wait_for(lambda: Stamp.of(os.fstat(deleted.fileno())).is_old_enough())
        write(log, deleted.read())
    assert look() == ["old one", "old two"]


@pytest.mark.parametrize(
    "command",
    ["touch $1", "touch -t 202001010000 $1", "chmod 600 $1", ": >> $1", "cp $1 t; mv t $1", "sed -i.bak s/x/y/ $1 $1"],
)
def test_touching_or_saving_a_log_unchanged_repeats_nothing(log, follower, command):
    look = follower(log)
    append(log, as_text(RUN))
    assert look() == RUN
    after_a_tick(log)
    subprocess.run(["sh", "-c", command, "sh", log], check=True, cwd=log.parent)
    log.read_bytes()  # as the indexer does, which moves the file's time of access
    assert look() == []


@pytest.mark.parametrize("is_seen_empty", [False, True])
@pytest.mark.parametrize(
    ("saved", "new"),
    [
        ([*RUN, "a note"], ["a note"]),
        (["a note", *RUN], ["a note"]),
        (RUN[1:], []),
        (["backup BEGAN!!", *RUN[1:]], ["backup BEGAN!!"]),
    ],
)
def test_an_editor_that_writes_over_the_log_repeats_nothing(log, follower, is_seen_empty, saved, new):
    write(log, as_text(RUN))
    look = follower(log)
    after_a_tick(log)
    if is_seen_empty:
        write(log, "")
        assert look() == []
    write(log, as_text(saved))
    assert look() == new


def test_half_of_an_editors_save_is_no_new_run(log, follower, monkeypatch):
    monkeypatch.setattr(history, "_WRITING_SECONDS", 60)
    monkeypatch.setattr(history, "_REWRITE_SECONDS", 60)
    text = as_text(f"step {n} failed" for n in range(2000))
    write(log, text)
    look = follower(log)
    write(log, text[:8192])
    assert look(last_call=False) == []
    append(log, text[8192:] + "a note\n")
    assert look() == ["a note"]


def rename_and_compress(log):
    for n in (3, 2, 1):
        older = log.with_name(f"{log.name}.{n}.gz")
        if older.exists():
            older.rename(f"{log}.{n + 1}.gz")
    log.rename(f"{log}.1")
    log.touch()
    subprocess.run(["gzip", f"{log}.1"], check=True)


@pytest.mark.parametrize("rotate", [rename, rename_and_compress])
def test_every_generation_stays_searchable(app, log, rotate):
    app.tail(log)
    for word in ("alpha", "bravo", "charlie"):
        append(log, f"{word} line\n")
        rotate(log)
        app.tail(log)
    assert [names(app.keyword(word))[0][:9] for word in ("alpha", "bravo", "charlie")] == [
        f"app.log.{n}" for n in "321"
    ]


@pytest.mark.parametrize("named", ["log", "folder"])
def test_a_forgotten_generation_stays_out_and_frees_its_name(app, log, named):
    for word in ("private", "public"):
        append(log, f"{word} line\n")
        app.index(log if named == "log" else log.parent)
        rename(log)
        app.index()
        if word == "private":
            app.forget(f"{log}.1")
    assert names(app.keyword("private public")) == ["app.log.1"]


def test_an_editor_that_first_moves_the_log_aside(log, follower):
    look = follower(log)
    backup = log.with_name("app.log~")
    log.rename(backup)
    assert look() == []
    write(log, backup.read_text() + "added\n")
    assert look() == ["added"]


def test_going_on_from_bookmarks_in_logs_that_start_alike(log, follower):
    bookmarks = at_end_of(str(log))
    with log.open() as deleted:  # Holding it open keeps its inode from being used again.
        log.unlink()
        write(log, deleted.read() + "reported\n")
    bookmarks += at_end_of(str(log))
    rename(log)
    append(log, "new\n")
    assert follower(log, bookmarks)() == ["new"]


def test_a_rotated_file_is_read_to_its_end_however_far_behind(log, follower, monkeypatch):
    monkeypatch.setattr(follow, "_ROTATED_SECONDS", 0)
    look = follower(log)
    written = [f"line number {n} of many" for n in range(50_000)]
    append(log, "\n".join(written) + "\n")
    rename(log)
    append(log, "after\n")
    assert [text for _ in range(10) for text in look()] == [*written, "after"]
    assert not look.notes


def test_what_a_truncation_takes_before_it_is_read_is_reported(log, follower):
    look = follower(log)
    append(log, "a line that comes often\n" * 50_000)
    assert 0 < len(look()) < 50_000
    os.truncate(log, 0)
    look()
    assert len(look.notes) == 1 and "was cut short before" in look.notes[0]
