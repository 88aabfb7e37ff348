"""Standing queries, as a user runs them. Their matching is tested in ../alerts."""

import json
import os
import pty
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from support import Cli, append, traces, wait_for, write

LOG = "".join(f"12:00:{n:02} {'ERROR disk' if n in (3, 5, 12) else 'INFO tick'} {n}\n" for n in range(1, 15))
TRACE = "12:00:15 ERROR zqcrash\n\tat shop.Cart.pay(Cart.java:4)\n"


def test_a_filter_prints_what_grep_would_and_stores_nothing(cli, home):
    for options in ((), ("-C", "1"), ("-C", "2", "-n", "1")):
        grep = ["grep", "ERROR", *(option.replace("-n", "-m") for option in options)]
        expected = subprocess.run(grep, input=LOG, capture_output=True, text=True).stdout
        assert cli.run("tail", "-q", "ERROR", *options, input=LOG).stdout == expected
    assert not home.exists()
    done = cli.run("tail", "-", "-q", "the program crashed", "-q", "zqcrash", input=LOG[:42] + TRACE)
    assert (done.stdout, done.stderr) == (TRACE, "")
    assert not list(home.glob("*/*")) and not traces(home, "zqcrash")
    assert cli.run("tail", "-q", "FATAL", input=LOG, status=1).stdout == ""


def test_a_filter_prints_as_it_comes_and_stops_at_a_typed_limit(cli):
    Path(os.environ["HSEARCH_CONFIG"]).write_text("limit = 1")
    assert len(cli.json("tail", "-q", "ERROR", input=LOG)) == 3
    running = cli.start("tail", "-q", "ERROR", "-n", 2, "-C", 1, "--json")
    print(LOG[:80], end="", file=running.stdin, flush=True)
    match = running.next_json()
    assert (match["before"], match["line"], match["after"]) == (["12:00:02 INFO tick 2"], 3, [LOG[64:80]])
    print(LOG[80:], end="", file=running.stdin, flush=True)
    assert (running.next_json()["line"], running.ended(), running.lines.empty()) == (5, 0, True)


def test_a_watch_stops_at_its_limit_but_keeps_a_named_pipe_to_its_end(cli, home, docs):
    log = write(docs / "app.log", LOG)
    running = cli.start("tail", log, "--watch", "-q", "ERROR", "-n", 1)
    running.said("following")
    append(log, TRACE + LOG)
    assert running.ended() == 0
    assert list(running.lines.queue) == [f"{log}:15-16  1.00  12:00:15 ERROR zqcrash\n", f"    {TRACE[23:]}"]

    running = cli.start("tail", "-", "--name", "kept", "--watch", "-q", "ERROR", "-n", 1, "--json")
    print(LOG, end="", file=running.stdin, flush=True)
    assert running.next_json()["line"] == 3
    running.stdin.write(TRACE)
    running.stdin.close()
    assert (running.ended(), running.lines.empty(), (home / "streams" / "kept").read_text()) == (0, True, LOG + TRACE)


def test_a_crash_of_the_resident_process_loses_and_repeats_nothing(cli, docs):
    log = write(docs / "app.log", "")
    words = ["orders", "billing", "stock", "users", "audit", "mail"]
    running = cli.start("tail", log, "--watch", "-q", "the database is failing", "--json")
    running.said("following")
    pid = cli.json("status")[0]["resident_pid"]
    for n, word in enumerate(words):
        append(log, f"12:00:00 ERROR could not connect to the {word} database\n12:00:01 INFO tick\n")
        if n == 2:
            os.kill(pid, signal.SIGKILL)
            log.rename(f"{log}.1")
    assert [running.next_json()["text"].split()[-2] for _ in words] == words
    running.terminate()
    assert (running.ended(), running.lines.empty()) == (130, True)


def test_a_terminal_gets_a_count_of_repeats():
    reader, terminal = pty.openpty()
    text = "".join(f"12:00:00 ERROR order {n} lost\n" for n in range(500)) + TRACE
    subprocess.run(Cli.command("tail", "-q", "ERROR"), input=text.encode(), stdout=terminal, timeout=60, check=True)
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while data := os.read(reader, 4096):
            shown += data
    shown = re.sub(r"\x1b\[[\d;]*m", "", shown.decode())
    assert shown.count("ERROR") == 2 and "order 0 lost" in shown and "zqcrash" in shown
    assert sum(map(int, re.findall(r"×(\d+) more", shown))) == 499


