"""Saving a hit's own file, attachment, message or member."""

import base64
import gzip
import io
import os
import random
import stat
import struct
import tarfile
import zipfile
from email import message_from_bytes, policy
from email.message import EmailMessage

import pytest
from files_of import compound, mbox, message, pdf, relations, tarred, zipped
from msgspec.structs import replace
from support import BATTERY, GARDEN, INVOICE, append, write

from hare_cli.commands.reaching import save_all
from hare_cli.errors import HsearchError
from hare_cli.system import limits
from hare_cli.system.new_files import safe_name
from hare_cli.text.extraction import pool

NOISE = b"\0" + random.Random(0).randbytes(3_000_000)
HOSTILE_NAMES = {
    "../../outside.txt": "outside.txt",
    "/etc/absolute.txt": "absolute.txt",
    "..\\..\\windows.txt": "windows.txt",
    "-rf.txt": "rf.txt",
    "~tilde.txt": "tilde.txt",
    "line\nbreak\x1b[31m.txt": "line break [31m.txt",
    "bill\u202efdp.txt": "bill fdp.txt",
    "$(touch ran) `touch ran`; x.txt": "$(touch ran) `touch ran`; x.txt",
    "nul.txt": "_nul.txt",
    "c:stream?.txt": "c stream.txt",
    "é" * 400 + ".txt": "é" * 98 + ".txt",
}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def hsearch(app):
    return app.api()


def hit_for(hsearch, words, **options):
    return hsearch.search(words, mode="keyword", **options).hits[0]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_each_kind_of_thing_is_saved_byte_for_byte(hsearch, docs, out):
    bill = pdf(["The plumber's bill"]).encode()
    lunch = message("Re: lunch/dinner?", "Soup on Friday.\nFrom here on, salad.\n", attached={"bill.pdf": bill})
    maildir = message("Holiday", "The ferry leaves at nine.\n").replace(b"\n", b"\r\n")
    apple = message("Apples", "The orchard is for sale.\n")
    inner = zipped({"deep/quince.txt": b"quince\r\njam \xe9", "firmware.bin": NOISE})
    packed = gzip.compress(b"The walrus woke.\n")
    write(docs / "Inbox", mbox(message("First", GARDEN), lunch.replace(b"\nFrom ", b"\n>From "), message("Last", "x")))
    write(docs / "mail/cur/1700000000.1.host:2,S", maildir)
    write(docs / "1.emlx", b"%d\n%b<plist/>" % (len(apple), apple))
    write(docs / "old.mbox.gz", gzip.compress(mbox(message("One", "x"), message("Two", "A pelican.\n"))))
    write(docs / "backup.tar.gz", tarred({"a.txt": "x", "inner.zip": inner, "old.log.gz": packed}, "gz"))
    write(docs / "run.sh", "echo marmalade\n").chmod(0o755)
    hsearch.index(docs)

    for words in ("plumber", "soup", "ferry", "orchard", "pelican", "quince", "firmware", "walrus", "marmalade"):
        assert hsearch.save(hit_for(hsearch, words), out).parent == out
    hsearch.save(replace(hit_for(hsearch, "quince").location, member="inner.zip"), out)
    assert {
        name.removeprefix("2026-03-0")[name.startswith("2026") :]: data for name, data in contents(out).items()
    } == {
        "bill.pdf": bill,
        " Re lunch dinner.eml": lunch,
        " Holiday.eml": maildir,
        " Apples.eml": apple,
        " Two.eml": message("Two", "A pelican.\n"),
        "quince.txt": b"quince\r\njam \xe9",
        "firmware.bin": NOISE,
        "old.log.gz": packed,
        "run.sh": b"echo marmalade\n",
        "inner.zip": inner,
    }
    assert not any(path.stat().st_mode & 0o111 for path in out.iterdir())


