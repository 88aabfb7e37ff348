import bz2
import gzip
import io
import os
import signal
import struct
import tarfile
import zipfile

import pytest
from files_of import members_of, tarred, text_of, zipped
from made_up import letters
from support import BATTERY, DATA, GARDEN, INVOICE, assert_same_index, prose, stored, wait_for, write

from hare_cli.errors import Cancelled, HsearchError
from hare_cli.files import compression
from hare_cli.files.identity import stamp_of
from hare_cli.files.skip import Skip
from hare_cli.ingest import update
from hare_cli.system import limits
from hare_cli.system.job import Job
from hare_cli.text.extraction import pool
from hare_cli.text.extraction.messages import Working

PLAN = (DATA / "documents" / "plan.pdf").read_bytes()
MEMBERS = {
    "notes/a.md": f"# One\n{BATTERY}\n# Two\n{GARDEN}",
    "plan.pdf": PLAN,
    "b.txt.gz": gzip.compress(INVOICE.encode()),
}
PACKED = {
    "a.zip": zipped(MEMBERS),
    "a.tar": tarred(MEMBERS),
    "a.tgz": tarred(MEMBERS, "gz"),
    "a.tar.bz2": tarred(MEMBERS, "bz2"),
    "a.TAR.XZ": tarred(MEMBERS, "xz"),
    "a.tar.zst": compression.zstd.compress(tarred(MEMBERS)),
}


@pytest.mark.parametrize("name", PACKED)
def test_each_member_is_read_as_a_file_would_be(docs, name):
    expected = {
        "notes/a.md": MEMBERS["notes/a.md"],
        "plan.pdf": text_of(write(docs / "p.pdf", PLAN)),
        "b.txt.gz": INVOICE,
    }
    assert members_of(write(docs / name, PACKED[name])) == (expected, {})


def test_a_hit_names_its_member(app, docs):
    app.index(write(docs / "a.zip", zipped({"old.tar": tarred(MEMBERS), "holiday.mov": b"\0\1\2\3" * 9})))
    hit = app.keyword("tulip", context=2)[0]
    assert (hit["member"], hit["member_line"], hit["headings"]) == ("old.tar/notes/a.md", 5, ["Two"])
    assert (hit["before"], hit["after"]) == ([BATTERY.strip(), ""], [])
    assert [(hit["member"], hit["page"]) for hit in app.keyword("walrus")] == [("old.tar/plan.pdf", 2)]
    assert [(hit["member"], hit["unread"], hit["text"]) for hit in app.keyword("holiday")] == [
        ("holiday.mov", "binary", "")
    ]
    assert {hit["member"] for hit in app.keyword("backlight", types=["markdown"])} == {"old.tar/notes/a.md"}
    assert app.keyword("notes")[0]["member"] == "old.tar/notes/a.md"


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_the_rules_for_secrets_and_ignored_names_hold_inside(app, docs, home, pack):
    words = [letters(20).lower() for _ in range(7)]
    hidden = ["p/.env", "p/id_rsa", "p/.git/config", "p/build/x.txt", "p/node_modules/a/b.js", "p/draft.tmp"]
    members = {
        **dict(zip(hidden, words, strict=False)),
        "p/a.txt": f"{GARDEN}token={words[6]}A1b2\n",
        "p/.gitignore": "build/",
    }
    write(docs / ".hsearchignore", "node_modules/\n")
    path = write(docs / ("a.zip" if pack is zipped else "a.tar"), pack(members))
    summary = app.index(docs, exclude=["*.tmp"])
    assert summary["skipped"] == {"hidden": 3, "secret": 2, "ignored": 2, "excluded": 1}
    assert not stored(home, *words)
    assert {"path": f"{path}/p/build", "reason": "ignored"}.items() <= app.status(path)["skipped_paths"][3].items()
    assert [app.status(f"{path}/p/{name}")["state"] for name in ("build/x.txt", "a.txt")] == ["skipped", "indexed"]
    with pytest.raises(HsearchError, match="is inside"):
        app.forget(f"{path}/p/a.txt")
    app.index(docs, exclude=["a.txt"])
    assert not stored(home, "tulip")
    app.index(docs, exclude=[""])
    assert app.keyword("tulip")


def test_nothing_is_written_and_no_link_is_followed(docs, tmp_path):
    outside = write(tmp_path / "outside.txt", INVOICE)
    with tarfile.open(docs / "a.tar", "w") as archive:
        for name in ("../../up.txt", f"{tmp_path}/absolute.txt"):
            info = tarfile.TarInfo(name)
            info.size = 3
            archive.addfile(info, io.BytesIO(b"hi\n"))
        link = tarfile.TarInfo("link.txt")
        link.type = tarfile.SYMTYPE
        link.linkname = str(outside)
        archive.addfile(link)
    before = sorted(tmp_path.rglob("*"))
    texts = {"up.txt": "hi\n", f"{tmp_path}/absolute.txt"[1:]: "hi\n"}
    assert members_of(docs / "a.tar") == (texts, {"link.txt": "link"})
    assert sorted(tmp_path.rglob("*")) == before


def test_a_name_in_an_old_code_page(docs):
    name = "Договор аренды квартиры.txt"
    data = zipped({"x" * len(name): GARDEN}).replace(b"x" * len(name), name.encode("cp866"))
    assert list(members_of(write(docs / "a.zip", data))[0]) == [name]


