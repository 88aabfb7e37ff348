import os
import random
import re
import shutil
import time

import pytest
from support import BATTERY, DATA, GARDEN, INVOICE, append, assert_same_index, names, prose, same_index, wait_for, write

from hare_cli.alerts import cursor, standing

FAILING = "2026-01-05T12:00:07Z ERROR could not connect to the database: connection refused\n"
HEALTHY = "2026-01-05T12:00:08Z INFO served /index.html in 12 ms\n"


def every_line(app, *paths):
    return app.following(*paths, queries=["anything"], threshold=-1)


def matches(events):
    return [event for event in events if event["event"] == "match"]


def texts(events):
    return [match["text"] for match in matches(events)]


def test_new_lines_that_match_in_meaning_are_reported(app, docs):
    log = write(docs / "app.log", FAILING + HEALTHY)
    with app.following(log, queries=["the database is failing", "growing flowers"]) as events:
        append(log, HEALTHY + FAILING + INVOICE + GARDEN)
        wait_for(lambda: app.keyword("tulip"))
    found = [(match["line"], match["query"], match["path"]) for match in matches(events)]
    assert found == [(4, "the database is failing", str(log)), (6, "growing flowers", str(log))]


@pytest.mark.parametrize("seed", range(3))
def test_random_writes_rotations_and_truncations_report_each_line_once(app, docs, seed):
    rng = random.Random(seed)
    log = docs / "app.log"
    written = []

    def emit(path):
        for _ in range(rng.randint(1, 3)):
            written.append(f"event number {len(written)} " + "x" * rng.randint(1, 30))
            append(path, written[-1] + "\n")

    with every_line(app, log) as events:  # It doesn't exist yet.
        for step in range(14):
            emit(log)
            wait_for(lambda: len(texts(events)) >= len(written))
            action = rng.choice(["write", "rename", "copytruncate", "delete", "save"])
            if action == "rename":
                emit(log)
                emit(log.rename(docs / f"app.log.{step}"))  # Its writer hasn't let go yet.
            elif action == "copytruncate":
                shutil.copy(log, docs / "copy")
                os.truncate(log, 0)
            elif action == "delete":
                emit(log)
                log.unlink()
            elif action == "save":
                write(docs / "draft", log.read_bytes()).replace(log)
        emit(log)
        wait_for(lambda: len(texts(events)) >= len(written) and app.keyword(f'"{written[-1]}"'))
    assert sorted(texts(events)) == sorted(written)


def test_a_rotated_file_is_finished_and_stays_searchable(app, docs):
    log = write(docs / "app.log", prose(0, 60))
    with app.following(log):
        append(log.rename(docs / "app.log.1"), BATTERY)
        write(log, GARDEN)
        wait_for(lambda: names(app.keyword("backlight") + app.keyword("tulip")) == ["app.log.1", "app.log"])


def test_a_link_that_is_pointed_at_a_new_file(app, docs):
    link = docs / "current"
    link.symlink_to(write(docs / "monday.log", GARDEN))
    with every_line(app, link) as events:
        (docs / "next").symlink_to(write(docs / "tuesday.log", BATTERY))
        (docs / "next").replace(link)
        assert names(wait_for(lambda: app.keyword("backlight"))) == ["tuesday.log"]
    assert texts(events) == [BATTERY.strip()]


def test_a_last_line_with_no_newline_is_reported_once(app, docs):
    log = write(docs / "talk.txt", "This was said before we began. ")
    with every_line(app, log) as events:
        append(log, BATTERY.strip())
        wait_for(lambda: matches(events))
        append(log, " " + GARDEN + INVOICE)
        wait_for(lambda: app.keyword("invoice"))
    assert [(match["line"], match["text"]) for match in matches(events)] == [
        (1, BATTERY.strip()),
        (1, GARDEN.strip()),
        (2, INVOICE.strip()),
    ]


def test_many_streams_each_keep_their_own_state(app, fresh, docs):
    logs = [write(docs / f"{n}.log", prose(n, 15)) for n in range(12)]
    with app.following(*logs):
        for turn in range(3):
            for n, log in enumerate(logs):
                append(log, prose(f"{turn} {n}", 5))
        expected = fresh(docs)
        wait_for(lambda: same_index(app.snapshot(), expected))


def test_a_new_line_does_not_wait_behind_a_backlog(app, fresh, docs):
    log = write(docs / "a.log", prose(0, 1200))
    with app.following(log):
        append(log, "\n" + BATTERY * 3)
        wait_for(lambda: any("backlight" in hit["text"] for hit in app.query("battery life", mode="semantic")))
        assert app.status(log)["chunks_waiting"] > 0
    app.tail(log)
    assert_same_index(app.snapshot(), fresh(docs))


