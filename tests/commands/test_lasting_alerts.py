"""A standing query outlasts its own restart and a full disk."""

import json
import os
import resource
import signal
import time

import psutil
import pytest
from support import append, wait_for, write


def watch(cli, log, *options, query="E4711"):
    follower = cli.start("tail", log, "--watch", "-q", query, "--json", *options)
    follower.said("following")
    return follower


def is_saved_to_the_end(place, log):
    bookmark = json.loads(place.read_text())[-1]
    return bookmark["offset"] == log.stat().st_size and not bookmark["unfinished"]


def stop_after_one_alert(cli, log, home):
    follower = watch(cli, log)
    [place] = wait_for(lambda: [path for path in home.glob("watches/*") if not path.suffix])
    append(log, "ERROR E4711 first\n")
    assert follower.next_json()["text"] == "ERROR E4711 first"
    # A place can be saved while its last record is still in hand, and a restart would then repeat that record.
    wait_for(lambda: is_saved_to_the_end(place, log))
    follower.send_signal(signal.SIGTERM)
    follower.ended()
    return place


def test_a_restarted_watch_matches_what_it_missed_and_nothing_older(cli, docs, home):
    log = write(docs / "app.log", "ERROR E4711 before any watch\n")
    stop_after_one_alert(cli, log, home)
    append(log, "ERROR E4711 in the gap\n")
    log.rename(docs / "app.log.1")
    append(log, "ERROR E4711 after the rotation\n")

    follower = watch(cli, log, "-q", "FATAL")
    append(log, "ERROR E4711 live\n")
    texts = {follower.next_json()["text"].removeprefix("ERROR E4711 ") for _ in range(3)}
    assert texts == {"in the gap", "after the rotation", "live"}
    follower.said("first matching what was written since this watch stopped")


@pytest.mark.parametrize("case", ["--from-now", "-n1", "a long break", "another query"])
def test_a_watch_that_starts_at_the_end_says_what_it_passes_over(cli, docs, home, case):
    log = write(docs / "app.log", "")
    place = stop_after_one_alert(cli, log, home)
    append(log, "ERROR E4711 in the gap\n")
    if case == "a long break":
        os.utime(place, (time.time() - 2 * 86400,) * 2)
    options = [case] if case.startswith("-") else []
    follower = watch(cli, log, *options, query="ERROR" if case == "another query" else "E4711")
    append(log, "ERROR E4711 live\n")
    assert follower.next_json()["text"] == "ERROR E4711 live"
    assert any("isn't matched" in message for message in follower.messages) == (case != "another query")


def limit_files(pid, size):
    """To the process, a limit on its files' sizes is much like a full disk."""
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux can set another process's limits")
def test_matching_goes_on_while_the_index_cannot_be_written(cli, docs):
    log = write(docs / "app.log", "start\n")
    follower = watch(cli, log)
    [resident] = wait_for(psutil.Process(follower.pid).children)
    wait_for(lambda: cli.json("status")[0]["chunks"])
    limit_files(resident.pid, 0)
    append(log, "INFO an ordinary zebra\n")
    follower.said("indexing has stopped, and matching goes on")
    append(log, "ERROR E4711 no space\n")
    assert follower.next_json()["text"] == "ERROR E4711 no space"
    limit_files(resident.pid, resource.RLIM_INFINITY)
    follower.said("indexing has resumed")
    assert cli.json("query", "zebra", "--mode", "keyword")


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux can set another process's limits")
def test_a_pipe_that_cannot_be_kept_is_still_matched(cli, home):
    follower = cli.start("tail", "-", "--name", "job", "--watch", "-q", "E4711", "--json")
    follower.said("following")

    def send(text):
        follower.stdin.write(text)
        follower.stdin.flush()

    kept = "ERROR E4711 kept\n"
    limit_files(follower.pid, len(kept) + len("ERROR E47"))
    send(kept + "ERROR E4711 cut\nERROR E4711 lost\n")
    assert {follower.next_json()["text"] for _ in range(3)} == {kept.strip(), "ERROR E4711 cut", "ERROR E4711 lost"}
    follower.said("It is still matched")
    limit_files(follower.pid, resource.RLIM_INFINITY)
    send("ERROR E4711 kept again\n")
    assert follower.next_json()["text"] == "ERROR E4711 kept again"
    follower.stdin.close()
    assert follower.ended() == 2
    assert (home / "streams/job").read_text() == kept + "ERROR E47\nERROR E4711 kept again\n"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="it needs a device that is always full")
def test_the_command_is_run_though_nothing_can_be_printed(cli, tmp_path):
    with open("/dev/full", "w") as full:
        cli.run(
            *("tail", "-q", "E4711", "--exec", 'echo "$HSEARCH_TEXT" >> got'),
            input="ERROR E4711 one\nERROR E4711 two\n",
            status=2,
            cwd=tmp_path,
            capture_output=False,
            stdout=full,
            stderr=full,
        )
    assert (tmp_path / "got").read_text() == "ERROR E4711 one\nERROR E4711 two\n"


def test_nothing_that_is_written_to_a_log_ends_its_watch(app, docs):
    key = "-----BEGIN PRIVATE KEY-----\n" + "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQCzq1\n" * 5
    starts = {"key.log": key + "-----END PRIVATE KEY-----\n", "binary.log": bytes(range(256)) + b"\n"}
    logs = [write(docs / name, "") for name in starts]
    with app.following(*logs, queries="E4711") as events:
        for log in logs:
            append(log, starts[log.name])
            append(log, "12:00:01 ERROR E4711 later\n")
    assert sorted(event["path"] for event in events if event["event"] == "match") == sorted(map(str, logs))


def test_a_file_that_cannot_be_matched_from_the_first_is_named(app, docs):
    files = [write(docs / "core.log", bytes(range(256))), write(docs / ".env", "A=b\n")]
    with app.following(*files, queries="E4711") as events:
        pass
    notes = [event["text"] for event in events if event["event"] == "note"]
    assert {note.partition(" is not being matched")[0] for note in notes} >= set(map(str, files))
