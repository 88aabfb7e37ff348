import random

import pytest

from hare_cli.text.events import events_in
from hare_cli.text.records import fields_of
from hare_cli.text.speech import said_in, sentences
from hare_cli.text.wording import shape_of, wording_of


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
    "line",
    [
        "2026-01-05 12:00:{n} INFO request {hex} from 10.0.{n}.{n} took {n}.5ms",
        '{{"level": "info", "msg": "cart saved", "trace_id": "{hex}", "items": {n}}}',
        "Jan 5 12:00:{n} wren kernel: eth{n} is up, job_{n}_{hex}",
        "12:00:{n} 订单{n}支付失败",
    ],
)
def test_values_change_neither_shape_nor_wording(line):
    rng = random.Random(0)
    lines = [line.format(n=rng.randint(10, 59), hex=f"{rng.getrandbits(96):x}7c") for _ in range(50)]
    assert len(set(map(shape_of, lines))) == len({wording_of(fields_of(own)) for own in lines}) == 1


@pytest.mark.parametrize(
    "lines",
    [
        ['"GET /cart HTTP/1.1" 200 51', '"GET /cart HTTP/1.1" 503 51', '"GET /cart HTTP/1.1" 404 51'],
        ['{"msg": "served", "status": 200}', '{"msg": "served", "status": 500}'],
        ["job exited with code 0", "job exited with code 137"],
        ["job_ok_3", "job_failed_3"],
        ["12 tests, 0 failed", "12 tests, 3 failed"],
        ["\x1b[32mINFO saved", "\x1b[31mERROR lost"],
        ["订单12支付失败", "订单12支付成功"],
    ],
)
def test_how_it_ended_is_no_mere_value(lines):
    assert len(set(map(shape_of, lines))) == len({wording_of(fields_of(own)) for own in lines}) == len(lines)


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