def test_a_bad_member_is_counted_with_its_reason_and_the_rest_goes_on(docs):
    members = {"locked.txt": "x", "spoilt.txt": "walrus", "cut.pdf": PLAN[:3000], "cut.zip": PACKED["a.zip"][:99]}
    data = bytearray(zipped({**members, "last.txt": GARDEN}, zipfile.ZIP_STORED).replace(b"walrus", b"badger"))
    data[data.index(b"PK\1\2") + 8] |= 1
    reasons = {"locked.txt": "encrypted", **dict.fromkeys(["spoilt.txt", "cut.pdf", "cut.zip"], "damaged")}
    assert members_of(write(docs / "a.zip", bytes(data))) == ({"last.txt": GARDEN}, reasons)


@pytest.mark.parametrize(("name", "length"), [("a.tar", 1100), ("a.tar", 9000), ("a.tgz", -900)])
def test_a_tar_that_is_cut_short_keeps_its_first_members(docs, name, length):
    data = tarred({"a.txt": GARDEN, "b.txt": prose(0, 900)}, "gz" * (name == "a.tgz"))
    texts, reasons = members_of(write(docs / name, data[:length]))
    assert (texts, reasons["(the rest)"]) == ({"a.txt": GARDEN}, "damaged")


def test_past_a_limit(docs):
    nested = GARDEN
    for depth in range(limits.NESTING + 1):
        nested = zipped({"a.zip" if depth else "a.txt": nested})
    assert list(members_of(write(docs / "deep.zip", nested))[1].values()) == ["too large"]

    with zipfile.ZipFile(docs / "bomb.zip", "w") as archive:
        archive.writestr("a.txt", "x")
        archive.writestr("b.txt", GARDEN)
        archive.filelist[0].file_size = limits.ANY_EXPANSION_BYTES + 1
    assert members_of(docs / "bomb.zip") == ({"b.txt": GARDEN}, {"a.txt": "too large"})

    bomb = bz2.compress(b"word\n" * 200_000) * (limits.ANY_EXPANSION_BYTES // 10**6 + 1)
    assert members_of(write(docs / "inner.zip", zipped({"a.txt.bz2": bomb})))[1] == {"a.txt.bz2": "too large"}

    many = b"PK\3\4" + bytes(99) + b"PK\6\6" + struct.pack("<28xQ", 9 * limits.MEMBERS) + bytes(58)
    with pytest.raises(Skip, match="members"):
        members_of(write(docs / "many.zip", many))


def test_an_interrupted_reading_goes_on_from_its_member(app, docs, fresh, monkeypatch):
    monkeypatch.setattr(update, "COMMIT_ROWS", 3)
    app.index(docs)
    write(
        docs / "a.zip",
        zipped({f"{n}.{'bin' if n % 3 else 'txt'}": b"\0\1" if n % 3 else prose(n, 30) for n in range(30)}),
    )

    def stop_soon():
        if app.current.files.passages > 9:
            raise Cancelled

    job = Job()
    job.check = stop_soon
    with pytest.raises(Cancelled):
        app.read_text(docs, job)
    assert not app.current.files.all()[0].complete
    summary = app.index()
    assert (summary["files_resumed"], summary["skipped"]) == (1, {"binary": 20})
    assert_same_index(app.snapshot(), fresh(docs))


def test_a_changed_archive_gives_no_stale_hit_and_encodes_only_what_is_new(app, docs):
    members = {f"{n}.txt": prose(n, 20) for n in range(5)}
    path = write(docs / "a.zip", zipped({"a.txt": BATTERY, **members}))
    app.index(path)
    write(path, zipped({"b.txt": GARDEN, **members}))
    assert app.keyword("backlight") == []
    assert app.index()["chunks_encoded"] == 1


@pytest.mark.parametrize(
    ("how", "times", "reasons"), [("SIGKILL", 1, {}), ("SIGKILL", 9, "damaged"), ("SIGSTOP", 9, "too large")]
)
def test_a_member_that_ends_its_worker_costs_only_itself(docs, monkeypatch, how, times, reasons):
    ask = pool.Worker.ask
    strikes = iter(range(times))

    def striking(worker, order, check):
        for message in ask(worker, order, check):
            yield message
            if message == Working("in.zip/plan.pdf") and next(strikes, None) is not None:
                os.kill(worker.process.pid, getattr(signal, how))
                with monkeypatch.context() as patch:
                    patch.setattr(limits, "EXTRACTION_SECONDS", 0.2)
                    # What it had sent already is dropped, as if it had got no further.
                    list(ask(worker, order, check))

    monkeypatch.setattr(pool.Worker, "ask", striking)
    inner = zipped({"a.txt": BATTERY, "plan.pdf": PLAN})
    texts, found = members_of(
        write(docs / "a.zip", zipped({"first.txt": INVOICE, "in.zip": inner, "last.txt": GARDEN}))
    )
    assert found == (reasons and {"in.zip/plan.pdf": reasons})
    assert [texts[name] for name in ("first.txt", "in.zip/a.txt", "last.txt")] == [INVOICE, BATTERY, GARDEN]


def test_a_file_whose_reader_died_is_tried_again(app, docs, monkeypatch):
    wait_for(stamp_of(write(docs / "a.pdf", PLAN)).is_old_enough)
    with monkeypatch.context() as patch:
        patch.setattr(pool, "_idle", {})
        patch.setattr("sys.executable", "false")
        assert app.index(docs)["skipped"] == {"damaged": 1}
    assert app.index()["files_added"] == 1
