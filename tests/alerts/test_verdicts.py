"""A record is shown and judged in its own words, and a query for any failure goes by evidence like any other."""

import random

import pytest

from hare_cli.alerts.evidence import Subject
from hare_cli.alerts.examples import subject_of
from hare_cli.logs.jargon import tells_of_failure
from hare_cli.logs.records import fields_of
from hare_cli.logs.templates import Templates

ROUTINE = [
    "Full backup completed",
    "checked 412 files, 0 errors",
    "sync finished error_count=0",
    "surface scan finished, bad blocks: none",
    "status set to coffee break",
    "GET /logo.png 304",
    "report job exited with code 0",
    "disk usage 12%",
]
# None of these has a word from the list of failures.
UNLISTED_FAILURES = [
    "giving up on the upload after five attempts",
    "the worker vanished in the middle of a job",
    "half of the orders were charged twice",
]
FAILURES_BY_NUMBER = ["GET /cart 503", "report job exited with code 137", "nightly sync ended success=false"]


def log_of(messages, header="Mar  2 09:00:01 gate shop[41]:"):
    return "".join(f"{header} {message}\n" for message in messages)


def messages_of(matches):
    return [match["message"] for match in matches]


@pytest.mark.parametrize("query", ["something went wrong", "errors", "any problems", "is anything failing"])
def test_any_failure_is_told_from_routine(app, query):
    failures = [*UNLISTED_FAILURES, *FAILURES_BY_NUMBER]
    assert messages_of(app.filtered(log_of([*ROUTINE, *failures]), query)) == failures


def test_the_judge_is_what_finds_a_failure_with_no_listed_word(app):
    assert not any(map(tells_of_failure, UNLISTED_FAILURES))
    log = log_of([*ROUTINE, *UNLISTED_FAILURES, "could not open the journal"])
    assert messages_of(app.filtered(log, "something went wrong", judge="none")) == ["could not open the journal"]


def test_the_judge_overrules_a_listed_word(app):
    harmless = ["dead letter queue is empty", "slow query logging is enabled"]
    assert all(map(tells_of_failure, harmless))
    log = log_of(harmless, "09:00:01 INFO")
    assert messages_of(app.filtered(log, "something went wrong", judge="none")) == harmless
    assert app.filtered(log, "something went wrong") == []


@pytest.mark.parametrize("query", ["something went wrong", "the disk is full", "writes are being refused"])
def test_a_number_does_not_overrule_the_line(app, query):
    [match] = app.filtered("09:00:01 ERROR disk quota used 80%, writes will be refused\n", query)
    assert match["template"] == "disk quota used 80-90%, writes will be refused"


@pytest.mark.parametrize(
    "line",
    [
        "ERROR quota used 40%, writes will be refused",
        "ERROR exit code 0, the output is empty",
        "INFO status=200 but the card was declined",
        "INFO 0 errors, the upload was rejected",
        "INFO disk 0 failed",
        "INFO job done success=false",
        "INFO job done, exit status 200",
    ],
)
def test_a_good_number_is_no_success_beside_a_failure(line):
    subject = subject_of(f"09:00:01 {line}")
    assert (subject.fails, subject.succeeds) == (1, False)


@pytest.mark.parametrize("message", [*ROUTINE, "job done err=nil failed=0", "link is up, Full Duplex", "99% free"])
def test_routine_gives_no_evidence_of_failure(message):
    assert subject_of(f"09:00:01 INFO {message}").fails == 0


@pytest.mark.parametrize("message", ["disk usage 97%", "volume has 3% free", "queue full, waiting", "GET /a 404"])
def test_trouble_gives_evidence_of_failure(message):
    assert subject_of(f"09:00:01 INFO {message}").fails == 1


def test_a_status_is_named_for_the_models_alone(app):
    [match] = app.filtered("09:00:01 INFO GET /cart 503 9ms\n", "the service is unavailable")
    assert match["template"] == "GET cart 503"
    assert Subject("record", match["template"]).encoded == "GET cart 503 (Service Unavailable, a server error)"


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("a server error", ["502"]),
        ("a query is slow", ["1501.317"]),
        ("out of connections", ["too many clients"]),
        ("a DNS lookup failed", []),
    ],
)
def test_what_a_format_knows_keeps_near_misses_out(app, query, wanted):
    log = """\
::1 - - [05/Jan/2026:12:00:07 +0000] "GET /favicon.ico HTTP/1.1" 404 153
::1 - - [05/Jan/2026:12:00:07 +0000] "GET /api/orders HTTP/1.1" 502 157
2026/01/05 12:00:07 [info] 11#11: *1 client 127.0.0.1 closed keepalive connection
2026/01/05 12:00:07 [notice] 11#11: bind to port 8080
2026-01-05 12:00:07.870 UTC [41] LOG:  duration: 0.317 ms  statement: select 1
2026-01-05 12:00:07.870 UTC [41] LOG:  duration: 1501.317 ms  statement: select count(*) from orders
"""
    log += "2026-01-05 12:00:08.185 UTC [42] FATAL:  sorry, too many clients already\n" if "conn" in query else ""
    texts = [match["text"] for match in app.filtered(log, query)]
    assert len(texts) == len(wanted) and all(part in text for part, text in zip(wanted, texts, strict=True))


def test_an_outcome_is_never_learnt_as_a_value():
    rng = random.Random(0)
    templates = Templates()
    lines = [f"09:00:01 INFO the nightly job exited with code {rng.randrange(30)}" for _ in range(300)]
    assert [templates.of(fields_of(line), []).text for line in lines] == [line[14:] for line in lines]
