import json

import pytest
from files_of import mbox, message, pdf, tarred, zipped
from support import append, write

from hare_cli.errors import HsearchError
from hare_cli.text.source import Source


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "markdown", "source": cell} for cell in cells], "nbformat": 4})


def letter(number):
    attached = {"plan.pdf": pdf([f"Plan number {number}"]), "sums.ipynb": notebook("One", f"Sum {number}")}
    return message(f"Letter {number}", f"Body {number}", attached=attached if number == 3 else None)


@pytest.fixture
def read(app, docs):
    """Reads a file, which is written and indexed first if its content is given."""

    def read(name, *lines, content=None, **options):
        if content is not None:
            app.index(write(docs / name, content))
        return app.api().read(docs / name, *lines, **options)

    return read


def test_a_page_is_read_as_the_file_is_now_and_pages_are_marked(read, docs):
    whole = read("a.ipynb", content=notebook("One\nand more", "Two", "", "Four\nand\nlast"))
    assert [(start.line, start.page, start.unit) for start in whole.pages] == [
        (1, 1, "cell"),
        (3, 2, "cell"),
        (4, 4, "cell"),
    ]
    assert [start.line for start in read("a.ipynb", 2, 3).pages] == [1, 3]
    page = read("a.ipynb", page=1)
    assert (page.text, page.last_page, page.more_lines, page.truncated) == ("One\nand more", 4, 0, False)
    some = read("a.ipynb", 5, 5, page=4)
    assert (some.text, some.start_line, some.more_lines) == ("and", 5, 1)
    for options, problem in (
        ({"page": 3}, "no cell 3 with text. Its cells with text are 1 to 2, 4"),
        ({"page": 1, "start_line": 4}, "it has 1 to 2"),
        ({"page": 4, "end_line": 2}, "it has 4 to 6"),
        ({"page": 0}, "count from 1"),
        ({"member": "x"}, "no messages, attachments or members"),
    ):
        with pytest.raises(HsearchError, match=problem):
            read("a.ipynb", **options)
    write(docs / "a.ipynb", notebook("New\nfirst\ncell", "One"))
    assert read("a.ipynb", page=2).text == "One"


def test_a_message_is_read_alone_and_never_mistaken_for_another(read, docs, monkeypatch):
    letters = [letter(number) for number in range(1, 6)]
    whole = read("in.mbox", content=mbox(*letters))
    assert [start.member for start in whole.members][2:5] == ["message 3", "message 3/plan.pdf", "message 3/sums.ipynb"]
    orders = []
    order = Source.order
    monkeypatch.setattr(Source, "order", lambda *arguments: orders.append(order(*arguments)) or orders[-1])

    third = read("in.mbox", member="message 3")
    assert third.text.endswith("Body 3")
    assert third.attachments == ("message 3/plan.pdf", "message 3/sums.ipynb")
    assert third.text == read("in.mbox", third.start_line, third.end_line).text
    assert third.text.split("\n") == whole.text.split("\n")[third.start_line - 1 : third.end_line]
    assert read("in.mbox", member="message 3/sums.ipynb", page=2).text == "Sum 3"
    for options, problem in (
        ({"member": "message 9"}, "It has message 1, message 2, message 3, message 4, message 5$"),
        ({"member": "plan.pdf"}, "whole name: message 3/plan.pdf"),
        ({"member": "message 3/no.pdf"}, "holds message 3/plan.pdf, message 3/sums.ipynb"),
        ({"member": "message 3", "page": 1}, "Name a member that has: message 3/plan.pdf"),
        ({"page": 1}, "name the member"),
    ):
        with pytest.raises(HsearchError, match=problem):
            read("in.mbox", **options)
    append(docs / "in.mbox", mbox(letter(6)))
    assert read("in.mbox", member="message 3") == third
    assert {(order.start.number, order.just_one) for order in orders} == {(2, True)}
    assert "Body 6" in read("in.mbox", third.start_line).text

    write(docs / "in.mbox", mbox(b"Status: RO\n" + letters[0], *letters[1:]))  # It has moved, but has the same number.
    assert read("in.mbox", member="message 3").text == third.text
    write(docs / "in.mbox", mbox(*letters[1:]))  # The fifth message now starts where the fourth did, or nearly so.
    for member in ("message 1", "message 3/plan.pdf", "message 4"):
        with pytest.raises(HsearchError, match="no longer the same message"):
            read("in.mbox", member=member)


def test_members_of_an_archive(read, docs):
    inner = zipped({"x.txt": "Ex", "y.txt": "Why"})
    members = {"a.txt": "Aye", "sub/b.txt": "Bee", "sub/c.txt": "Sea", "in.zip": inner, ".env": "TOKEN=1"}
    assert read("a.tar", member="sub/b.txt", content=tarred(members)).text == "Bee"
    assert read("a.tar", member="sub").text == "Bee\nSea"
    assert read("a.tar", member="in.zip").text == "Ex\nWhy"
    assert read("a.tar", member="in.zip/y.txt").start_line == 5
    with pytest.raises(HsearchError, match="has no member"):
        read("a.tar", member=".env")
    write(docs / "a.tar", tarred({"new.txt": "New", **members}))
    assert [read("a.tar", member=name).text for name in ("new.txt", "sub/b.txt")] == ["New", "Bee"]


def test_start_line_chooses_between_two_members_of_one_name(read):
    twice = tarred({"a.txt": "First", "./a.txt": "Second"})
    assert read("a.tar", member="a.txt", content=twice).text == "First"
    assert read("a.tar", 2, member="a.txt").text == "Second"


def test_an_excerpt_says_how_much_follows_it(read, docs):
    first = read("a.txt", content="a line\n" * 600 + "last")
    assert (first.end_line, first.more_lines, first.truncated) == (100, 501, False)
    most = read("a.txt", 1, 601)
    assert (most.end_line, most.more_lines, most.truncated) == (500, 101, True)
    assert not read("a.txt", 102, 900).truncated
    with pytest.raises(HsearchError, match="no pages"):
        read("a.txt", page=1)
    write(docs / "a.txt", "word " * 30_000 + "end\nnext\n")
    cut = read("a.txt")
    assert (len(cut.text), cut.more_characters, cut.more_lines, cut.truncated) == (100_000, 50_003, 1, True)
    assert read("a.txt", start_column=150_001).text == "end\nnext"
    with pytest.raises(HsearchError, match="ends before column"):
        read("a.txt", start_column=150_009)
