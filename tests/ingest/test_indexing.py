import os
import shutil

import numpy as np
import pytest
from support import BATTERY, GARDEN, INVOICE, App, append, assert_same_index, names, prose, write

from hare_cli.engines.protocol import WHOLE, Encoded, Run
from hare_cli.errors import Cancelled, HsearchError
from hare_cli.ingest import reading, update
from hare_cli.system.job import Job
from hare_cli.system.settings import Settings


def counts(summary):
    return {key[6:]: value for key, value in summary.items() if key.startswith("files_") and value}


def test_each_kind_of_change_is_counted(app, docs):
    for name in "abcd":
        write(docs / f"{name}.md", prose(name, 3))
    write(docs / "photo.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0")
    assert counts(app.index(docs)) == {"added": 4, "skipped": 1}
    append(docs / "a.md", BATTERY)
    write(docs / "b.md", GARDEN)
    (docs / "c.md").unlink()
    (docs / "d.md").touch()
    write(docs / "e", INVOICE)
    assert counts(app.index()) == {"added": 1, "updated": 1, "resumed": 1, "removed": 1, "unchanged": 1, "skipped": 1}
    assert app.index()["tokens_encoded"] == 0


def test_the_saved_state_reaches_an_appended_passage(app, engine, docs):
    """Far tighter than promise 1: a zeroed or ignored state would pass that."""
    shared = prose(5, 70)
    paths = [write(docs / name, start) for name, start in (("a", prose(1, 60)), ("b", BATTERY * 40))]
    app.index(docs)
    app.restart()
    for path in paths:
        append(path, shared)
    assert app.index()["files_resumed"] == 2
    for path in paths:
        stored = [(passage.text, vectors) for (owner, _), passage, vectors in app.snapshot() if owner == str(path)]
        texts = [text for text, _ in stored]
        vectors = Encoded([vectors for _, vectors in stored], None, 0).vectors.astype(np.float32)
        unbroken = engine.encode([Run(texts)])[0].vectors
        zeroed = np.concatenate([encoded.vectors for encoded in engine.encode([Run([text]) for text in texts])])
        assert np.linalg.norm(vectors - unbroken, axis=1).max() < 1e-3
        assert np.linalg.norm(vectors - zeroed, axis=1)[1:].min() > 3e-3


def test_the_same_passage_after_different_text_gets_a_different_vector(app, docs):
    for name, start in (("a", GARDEN), ("b", INVOICE)):
        write(docs / name, start * 12 + "\n")
    app.index(docs)
    for name in "ab":
        append(docs / name, BATTERY * 5)
    app.index()
    (_, a, one), (_, b, other) = (entry for entry in app.snapshot() if entry[0][1] == 1)
    assert a.text == b.text
    assert np.abs(one[WHOLE][-1] - other[WHOLE][-1]).max() > 5e-4


def test_an_append_costs_the_append(app, docs):
    log = write(docs / "a.log", prose(0, 400))
    assert app.index(docs)["tokens_encoded"] > 4000
    for n in range(12):
        size = log.stat().st_size
        append(log, line := prose(n, 2))
        result = app.tail(log)
        assert 0 < result["tokens_encoded"] < 330
        assert (result["files"][0]["resumed_bytes"], result["files"][0]["new_bytes"]) == (size, len(line.encode()))


def test_edits_renames_and_copies_reuse_vectors(app, fresh, docs):
    text = prose(0, 600)
    write(docs / "a", text)
    assert app.index(docs)["chunks_encoded"] > 35
    write(docs / "a", BATTERY + text)
    assert 0 < app.index()["chunks_encoded"] <= 12
    (docs / "a").rename(docs / "b")
    shutil.copy(docs / "b", docs / "c")
    assert app.index()["tokens_encoded"] == 6  # two names, each of one token between two special ones
    (docs / "c").unlink()
    append(docs / "b", GARDEN)
    assert app.index()["tokens_encoded"] < 300  # The old end state serves the new file.
    assert_same_index(app.snapshot(), fresh(docs))


