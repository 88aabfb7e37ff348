"""Saved alerts, through the API and through `index --watch`."""

import gzip
import os
import random
import signal
import time
from collections import Counter
from contextlib import contextmanager

import pytest
from support import append, traces, wait_for, write

from hare_cli.errors import HsearchError


@contextmanager
def running(api):
    """Yields the firings of the saved alerts, which run for as long as the block does."""
    fired = []
    alerts = api.run_alerts(lambda alert, firing: fired.append(firing))
    try:
        wait_for(lambda: all(status.running for status in api.alerts()))
        yield fired
    finally:
        alerts.finish()
        list(alerts)


def texts_up_to(last, fired):
    wait_for(lambda: any(firing.text.endswith(last) for firing in fired))
    return [firing.text.split()[-1] for firing in fired]


def rotate(log, how):
    """As logrotate does, with delaycompress."""
    for number in range(len(list(log.parent.glob(f"{log.name}.*.gz"))) + 1, 1, -1):
        os.rename(f"{log}.{number}.gz", f"{log}.{number + 1}.gz")
    first = log.with_name(f"{log.name}.1")
    if first.exists():
        packed = write(log.with_name(f"{log.name}.2.gz"), gzip.compress(first.read_bytes()))
        os.utime(packed, ns=(first.stat().st_mtime_ns,) * 2)
        first.unlink()
    if how == "copy":
        write(first, log.read_bytes())
        os.truncate(log, 0)
    else:
        log.rename(first)
        write(log, "")


@pytest.mark.parametrize("how", ["rename", "copy"])
def test_it_goes_on_from_its_last_record_through_rotations(app, docs, how):
    log = write(docs / "app.log", "ERROR before\n")
    api = app.api()
    api.add_alert("errors", log, queries="level>=error")
    append(log, "ERROR one\nINFO routine\n")
    with running(api) as fired:
        assert texts_up_to("one", fired) == ["one"]
    for text in ("two", "three", "four"):
        append(log, f"ERROR {text}\n")
        rotate(log, how)
    append(log, "ERROR five\n")
    with running(api) as fired:
        assert texts_up_to("five", fired) == ["two", "three", "four", "five"]
    assert [firing.id for firing in api.alert_history("errors")] == [f"errors-{n}" for n in range(1, 6)]


@pytest.mark.parametrize("path", ["", "**/*.log"])
def test_later_files_count_once(app, docs, path):
    write(docs / "old.log", "E4711 before\n")
    write(docs / "old.log.1", "E4711 long-before\n")
    api = app.api()
    api.add_alert("codes", docs / path, queries="E4711")
    write(docs / "sub" / "unseen.log", "E4711 meanwhile\n")
    with running(api) as fired:
        texts_up_to("meanwhile", fired)
        log = write(docs / "new.log", "E4711 live\n")
        texts_up_to("live", fired)
        rotate(log, "rename")
        (docs / "sub" / "unseen.log").rename(docs / "sub" / "moved.log")
        write(docs / "z.log", "E4711 last\n")
        assert texts_up_to("last", fired) == ["meanwhile", "live", "last"]


def test_a_rate_goes_by_the_records_times_and_outlasts_a_restart(app, docs):
    log = write(docs / "app.log", "")
    api = app.api()
    api.add_alert("burst", log, queries="ERROR", at_least="3/1m")
    api.add_alert("each", log, queries="ERROR")

    def errors(*clocks):
        append(log, "".join(f"2026-01-05 12:{clock} ERROR at {clock}\n" for clock in clocks))

    errors("00:00", "02:00", "04:00", "06:00", "06:20")
    with running(api) as fired:
        texts_up_to("06:20", fired)
    errors("06:40", "06:45", "06:50", "06:55", "09:00", "09:01", "09:02")
    with running(api):
        wait_for(lambda: len(api.alert_history("burst")) == 2)
    assert [(firing.kind, firing.count, firing.text[-5:]) for firing in api.alert_history("burst")] == [
        ("rate", 3, "06:40"),
        ("rate", 3, "09:02"),
    ]


@pytest.mark.parametrize("queries", [(), "heartbeat"])
def test_a_silence_fires_once_and_again_after_a_sign_of_life(app, docs, queries):
    log = write(docs / "app.log", "")
    api = app.api()
    api.add_alert("quiet", log, queries=queries, mode="keyword", silent="0.5s")
    with running(api) as fired:
        wait_for(lambda: fired)
        if queries:
            append(log, "INFO something else\n")
        time.sleep(1)
        assert [firing.kind for firing in fired] == ["silence"]
        append(log, "INFO heartbeat\n")
        wait_for(lambda: len(fired) == 2)
    assert {firing.kind for firing in fired} == {"silence"}


