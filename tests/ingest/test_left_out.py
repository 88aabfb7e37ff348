"""What the index and a watch make of files that are partly or newly left out."""

import gzip

import pytest
from files_of import mbox, message
from support import BATTERY, GARDEN, assert_same_index, names, prose, wait_for, write


@pytest.mark.parametrize("name", ["a.log.gz", "a.mbox.gz"])
def test_a_cut_file_is_counted_as_damaged_until_it_is_complete(app, docs, fresh, name):
    parts = [BATTERY, prose(0, 60), GARDEN]
    text = mbox(*(message("Note", part) for part in parts)) if "mbox" in name else "".join(parts).encode()
    data = gzip.compress(text)
    path = docs / name
    for length in (len(data) // 2, len(data) - 4):  # The last bytes are a checksum and a length.
        write(path, data[:length])
        for _ in range(2):
            assert app.index(docs)["skipped"] == {"damaged": 1}
        assert names(app.keyword("backlight")) == [name]
    rest = {"path": f"{path}/(the rest)", "reason": "damaged", "detail": "it is cut short"}
    assert app.status(path)["skipped_paths"] == [rest]
    write(path, data)
    assert app.index()["skipped"] == {}
    assert names(app.keyword("tulip")) == [name]
    assert_same_index(app.snapshot(), fresh(docs))


def test_a_deleted_message_is_not_found_by_its_name(app, docs):
    write(docs / "walrus.eml", b"X-Status: D\n" + message("Bulbs", GARDEN))
    assert app.index(docs)["skipped"] == {"deleted": 1}
    assert app.keyword("walrus") == []


def test_a_watch_follows_a_marker_that_comes_and_goes(app, docs, monkeypatch):
    script = write(docs / "env/activate", GARDEN)
    with app.running("index", "indexed", paths=[str(docs)], watch=True):
        assert app.files() == [str(script)]
        marker = write(docs / "env/pyvenv.cfg", "home = /usr/bin\n")
        wait_for(lambda: app.files() == [], seconds=20)
        # A folder that is left out takes no watch, so it is the next full scan that finds the marker gone.
        marker.unlink()
        monkeypatch.setattr("hare_cli.files.watch._RESCAN", (0.1, 1))
        wait_for(lambda: app.files() == [str(script)], seconds=20)
