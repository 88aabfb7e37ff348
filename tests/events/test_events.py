import gzip
import os
import random
import time

import pytest
from made_up_logs import access_log, app_log
from support import BATTERY, append, traces, write

from hare_cli.errors import HsearchError
from hare_cli.store.logs import cache, scan
from hare_cli.store.logs.index import LogIndex


@pytest.fixture(autouse=True)
def in_utc(monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


def rows(listed):
    return [(event.count, event.level, event.template) for event in listed.events]


def test_kinds_come_with_counts_times_and_examples_and_need_no_index(app, docs, home):
    listed = app.api().events(write(docs / "app.log", app_log()))
    assert [row[:2] for row in rows(listed)] == [
        (5, "error"),
        (1, "error"),
        (1, "error"),
        (45, "warning"),
        (100, "info"),
    ]
    payments = listed.events[0]
    assert (payments.first, payments.last) == ("2026-01-05T18:05:30+00:00", "2026-01-05T18:09:30+00:00")
    assert payments.example == "2026-01-05 18:09:30 ERROR the payment gateway timed out for order 9"
    assert app_log().split("\n")[payments.line - 1] == payments.example
    assert (sum(payments.bars[:10]), sum(payments.bars)) == (0, 5)
    assert not app.home.index_folders() and not traces(home, "gateway")


def test_times_fields_and_words_narrow_it(app, docs):
    api = app.api()
    logs = write(docs / "app.log", app_log()), write(docs / "access.log", access_log())
    assert [row[0] for row in rows(api.events(*logs, since="18:05", until="18:07", query="level>=error"))] == [2, 1]
    assert rows(api.events(docs, query="5xx")) == [(3, "error", "GET cart HTTP 502")]
    assert rows(api.events(docs, query="user=ana")) == [(1, "error", "GET cart HTTP 502")]
    assert [row[0] for row in rows(api.events(docs, query="wombat level>=error"))] == [1]
    assert [row[0] for row in rows(api.events(docs, query="level>=error -gateway -cart"))] == [1, 1]
    nothing = api.events(docs, since="2026-02-01")
    assert (nothing.events, nothing.start) == ((), "2026-01-05T18:00:00+00:00")


def test_a_time_with_no_zone_is_the_askers(app, docs, monkeypatch):
    log = write(docs / "app.log", app_log())
    assert app.api().events(log).start == "2026-01-05T18:00:00+00:00"
    monkeypatch.setenv("TZ", "Asia/Tokyo")  # The process that answers may have another.
    assert app.api().events(log).start == "2026-01-05T09:00:00+00:00"
    assert app.api().events(log, since="18:09").records == 19


def test_new_is_first_seen_or_far_more_frequent_and_looks_at_rotated_files(app, docs):
    log = write(docs / "app.log", app_log())
    found = {event.template: event.earlier for event in app.api().events(log, since="18:05", new=True).events}
    assert found.pop("the cache missed") == 5
    assert [template.split()[1] for template in found] == ["payment", "ledger"] and set(found.values()) == {0}

    earlier = "".join(f"2026-01-05 17:5{n}:00 ERROR the payment gateway timed out for order 1\n" for n in range(10))
    write(docs / "app.log.1.gz", gzip.compress(earlier.encode()))
    assert "gateway" not in str(app.api().events(log, since="18:05", new=True).events)
    with pytest.raises(HsearchError, match="say since when"):
        app.api().events(log, new=True)


def test_a_record_from_a_clock_that_was_not_set_makes_nothing_new(app, docs):
    steady = "".join(f"2026-01-05 18:{minute:02}:00 INFO the heartbeat was sent\n" for minute in range(60))
    log = write(docs / "app.log", "1970-01-01 00:00:07 INFO the machine started\n" + steady)
    assert app.api().events(log, since="18:30").records == 30
    assert app.api().events(log, since="18:30", new=True).events == ()


def test_a_timeline_merges_logs_folds_repeats_and_can_be_centred(app, docs):
    logs = write(docs / "app.log", app_log()), write(docs / "access.log", access_log())
    whole = app.api().timeline(*logs)
    assert sum(event.count for event in whole.events) == whole.records == 182
    assert [event.first for event in whole.events] == sorted(event.first for event in whole.events)
    errors = app.api().timeline(*logs, query="level>=error", since="18:06", until="18:07:30")
    assert [(event.count, os.path.basename(event.path)) for event in errors.events] == [
        (1, "app.log"),
        (1, "app.log"),
        (2, "access.log"),
    ]
    centred = app.api().timeline(*logs, around="18:07", limit=6)
    assert [event.first >= "2026-01-05T18:07" for event in centred.events] == [False] * 3 + [True] * 3


def test_names_that_vary_make_one_kind_and_what_happened_does_not(app, docs):
    lines = [
        f"Jan  5 12:00:07 wren sshd[4]: session {did} for user {name}\n"
        for name in ("ana", "bob", "cy")
        for did in ("opened", "closed")
    ]
    lines += [f"Jan  5 12:00:07 wren shop[4]: could not connect to {name}\n" for name in ("billing", "mail")]
    assert [row[0] for row in rows(app.api().events(write(docs / "auth.log", "".join(lines))))] == [3, 3, 1, 1]


def test_with_no_path_it_takes_the_indexed_logs_and_shows_no_secret(app, docs, home):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    write(
        docs / "app.log", app_log() + '{"time": "2026-01-05T18:10:00Z", "level": "fatal", "password": "hunter2xyz"}\n'
    )
    write(docs / "other", f"2026-01-05 18:11:00 FATAL bad token {secret}\n" * 3)
    write(docs / "notes.txt", BATTERY)
    app.index(docs)
    listed = app.api().events()
    assert (listed.logs, [row[0] for row in rows(listed)[:2]]) == (2, [3, 1])
    assert "hunter2xyz" not in str(listed) and secret not in str(listed) and not traces(home, secret, "hunter2xyz")
    app.forget(docs / "app.log")
    assert app.api().events().logs == 1 and not traces(home, "gateway")


def test_an_indexed_log_is_not_read_again_and_an_append_costs_the_append(app, docs, monkeypatch):
    log = write(docs / "app.log", app_log() * 8)
    app.index(docs)
    app.restart()
    append(log, "2026-01-05 18:10:00 FATAL the roof fell in\n")
    read = []
    add = scan.Scanner.add
    monkeypatch.setattr(scan.Scanner, "add", lambda self, first, lines: read.extend(lines) or add(self, first, lines))
    assert rows(app.api().events())[0] == (1, "fatal", "the roof fell in")
    assert len(read) == 3


@pytest.mark.parametrize("damage", ["head", "entries"])
def test_a_damaged_index_of_a_log_is_made_again(app, docs, home, damage):
    write(docs / "app.log", app_log())
    app.index(docs)
    expected = app.api().events()
    [path] = home.glob(f"indexes/*/logs/*/{damage}")
    path.write_bytes(bytes(path.stat().st_size))
    app.restart()
    assert app.api().events() == expected


def test_a_log_that_is_written_over_is_read_again(app, docs):
    log = write(docs / "app.log", app_log())
    app.api().events(log)
    log.write_text(app_log().replace("ERROR the printer", "FATAL the printer"))
    assert rows(app.api().events(log))[0][:2] == (1, "fatal")


@pytest.mark.parametrize("seed", range(3))
def test_how_a_log_arrived_does_not_matter(docs, tmp_path, seed):
    data = (app_log() + access_log()).encode() * 6
    log = write(docs / "app.log", b"")
    file = cache.LogFile(str(log), "file", 1)
    rng = random.Random(seed)
    while log.stat().st_size < len(data):
        append(log, data[log.stat().st_size :][: rng.choice([1, 30, 5000, 20_000])])
        logs = cache.LogCache(tmp_path / "logs")
        logs.save(file, logs.current(file, lambda done, total: None))
    grown = cache.LogCache(tmp_path / "logs").current(file, lambda done, total: None)
    whole = LogIndex(str(log), "file", ()).updated(lambda done, total: None)

    def described(index):
        texts = [record.text for _, record in index.records(range(len(index)))]
        return [(*entry[::2], index.head.wordings[entry[1]].text) for entry in index.entries.tolist()], texts

    assert described(grown) == described(whole)


def test_the_command(cli, docs):
    log = write(docs / "app.log", app_log())
    [event] = cli.json("--no-daemon", "events", log, "level>=error", "--since", "18:08")
    assert {"count": 2, "level": "error", "last": "2026-01-05T18:09:30+00:00"}.items() <= event.items()
    printed = cli.run("--no-daemon", "events", log, "--around", "18:06:40", "-n", 2).stdout.splitlines()
    assert "─" in printed[1] and "the ledger could not be written" in printed[2]
    assert (
        "the logs run from 2026-01-05 18:00:00"
        in cli.run("--no-daemon", "events", log, "--since", "1h", status=1).stderr
    )
    piped = cli.run("--no-daemon", "events", "-", "status>=500", "stauts=1", "--json", input=access_log(), status=1)
    assert "has the field stauts" in piped.stderr
    [event] = cli.json("--no-daemon", "events", "-", "5xx", input=access_log())
    assert (event["path"], event["count"]) == ("-", 3)
    assert "a time such as 18:05" in cli.fails("events", log, "--around", "teatime")


def test_a_line_that_is_only_a_name_and_a_time_is_shown_once(app, docs):
    lines = [f"End-Date: 2025-06-24  14:36:{second}\n" for second in (25, 29)]
    [event] = app.api().events(write(docs / "history.log", "".join(lines))).events
    assert event.message == "End-Date: 2025-06-24  14:36:29"
