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
