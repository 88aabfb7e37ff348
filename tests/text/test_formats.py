import base64
import bz2
import gzip
import json
import lzma
import os
import shutil
import unicodedata
import zipfile
from email.message import EmailMessage
from pathlib import Path

import pypdfium2
import pytest
from files_of import text_of
from support import BATTERY, DATA, GARDEN, App, append, assert_same_index, names, prose, why, write

from hare_cli.files import compression
from hare_cli.system import limits
from hare_cli.text.formats import webpage

DOCUMENTS = DATA / "documents"
TEXT = "Notes\n\nThe café’s naïve résumé costs €40 — “too much”.\n" + BATTERY
SAVED = {
    "bom.txt": TEXT.encode("utf-8-sig"),
    "utf16.txt": TEXT.encode("utf-16"),
    "utf16be.txt": b"\xfe\xff" + TEXT.encode("utf-16-be"),
    "bare-utf16.txt": TEXT.encode("utf-16-le"),
    "notepad.TXT": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "cp1252.txt": TEXT.encode("cp1252"),
    "crlf.txt": TEXT.replace("\n", "\r\n").encode(),
    "cr.txt": TEXT.replace("\n", "\r").encode(),
    "decomposed.txt": unicodedata.normalize("NFD", TEXT).encode(),
    "unended.txt": TEXT.rstrip().encode(),
    "app.log.2.gz": gzip.compress(TEXT.encode()),
    "app.log.3.xz": lzma.compress(TEXT.encode()),
    "app.log.4.bz2": bz2.compress(TEXT.encode()),
    "app.log.5.zst": compression.zstd.compress(TEXT.encode()),
    "mac.txt": TEXT.replace("\n", "\r").encode("cp1252"),
    "hole.log": bytes(9000) + TEXT.encode(),
}


@pytest.fixture(scope="module")
def shelf(tmp_path_factory, models):
    root = tmp_path_factory.mktemp("shelf")
    docs = Path(shutil.copytree(DOCUMENTS, root / "docs"))
    shutil.copy(docs / "plan.pdf", docs / "UPPER.PDF")
    for name, data in {**SAVED, "clean.txt": TEXT}.items():
        write(docs / name, data)
    mail = EmailMessage()
    mail["Subject"] = "Yellow tested well with every walrus."
    mail.set_content("backlight_timer off after five seconds, said the café", charset="cp1252", cte="base64")
    write(docs / "plan.eml", bytes(mail))
    page = "<p>backlight_timer off after five seconds, said the café<script>hidden()</script><p>every walrus"
    write(docs / "windows.htm", f'<meta charset="windows-1252">{page}'.encode("cp1252"))
    write(docs / "wide.html", page.encode("utf-16"))
    app = App(root / "home", models)
    app.index(docs)
    app.within = lambda name, text: app.query(text, paths=[str(docs / name)])[0]
    app.meaning = lambda name: why(app.query("café résumé", paths=[str(docs / name)], explain=True)[0])["meaning"]
    return app


@pytest.mark.parametrize("name", SAVED)
def test_text_as_people_save_it_gives_the_hits_of_a_clean_file(shelf, name):
    hit, clean = (shelf.within(file, "café résumé") for file in (name, "clean.txt"))
    assert clean["text"] == TEXT.strip()
    assert hit == {**clean, "path": hit["path"], "score": hit["score"]}
    assert shelf.meaning(name) == pytest.approx(shelf.meaning("clean.txt"), abs=1e-3)


@pytest.mark.parametrize(
    ("name", "place"),
    [
        *((name, {"page": 2, "unit": "page"}) for name in ("plan.pdf", "UPPER.PDF", "plan.docx")),
        ("plan.odp", {"page": 2, "unit": "slide"}),
        ("plan.ppt.xz", {"page": 2, "unit": "slide"}),
        ("plan.pptx", {"page": 2, "unit": "slide"}),
        ("plan.xlsx", {"page": 2, "unit": "sheet", "sheet": "Colour"}),
        *(
            (name, {})
            for name in ("plan.odt", "plan.rtf", "plan.epub", "plan.html", "plan.eml", "windows.htm", "wide.html")
        ),
    ],
)
def test_documents(shelf, name, place):
    hit = shelf.within(name, "walrus")
    assert {key: hit[key] for key in ("page", "unit", "sheet") if key in hit} == place
    text = shelf.within(name, '"backlight_timer off after five seconds, said the café"')["text"]
    assert "hidden()" not in text
    assert "<" not in text


