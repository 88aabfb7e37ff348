import json
import random

import pytest

from hare_cli.logs.events import events_in
from hare_cli.logs.records import fields_of
from hare_cli.logs.speech import said_in, sentences
from hare_cli.logs.wording import shape_of, wording_of


@pytest.mark.parametrize(
    ("line", "time", "level", "message"),
    [
        (
            "2026-01-05 12:00:07,350 ERROR [main] com.shop.db.Pool: disk full",
            "2026-01-05 12:00:07,350",
            "error",
            "disk full",
        ),
        ("Jan  5 12:00:07 wren sshd[41]: error: disk full", "Jan  5 12:00:07", "error", "error: disk full"),
        ("Jan  5 12:00:07 wren cron[41]: disk full", "Jan  5 12:00:07", None, "disk full"),
        ("2026/01/05 12:00:07 [warn] 11#11: *5 disk full", "2026/01/05 12:00:07", "warning", "disk full"),
        ("[Mon Jan 05 12:00:07 2026] [core:error] disk full", "Mon Jan 05 12:00:07 2026", "error", "disk full"),
        ("E0105 12:00:07.000001    7 store.go:12] disk full", "0105 12:00:07.000001", "error", "disk full"),
        ("01-05 12:00:07.811  1702  2395 W Storage: disk full", "01-05 12:00:07.811", "warning", "disk full"),
        ("[2026-01-05 12:00:07] production.CRITICAL: disk full", "2026-01-05 12:00:07", "fatal", "disk full"),
        ("2026-01-05 12:00:07 | INFO | disk full", "2026-01-05 12:00:07", "info", "disk full"),
        ("2026-01-05 12:00:07,disk full,41", "2026-01-05 12:00:07", None, "disk full,41"),
        ("2026-01-05 12:00:07 GET /cart", "2026-01-05 12:00:07", None, "GET /cart"),
        ("2026-01-05 12:00:07 PDT [41] FATAL:  disk full", "2026-01-05 12:00:07 PDT", "fatal", "disk full"),
        ("41 12:00:07.361866 close(3) = 0", "12:00:07.361866", None, "close(3) = 0"),
        ("12:00:07 INFO 0 errors found", "12:00:07", "info", "0 errors found"),
        ("12:00:07 INFO 97% used", "12:00:07", "info", "97% used"),
        ("12:00:07 INFO errors: 0", "12:00:07", "info", "errors: 0"),
        ("12:00:07 fsck[4]: ErrorCount=0 on root", "12:00:07", None, "ErrorCount=0 on root"),
        ("12:00:07 INFO eth0 1", "12:00:07", "info", "eth0 1"),
        ("WARNING:shop.db:disk full", None, "warning", "disk full"),
        ("\x1b[31mERROR\x1b[0m disk full", None, "error", "disk full"),
        ("[   12.345678] disk full", "12.345678", None, "disk full"),
        ('{"ts": "12:00", "level": "WARN", "msg": "disk full", "free": 0}', "12:00", "warning", "disk full"),
        ('{"level": 50, "time": 1767614407000, "msg": "disk full"}', "1767614407000", "error", "disk full"),
        ('time=12:00:07 level=error msg="disk \\"a\\" full" n=1', "12:00:07", "error", 'disk "a" full'),
        ("The error was seen again at 12:00:07 today", None, None, "The error was seen again at 12:00:07 today"),
    ],
)
def test_a_lines_time_level_and_message(line, time, level, message):
    fields = fields_of(line)
    assert (fields.time, fields.level, fields.message) == (time, level, message)


@pytest.mark.parametrize(
    "pattern",
    [
        "2026-01-05 12:00:{n} INFO request {hex} from 10.0.{n}.{n} took {n}.5ms",
        '{{"level": "info", "msg": "cart saved", "trace_id": "{hex}", "items": {n}}}',
        "Jan 5 12:00:{n} wren kernel: eth{n} is up, job_{n}_{hex}",
        "12:00:{n} 订单{n}支付失败",
    ],
)
def test_values_change_neither_shape_nor_wording(pattern):
    rng = random.Random(0)
    lines = [pattern.format(n=rng.randint(10, 59), hex=f"{rng.getrandbits(96):x}7c") for _ in range(50)]
    assert len(set(map(shape_of, lines))) == len({wording_of(fields_of(line)) for line in lines}) == 1


@pytest.mark.parametrize(
    "lines",
    [
        ['"GET /cart HTTP/1.1" 200 51', '"GET /cart HTTP/1.1" 503 51', '"GET /cart HTTP/1.1" 404 51'],
        ['{"msg": "served", "status": 200}', '{"msg": "served", "status": 500}'],
        ["job exited with code 0", "job exited with code 137"],
        ["job_ok_3", "job_failed_3"],
        ["job exited with code 1", "job exited with code 2", "job: exit status 200", "job: exit status 255"],
        ["12 tests, 0 failed", "12 tests, 3 failed"],
        ["read errors=0 write errors=3", "read errors=3 write errors=0", "read errors=3 write errors=3"],
        ["sync done error_count=0", "sync done error_count=7"],
        ["sync done success=true", "sync done success=false"],
        ["disk usage 0%", "disk usage 12%", "disk usage 80%", "disk usage 97.5%", "disk usage 100%"],
        ["ping: 0% packet loss", "ping: 100% packet loss"],
        [json.dumps({"log": f'"GET / HTTP/1.1" {status} 51'}) for status in (200, 502)],
        [json.dumps({"msg": f"checked\n{count} errors"}) for count in (0, 2)],
        ["a b " * 40 + "exit code 0", "a b " * 40 + "exit code 3"],
        ["\x1b[32mINFO saved", "\x1b[31mERROR lost"],
        ["订单12支付失败", "订单12支付成功"],
    ],
)
def test_how_it_ended_is_no_mere_value(lines):
    assert len(set(map(shape_of, lines))) == len({wording_of(fields_of(line)) for line in lines}) == len(lines)


