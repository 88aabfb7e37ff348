"""Lines that their writer erases and draws again. Most tests read by hand, so that every piece is seen by itself."""

import os
import threading
from contextlib import ExitStack, closing

import pytest
from support import append, wait_for, write

from hare_cli.alerts import cursor, feed, piped
from hare_cli.alerts.followed import Followed
from hare_cli.alerts.judge import Judge
from hare_cli.alerts.standing import step
from hare_cli.types import Matching

ERASE = "\x1b[2K\r" + " " * 20 + "\x1b[2K\r"
FINAL = [
    "I think we should paint the zqshed green. Yes, we will do the zqshed first.",
    "We will sell the zqshed in June.",
]
CAPTIONS = (
    "[listening]\n"
    f"{ERASE} I think we should faint in the zqshed now. And then"
    f"{ERASE} {FINAL[0]}\n"
    f"{ERASE} We will smell the zqshed"
    f"{ERASE} {FINAL[1]}\n"
)


@pytest.fixture(params=["file", "pipe"])
def send(request, docs):
    """Gives a function that writes some text, and gives the line and the text of each match that it brings."""
    judge = Judge(Matching(queries=("zqshed",), mode="keyword"), None, print)
    log = write(docs / "app.log", "")
    with ExitStack() as stack:
        if request.param == "file":
            lines = Followed({str(log): ()}, lambda path: "file", 0, print)
        else:
            reading, writing = os.pipe()
            stack.callback(os.close, reading)
            stack.callback(os.close, writing)
            lines = piped.Piped(reading, 0, True, threading.Event())
        stack.enter_context(closing(lines))

        def send(text, last_call=False):
            if request.param == "file":
                append(log, text)
            elif text:
                os.write(writing, text.encode())
                wait_for(lambda: lines.unread_bytes == len(text.encode()))
            lines.poll()
            return [(match.location.line, match.text) for match in step(lines, judge, last_call) if match]

        yield send


@pytest.fixture
def impatient(monkeypatch):
    """Makes every pause long enough for an ordinary unfinished line to be matched."""
    for module in ("feed", "splitter"):
        monkeypatch.setattr(f"hare_cli.alerts.{module}.SENTENCE_SECONDS", -1)
        monkeypatch.setattr(f"hare_cli.alerts.{module}.UNFINISHED_SECONDS", -1)


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_only_the_final_words_match_however_they_arrive(send, impatient, size):
    found = []
    for start in range(0, len(CAPTIONS), size):
        found += send(CAPTIONS[start : start + size])
    found += send("", last_call=True)
    assert found == [(2, FINAL[0][:41]), (2, FINAL[0][42:]), (3, FINAL[1])]


def test_a_first_line_that_is_redrawn_is_not_taken_for_lines_of_an_old_mac(send, impatient, monkeypatch):
    for module in (cursor, piped):
        monkeypatch.setattr(module, "CR_SECONDS", 60)
    assert send("\rERROR zqshed 10%") + send("\rERROR zqshed 50%") + send("") == []
    assert send("\rERROR zqshed done\n", last_call=True) == [(1, "ERROR zqshed done")]


def test_lines_that_end_in_cr_alone_are_matched_before_the_stream_ends(send, monkeypatch):
    for module in (cursor, piped):
        monkeypatch.setattr(module, "CR_SECONDS", 0)
    found = send("ERROR zqshed one\rINFO two\rERROR zqshed three\rINFO four\r") + send("")
    assert found == [(1, "ERROR zqshed one"), (3, "ERROR zqshed three")]


def test_a_draft_that_stays_is_matched_and_what_replaces_it_is_new(send, impatient, monkeypatch):
    assert send("INFO start\n\rERROR zqshed is stuck") == []
    monkeypatch.setattr(feed, "_DRAFT_SECONDS", 0)
    monkeypatch.setattr(feed, "UNFINISHED_SECONDS", 60)
    assert send(" now") == [(2, "ERROR zqshed is stuck now")]
    assert send("\rERROR zqshed fell\n", last_call=True) == [(2, "ERROR zqshed fell")]


def test_a_kept_pipe_stays_as_written_and_only_its_final_words_are_indexed(app, home, docs):
    hsearch = app.api()
    with write(docs / "captions", CAPTIONS).open("rb") as source:
        tailed = hsearch.tail(hsearch.keep("talk", source), queries="zqshed", mode="keyword")
    assert " ".join(match.text for match in tailed.matches) == " ".join(FINAL)
    assert (home / "streams" / "talk").read_bytes() == CAPTIONS.encode()
    assert [hit["text"] for hit in app.keyword("zqshed")] == [f"[listening]\n {FINAL[0]}\n {FINAL[1]}"]


def test_a_cr_in_a_tables_cell_erases_nothing(app, docs):
    table = write(docs / "a.csv", 'item,note,count\nzqshed,"one\rtwo",3\nfence,none,4\n')
    assert [match["line"] for match in app.best(table, queries="zqshed", mode="keyword")] == [2]
    assert "item: zqshed | note: one two" in app.keyword("zqshed")[0]["text"]


@pytest.mark.parametrize("text", [f"{ERASE}zqshed 10%{ERASE}zqshed 50%", "\rzqshed 10%\rzqshed 50%"])
def test_a_redrawn_line_that_never_ends_is_one_line(app, docs, text):
    log = write(docs / "app.log", text)
    for found in (app.filtered(text, '"zqshed"'), app.best(log, queries='"zqshed"'), app.keyword("zqshed")):
        assert [(match["line"], match["text"]) for match in found] == [(1, "zqshed 50%")]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\rA later line.\nAnd another.\n"])
def test_a_text_from_an_old_mac_loses_nothing_to_a_stray_line_feed(app, docs, ending):
    app.index(write(docs / "letter.txt", "Dear Ana,\rThe zebra is well.\rWe miss you.\rWrite soon.\rBob" + ending))
    assert "The zebra is well." in app.keyword("zebra")[0]["text"]