def test_exec_gets_every_match_as_text_and_never_as_a_command(cli, tmp_path):
    nasty = """12:00:00 ERROR $(touch made) `touch made`; touch made '"\n"""
    command = 'echo $HSEARCH_COUNT >> counts; printf "%s\\n" "$HSEARCH_TEXT" >> texts; cat >> given'
    running = cli.start("tail", "-q", "ERROR", "--json", "--exec", command, cwd=tmp_path)
    for count in (1, 2):
        print(nasty, end="", file=running.stdin, flush=True)
        wait_for(lambda: (tmp_path / "given").exists() and (tmp_path / "given").read_text().count("\n") == count)  # noqa: B023
    running.stdin.write("12:00:01 ERROR again\n" * 3000)
    running.stdin.close()
    assert running.ended() == 0
    assert (tmp_path / "texts").read_text() == nasty * 2 + "12:00:01 ERROR again\n" * 3000
    counts = list(map(int, (tmp_path / "counts").read_text().split()))
    assert counts[:2] == [1, 1] and len(counts) < 200 and sum(counts) == 3002
    assert [json.loads(line)["line"] for line in (tmp_path / "given").open()] == list(range(1, 3003))
    assert not (tmp_path / "made").exists()
    assert cli.run("tail", "-q", "ERROR", "--exec", "exit 3", input=LOG).stderr.count("exited with status 3") == 1


def test_exec_runs_for_each_match_of_a_burst_and_for_each_of_its_queries(cli, tmp_path):
    text = "".join(f"12:00:00 ERROR E{70 + n % 2} job {n}\n" for n in range(40))
    command = 'echo "$HSEARCH_TEXT" >> "$HSEARCH_QUERY"; echo $HSEARCH_COUNT >> counts'
    done = cli.run("tail", "-q", "ERROR", "-q", "E71", "--exec", command, input=text, cwd=tmp_path)
    assert done.stdout == (tmp_path / "ERROR").read_text() == text
    assert (tmp_path / "E71").read_text().splitlines() == text.splitlines()[1::2]
    assert (tmp_path / "counts").read_text() == "1\n" * 60


def test_a_flood_is_gathered_by_query(cli, tmp_path):
    text = "".join(f"12:00:00 ERROR E{70 + n % 2} job {n}\n" for n in range(4000))
    command = 'echo "$HSEARCH_TEXT" >> "$HSEARCH_QUERY"'
    cli.run("tail", "-q", "E70", "-q", "E71", "--exec", command, input=text, cwd=tmp_path)
    assert (tmp_path / "E70").read_text().splitlines() == text.splitlines()[::2]
    assert (tmp_path / "E71").read_text().splitlines() == text.splitlines()[1::2]


def test_exec_gets_no_control_characters(cli, docs):
    log = write(docs / "a\x1b[7m.log", "\x1b[31mERROR\x1b[0m\tbell\x07 \x1b]0;title\x07 \x9b\n\tat a.B.c(B.java:1)\n")
    command = 'printf "%s|%s|" "$HSEARCH_TEXT" "$HSEARCH_PATH" > got; cat >> got'
    cli.run("tail", log, "-q", "bell", "--mode", "keyword", "--exec", command, cwd=docs)
    text, path, given = (docs / "got").read_text().split("|")
    assert text == "ERROR\tbell\\x07 \\x1b]0;title\\x07 \\x9b\n\tat a.B.c(B.java:1)"
    assert path == f"{docs}/a\\x1b[7m.log"
    assert "title" in given and "".join(given.split()).isprintable()


def test_a_record_is_shown_once_with_every_query_that_matched(cli, docs):
    log = write(docs / "app.log", "12:00:00 ERROR E71 could not connect to the database\n")
    queries = ["-q", "ERROR", "-q", "E71", "-q", "the database is failing"]
    command = 'echo "$HSEARCH_QUERY" >> ran'
    running = cli.start("tail", log, "--watch", "--from-start", *queries, "--exec", command, cwd=docs)
    assert running.lines.get(timeout=60) == f"app.log:1  1.00  {log.read_text().strip()}  [ERROR] [E71]\n"
    assert running.lines.get(timeout=120) == "  app.log:1 also matches  [the database is failing]\n"
    wait_for(lambda: (docs / "ran").exists() and (docs / "ran").read_text().splitlines() == queries[1::2])


def test_what_is_refused(cli, docs):
    log = write(docs / "app.log", LOG)
    assert "needs a name" in cli.fails("tail", "-", input="")
    assert "needs a name" in cli.fails("tail", "-", log, "-q", "ERROR", input="")
    assert "give a query" in cli.fails("tail", log, "--exec", "true")
    for setting in ('exec = "true"', 'judge = "llm"', '[tail]\nexec = "true"'):
        Path(os.environ["HSEARCH_CONFIG"]).write_text(setting)
        assert "is not a setting" in cli.fails("tail", log, "-q", "ERROR")
    Path(os.environ["HSEARCH_CONFIG"]).write_text("")
