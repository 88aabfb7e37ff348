"""One bad file stops nothing else."""

import pytest
from support import BATTERY, GARDEN, App, append, names, wait_for, write

from hare_cli.store import rows
from hare_cli.system.settings import Settings
from hare_cli.text import blocks
from hare_cli.text import cutter as cutter


@pytest.mark.parametrize("size", [1, 15, 16, 8192, 5 << 20])
def test_a_file_of_nul_bytes_is_counted_as_binary(app, docs, size):
    write(docs / "battery.md", BATTERY)
    write(docs / "film.mkv.part", bytes(size))
    summary = app.index(docs)
    assert (summary["files_added"], summary["skipped"]) == (1, {"binary": 1})


def break_on_poison(monkeypatch, owner, name):
    """Plant a bug in one step, which only a file with that word meets."""
    step = getattr(owner, name)

    def broken(*arguments):
        if "poison" in repr(arguments):
            raise ValueError("hunter2")
        return step(*arguments)

    monkeypatch.setattr(owner, name, broken)


STEPS = {"decoding": (blocks, "decode_lines"), "cutting": (cutter.Cutter, "cut"), "storing": (rows, "further_terms")}


@pytest.mark.parametrize("step", STEPS)
def test_a_bug_in_any_step_costs_only_that_file(app, docs, monkeypatch, step):
    write(docs / "battery.md", BATTERY)
    write(docs / "odd.txt", "A word of poison.\n")
    write(docs / "garden.txt", GARDEN)
    with monkeypatch.context() as patch:
        break_on_poison(patch, *STEPS[step])
        summary = app.index(docs)
        assert (summary["files_added"], summary["skipped"]) == (2, {"unreadable": 1})
        assert "hunter2" not in str(app.status(docs))
    assert app.index()["files_added"] == 1


def test_the_reason_names_the_failure(app, docs, monkeypatch):
    break_on_poison(monkeypatch, *STEPS["decoding"])
    app.index(write(docs / "odd.txt", "A word of poison.\n"))
    assert "ValueError in test_bad_files.py" in app.status(docs / "odd.txt")["detail"]


@pytest.mark.parametrize("fresh_seconds", [0, 30])
def test_a_query_goes_on_past_a_file_that_has_turned_bad(home, models, docs, monkeypatch, fresh_seconds):
    app = App(home, models, Settings(fresh_seconds=fresh_seconds))
    write(docs / "battery.md", BATTERY)
    write(docs / "odd.txt", "The backlight is odd.\n")
    app.index(docs)
    write(docs / "odd.txt", "The backlight is poison.\n")
    break_on_poison(monkeypatch, *STEPS["decoding"])
    assert [hit["text"] for hit in app.keyword("backlight", context=2)] == [BATTERY.strip()]


def test_a_hit_whose_context_cannot_be_read_is_still_shown(app, docs, monkeypatch):
    app.index(write(docs / "odd.txt", "The backlight is poison.\n"))
    app.index()
    break_on_poison(monkeypatch, *STEPS["decoding"])
    assert names(app.keyword("backlight", context=2)) == ["odd.txt"]


def test_a_watch_goes_on_past_a_bad_file(app, docs, monkeypatch):
    write(docs / "battery.md", BATTERY)
    break_on_poison(monkeypatch, *STEPS["decoding"])
    with app.running("index", "indexed", paths=[str(docs)], watch=True):
        write(docs / "odd.txt", "A word of poison.\n")
        wait_for(lambda: app.status(docs)["skipped"] == {"unreadable": 1})
        append(docs / "battery.md", GARDEN)
        wait_for(lambda: app.keyword("tulip"))


@pytest.mark.parametrize("name", ["a.pdf", "a.ipynb", "a.log.gz"])
def test_an_unfinished_download_is_called_one(app, docs, name):
    app.index(write(docs / name, bytes(9000)))
    assert "as an unfinished download does" in app.status(docs / name)["detail"]
