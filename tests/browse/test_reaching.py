"""The screen's list of items, its names, and the keys that lead to a thing."""

import os
import zipfile
from email.message import EmailMessage
from pathlib import Path

import pytest
from screen_driver import browsing, in_the_loop
from support import GARDEN, App, prose, write

from hare_cli.browse.asking import Asking
from hare_cli.browse.entries import name_of
from hare_cli.browse.labels import rows_of, title_of
from hare_cli.browse.preview import MARK, lay_out
from hare_cli.browse.results import results_for
from hare_cli.system.settings import Settings
from hare_cli.types import Excerpt, Hit, Item, Location, PageStart


def message(subject, day, body, attached=None):
    mail = EmailMessage()
    mail["From"] = "Anna Lee <anna@example.org>"
    mail["Subject"] = subject
    mail["Date"] = f"{day} Mar 2020 12:00:00 +0000"
    mail.set_content(body)
    if attached:
        mail.add_attachment(attached, filename="quote.txt")
    return f"From anna@example.org Mon Mar  2 12:00:00 2020\n{mail}\n"


@pytest.fixture
def app(home, models, docs, monkeypatch):
    write(docs / "money/Tax return 2025.txt", "Nothing is owed this year.\n")
    os.utime(write(docs / "Tall rose urn list in pots.txt", "Nothing grows here.\n"), (10**9, 10**9))
    os.utime(write(docs / "garden.txt", GARDEN), (11 * 10**8, 11 * 10**8))
    roof = message("The roof", 3, "Here is the price of the slates.", "Slates cost 900 pounds.\n")
    write(docs / "inbox.mbox", roof + message("Lunch", 2, "We can talk about slates at noon."))
    monkeypatch.chdir(docs)
    monkeypatch.setattr("hare_cli.browse.app._PAUSE_SECONDS", 600)
    app = App(home, models, Settings(close_reading=False))
    app.index(docs)
    return app


def listed(app, text="", **options):
    results = results_for(Asking(text, **options), app.api())
    return [(type(entry), name_of(results.item_of(entry))) for entry in results.entries]


@in_the_loop
async def test_it_opens_on_the_newest_and_picks_and_copies_several(app, docs, monkeypatch):
    write(docs.parent / "bin/pbcopy", f"#!/bin/sh\n/bin/cat > {docs.parent}/copied\n").chmod(0o755)
    async with browsing(app, picks=True) as user:
        await user.sees("6 items, newest first", "Nothing is owed", "Anna Lee", "2020-03-03", "+ quote.txt")
        names = [entry.name for entry in user.browser.list.entries]
        assert names[:5] == ["Tax return 2025.txt", "The roof", "quote.txt", "Lunch", "garden.txt"]
        await user.keys("tab", "tab", "up", "tab")
        await user.sees("1 selected", "●Tax return", "Slates cost 900")
        with monkeypatch.context() as only_our_program:
            only_our_program.setenv("PATH", str(docs.parent / "bin"))
            await user.keys("ctrl+y")
        await user.sees("copied money/Tax return 2025.txt")
        assert (docs.parent / "copied").read_text() == user.browser.clipboard == f"{docs}/money/Tax return 2025.txt"
        await user.keys("ctrl+g")
        await user.sees("Copy the path", "has:attachment")
        await user.keys("escape", "tab", "enter")
    file, attachment = map(Path, user.browser.return_value)
    assert file == docs / "money/Tax return 2025.txt"
    assert (attachment.name, attachment.read_text()) == ("quote.txt", "Slates cost 900 pounds.\n")


@in_the_loop
async def test_more_hits_from_one_file_and_back(app, docs, monkeypatch):
    app.index(write(docs / "long.txt", "".join(f"The tulip of river {n}.\n" + prose(n, 20) for n in range(5))))
    async with browsing(app, text="tulip ", per_file=1, mode="keyword") as user:
        await user.sees("2 hits (at least")
        before = user.names
        await user.keys(*["down"] * before.index("long.txt"), "ctrl+o")
        await user.sees("only in long.txt", "esc back")
        assert set(user.names) == {"long.txt"}
        assert len(user.names) > 3
        await user.keys("backspace", "escape")
        await user.sees("esc quit")
        assert (user.names, user.browser.asking.text) == (before, "tulip ")
        assert user.names[user.browser.list.number] == "long.txt"


