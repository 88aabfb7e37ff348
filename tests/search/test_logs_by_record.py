"""A log is searched by its records, with their own times and fields."""

import os
from datetime import UTC

import pytest
from made_up_logs import access_log, app_log, at
from support import write


@pytest.fixture
def shop(app, docs):
    write(docs / "app.log", app_log())
    write(docs / "access.log", access_log())
    app.index(docs)
    return app


def minutes(hits):
    return [hit["date"][11:16] for hit in hits if not hit["weak"]]


def test_since_and_until_go_by_each_records_time(shop):
    hits = shop.query("errors", since="18:05", until="18:07", per_file=10)
    assert {hit["text"][20:35] for hit in hits if hit["level"] == "error"} == {"ERROR the payme", "ERROR the ledge"}
    assert all("18:05" <= hit["date"][11:16] < "18:07" and hit["timestamp"] in hit["text"] for hit in hits)
    assert minutes(shop.keyword("gateway after:18:08 before:18:09")) == ["18:08"]
    assert minutes(shop.keyword("printer", until=at(5).replace(tzinfo=UTC).timestamp())) == ["18:01"]
    assert shop.keyword("printer", since="18:05") == []


def test_sorting_by_date_goes_by_it_too(shop):
    assert minutes(shop.keyword('"timed out"', per_file=9, sort="date")) == [
        "18:09",
        "18:08",
        "18:07",
        "18:06",
        "18:05",
    ]


def test_other_files_still_go_by_their_own_dates(shop, docs):
    note = write(docs / "note.txt", "The payment gateway was changed.\n")
    shop.index(docs)
    assert [hit["path"] for hit in shop.keyword("gateway", since=note.stat().st_mtime - 60)] == [str(note)]


@pytest.mark.parametrize("mode", ["keyword", "hybrid", "semantic"])
def test_a_hit_is_a_whole_record_once(shop, mode):
    hits = shop.query("Step79" if mode == "keyword" else "the wombat volume is full", mode=mode)
    assert hits[0]["text"].startswith("2026-01-05 18:06:40 ERROR the ledger")
    assert hits[0]["end_line"] - hits[0]["start_line"] == 81
    assert len([hit for hit in hits if "Step" in hit["text"]]) == 1


def test_fields_alone_list_records_newest_first(shop):
    assert [hit["text"][:9] for hit in shop.query("status>=500")] == ["10.0.0.23", "10.0.0.22", "10.0.0.21"]
    assert [hit["line"] for hit in shop.query("5xx user=ana")] == [23]
    hits = shop.query("level>=error -gateway", per_file=1)
    assert [(os.path.basename(hit["path"]), hit["more"]) for hit in hits] == [("access.log", 1), ("app.log", 1)]
    assert shop.query("status>=600") == []


@pytest.mark.parametrize("mode", ["keyword", "hybrid"])
def test_fields_narrow_words(shop, docs, mode):
    write(docs / "note.txt", "The cart was slow.\n")
    write(docs / "rule.txt", "Page someone about the cart if status>=500 is seen.\n")
    shop.index(docs)
    hits = shop.query("cart status>=500", mode=mode)
    assert sorted(os.path.basename(hit["path"]) for hit in hits) == ["access.log", "rule.txt"]
    assert [hit["repeats"] for hit in hits if "502" in hit["text"]] == [2]


def test_a_condition_that_no_log_has_stays_text(shop, docs):
    write(docs / "note.txt", "Set retries = 3 for the wombat.\n")
    shop.index(docs)
    assert shop.keyword("wombat retries=3")[0]["path"] == str(docs / "note.txt")


@pytest.mark.parametrize("mode", ["keyword", "hybrid"])
def test_an_exclusion_drops_records_and_not_their_neighbours(shop, mode):
    assert "printer" in shop.query("printer paper -packed", mode=mode)[0]["text"]


def test_it_judges_as_a_standing_query_does(app, docs):
    lines = [
        f"Jan  5 12:{n // 60:02}:{n % 60:02} wren sshd[{n}]: Failed password for root from 10.0.0.{n % 9} ssh2\n"
        for n in range(600)
    ]
    lines[333] = "Jan  5 12:05:33 wren sshd[333]: Accepted password for ana from 10.0.0.1 port 333 ssh2\n"
    log = write(docs / "auth.log", "".join(lines))
    app.index(docs)
    success, failure = app.query("someone logged in successfully", explain=True)
    assert (success["line"], success["weak"], failure["weak"], failure["repeats"]) == (334, False, True, 598)
    assert sum(part["points"] for part in success["why"]) == pytest.approx(success["score"], abs=1e-4)
    assert [match["line"] for match in app.best(log, queries=["someone logged in successfully"])] == [334]
    api = app.api()
    assert "Accepted" in api.around(api.search("someone logged in successfully").hits[0]).text