def test_a_followed_file_that_is_forgotten_stays_out(app, docs):
    log = write(docs / "a.log", GARDEN)
    other = write(docs / "b.log", "")
    with app.following(log, other):
        app.call("forget", path=str(log))
        append(log, BATTERY)
        append(other, INVOICE)
        wait_for(lambda: app.keyword("invoice"))
    assert app.files() == [str(other)]


def test_without_watch_it_gives_the_best_of_the_whole_file(app, docs):
    slow = "2026-01-05T12:00:09Z ERROR deadlock detected while updating the orders table\n"
    log = write(docs / "app.log", FAILING * 2000 + HEALTHY * 2000 + slow + HEALTHY)
    tailed = app.api().tail(log, queries="the database is failing", limit=3)
    assert sorted(match.location.line for match in tailed.matches) == [1, 2, 4001]
    assert tailed.more_matches == 1998
    assert app.best(log, queries="the database is failing", threshold=0.99) == []


def test_the_best_of_a_document_has_its_page(app):
    [match] = app.best(DATA / "documents" / "plan.pdf", queries='"backlight"')
    assert match["extracted"] and match["page"] == app.keyword("backlight")[0]["page"]


def test_old_lines_are_matched_only_when_asked_for(app, docs):
    log = write(docs / "app.log", FAILING)
    for from_start, lines in ((False, [2]), (True, [1, 2, 3])):
        with app.following(log, queries="ERROR", from_start=from_start) as events:
            append(log, FAILING)
        assert [match["line"] for match in matches(events)] == lines


def test_lines_are_numbered_rightly_past_a_start_that_was_only_counted(app, docs, monkeypatch):
    monkeypatch.setattr(cursor, "_OLD_BYTES", 1000)
    log = write(docs / "app.log", FAILING * 500)
    with app.following(log, queries="ERROR", context=1) as events:
        append(log, HEALTHY + FAILING)
    assert [(match["line"], match["before"]) for match in matches(events)] == [(502, [HEALTHY.strip()])]


def test_an_alert_does_not_wait_for_indexing(app, docs):
    log = write(docs / "app.log", HEALTHY)
    with app.following(log, queries="the database is failing") as events:
        wait_for(lambda: app.keyword("served"))
        with app.current.locked():
            append(log, FAILING)
            assert wait_for(lambda: texts(events)) == [FAILING.strip()]
            assert not app.keyword("refused")


def test_a_trace_that_comes_after_a_pause_is_not_lost(app, docs):
    log = write(docs / "app.log", "")
    trace = "\tat shop.Orders.save(Orders.java:4)\nCaused by: java.io.EOFException\n"
    with app.following(log, queries=["refused", "EOFException"], mode="keyword") as events:
        append(log, FAILING)
        wait_for(lambda: matches(events))
        append(log, trace + FAILING.replace("refused", "reset"))
        wait_for(lambda: len(matches(events)) == 3)
        time.sleep(0.6)  # The second record is judged without its trace, and doesn't match.
        append(log, trace)
    fields = ("query", "start_line", "end_line", "is_rest", "is_repeat")
    assert [tuple(map(match.get, fields)) for match in matches(events)] == [
        ("refused", 1, 1, None, None),
        ("refused", 2, 3, True, None),
        ("EOFException", 1, 3, None, True),
        ("EOFException", 4, 6, None, None),
    ]


def test_a_record_that_is_cut_off_by_a_buffer_is_not_lost(app, docs):
    log = write(docs / "app.log", "")
    with app.following(log, queries="ERROR") as events:
        append(log, FAILING[:40])
        wait_for(lambda: matches(events))
        append(log, FAILING[40:] + HEALTHY)
    assert [(match["text"], match.get("is_rest")) for match in matches(events)] == [
        (FAILING[:40], None),
        (FAILING[40:-1], True),
    ]


def test_a_first_sentence_is_read_after_what_was_there_before(app, docs):
    scores = []
    for n, old in enumerate((GARDEN, INVOICE)):
        talk = write(docs / f"{n}.log", f"Ana: {old}")
        with app.following(talk, queries="flowers", threshold=-1) as events:
            append(talk, "Bo: Good, we'll go with that.\n")
        scores += [match["score"] for match in matches(events)]
    assert len(scores) == 2 and scores[0] > scores[1] + 0.05


def test_falling_behind_is_reported_and_loses_nothing(app, docs, monkeypatch):
    monkeypatch.setattr(standing, "_LATE_SECONDS", 0)
    log = write(docs / "app.log", "")
    with app.following(log, queries="ERROR") as events:
        append(log, FAILING * 10_000)
    assert [match["line"] for match in matches(events)] == list(range(1, 10_001))
    notes = [event["text"] for event in events if event["event"] == "note"]
    assert re.match(r"matching is \d+ s behind, with \d+ KB to go", notes[0]) and "matching has caught up" in notes