@pytest.mark.parametrize("in_base64", [False, True])
def test_an_attached_message_keeps_its_bytes(hsearch, docs, out, in_base64):
    inner = b"Subject:   Bulbs\r\n\tand  seeds\r\nX-Odd:no space\r\n\r\nFrom now on, tulips. \xe9\r\n"
    part = b"Content-Transfer-Encoding: base64\r\n\r\n" + base64.encodebytes(inner) if in_base64 else b"\r\n" + inner
    head = b"Content-Type: multipart/mixed; boundary=b\r\nSubject: Fwd\r\n\r\n--b\r\nContent-Type: message/rfc822\r\n"
    hsearch.index(write(docs / "a.eml", head + part + b"\r\n--b--\r\n"))
    saved = hsearch.save(hit_for(hsearch, "tulips"), out)
    assert (saved.name, saved.read_bytes()) == ("Bulbs and seeds.eml", inner)


def test_outlooks_message_becomes_an_eml(hsearch, docs, out):
    def storage(header_bytes, texts, **more):
        wide = {f"__substg1.0_{key:04X}001F": text.encode("utf-16-le") for key, text in texts.items()}
        return {"__properties_version1.0": bytes(header_bytes) + struct.pack("<16x"), **wide, **more}

    attached = storage(8, {0x3707: "a.txt"}, **{"__substg1.0_37010102": INVOICE.encode()})
    texts = {0x37: "Café", 0x1000: BATTERY, 0x1013: f"<p>{BATTERY}"}
    hsearch.index(write(docs / "note.msg", compound(storage(32, texts, **{"__attach_version1.0_#0": attached}))))
    assert hsearch.save(hit_for(hsearch, "kitchen"), out).read_text() == INVOICE
    saved = hsearch.save(hit_for(hsearch, "backlight"), out)
    mail = message_from_bytes(saved.read_bytes(), policy=policy.default)
    assert (saved.name, mail["Subject"], mail.get_body("html").get_content()) == ("note.eml", "Café", f"<p>{BATTERY}")
    assert [part.get_content() for part in mail.iter_attachments()] == [INVOICE.encode()]


def test_text_that_word_keeps_apart_is_saved_with_its_document(hsearch, docs, out):
    word = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    document = zipped(
        {
            "_rels/.rels": relations(officeDocument="word/document.xml"),
            "word/document.xml": f'<document xmlns="{word}"><body/></document>',
            "word/_rels/document.xml.rels": relations(aFChunk="chunk.htm"),
            "word/chunk.htm": f"<p>{GARDEN}",
        }
    )
    write(docs / "a.docx", document)
    write(docs / "b.zip", zipped({"b.docx": document}))
    hsearch.index(docs)
    hsearch.save_all([hsearch.search("tulip", path, mode="keyword").hits[0] for path in docs.iterdir()], out)
    assert contents(out) == {"a.docx": document, "b.docx": document}


def test_members_of_one_name_are_told_apart_and_each_is_saved_once(hsearch, docs, out):
    texts = [f"{word} common\n" + "and so on, and so forth\n" * 200 + "common\n" for word in ("alpha", "beta")]
    mail = EmailMessage()
    mail.set_content("Twins.")
    with tarfile.open(fileobj=(twins := io.BytesIO()), mode="w") as archive:
        for text in texts:
            mail.add_attachment(text.encode(), "application", "octet-stream", filename="same.txt")
            info = tarfile.TarInfo("same.txt")
            info.size = len(text)
            archive.addfile(info, io.BytesIO(text.encode()))
    write(docs / "a.mbox", mbox(message("First", "x"), bytes(mail)))
    write(docs / "b.tar", twins.getvalue())
    write(docs / "c.zip", zipped({"inner.tar": twins.getvalue()}))
    hsearch.index(docs)
    for path in docs.iterdir():
        folder = out / path.name
        hits = [hsearch.search(word, path, mode="keyword").hits[0] for word in ("beta", "alpha", "beta")]
        hits += hsearch.search("common", path, mode="keyword").hits
        assert len({saved.path for saved in hsearch.save_all(hits, folder)}) == 2
        assert contents(folder) == {"same.txt": texts[1].encode(), "same (2).txt": texts[0].encode()}