@pytest.mark.parametrize(
    ("line", "wording"),
    [
        ("ERROR quota used 80%, writes will be refused", "quota used 80-90%, writes will be refused"),
        ("INFO disk usage 12%", "disk usage 10-50%"),
        ("INFO cpu 3% disk 97.2% memory 40%", "cpu disk 90-100% memory"),
        ("INFO job 41 exited with code 137", "job exited with code 137"),
        ("ERROR exit code 0, but 12 files are missing", "exit code 0, but files are missing"),
        ("INFO GET /cart/41 503 9ms", "GET cart 503"),
        ("INFO GET /cart/41 304 ms", "GET cart ms"),
        ("INFO GET /cart?page=404 took 9ms", "GET cart page took <1s"),
        ("ERROR order 0 lost", "order lost"),
        ("INFO relayed 40 messages, 0 lost", "relayed messages, 0 lost"),
        ("INFO checked 41 files, 0 errors", "checked files, 0 errors"),
        ("INFO sync done failed=0 errors=3", "sync done failed=0 errors"),
        ("INFO sync done err=<nil> success=false", "sync done err=nil success=false"),
        ("INFO scan done, bad blocks: none", "scan done, bad blocks: none"),
        ("INFO read failed, error: 0 bytes came", "read failed, error: bytes came"),
        ("INFO fetched /a%20b/10%25", "fetched a"),
        ('{"msg": "charge", "status": 200, "error": "card declined"}', "charge error card declined status=200"),
    ],
)
def test_a_wording_has_the_lines_words_and_outcomes_and_nothing_else(line, wording):
    assert wording_of(fields_of(line)) == wording


def test_percentages_make_few_wordings():
    rng = random.Random(0)
    one_gauge = [f"INFO disk usage {tenths / 10}%" for tenths in range(1001)]
    assert len({wording_of(fields_of(line)) for line in one_gauge}) == 8
    gauges = ["INFO cpu {}% disk {}% memory {}% swap {}%".format(*rng.choices(range(101), k=4)) for _ in range(3000)]
    assert len({wording_of(fields_of(line)) for line in gauges}) <= 4 * 8


def test_an_events_outcome_is_the_one_that_was_written():
    lines = ["GET /a 503 9ms", "GET /a 404 Not Found", "job 7: exit status 200", "cpu 3% disk 8% swap 0%", "0 errors"]
    log = "\n".join(f"12:00:01 INFO {line}" for line in lines)
    assert [event.wording for event in events_in(log)] == [
        "GET a 503 (Service Unavailable, a server error)",
        "GET a 404 Not Found (a client error)",
        "job exit status 200",
        "cpu 1-10% disk swap",
        "0 errors",
    ]


def test_a_trace_adds_what_went_wrong_and_not_where():
    rest = ['  File "shop.py", line 8, in pay', "    charge(card)", "redis.exceptions.ConnectionError: no route"]
    assert wording_of(fields_of("ERROR payFailed"), rest) == "pay Failed redis Connection Error: no route"


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("Ana: We ship it.", ("We ship it.", "Ana", None)),
        ("[00:01:02] Dr. Ana de Witt: We ship it.", ("We ship it.", "Dr. Ana de Witt", "00:01:02")),
        ("[00:00:00.000 --> 00:00:05.000]  [SPEAKER_01] We ship it.", ("We ship it.", "SPEAKER_01", "00:00:00.000")),
        ('{"speaker": "Ana", "text": "We ship it."}', ("We ship it.", "Ana", None)),
        ("So here is the thing: we ship it.", ("So here is the thing: we ship it.", None, None)),
    ],
)
def test_who_said_what(line, said):
    assert said_in(line, fields_of(line)) == said


def test_sentences():
    line = "Ana: Yes. The remote, says Mrs. Lee, drains its battery. " + "word " * 100
    assert [line[start:end].split()[-1] for start, end in sentences(line)] == ["battery.", "word", "word"]


def test_only_a_logs_passage_has_events():
    log = "12:00:01 ERROR lost order 5\n\tat shop.Cart.pay(Cart.java:4)\n12:00:02 INFO saved order 6"
    assert [event.wording for event in events_in(log)] == ["lost order", "saved order"]
    assert {event.wording for event in events_in("tick 11\ntick 12\ntick 13")} == {"tick"}
    assert not events_in("[00:00:01] Ana: I think we should ship.\n[00:00:04] Bo: Are you sure about that?")
    assert not events_in("The server fell over at 12:00:07, and the log said ERROR.\nNobody knew why it had.")
