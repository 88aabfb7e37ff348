"""Asking by sender, kind, folder and time: as filters, in plain words, and as a list."""

import os
from datetime import date, datetime, timedelta
from email.message import EmailMessage
from email.utils import format_datetime

import pytest
from files_of import mbox, pdf, zipped
from support import App, append, write

from hare_cli.errors import HsearchError

ME = "Nell Frost <nell@example.org>"
ANNA = "Anna Lee <anna@example.org>"
ANN = "Ann Roe <roe@example.org>"
TOM = "Tom Kay <tk@example.org>"
ZOE = "Zoë Müller <zm@example.org>"
MAY = "May Chen <chen@example.org>"
TODAY = date.today()
MARCH = date(TODAY.year if TODAY.month > 3 else TODAY.year - 1, 3, 12)


def mail(sender, to, day, subject, body, **attached):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = sender, to, subject
    message["Date"] = format_datetime(datetime(day.year, day.month, day.day, 12).astimezone())
    message.set_content(body)
    for name, content in attached.items():
        content = content if isinstance(content, bytes) else content.encode()
        message.add_attachment(content, "application", "octet-stream", filename=name.replace("_", "."))
    return bytes(message)


def days_before(days):
    return MARCH - timedelta(days)


MESSAGES = [
    mail(ANNA, ME, MARCH, "As promised", "Here it is.", plan_pdf=pdf(["Desks face the windows."])),
    mail(TOM, ME, MARCH, "Lunch?", "We can go over the PDF that Anna sent, and plan for March."),
    mail(ANNA, ME, days_before(150), "Roof", "The quote for the gutters is attached.", q17_pdf=pdf(["Total 410."])),
    mail(ANN, f"{ME}, {ZOE}", days_before(200), "Invoices", "The climate march starts at the town hall."),
    mail(ME, ZOE, days_before(300), "A favour", "Could I borrow your sewing machine?"),
    mail(ZOE, ME, days_before(299), "Re: A favour", "Of course you can borrow my sewing machine."),
    mail(MAY, ME, days_before(310), "Snacks", "There are peanuts and crisps in the kitchen."),
    mail(TOM, ME, days_before(120), "Careful", "The flapjacks may contain peanuts. Anna's present is a telescope."),
]


@pytest.fixture(scope="module")
def hsearch(tmp_path_factory, models):
    root = tmp_path_factory.mktemp("remembered")
    docs = root / "docs"
    write(docs / "Inbox.mbox", mbox(*MESSAGES))
    write(docs / "taxes" / "2019-04-02 return.md", "Things to buy: a folder. #money\n")
    write(docs / "garden" / "jobs.md", "---\ndate: 2018-06-01\ntags: [outdoors]\n---\nThings to buy: a hose.\n")
    os.utime(write(docs / "old.zip", zipped({"a.txt": "An apple.", "b.csv": "b\n1\n"})), (1e9, 1e9))
    app = App(root / "home", models)
    app.index(docs)
    return app.api()


def named(things):
    return [thing.location.member or os.path.basename(thing.location.path) for thing in things]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("from:anna", ["message 1", "message 1/plan.pdf", "message 3", "message 3/q17.pdf"]),
        ("from:ann", ["message 4"]),
        ('from:"lee anna" type:pdf', ["message 1/plan.pdf", "message 3/q17.pdf"]),
        ("from:tk@example.org", ["message 2", "message 8"]),
        ("from:me", ["message 5"]),
        ("to:zoe", ["message 4", "message 5"]),
        ("from:muller OR from:may", ["message 6", "message 7"]),
        ("subject:invoice", ["message 4"]),
        ("has:attachment type:eml", ["message 1", "message 3"]),
        (f"type:pdf after:{MARCH:%Y-%m}", ["message 1/plan.pdf"]),
        ('type:pdf before:"last March"', ["message 3/q17.pdf"]),
        ("from:tom -subject:lunch", ["message 8"]),
        ("in:taxes", ["2019-04-02 return.md"]),
        ("name:*.csv", ["b.csv"]),
        ("tag:money OR tag:outdoors", ["2019-04-02 return.md", "jobs.md"]),
        ("before:2020", ["2019-04-02 return.md", "jobs.md", "old.zip"]),
        ("after:2018-06 before:2018-07", ["jobs.md"]),
    ],
)
def test_filters_alone_give_a_list_newest_first(hsearch, query, expected):
    assert named(hsearch.items(query=query).items) == expected
    if "old.zip" not in expected:  # A hit is a passage, so there a member stands for its archive.
        assert named(hsearch.search(query).hits) == expected