@pytest.mark.parametrize("query", ["ERROR", "a payment failed"])
def test_a_wrong_match_teaches_it(app, docs, query):
    log = write(docs / "app.log", "")
    api = app.api()
    api.add_alert("pay", log, queries=query)
    with running(api) as fired:
        append(log, "12:00:07 ERROR test payment 1 failed as planned in the sandbox\n")
        texts_up_to("sandbox", fired)
    api.mark_wrong("pay-1")
    append(
        log,
        "12:00:09 ERROR test payment 2 failed as planned in the sandbox\n12:00:10 ERROR payment declined\n",
    )
    with running(api) as fired:
        assert texts_up_to("declined", fired) == ["declined"]
    with pytest.raises(HsearchError, match="no match has the id"):
        api.mark_wrong("pay-9")


def test_its_history_has_no_secret_and_is_forgotten_with_its_file(app, docs, home):
    log = write(docs / "app.log", "")
    api = app.api()
    api.add_alert("keys", log, queries="ERROR", include_secrets=True)
    with running(api) as fired:
        append(log, "ERROR the wombat sent password=hunter2xyz\n")
        assert texts_up_to("hunter2xyz", fired)
    api.mark_wrong("keys-1")
    assert traces(home, "hunter2xyz", "wombat") == {"wombat"}
    api.forget(log)
    assert not traces(home, "wombat") and api.alerts()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["add", "../up", "a.log", "-q", "x"], "an alert's name"),
        (["add", "a", "a.log"], "needs a path and a query"),
        (["add", "a", "a.log", "-q", "x", "--at-least", "5"], "such as 5/1m"),
        (["add", "a", "a.log", "-q", "level>=eror"], "give one of"),
        (["list", "--notify"], "doesn't take --notify"),
        (["remove", "absent"], "no alert named absent"),
    ],
)
def test_what_is_refused(cli, arguments, message):
    assert message in cli.fails("alert", *arguments)


def test_a_watch_runs_commands_and_notifies_with_no_index(cli, docs, tmp_path):
    log = write(docs / "app.log", "")
    notified = tmp_path / "notified"
    write(tmp_path / "bin" / "notify-send", f'#!/bin/sh\nprintf "%s\\n" "$@" >> {notified}\n').chmod(0o700)
    write(tmp_path / "bin" / "osascript", (tmp_path / "bin" / "notify-send").read_text()).chmod(0o700)
    command = 'printf "%s|%s\\n" "$HSEARCH_ID" "$HSEARCH_TEXT" >> paged; exit 3'
    added = cli.run("alert", "add", "web", log, "-q", "ERROR", "--exec", command, "--notify", cwd=tmp_path)
    assert "nothing runs it yet" in added.stderr
    watch = cli.start("index", "--watch", env=os.environ | {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"})
    append(log, "ERROR $(touch pwned) -x\n")
    watch.said("the command exited with status 3")
    assert (tmp_path / "paged").read_text() == "web-1|ERROR $(touch pwned) -x\n"
    assert notified.read_text().splitlines()[-2:] == ["hsearch: web", "ERROR $(touch pwned) -x"]
    [firing] = wait_for(lambda: [firing for firing in cli.json("alert", "history") if "failure" in firing])
    assert (firing["id"], firing["line"], firing["level"]) == ("web-1", 1, "error")
    assert cli.json("alert", "list")[0]["running"]
    cli.run("stop")
    assert watch.ended() == 2


def test_kills_and_rotations_lose_no_match_and_repeat_at_most_the_one_in_hand(cli, docs, tmp_path, request):
    kills = max(8, request.config.getoption("kills"))
    log = write(docs / "app.log", "")
    paged = write(tmp_path / "paged", "")
    cli.run("alert", "add", "web", docs, "-q", "5xx", "--exec", f'echo "$HSEARCH_TEXT" >> {paged}')
    rng = random.Random(0)
    written = 0

    def requests(count):
        nonlocal written
        for _ in range(count):
            for status in (200, 502):
                append(log, f'::1 - - [05/Jan/2026:12:00:07 +0000] "GET /{written} HTTP/1.1" {status} 9\n')
            written += 1

    def counts():
        return Counter(int(line.split("/")[3].split()[0]) for line in paged.read_text().splitlines())

    for kill in range(kills):
        requests(10)
        if kill % 3 == 0:
            rotate(log, rng.choice(["rename", "copy"]))
        before = paged.stat().st_size
        watch = cli.start("index", "--watch")
        wait_for(lambda: paged.stat().st_size > before)  # noqa: B023
        requests(5)
        if kill % 4 == 1:
            rotate(log, "rename")
        requests(5)
        time.sleep(rng.choice([0, 0.01, 0.2]))
        watch.send_signal(signal.SIGKILL)
        watch.wait()
    cli.start("index", "--watch")
    wait_for(lambda: len(counts()) == written == 20 * kills)
    assert counts().total() <= written + kills
    print(f"{written} matches, {kills} kills: none lost, {counts().total() - written} repeated")
