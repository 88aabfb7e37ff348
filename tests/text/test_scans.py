import shutil
import struct
import zlib

import numpy as np
import pypdfium2
import pytest
from files_of import mbox, message, pdf, picture, saved, zipped
from made_up import letters
from msgspec.structs import replace
from PIL import Image, ImageFilter
from support import App, append, assert_same_index, names, prose, stored, traces, wait_for, write

from hare_cli.files.opened import OpenFile
from hare_cli.ingest.tasks.ocr import OcrInput, recognise
from hare_cli.system import limits
from hare_cli.system.settings import Settings
from hare_cli.text.extraction import ocr, pool
from hare_cli.text.extraction.messages import PageRecognised, Piece, Working
from hare_cli.text.extraction.reading_order import Line, in_order
from hare_cli.text.extraction.scans import ScannedPage
from hare_cli.text.source import TOP, Source

LEASE, ROOF = "The lease ends in March\nand the deposit is returned", "The roof needs new felt"


def photograph(seed):
    noise = np.random.default_rng(seed).integers(0, 256, (60, 80, 3), np.uint8)
    return Image.fromarray(noise).resize((1600, 1200), Image.Resampling.BICUBIC).filter(ImageFilter.GaussianBlur(2))


def scans_in(home):
    return {path.name: path.stat().st_mtime_ns for path in home.glob("indexes/*/scans/*")}


def test_scans_are_read_last_with_progress_and_before_index_returns(app, docs):
    write(docs / "a.pdf", saved("PDF", picture(ROOF), picture(LEASE).rotate(90, expand=True)))
    write(docs / "shot.png", saved("PNG", picture("Error 5021: the printer is offline")))
    write(docs / "fax.tif", saved("TIFF", picture(""), picture("Walnut veneer").convert("1")))
    write(docs / "beach.jpg", saved("JPEG", photograph(0)))
    write(docs / "notes.txt", prose(0, 5))
    summary = app.index(docs)
    assert (summary["files_added"], summary["skipped"]) == (4, {"no text": 1})
    [hit] = app.keyword("deposit", context=1)
    assert (hit["text"], hit["page"], hit["before"]) == (LEASE, 2, [ROOF])
    assert names(app.query("it will not print")[:1]) == ["shot.png"]
    assert app.keyword("walnut")[0]["page"] == 2
    assert app.keyword("beach")[0]["unread"] == "no text"
    phases = [(event["phase"], event["done"], event["total"]) for event in app.events if event["event"] == "progress"]
    assert phases[-1] == ("OCR", 5, 5)
    assert {phase for phase, _, _ in phases[phases.index(("OCR", 0, 5)) :]} == {"OCR"}


def test_no_page_is_read_twice_and_none_outlives_its_file(app, docs, home):
    write(docs / "a.pdf", saved("PDF", picture(ROOF)))
    write(docs / "a.png", saved("PNG", picture(LEASE)))
    app.index(docs)
    first = scans_in(home)
    (docs / "a.png").rename(docs / "b.png")
    write(docs / "a.pdf", saved("PDF", picture("A new first page"), picture(ROOF)))
    app.index()
    assert len(first) == 2
    assert first.items() < scans_in(home).items()
    assert app.keyword("felt")[0]["page"] == 2
    (docs / "b.png").unlink()
    app.index()
    assert not stored(home, "deposit")
    app.forget(docs)
    assert not scans_in(home)


@pytest.fixture
def orders(monkeypatch):
    """The name of each file that a worker is asked to extract, and whether that is with OCR."""
    asked = []
    ask = pool.Worker.ask

    def noting(worker, order, check):
        asked.append((order.path.rpartition("/")[2], order.recognise))
        return ask(worker, order, check)

    monkeypatch.setattr(pool.Worker, "ask", noting)
    return asked


def test_the_pass_that_runs_ocr_gives_the_text_too(app, docs, orders):
    write(docs / ".gitignore", "*.tmp")
    write(docs / "a.zip", zipped({"a.txt": prose(0, 9), "scan.pdf": saved("PDF", picture(LEASE))}))
    write(docs / "b.png", saved("PNG", picture(ROOF)))
    write(docs / "c.png", saved("PNG", picture("")))
    app.index(docs)
    from_the_first_ocr = orders[orders.index(("a.zip", True)) :]
    assert sorted(from_the_first_ocr) == [("a.zip", True), ("b.png", True), ("c.png", True)]
    assert [names(app.keyword(word)) for word in ("deposit", "felt")] == [["a.zip"], ["b.png"]]
    assert app.status()["pages_waiting"] == 0


def test_text_that_is_too_long_to_hold_is_extracted_again(app, docs, orders, monkeypatch):
    monkeypatch.setattr("hare_cli.ingest.tasks.ocr._LONGEST_REPLAY", 5)
    app.index(write(docs / "a.png", saved("PNG", picture(ROOF))))
    assert orders[orders.index(("a.png", True)) :] == [("a.png", True), ("a.png", False)]
    assert app.keyword("felt")[0]["text"] == ROOF


def test_recognising_needs_no_index_and_skips_the_pages_that_it_is_given(docs):
    with OpenFile(str(write(docs / "a.pdf", saved("PDF", picture(LEASE), picture(ROOF))))) as file:
        task = OcrInput(replace(Source(file, "file").order(TOP), recognise=True), file.stamp, stamp_is_safe=True)
    answers = [ScannedPage("Known already"), None]
    events = []
    transcript = recognise(task, lambda key: answers.pop(0), events.append, lambda: None)
    assert [event.page.text for event in events if isinstance(event, PageRecognised)] == [ROOF]
    assert [event.text.strip() for event in transcript.events if isinstance(event, Piece)] == ["Known already", ROOF]