@in_the_loop
async def test_the_status_line_says_how_a_query_was_understood(app, docs, monkeypatch):
    async with browsing(app, text="slates from Anna ") as user:
        await user.sees("preferring from:Anna", "+ quote.txt")
    async with browsing(app, text="from:nobody") as user:
        await user.sees('no message is from "nobody"')


def test_names_lead_for_letters_and_never_for_words(app):
    assert listed(app, "txrt25")[0] == (Item, "Tax return 2025.txt")
    assert listed(app, "money/tax")[0] == (Item, "Tax return 2025.txt")
    assert listed(app, "tulip")[0] == (Hit, "garden.txt")
    assert listed(app, "tulip", mode="names") == [(Item, "Tall rose urn list in pots.txt")]
    assert listed(app, "from:anna qte")[0] == (Item, "quote.txt")
    assert listed(app, "from:anna has:attachment") == [(Item, "The roof"), (Item, "quote.txt")]
    assert listed(app, regex=r"COST \d+", ignore_case=True) == [(Hit, "quote.txt")]
    assert results_for(Asking(limit=2), app.api()).can_grow


def test_one_message_or_member_can_be_searched(app, docs):
    with zipfile.ZipFile(docs / "old.zip", "w") as archive:
        archive.writestr("a (1).txt", "Grey slates.\n")
        archive.writestr("b.txt", "Blue slates.\n")
    app.index(docs)
    items = {item.name: item for item in [*app.api().items().items, *app.api().items(docs / "old.zip").items]}
    assert set(listed(app, "slates", within=items["The roof"])) == {(Hit, "The roof"), (Hit, "quote.txt")}
    assert listed(app, "slates", within=items["quote.txt"]) == [(Hit, "quote.txt")]
    assert listed(app, "slates", within=items["a (1).txt"]) == [(Hit, "a (1).txt")]
    assert [name for _, name in listed(app, within=items["old.zip"])] == ["old.zip", "a (1).txt", "b.txt"]


@pytest.mark.parametrize("width", [7, 9, 20, 31, 68])
def test_a_row_keeps_its_page(width):
    at = Location(
        path="/mail/inbox",
        member="3/" + "宽 long name\x1b" * 9 + ".pdf",
        start_line=1,
        end_line=1,
        line=1,
        page=123,
        unit="page",
        extracted=True,
        subject="A subject",
        sender="Anna Lee <anna@example.org>",
        date="2020-03-03T12:00:00+00:00",
    )
    hit = Hit(location=at, text="Some words", score=1, weak=True)
    rows = rows_of(hit, hit, width)
    for row in (rows[0], title_of(hit, hit, width)):
        assert "p. 123" in row.plain
        assert "\x1b" not in row.plain
    assert max(row.cell_len for row in rows) <= width
    if width >= 20:
        assert rows[1].plain.split() == ["Anna", "Lee", "2020-03-03"]


def test_a_pdf_flows_as_paragraphs():
    text = (
        "2.5 Chunk size\n"
        "The size of a chunk is one of the key parameters, and we have\n"
        "chosen one that is much larger than a typical file system's\n"
        "blocks.\n"
        "A large one offers several advantages, of which these matter:\n"
        "• fewer requests to the master\n"
        "Rent for the months of January, February and March       900.00\n"
        "Rent for the months of April, May and June, in advance   950.00"
    )
    at = Location(path="/a.pdf", start_line=1, end_line=8, line=4, page=3, unit="page", extracted=True)
    start = text.index("blocks")
    hit = Hit(location=at, text=text, score=1, focus=start, marks=((start, start + 6),))
    pages = (PageStart(line=1, page=3, unit="page"),)
    around = Excerpt(path="/a.pdf", start_line=1, end_line=8, text=text, truncated=False, pages=pages)
    rows, focus = lay_out(hit, around, 200)
    lines = text.split("\n")
    assert "page 3" in rows[0].plain
    assert [row.plain[2:] for row in rows[1:]] == [lines[0], " ".join(lines[1:4]), "", *lines[4:]]
    assert {rows[focus].plain[span.start : span.end] for span in rows[focus].spans if span.style == MARK} == {"blocks"}