@pytest.mark.parametrize("tail", ["", GARDEN], ids=["same size", "longer"])
def test_a_rewrite_does_not_pass_for_an_append(app, docs, tail):
    path = write(docs / "a", f"{prose(0, 40)}walrus\n{prose(1, 40)}")
    app.index(docs)
    times = path.stat()
    write(path, path.read_text().replace("walrus", "badger") + tail)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert counts(app.index()) == {"updated": 1}
    assert (len(app.keyword("walrus")), len(app.keyword("badger"))) == (0, 1)


def test_an_append_that_ends_inside_a_character(app, fresh, docs):
    path = write(docs / "a", "plain start ")
    for byte in "🐘 é €\n".encode():
        append(path, bytes([byte]))
        app.index(docs)
        assert app.keyword("plain")[0]["text"] in "plain start 🐘 é €"
    assert_same_index(app.snapshot(), fresh(docs))


def test_a_megabyte_line_without_spaces(app, docs):
    write(docs / "a", "x" * 2**20 + "\n" + BATTERY)
    app.index(docs)
    assert max(len(passage.text) for _, passage, _ in app.snapshot()) <= 4096
    assert app.keyword("backlight")[0]["line"] == 2


def test_awkward_names(app, docs):
    awkward = ["🐘.md", "[.md", "it's.md", "two\nlines.md", os.fsdecode(b"\xff.md"), "100%_\\.md", '"; --.md']
    for n, name in enumerate(awkward):
        write(docs / name, f"word{n}x")
    assert app.index(docs)["files_added"] == len(awkward)
    app.restart()
    for n, name in enumerate(awkward):
        assert names(app.keyword(f"word{n}x", paths=[str(docs / name)])) == [name]
        assert app.call("forget", path=str(docs / name))["files"] == 1
    assert app.files() == []


def test_text_comes_first_and_long_files_take_turns(app, docs, monkeypatch):
    monkeypatch.setattr("hare_cli.ingest.tasks.passages._TURN_BATCHES", 1)
    app.index(docs)
    for age, (name, text) in enumerate([("new", GARDEN), ("long", prose(0, 2500)), ("old", BATTERY)]):
        os.utime(write(docs / name, text), (1e9 - age, 1e9 - age))
    app.read_text(docs)
    answer = app.answer("backlight")
    assert (names(answer["hits"]), answer["waiting"]) == (["old"], answer["chunks"])
    filler = app.filler(docs)
    filler.step()
    assert {os.path.basename(record.path) for record in filler.waiting()} == {"long", "old"}
    while app.status(docs / "old")["state"] == "encoding":
        filler.step()
    assert app.status(docs / "long")["state"] == "encoding"


def test_a_long_file_is_committed_as_it_is_read(app, fresh, docs, monkeypatch):
    monkeypatch.setattr(update, "COMMIT_ROWS", 3)
    monkeypatch.setattr("hare_cli.text.blocks.BLOCK_BYTES", 2000)
    app.index(docs)
    path = write(docs / "a", prose(0, 300))

    class Impatient(Job):
        def check(self, wait=0):
            if app.current.files.passages > 8:
                raise Cancelled

    with pytest.raises(Cancelled):
        app.read_text(docs, Impatient())
    app.restart()
    assert 0 < app.tail(path)["files"][0]["resumed_bytes"] < path.stat().st_size
    assert_same_index(app.snapshot(), fresh(docs))


def test_the_shortcut_for_followed_files_is_checked_later(app, docs, monkeypatch):
    monkeypatch.setattr(reading, "_SHORTCUT_BYTES", 0)
    app.index(docs)
    path, reader = (
        write(docs / "a", f"{prose(0, 70)}walrus\n{prose(1, 70)}"),
        reading.Reader.using(app.embedder, Job(), True),
    )
    app.read_text(path, reader=reader)
    with path.open("r+b") as file:
        file.write(path.read_bytes().replace(b"walrus", b"badger") + b"more\n")
    assert app.read_text(path, reader=reader).outcomes["resumed"] == 1
    assert app.keyword("walrus") == []
    assert app.read_text(path, reader=reader).outcomes["updated"] == 1


def test_an_absent_folder_or_a_bare_mount_point_keeps_its_index(app, docs, tmp_path):
    write(docs / "a", BATTERY)
    app.index(docs)
    docs.rename(tmp_path / "away")
    for _ in ("absent", "bare"):
        assert list(app.index()["unreachable"]) == [str(docs)]
        assert len(app.files()) == 1
        assert app.query("battery") == []
        docs.mkdir(exist_ok=True)
    (tmp_path / "away").replace(docs)
    assert (app.index()["tokens_encoded"], names(app.query("battery"))) == (0, ["a"])
    (docs / "a").unlink()
    assert counts(app.index()) == {"removed": 1}