def test_a_page_that_ends_its_worker_is_given_up(app, docs, monkeypatch):
    ask = pool.Worker.ask

    def crashing(worker, order, check):
        for sent in ask(worker, order, check):
            yield sent
            if isinstance(sent, Working) and sent.scan is not None:
                raise pool.Lost("too large", "it took too long")

    monkeypatch.setattr(pool.Worker, "ask", crashing)
    assert app.index(write(docs / "a.png", saved("PNG", picture(ROOF))))["skipped"] == {"too large": 1}
    assert app.status()["pages_waiting"] == 0


def test_a_setting_turns_it_off(app, docs, home, models):
    write(docs / "a.png", saved("PNG", picture(ROOF)))
    without = App(home, models, Settings(fresh_seconds=0, ocr=False))
    assert without.index(docs)["skipped"] == {"no text": 1}
    assert (without.status()["pages_waiting"], scans_in(home)) == (1, {})
    assert app.index()["files_added"] == 1


def test_a_secret_in_a_screenshot_is_masked_everywhere(app, docs, home):
    app.index(write(docs / "a.png", saved("PNG", picture(f"{ROOF}\npassword: Xk7{letters(9)}"))))
    assert app.keyword("felt")[0]["text"] == f"{ROOF}\npassword: [masked]"
    assert not traces(home, "Xk7")


def test_scans_in_a_mailbox_and_an_archive(app, docs, fresh):
    scan = {"scan.pdf": saved("PDF", picture(LEASE))}
    write(docs / "a.zip", zipped({"a.txt": prose(0, 9), **scan, "b.txt": prose(1, 9)}))
    path = write(docs / "Inbox", mbox(*(message(f"Day {n}", prose(n, 20)) for n in range(4))))
    app.index(docs)
    doc = app.current.files.at(str(path)).doc
    append(
        path,
        mbox(message("Roof", "See this.", attached={"a.png": saved("PNG", picture(ROOF))}), message("Last", "Bye.")),
    )
    summary = app.index()
    assert (summary["chunks_encoded"], summary["skipped"], app.current.files.at(str(path)).doc) == (3, {}, doc)
    assert [app.keyword(word)[0]["member"] for word in ("deposit", "felt")] == ["scan.pdf", "message 5/a.png"]
    assert_same_index(app.snapshot(), fresh(docs))


def test_a_watch_reads_new_scans(app, docs):
    with app.running("index", "indexed", paths=[str(docs)], watch=True):
        shutil.move(write(docs.parent / "a.png", saved("PNG", picture(ROOF))), docs)
        wait_for(lambda: app.keyword("felt"))


def test_one_small_line_on_a_4k_screen(app, docs):
    (screen := Image.new("RGB", (3840, 2160), "white")).paste(picture(ROOF).reduce(2), (900, 520))
    app.index(write(docs / "a.png", saved("PNG", screen)))
    assert app.keyword("felt")[0]["text"] == ROOF


def test_bad_pictures(app, docs):
    small = saved("PNG", picture(ROOF))
    header = b"IHDR" + struct.pack(">II", 20_000, limits.PIXELS // 20_000 + 1) + small[24:29]
    write(docs / "huge.png", small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])
    write(docs / "cut.png", small[:-900])
    write(docs / "icon.png", saved("PNG", Image.new("RGB", (32, 32))))
    for _ in range(2):
        assert app.index(docs)["skipped"] == {"too large": 1, "damaged": 1, "no text": 1}
    assert app.status()["pages_waiting"] == 0


@pytest.mark.parametrize("has_a_page", [False, True])
def test_only_a_photograph_with_text_is_looked_at_closely(monkeypatch, has_a_page):
    monkeypatch.setattr(ocr, "lower_priority", lambda: None)
    image, asked = photograph(1), []
    if has_a_page:
        page = picture(LEASE).resize((1200, 340)).convert("RGBA").rotate(7, Image.Resampling.BICUBIC, expand=True)
        image.paste(page, (150, 300), page)
    text = ocr.read(lambda side: asked.append(side) or image, "photograph").text
    assert (text, max(asked) > 1000) == ((LEASE, True) if has_a_page else ("", False))


def test_columns_are_read_down_and_a_tables_rows_across():
    def line(text, left, row, width=400):
        return Line(text, left, 30 * row, left + width, 30 * row + 20)

    columns = [
        line(f"{side} column, line number {n}", left, 2 + n) for n in range(3) for side, left in (("A", 0), ("B", 450))
    ]
    table = [line(text, left, 9 + n, 60) for n in range(3) for text, left in (("item", 0), (str(n), 600))]
    read = in_order([line("A title over both of the columns", 0, 0, 850), *columns, *table]).split("\n\n")
    assert [[row[0] + row[-1] for row in block.splitlines()] for block in read[1:]] == [
        ["A0", "A1", "A2"],
        ["B0", "B1", "B2"],
        ["i0", "i1", "i2"],
    ]


def test_a_scan_in_a_script_that_ocr_lacks_is_not_called_blank(app, docs):
    lines = ["To sumbolaio enoikiashV upografhke shmera", "metaxu tou idiokthth kai tou enoikiasth"] * 2
    in_greek = pdf(lines).replace("Helvetica", "Symbol").encode()
    scan = pypdfium2.PdfDocument(in_greek)[0].render(scale=2.5).to_pil().crop((60, 150, 900, 400))
    write(docs / "lease.png", saved("PNG", scan))
    assert app.index(docs)["skipped"] == {"illegible": 1}
    assert "writing that OCR can't read" in app.status(docs / "lease.png")["detail"]
    assert names(app.keyword("lease")) == ["lease.png"]