def test_footnotes_are_found(shelf):
    assert {"plan.docx", "plan.odt", "plan.epub", "plan.html", "plan.pdf"} <= set(names(shelf.keyword("otter")))


def test_a_slides_notes_are_found(shelf):
    assert [(names([hit]), hit["page"]) for hit in shelf.keyword("badger", types=["pptx"])] == [(["plan.pptx"], 2)]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16", "cp932"])
def test_an_ascii_start_decides_nothing(app, fresh, docs, encoding):
    word = "これは日本語の会議です" if encoding == "cp932" else "résumé’s"
    data = ("a" + " " * 70_000 + f"\n{GARDEN}{word} here\n").encode(encoding)
    path = write(docs / "a", b"")
    for size in (1, 2, 3, 60_000, *range(len(data) - 24, len(data) + 1, 3)):
        append(path, data[path.stat().st_size : size])
        app.index(docs)
    assert word in app.keyword("here")[0]["text"]
    assert_same_index(app.snapshot(), fresh(docs))


def test_a_progress_bars_cr_ends_no_line(app, docs):
    path = write(docs / "a.log", "10%\r50%\rwalrus")
    app.index(docs)
    append(path, "\nbadger\n")
    app.index()
    assert [app.keyword(word)[0]["line"] for word in ("walrus", "badger")] == [1, 2]


def test_bad_documents_are_counted_with_their_reasons(app, docs):
    for name in ("locked.pdf", "plan.odt"):
        shutil.copy(DOCUMENTS / name, docs)
    for name in ("plan.pdf", "plan.docx"):
        write(docs / f"cut-{name}", (DOCUMENTS / name).read_bytes()[:3000])
    scan = pypdfium2.PdfDocument.new()
    scan.new_page(100, 100)
    scan.save(docs / "scan.pdf")
    write(docs / "locked.docx", bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600) + "EncryptedPackage".encode("utf-16-le"))
    write(docs / "cut.log.gz", gzip.compress(prose(0, 99).encode())[:-99])
    write(docs / "half.ipynb", '{"cells": [')
    with zipfile.ZipFile(docs / "bomb.docx", "w") as archive:
        archive.writestr("word/document.xml", "x")
        archive.filelist[0].file_size = limits.PACKAGE_BYTES + 1
    for name, size in (("huge.log", limits.TEXT_BYTES), ("huge.pdf", limits.DOCUMENT_BYTES)):
        os.truncate(write(docs / name, "x"), size + 1)
    for _ in range(2):
        assert app.index(docs)["skipped"] == {"damaged": 4, "too large": 3, "encrypted": 2, "no text": 1}
    assert names(app.keyword("walrus")) == ["plan.odt"]
    assert app.status(docs / "scan.pdf")["detail"] == "it is blank"


def test_a_compressed_file_past_the_limit(app, docs, monkeypatch):
    monkeypatch.setattr(limits, "TEXT_BYTES", 10_000)
    write(docs / "a.gz", gzip.compress(b"word " * 2001))
    assert app.index(docs)["skipped"] == {"too large": 1}


def test_a_changed_document_gives_no_stale_hit(app, docs):
    page = write(docs / "a.html", f"<p>{BATTERY}")
    app.index(docs)
    write(page, f"<p>{GARDEN}<p>{BATTERY}")
    assert app.keyword("backlight")[0]["start_line"] > 1
    write(page, f"<p>{GARDEN}")
    assert app.keyword("backlight") == []


