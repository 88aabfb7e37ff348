"""An index that was built with earlier shipped weights."""

import json

import pytest
from checkpoints import without_pooling
from hare_cli.index import renewal
from hare_cli.index.refresh import refresh
from hare_cli.index.vectors import Filler
from support import BATTERY, GARDEN, append, assert_same_index, names, prose, wait_for, write

from hare_cli.errors import Cancelled, HsearchError
from hare_cli.job import Job


def edit_manifest(index, change):
    manifest = json.loads((path := index.folder / "index.json").read_text())
    change(manifest)
    path.write_text(json.dumps(manifest))


@pytest.fixture
def old(app, docs, tmp_path):
    write(docs / "long", prose(0, 260))
    write(docs / "page.html", f"<p>{prose(1, 40)}")
    write(docs / "battery", BATTERY)
    write(docs / "empty", "")
    write(docs / "binary", b"\0\1\2\3" * 9)
    app.index(docs, choice={"engine": "hare-mini", "model": str(without_pooling(tmp_path / "earlier"))})
    edit_manifest(app.current, lambda manifest: manifest["spec"].update(model=None))
    app.restart()


def test_until_it_is_renewed_it_answers_by_keyword_alone(app, old):
    for options in ({}, {"rerank": True}):
        answer = app.answer("backlight", **options)
        assert names(answer["hits"]) == ["battery"]
        assert answer["waiting"] == answer["chunks"] == app.status()["chunks_waiting"]
    assert app.query("battery life", mode="semantic") == []


@pytest.mark.parametrize("choice", [{}, {"engine": "hare-mini"}])
def test_index_renews_it_in_place(app, old, docs, fresh, choice):
    summary = app.index(choice=choice)
    assert (summary["files_unchanged"], summary["files_added"]) == (4, 0)
    assert "new weights" in app.notes[-1]
    assert not app.status()["other_indexes"]
    assert_same_index(app.snapshot(), fresh(docs))

    append(docs / "long", GARDEN)
    assert app.index(choice=choice)["tokens_encoded"] < 550
    write(docs / "copy", (docs / "long").read_text())
    assert app.index()["tokens_encoded"] == 0
    assert_same_index(app.snapshot(), fresh(docs))


def test_it_is_encoded_from_its_stored_text_and_survives_being_stopped(app, old, docs, fresh, monkeypatch):
    expected = fresh(docs)
    docs.rename(docs.with_name("unplugged"))
    monkeypatch.setattr(renewal, "COMMIT_ROWS", 7)
    job, store = Job(), app.current.store
    commit = store.commit
    monkeypatch.setattr(store, "commit", lambda *arguments: (commit(*arguments), job.cancelled.set()))
    with pytest.raises(Cancelled):
        renewal.begin(app.current, job)
    app.restart()
    renewal.begin(app.current, Job())
    assert all(vector is None for _, _, vector in app.snapshot())
    app.restart()
    assert renewal.is_unfinished(app.current)
    renewal.finish(app.current, Job())
    assert not renewal.is_unfinished(app.current)
    assert_same_index(app.snapshot(), expected)


def test_one_query_sets_the_resident_process_to_renew_it(app, cli, old, docs, fresh):
    done = cli.run("query", "backlight")
    assert "battery" in done.stdout
    assert "waiting to be encoded" in done.stderr
    wait_for(lambda: not renewal.is_unfinished(app.current))
    assert names(cli.json("query", "power saving", "--mode", "semantic"))[0] == "battery"
    assert_same_index(app.snapshot(), fresh(docs))


def test_a_process_that_still_runs_the_earlier_weights_stores_no_vector(app, docs):
    write(docs / "a", BATTERY)
    app.index(docs)
    write(docs / "b", GARDEN)
    refresh(index := app.current, [str(docs)], Job())
    edit_manifest(index, lambda manifest: manifest.update(weights="newer"))
    with pytest.raises(HsearchError, match="another version"):
        Filler(index, Job(), [str(docs)]).fill()
    assert index.store.files.waiting_chunks == 1