def test_a_bare_mount_point_inside_a_folder_keeps_its_index(app, docs):
    path = write(docs / "usb" / "a", BATTERY)
    app.index(docs)
    with app.current.writing() as writer:
        record = writer.files.at(str(path))
        writer.commit([], [record.with_identity(device=record.device + 1)])
    path.unlink()
    assert list(app.index()["unreachable"]) == [str(path.parent)]
    assert app.files() == [str(path)]


def test_the_states_of_recent_files_stay_within_the_cap(home, models, docs):
    app = App(home, models, Settings(state_cache_mb=0.15))
    for n in range(4):
        os.utime(write(docs / str(n), prose(n, 30)), (1e9 + n, 1e9 + n))
    app.index(docs)
    kept = [record.path[-1] for record in app.current.files.all() if app.current.states.load(record.progress.state)]
    assert sorted(kept) == ["2", "3"]


def test_forgetting_leaves_nothing_on_disk(app, home, docs):
    write(docs / "keep", prose(0, 200))
    private = write(docs / "private" / "a", "zqxjkvbw " * 9 + prose(1, 30))
    app.index(docs)
    write(private, "wvbkjxqz " * 9 + prose(2, 30))
    app.index()

    def traces():
        data = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
        return b"zqxjkvbw" in data or b"wvbkjxqz" in data

    assert traces()
    assert app.call("forget", path=str(private.parent))["files"] == 1
    assert not traces()
    assert len(list(app.current.states.folder.iterdir())) == 1
    assert app.index(docs)["skipped"] == {"forgotten": 1}
    assert app.status(private)["reason"] == "forgotten"
    assert app.index(private.parent)["files_added"] == 1
    with pytest.raises(HsearchError, match="no such file"):
        app.call("forget", path="/no/such/place")


def test_many_appends_leave_a_small_table(app, docs):
    log = write(docs / "a.log", prose(0, 20))
    for n in range(15):
        append(log, prose(n, 1))
        app.tail(log)
    assert len([path for path in app.current.folder.rglob("*") if path.is_file()]) < 30


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_each_append_may_bring_its_own_byte_order_mark(app, fresh, docs, codec):
    for n in range(6):
        append(docs / "a.md", f"# Part {n}\n{prose(n, 9)}".encode(codec))
        app.index(docs)
    assert_same_index(app.snapshot(), fresh(docs))
    assert [passage.place.headings for _, passage, _ in app.snapshot()][-1] == ("Part 5",)


def test_of_short_files_that_never_grew_only_the_newest_keep_a_state(app, fresh, docs, monkeypatch):
    monkeypatch.setattr("hare_cli.store.states._NEWEST_FILES", 1)
    old = write(docs / "old.txt", prose(0, 150))
    os.utime(old, (10**9, 10**9))
    write(docs / "new.txt", prose(1, 40))
    app.index(docs)
    one_state = app.status()["state_bytes"]
    append(old, "A first new line.\n")
    assert 2 * 256 < app.index()["tokens_encoded"] < app.embedder.engine.memory + 3 * 256
    write(docs / "newer.txt", prose(2, 40))
    app.index()
    assert app.status()["state_bytes"] == 2 * one_state
    append(old, "A second new line.\n")
    assert app.index()["tokens_encoded"] < 2 * 256
    assert_same_index(app.snapshot(), fresh(docs))


def test_equal_files_in_one_run_are_encoded_once(app, fresh, docs):
    for folder in "abc":
        write(docs / folder / "long.txt", prose(0, 60))
        write(docs / folder / "short.md", prose(1, 3))
    summary = app.index(docs)
    entries = app.snapshot()
    assert summary["chunks_encoded"] == len(entries) / 3 > 3
    assert_same_index([entry for entry in entries if entry[0][0].startswith(f"{docs}/b/")], fresh(docs / "b"))
    append(docs / "b/long.txt", prose(2, 30))
    app.index(docs)
    assert_same_index(app.snapshot(), fresh(docs))
