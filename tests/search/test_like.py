"""Searching by example, and by a word that is half typed."""

import os

import pytest
from support import BATTERY, GARDEN, INVOICE, append, names, prose, write

from hare_cli.errors import HsearchError

TORCH = "The torch's battery is flat after a month, so switch its lamp off sooner.\n"
ROSES = "Prune the roses in March, and lift the tulip bulbs when their leaves are brown.\n"


@pytest.fixture
def like(app, docs):
    write(docs / "mixed.md", f"# One\n\n{BATTERY}\n# Two\n\n{GARDEN}")
    for name, text in {"torch": TORCH, "roses": ROSES, "invoice": INVOICE, "filler": prose(0, 60)}.items():
        write(docs / name, text)
    app.index(docs)
    return lambda path, line=None, **options: app.query("", like={"path": str(path), "line": line}, **options)


@pytest.mark.parametrize("mode", ["hybrid", "semantic", "keyword"])
def test_a_line_stands_for_its_passage_and_a_file_for_all_of_them(like, docs, mode):
    assert [names(like(docs / "mixed.md", line, mode=mode))[0] for line in (1, 3, 4, 7)] == ["torch"] * 2 + [
        "roses"
    ] * 2
    hits = like(docs / "mixed.md", mode=mode)
    assert set(names(hits)[:2]) == {"torch", "roses"}
    assert "mixed.md" not in names(hits)
    hits = like(docs / "roses", mode=mode)
    assert (names(hits)[0], hits[0]["start_line"]) == ("mixed.md", 5)


def test_the_example_may_be_outside_the_index_or_newer_than_it(app, like, docs, tmp_path):
    page = write(tmp_path / "page.html", "<p>When is the bill for the builders due?")
    assert names(like(page))[0] == "invoice"
    app.index(write(docs / "zh", "奶奶的饺子要用猪肉和白菜做馅。"))
    assert [(names([hit]), hit["weak"]) for hit in like(write(page, "<p>猪肉白菜饺子"))[:1]] == [(["zh"], False)]
    assert "script of the example" in app.notes[-1]
    write(docs / "torch", prose(5, 80) + "\n" * 3 + INVOICE * 9)
    assert names(like(docs / "torch", (docs / "torch").read_text().count("\n")))[0] == "invoice"


def test_a_logs_line_stands_for_its_own_event(app, like, docs):
    events = ["INFO served the page", "ERROR the disk is full", "INFO user logged in"]
    write(docs / "a.log", "".join(f"2026-01-05 12:00:0{n} {events[n % 3]}\n" for n in range(9)))
    write(docs / "b.log", "2026-01-06 09:00:00 INFO sent the page\n2026-01-06 09:00:01 WARN no space left on disk\n")
    app.index()
    assert [(names(hits)[0], hits[0]["line"]) for hits in (like(docs / "a.log", n) for n in (4, 5))] == [
        ("b.log", 1),
        ("b.log", 2),
    ]


@pytest.mark.parametrize(
    ("content", "line", "message"),
    [("", None, "has no text"), (GARDEN, 9, "no text at line 9"), (os.urandom(999) + bytes(99), None, "binary")],
    ids=["empty", "short", "binary"],
)
def test_an_example_with_no_text_says_so(like, tmp_path, content, line, message):
    with pytest.raises(HsearchError, match=message):
        like(write(tmp_path / "a", content), line)


@pytest.mark.parametrize("mode", ["hybrid", "semantic", "keyword"])
def test_while_typing_the_last_word_is_a_prefix(app, like, docs, mode):
    append(docs / "filler", "Put it back. See get_user_name.\n")
    app.index()
    for typed, name in {"backl": "mixed.md", "kit": "invoice", "due ki": "invoice", "prune the ro": "roses"}.items():
        assert names(app.query(typed, typing=True, mode=mode))[0] == name
    if mode == "keyword":
        assert set(names(app.keyword("back", typing=True))) == {"mixed.md", "filler"}
        assert names(app.keyword("back")) == names(app.keyword("get_us", typing=True)) == ["filler"]
        assert names(app.keyword("ktichen", typing=True)) == ["invoice"]
