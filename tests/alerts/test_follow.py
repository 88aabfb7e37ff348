import os
import random
import shutil

import pytest
from support import BATTERY, GARDEN, INVOICE, append, assert_same_index, names, prose, same_index, wait_for, write

from hare_cli.alerts.sentences import sentences, words_of
from hare_cli.files.bookmarks import at_end_of

FAILING = "2026-01-05T12:00:07Z ERROR could not connect to the database: connection refused\n"
HEALTHY = "2026-01-05T12:00:08Z INFO served /index.html in 12 ms\n"


def following(app, *paths, **options):
    files = {str(path): os.path.realpath(path) for path in paths}
    bookmarks = {str(path): at_end_of(str(path)) for path in paths}
    return app.running("tail", "started", files=files, bookmarks=bookmarks, follow=True, standing=True, **options)


def every_line(app, *paths):
    return following(app, *paths, queries=["anything"], threshold=-1)


def matches(events):
    return [event for event in events if event["event"] == "match"]


def texts(events):
    return [match["text"] for match in matches(events)]


def test_new_lines_that_match_in_meaning_are_reported(app, docs):
    log = write(docs / "app.log", FAILING + HEALTHY)
    with following(app, log, queries=["the database is failing", "growing flowers"]) as events:
        append(log, HEALTHY + FAILING + INVOICE + GARDEN)
        wait_for(lambda: app.keyword("tulip"))
    found = [(match["line"], match["query"], match["path"]) for match in matches(events)]
    assert found == [(4, "the database is failing", str(log)), (6, "growing flowers", str(log))]


@pytest.mark.parametrize("seed", range(3))
def test_random_writes_rotations_and_truncations_report_each_line_once(app, docs, seed):
    rng, log, written = random.Random(seed), docs / "app.log", []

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
    with following(app, log):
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
    with following(app, *logs):
        for turn in range(3):
            for n, log in enumerate(logs):
                append(log, prose(f"{turn} {n}", 5))
        expected = fresh(docs)
        wait_for(lambda: same_index(app.snapshot(), expected))


def test_a_new_line_does_not_wait_behind_a_backlog(app, fresh, docs):
    log = write(docs / "a.log", prose(0, 1200))
    with following(app, log):
        append(log, "\n" + BATTERY * 3)
        wait_for(lambda: any("backlight" in hit["text"] for hit in app.query("battery life", mode="semantic")))
        assert app.status(log)["chunks_waiting"] > 0
    app.tail(log)
    assert_same_index(app.snapshot(), fresh(docs))


def test_a_followed_file_that_is_forgotten_stays_out(app, docs):
    log, other = write(docs / "a.log", GARDEN), write(docs / "b.log", "")
    with following(app, log, other):
        app.call("forget", path=str(log))
        append(log, BATTERY)
        append(other, INVOICE)
        wait_for(lambda: app.keyword("invoice"))
    assert app.files() == [str(other)]


def test_without_watch_it_gives_the_best_lines(app, docs):
    log = write(docs / "app.log", HEALTHY * 30 + FAILING + HEALTHY * 30)
    [match] = app.tail(log, queries=["the database is failing"])["matches"]
    assert (match["line"], match["text"]) == (31, FAILING.strip())
    assert app.tail(log, queries=["the database is failing"], threshold=0.99)["matches"] == []


def test_sentences():
    line = "Ana: Yes. The remote drains its battery. " + "word " * 100
    assert [line[start:end].split()[-1] for start, end in sentences(line)] == ["battery.", "word", "word"]
    assert words_of("\x1b[31m" + FAILING) == FAILING[21:].strip()
    assert words_of("12:00:01 ---- 42") == ""
