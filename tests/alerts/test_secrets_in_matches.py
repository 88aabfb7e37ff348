"""A query sees a stream as it is written, and all that comes of a match is masked."""

import json

import pytest
from made_up import GITHUB
from support import append, wait_for, write

from hare_cli.alerts import cursor

SECRET = "zq-Hunter-77"
NAMES = [f"question_{n}" for n in range(120)]
TABLES = {
    "spaced": "name, email, password, team\nIda, ida@example.org, quietotter, team7\n",
    "wide": f"name,email,password,{','.join(NAMES)}\nIda,ida@example.org,quietotter,{'no,' * 119}team7\n",
    "after a cell of two lines": 'name,note,password,team\nIda,"on leave,\nback soon",quietotter,team7\n',
}


@pytest.fixture(params=["file", "pipe"])
def matches_in(request, app, docs):
    def find(text, query, name="app.log", **options):
        if request.param == "pipe":
            return app.filtered(text, query, **options)
        return app.best(write(docs / name, text), queries=query, **options)

    return find


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (
            f"12:00:00 ERROR no entry with password={SECRET} today",
            "12:00:00 ERROR no entry with password=[masked] today",
        ),
        (
            f"12:00:00 ERROR no entry\n  password={SECRET}\n  tries 3",
            "12:00:00 ERROR no entry\n  password=[masked]\n  tries 3",
        ),
        (json.dumps({"msg": "no entry", "password": SECRET}), '{"msg": "no entry", "password": "[masked]"}'),
        (
            f"Ida: I think we can all go home now. You will need the password: {SECRET} for\nthe door, I think.",
            "You will need the password: [masked] for\nthe door, I think.",
        ),
    ],
    ids=["line", "record", "object", "sentence"],
)
def test_a_query_for_a_secret_matches_and_shows_the_mask(matches_in, text, shown):
    found = matches_in(f"{text}\n" * 2, SECRET, context=2)
    assert [match["text"] for match in found] == [shown] * 2
    for match in found:
        assert match["marks"] == []
        del match["query"], match["queries"]
    assert "Hunter" not in json.dumps(found)


def test_marks_are_offsets_into_the_masked_text(matches_in):
    [match] = matches_in(f"ERROR token {GITHUB} gave E71\n", "E71")
    assert [match["text"][start:end] for start, end in match["marks"]] == ["E71"]
    assert GITHUB not in match["text"]


@pytest.mark.parametrize("table", TABLES)
def test_a_password_column_is_matched_and_masked(matches_in, table):
    for query in ("team7", '"quietotter"'):
        [match] = matches_in(TABLES[table], query, "staff.csv", context=1)
        del match["query"], match["queries"]
        assert "[masked]" in match["text"] and "team7" in match["text"] and "otter" not in json.dumps(match)


def test_a_row_loses_the_words_that_it_loses_in_the_index(app, docs):
    table = write(docs / "staff.csv", TABLES["wide"])
    [match] = app.best(table, queries="team7")
    indexed = app.call("read", path=str(table), start_line=2, end_line=2)["text"]
    cells = TABLES["wide"].splitlines()[1].split(",")
    for text in (match["text"], indexed):
        assert [cell for cell in cells if cell not in text] == ["quietotter"]


@pytest.mark.parametrize(
    "text",
    [
        "ERROR wrong password, trying again\nERROR gave up, sorry\nERROR closed\n",
        '{"level": "ERROR", "kind": "no password", "user": "ida"}\n' * 3,
    ],
)
def test_a_log_with_commas_is_no_table(app, text):
    assert [match["text"] for match in app.filtered(text, "ERROR")] == text.splitlines()


def test_a_header_from_long_before_the_watch_still_counts(app, docs, monkeypatch):
    monkeypatch.setattr(cursor, "_OLD_BYTES", 1000)
    table = write(docs / "staff.csv", TABLES["spaced"] + "Bo, bo@example.org, none, team1\n" * 100)
    with app.following(table, queries="team9") as events:
        append(table, "Cy, cy@example.org, loudbadger, team9\n")
    [match] = [event for event in events if event["event"] == "match"]
    assert "[masked]" in match["text"] and "badger" not in json.dumps(match)


def test_the_rest_of_a_record_is_masked(app, docs):
    log = write(docs / "app.log", "")
    with app.following(log, queries="ERROR") as events:
        append(log, "12:00:00 ERROR no entry\n")
        wait_for(lambda: any(event["event"] == "match" for event in events))
        append(log, f"  password={SECRET}\n")
    assert [event["text"] for event in events if event.get("is_rest")] == ["  password=[masked]"]


def test_secrets_that_the_user_asks_to_see_still_reach_no_language_model(app, endpoint, monkeypatch):
    monkeypatch.setenv("HSEARCH_REWRITE_URL", endpoint.url)
    endpoint.reply = lambda request: "Yes"
    text = "name, email, password, status\nIda, ida@example.org, quietotter, her payment was declined\n"
    found = app.filtered(text, "a payment was refused", judge="llm", include_secrets=True)
    assert found[-1]["text"] == text.splitlines()[1]
    sent = json.dumps(endpoint.requests)
    assert "declined" in sent and "otter" not in sent