def test_hostile_names_stay_in_the_folder(hsearch, docs, tmp_path):
    folder = tmp_path / "a" / "b" / "out"
    with zipfile.ZipFile(docs / "bad.zip", "w") as archive:
        for number, name in enumerate(HOSTILE_NAMES):
            info = zipfile.ZipInfo(name)
            info.external_attr = (stat.S_IFREG | 0o4777) << 16
            archive.writestr(info, f"walrus number{number}\n")
    hsearch.index(docs)
    before = set(tmp_path.rglob("*"))
    hits = [hit_for(hsearch, f"number{number}") for number in range(len(HOSTILE_NAMES))]
    assert [hsearch.save(hit, folder).name for hit in hits] == list(HOSTILE_NAMES.values())
    made = {path for path in set(tmp_path.rglob("*")) - before if tmp_path / "home" not in path.parents}
    assert made == {folder, folder.parent, folder.parent.parent, *(folder / name for name in HOSTILE_NAMES.values())}
    assert not any(path.stat().st_mode & 0o7111 for path in folder.iterdir())


def test_any_name_becomes_a_safe_one():
    assert [safe_name(name) for name in ("", "..", ".bashrc", "a/", "-.pdf", "x.pdf. ", "COM1", "a\udce9.tar.gz")] == [
        *("unnamed", "unnamed", "bashrc", "unnamed", "unnamed.pdf", "x.pdf", "_COM1", "a.tar.gz")
    ]
    assert safe_name("می\u200cخواهم.txt") == "می\u200cخواهم.txt"
    rng = random.Random(0)
    for _ in range(3000):
        name = safe_name("".join(rng.choices([*"./\\-~ \0\n\u202e\u200d\udc80é", "gz", "x" * 150], k=rng.randrange(9))))
        assert name[0] not in ".-~ " and name[-1] not in ". " and len(name.encode()) <= 201
        assert set(name).isdisjoint("/\\\0\n\u202e")


def test_nothing_is_written_over_or_through_a_link(hsearch, docs, out, tmp_path):
    hsearch.index(write(docs / "a.zip", zipped({"plan.txt": GARDEN})))
    precious = write(tmp_path / "precious", "mine")
    write(out / "plan.txt", "mine")
    (out / "plan (2).txt").symlink_to(precious)
    (out / "plan (3).txt").symlink_to(tmp_path / "absent")
    (out / "plan (4).txt").mkdir()
    assert hsearch.save(hit_for(hsearch, "tulip"), out) == out / "plan (5).txt"
    assert (precious.read_text(), (out / "plan.txt").read_text()) == ("mine", "mine")
    assert not (tmp_path / "absent").exists()
    for folder, complaint in ((precious, "is not a folder"), (precious / "inside", "can't write")):
        with pytest.raises(HsearchError, match=complaint):
            hsearch.save(hit_for(hsearch, "tulip"), folder)


def test_only_what_is_indexed_can_be_saved(hsearch, docs, out, tmp_path):
    write(docs / "a.zip", zipped({"plan.txt": GARDEN, "credentials.json": '{"a": "b"}', ".hidden.txt": "x"}))
    write(docs / "b.txt", BATTERY)
    write(docs / "c.txt", INVOICE)
    hsearch.index(docs, write(docs / ".env", "TOKEN=x").parent)
    member, forgotten, swapped = (hit_for(hsearch, word).location for word in ("tulip", "backlight", "kitchen"))
    hsearch.forget(forgotten.path)
    os.unlink(swapped.path)
    os.symlink(write(tmp_path / "elsewhere.txt", INVOICE), swapped.path)
    refused = [forgotten, swapped, *(replace(member, member=name) for name in ("credentials.json", ".hidden.txt"))]
    refused += [replace(forgotten, path=str(path)) for path in (docs / ".env", tmp_path / "elsewhere.txt")]
    outcomes = hsearch.save_all([*refused, member], out)
    assert [bool(saved.failure) for saved in outcomes] == [*(True for _ in refused), False]
    assert contents(out) == {"plan.txt": GARDEN.encode()}


