"""With no model to be had, text is still stored and found, and all is put right once the model comes."""

import os

import pytest
from huggingface_hub import constants
from support import BATTERY, GARDEN, App, append, assert_same_index, names, prose, wait_for, write

from hare_cli.engines.runner import Runner
from hare_cli.errors import HsearchError


@pytest.fixture
def offline(home, tmp_path):
    """An app with no models loaded, an empty cache and no hub. Its `reconnect` undoes the last two."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "empty"))
        patch.setattr(constants, "HF_HUB_OFFLINE", True)
        app = App(home, Runner())
        app.reconnect = patch.undo
        yield app


def test_a_first_index_stores_the_text_and_later_ends_as_a_fresh_build(offline, docs, fresh):
    write(docs / "battery.md", BATTERY)
    write(docs / "long.txt", prose(0, 200))
    write(docs / "page.html", f"<p>{GARDEN}")
    assert offline.index(docs)["files_added"] == 3
    assert sum("by keyword alone" in note for note in offline.notes) == 1
    assert names(offline.query("backlight")) == ["battery.md"]
    assert names(offline.query("tulip")) == ["page.html"]

    append(docs / "long.txt", "A zebra came by.\n")
    summary = offline.index()
    assert (summary["files_resumed"], summary["files_updated"], summary["files_unchanged"]) == (1, 0, 2)
    assert names(offline.query("zebra")) == ["long.txt"]

    offline.reconnect()
    offline.index()
    assert len(offline.library.stores()) == 1
    assert names(offline.query("power saving", mode="semantic"))[0] == "battery.md"
    assert_same_index(offline.snapshot(), fresh(docs))


def test_a_watch_takes_up_the_model_when_it_comes(offline, docs, fresh):
    write(docs / "long.txt", prose(0, 100))
    with offline.running("index", "indexed", paths=[str(docs)], watch=True):
        write(docs / "garden.txt", GARDEN)
        wait_for(lambda: offline.keyword("tulip"))
        offline.reconnect()
        offline.models.forget_failures()
        wait_for(lambda: not offline.status()["chunks_waiting"])
    assert_same_index(offline.snapshot(), fresh(docs))


def test_a_search_by_meaning_alone_is_refused(offline, docs):
    offline.index(write(docs / "battery.md", BATTERY))
    with pytest.raises(HsearchError, match="can't download"):
        offline.query("power saving", mode="semantic")


def test_a_query_answers_by_keyword_and_says_so(app, cli, docs, tmp_path):
    write(docs / "battery.md", BATTERY)
    app.index(docs)
    write(docs / "garden.txt", GARDEN)
    environment = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    for word, name in (("backlight", "battery.md"), ("tulip", "garden.txt")):
        done = cli.run("query", word, "-l", env=environment, cwd=docs)
        assert done.stdout == f"{name}\n"
        assert "can't download" in done.stderr and "by keyword alone" in done.stderr