SRT = (
    "1\n00:00:01,000 --> 00:00:03,000\n<i>Good morning.</i>\n\n2\n01:02:03,500 --> 01:02:05,000\n"
    "1984\nTom &amp; the walrus\n"
)
VTT = (
    "WEBVTT\n\nNOTE by hand\n\nintro\n00:01.000 --> 00:03.000 align:start\nGood morning.\n\n"
    "01:02:03.500 --> 01:02:05.000\n1984\n<v Ana>Tom &amp; the walrus</v>\n"
)


@pytest.mark.parametrize(("name", "text", "said"), [("a.SRT", SRT, ""), ("a.vtt", VTT, "Ana: ")], ids=["srt", "vtt"])
def test_subtitles(app, docs, name, text, said):
    path = write(docs / name, text[:60].replace("\n", "\r\n").encode("utf-8-sig"))
    app.index(docs)
    append(path, text[60:].replace("\n", "\r\n"))
    assert app.index()["files_resumed"] == 1
    [hit] = app.keyword("walrus")
    assert (hit["time"], hit["line"]) == (3723.5, text.count("\n"))
    assert " ".join(hit["text"].split()) == f"Good morning. 1984 {said}Tom & the walrus"


@pytest.mark.parametrize("name", ["chat.jsonl", "app.log.1"])
def test_json_lines(app, docs, name):
    picture = base64.b64encode(bytes(range(256)) * 9).decode()
    records = [{"role": "user", "parts": [{"text": 'one\ncafé "two" \ud83d'}, {"image": picture}]}, {"status": 503}]
    path = write(docs / name, json.dumps(records[0]) + '\nnot JSON\n{"status"')
    app.index(docs)
    append(path, ": 503}\n")
    assert app.index()["files_resumed"] == 1
    [hit] = app.keyword("503")
    assert (hit["text"], hit["line"]) == (
        'role=user parts.text="one café "two" ?" parts.image=…\nnot JSON\nstatus=503',
        3,
    )


def test_a_web_page_keeps_all_but_its_navigation_and_code():
    page = """<title>T</title><nav>Home</nav><style>p{}</style><form><p>One <b>bold</b>ly,
    caf&eacute;<!-- no --> too<p>Two<br>lines</form><aside>Aside</aside>
    <pre>a_b  *c*\n  d</pre><table><td>x<td>y</table>"""
    assert (
        webpage.text_of(page)[0].strip() == "T\n\nOne boldly, café too\n\nTwo\nlines\n\nAside\n\na_b  *c*\n  d\n\nx y"
    )


def test_notebooks(app, docs):
    outputs = [{"data": {"image/png": "iVBORw0KGgo" * 99, "text/plain": ["<Figure>"]}}, {"text": ["a walrus\n"]}]
    cells = [{"source": ["# Title\n", "![plot](data:image/png;base64,AAAA)"]}, {"source": "plot()", "outputs": outputs}]
    write(docs / "a.ipynb", json.dumps({"cells": cells}, indent=1))
    app.index(docs)
    hits = [(hit["unit"], hit["page"], hit["text"]) for hit in app.query("walrus")]
    assert hits == [("cell", 2, "plot()\n<Figure>\na walrus"), ("cell", 1, "# Title\nplot")]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nif x <y then curlew and y> z\n", "if x <y then curlew and y> z"),
        ("a.srt", '1\n0:00:01 --> 0:00:02\n<font color="red">I <3 a</font><br>b <b and i> c\n', "I <3 a b <b and i> c"),
        ("a.vtt", "WEBVTT\n\n00:09.000 --> 00:11.000\n \nlast<00:00:10.000><c> words</c>\n", "last words"),
    ],
)
def test_subtitles_lose_no_words(docs, name, text, said):
    assert text_of(write(docs / name, text)).strip() == said


def test_a_json_record_keeps_its_keys_and_its_numbers_as_written(docs):
    record = '{"user_id":"abc","price":1.10,"n":null,"tags":["a","b"],"http":{"path":"/x y"}}\n'
    assert text_of(write(docs / "a.jsonl", record)) == 'user_id=abc price=1.10 n=null tags="a, b" http.path="/x y"\n'