@pytest.mark.parametrize("is_long", [False, True])
def test_a_changed_mailbox_never_gives_another_message(hsearch, docs, out, monkeypatch, is_long):
    if is_long:
        monkeypatch.setattr("hare_cli.search.check._LONG_MAILBOX", 0)
    messages = [b"X-Mozilla-Status: 0000\n" + message(f"Bill {n}", "x", attached={"a.txt": GARDEN}) for n in range(3)]
    path = write(docs / "Inbox", mbox(*messages))
    hsearch.index(docs)
    [hit] = [item for item in hsearch.items(query="type:txt").items if item.location.subject == "Bill 1"]

    append(path, mbox(message("New", "x")))
    assert hsearch.save(hit, out).read_text() == GARDEN
    write(path, mbox(*messages).replace(b"Status: 0000", b"Status: 0001"))  # They are marked as read.
    assert hsearch.save(hit, out).read_text() == GARDEN
    write(path, mbox(*messages[1:]))  # Another message now has its number, its offset and its attachment's text.
    for _ in ("before indexing", "after"):
        with pytest.raises(HsearchError, match="no longer where it was"):
            hsearch.save(hit, out)
        hsearch.index()
    assert len(contents(out)) == 2


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_members_that_changed_places_are_not_confused(hsearch, docs, out):
    def pack(*texts):
        with zipfile.ZipFile(docs / "a.zip", "w") as archive:
            for text in texts:
                archive.writestr("same.txt", text)

    pack(GARDEN, BATTERY)
    hsearch.index(docs)
    hit = hit_for(hsearch, "tulip")
    pack(BATTERY, GARDEN)
    for _ in ("before indexing", "after"):
        with pytest.raises(HsearchError, match="no longer where it was"):
            hsearch.save(hit, out)
        hsearch.index()
    assert hsearch.save(hit_for(hsearch, "tulip"), out).read_text() == GARDEN


def test_a_member_that_is_cut_short_or_expands_too_far_leaves_no_file(hsearch, docs, out):
    write(docs / "cut.tar", tarred({"firmware.bin": NOISE})[:100_000])
    write(docs / "bomb.tar.zip", zipped({"zeros.bin": bytes(limits.ANY_EXPANSION_BYTES + 1)}, zipfile.ZIP_BZIP2))
    hsearch.index(docs)
    outcomes = hsearch.save_all([hit_for(hsearch, "firmware"), hit_for(hsearch, "zeros")], out)
    assert "cut short" in outcomes[0].failure
    assert "expands past" in outcomes[1].failure
    assert contents(out) == {}


def test_a_message_is_read_from_where_it_starts(hsearch, docs, out, monkeypatch):
    hsearch.index(write(docs / "Inbox", mbox(message("First", BATTERY), message("Second", GARDEN))))
    hit = hit_for(hsearch, "tulip")
    orders = []
    tell = pool.Worker.tell
    monkeypatch.setattr(pool.Worker, "tell", lambda worker, errand: (orders.append(errand.order), tell(worker, errand)))
    hsearch.save(hit, out)
    assert [order.place.origin.offset for order in orders] == [len(mbox(message("First", BATTERY)))]


def test_the_option_prints_each_path_once_and_reports_each_failure(hsearch, docs, out, capfd):
    write(docs / "a.zip", zipped({"plan.txt": GARDEN}))
    gone = write(docs / "b.txt", BATTERY)
    hsearch.index(docs)
    hits = [hit_for(hsearch, word) for word in ("tulip", "backlight", "roses")]
    gone.unlink()
    assert not save_all(hsearch, hits, str(out))
    assert capfd.readouterr() == (f"{out}/plan.txt\n", f"hsearch: {gone}: it is gone\n")
