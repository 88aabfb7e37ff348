import gzip
import os
import shutil

import pytest
from support import BATTERY, GARDEN, names, prose, stored, write

from hare_cli.errors import HsearchError
from hare_cli.files.pipes import Pipe
from hare_cli.operations import forget
from hare_cli.store.store import Store
from hare_cli.store.table import Table

PRIVATE = "The zqxjkvbw is private.\n"


def test_what_is_spelled_as_a_path_is_a_path_and_an_ambiguous_name_is_refused(app, cli, home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pipes = [write(home / "streams" / name, GARDEN) for name in ("notes", "standup")]
    app.index(write(tmp_path / "notes" / "a", PRIVATE).parent, *pipes)
    shutil.rmtree(tmp_path / "notes")
    write(tmp_path / "standup", BATTERY)
    for name in ("notes", "standup"):
        assert f"write ./{name} for the path" in cli.fails("forget", name)
    for command in ("forget", "index", "status", "tail"):
        assert "can't be empty" in cli.fails(command, "")
    assert "(1 file)" in cli.run("forget", "notes/").stderr
    assert "nothing was erased" in cli.run("forget", "./standup", status=1).stderr
    assert all(pipe.exists() for pipe in pipes)
    assert app.files() == list(map(str, pipes))
    assert "deleted the pipe's text" in cli.run("forget", pipes[1]).stderr
    assert [pipe.exists() for pipe in pipes] == [True, False]


def test_a_live_pipe_is_not_forgotten(app, home):
    reader, writer = os.pipe()
    (pipe := Pipe(app.home, "call", reader, print)).start()
    with pytest.raises(HsearchError, match="still being written"):
        app.forget(pipe.path)
    os.write(writer, b"later\n")
    os.close(writer)
    pipe.wait()
    assert pipe.path.read_text() == "later\n"
    assert app.forget(pipe.path)["pipes"] == 1


@pytest.mark.parametrize("target", ["M", "M2", "M2/a", "M/a"])
@pytest.mark.parametrize("linked", [True, False], ids=["linked", "only renamed"])
def test_text_is_erased_under_whichever_name_the_index_has_it(app, home, tmp_path, target, linked):
    app.index(write(tmp_path / "M" / "a", PRIVATE).parent)
    (tmp_path / "M").rename(tmp_path / "M2")
    if linked:
        (tmp_path / "M").symlink_to("M2")
    assert app.forget(tmp_path / target)["files"] == 1
    app.index()
    assert (app.keyword("zqxjkvbw"), stored(home, "zqxjkvbw")) == ([], set())


def test_a_mistyped_path_is_an_error(app, docs):
    app.index(write(docs / "private" / "a", PRIVATE).parent.parent)
    with pytest.raises(HsearchError, match="no such file"):
        app.forget(docs / "privat")


class Killed(BaseException):
    pass


@pytest.mark.parametrize("error", [Killed(), OSError(28, "No space left on device")], ids=["killed", "full disk"])
@pytest.mark.parametrize(
    "step",
    [(forget, "_carry_out"), (Store, "writing"), (Table, "rebuild_indexes"), (Table, "compact")],
    ids=lambda s: s[1],
)
def test_the_next_command_finishes_a_forget_that_was_cut_short(app, home, docs, monkeypatch, step, error):
    write(docs / "keep", prose(0, 20))
    path = write(docs / "a", PRIVATE)
    app.index(docs)

    def fail(*arguments, **options):
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(*step, fail)
        with pytest.raises((Killed, HsearchError)):
            app.forget(path)
        app.restart()
        if isinstance(error, OSError):  # While the disk stays full, searches go on without it.
            assert names(app.keyword("zqxjkvbw river", per_file=1)) == ["keep"]
            assert "is not erased yet" in app.notes[-1]
    assert stored(home, "zqxjkvbw")
    assert app.status(path)["reason"] == "forgotten"
    assert not stored(home, "zqxjkvbw")


def test_no_folder_stands_for_the_pipes_in_it(app, home, tmp_path):
    app.tail(pipe := write(home / "streams" / "call", GARDEN))
    with pytest.raises(HsearchError, match="only copy"):
        app.forget(pipe.parent)
    app.forget(tmp_path)
    app.tail(write(home / "streams" / "later", BATTERY))
    assert (names(app.keyword("tulip")), app.notes) == (["call"], [])


ROTATED = [
    "app.log.1",
    "app.log.gz",
    "app.log.2.gz",
    "app.log-20260131",
    "app.log.2026-01-31_10.gz",
    "app.log.old",
    "app.1.log",
    "app-2026-01-31.log",
    "app-2026-01-31T10-00-00.000.log.gz",
]


def write_rotated(path, text):
    return write(path, gzip.compress(text.encode()) if path.suffix == ".gz" else text)


@pytest.mark.parametrize("is_rotated_first", [False, True])
def test_a_forgotten_log_takes_its_rotated_files_with_it(app, home, docs, is_rotated_first):
    others = [write(docs / name, GARDEN) for name in ("app-2.log", "apple.log.1", "app.txt", "old/app.log.1")]
    log = write(docs / "app.log", PRIVATE)
    for name in ROTATED if is_rotated_first else ():
        write_rotated(docs / name, PRIVATE)
    app.index(docs)
    assert app.forget(log)["files"] == (1 + len(ROTATED) if is_rotated_first else 1)
    assert not stored(home, "zqxjkvbw")
    for name in ROTATED:
        write_rotated(docs / name, PRIVATE)
    log.unlink()
    assert app.index()["skipped"] == {"forgotten": len(ROTATED)}
    assert app.files() == sorted(map(str, others))
    assert "rotated from a forgotten app.log" in app.status(docs / "app.1.log")["detail"]
    app.index(docs / "app.1.log")
    assert names(app.keyword("zqxjkvbw")) == ["app.1.log"]


def test_the_rotated_files_that_a_named_log_brought_in_go_with_it(app, docs):
    log = write(docs / "app.log", PRIVATE)
    app.tail(log)
    log.rename(docs / "app.log.1")
    app.tail(write(log, GARDEN))
    assert app.forget(log)["files"] == 2
    app.index()
    assert (app.files(), app.status()["named_files"]) == ([], [])


def test_a_forgotten_part_of_a_log_stays_out_once_it_is_compressed(app, docs):
    write(docs / "app.log", GARDEN)
    part = write(docs / "app.log.1", PRIVATE)
    app.index(docs)
    app.forget(part)
    write_rotated(docs / "app.log.2.gz", PRIVATE)
    write_rotated(docs / "app.log.3.gz", BATTERY)
    part.unlink()
    assert app.index()["skipped"] == {"forgotten": 1}
    assert names(app.keyword("zqxjkvbw backlight")) == ["app.log.3.gz"]


def test_documents_with_like_names_are_no_rotations(app, docs):
    kept = [write(docs / name, GARDEN) for name in ("chapter-2", "notes-2026-01-31.md", "trip-2026/a", "trip.1")]
    for name in ("chapter", "notes.md", "trip/a"):
        write(docs / name, PRIVATE)
    app.index(docs)
    for name in ("chapter", "notes.md", "trip"):
        app.forget(docs / name)
    app.index()
    assert app.files() == sorted(map(str, kept))


@pytest.mark.parametrize("command", ["index", "tail"])
@pytest.mark.parametrize("folder_is_named", [True, False])
def test_a_forgotten_path_comes_back_only_when_it_is_named_alone(app, docs, command, folder_is_named):
    run = getattr(app, command)
    kept = write(docs / "kept.log", GARDEN)
    private = [write(docs / name, PRIVATE) for name in ("a.log", "a.log.1", "diary/b.log")]
    app.index(docs if folder_is_named else kept)
    app.forget(docs / "a.log")
    app.forget(docs / "diary")
    if command == "index":
        private[2] = docs / "diary"
    answer = run(kept, *private)
    assert answer.get("summary", answer)["skipped"] == {"forgotten": 3}
    assert app.files() == [str(kept)]
    assert app.notes == [f"leaving out {path}: it was forgotten. Name it alone to bring it in" for path in private]
    run(private[2])
    assert names(app.keyword("zqxjkvbw")) == ["b.log"]