def test_filters_narrow_a_search(hsearch):
    assert named(hsearch.search("peanuts from:may").hits) == ["message 7"]
    assert named(hsearch.search("from:tom -telescope").hits) == ["message 2"]


def test_a_list_says_what_it_left_out_and_what_the_index_lacks(hsearch):
    assert hsearch.items(query="from:anna", limit=1).more == 3
    assert hsearch.search("from:anna", limit=1).more == 3
    [sentence] = hsearch.items(query="from:zed").unknown
    assert 'no message is from "zed"' in sentence
    with pytest.raises(HsearchError, match="boiler is no filter"):
        hsearch.items(query="boiler")


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("the PDF Anna sent last March", "message 1/plan.pdf"),
        ("anna pdf march", "message 1/plan.pdf"),
        ("the pdf from Anna about gutters", "message 3/q17.pdf"),
        ("when I asked Zoe for her sewing machine", "message 5"),
        ("what did Zoe say about the sewing machine", "message 6"),
        ("what Zoe thought about the sewing machine", "message 6"),
        ("peanuts from May", "message 7"),
        ("things to buy in my garden folder", "jobs.md"),
        ("my notes from April 2019", "2019-04-02 return.md"),
    ],
)
@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
def test_plain_words_are_preferences(hsearch, query, first, mode):
    assert named(hsearch.search(query, mode=mode).hits)[0] == first


def test_preferences_are_shown_and_hide_no_hit(hsearch):
    answer = hsearch.search("the PDF Anna sent last March")
    assert [(words.typed, words.preferred) for words in answer.understood] == [
        ("PDF", "type:pdf"),
        ("Anna sent", "from:Anna"),
        ("last March", f"after:{MARCH:%Y}-03-01 before:{MARCH:%Y}-04-01"),
    ]
    assert "message 2" in named(answer.hits)
    assert named(hit for hit in answer.hits if hit.fits) == ["message 1/plan.pdf"]


def test_a_surname_alone_is_no_person(hsearch):
    assert [words.typed for words in hsearch.search("the Frost email").understood] == ["email"]


def test_a_filter_with_a_bad_value_is_told_of(hsearch):
    with pytest.raises(HsearchError, match="after:01/03/2020 is no filter, since after: takes a time"):
        hsearch.items(query="after:01/03/2020")


def test_it_says_when_nothing_fits_all_that_was_remembered(hsearch):
    answer = hsearch.search("the spreadsheet Anna sent last March")
    assert [words.is_met for words in answer.understood] == [False, True, True]
    assert "message 1/plan.pdf" in named(hit for hit in answer.hits if hit.weak)


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("where does the climate march start", "message 4"),
        ("may contain peanuts", "message 8"),
        ("what present are we getting Anna", "message 8"),
        ('"the PDF that Anna sent"', "message 2"),
    ],
)
def test_a_month_or_a_name_can_be_only_a_word(hsearch, query, first):
    answer = hsearch.search(query)
    assert (named(answer.hits)[0], answer.understood) == (first, ())


def test_or_finds_either(hsearch):
    assert set(named(hsearch.search('"town hall" OR "a hose"').hits)) == {"message 4", "jobs.md"}
    assert set(named(hsearch.search("telescope OR gutters").hits[:2])) == {"message 8", "message 3"}


def test_a_list_follows_a_growing_mailbox(app, docs):
    path = write(docs / "Inbox.mbox", mbox(*MESSAGES[:2]))
    app.index(docs)
    assert named(app.api().items(query="from:tom").items) == ["message 2"]
    append(path, mbox(MESSAGES[7]))
    app.index(docs)
    assert named(app.api().items(query="from:tom").items) == ["message 2", "message 3"]
