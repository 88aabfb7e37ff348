import json
import random

import pytest

from hare_cli.alerts.feed import Feed
from hare_cli.alerts.units import LogRecord, Sentence
from hare_cli.logs.records import fields_of
from hare_cli.logs.templates import Templates

T = "2026-01-05 12:00:07"
PYTHON = (
    'Traceback (most recent call last):\n  File "shop.py", line 8, in pay\n    charge(card)\nshop.Declined: no funds'
)
JAVA = "java.io.EOFException: cut off\n\tat shop.Cart.pay(Cart.java:4)\nCaused by: java.io.IOException\n\t... 3 more"
DURING = "During handling of the above exception, another exception occurred:"
RECORDS = [
    f"{T} ERROR payment failed\n{PYTHON}",
    f"{T} ERROR payment failed\n{PYTHON}\n\n{DURING}\n\n{PYTHON}",
    f"{T} WARN read failed\n{JAVA}",
    f"{T} ERROR render failed\nTypeError: x is undefined\n    at show (/app/view.js:3:9)",
    "panic: index out of range\n\ngoroutine 1 [running]:\nmain.pay(0x1)\n\t/app/main.go:8 +0x1d",
    f"{T} INFO settings:\n  workers 4\n  queue orders",
    "Jan  5 12:00:07 wren shop[4]: ERROR read failed\nJan  5 12:00:07 wren shop[4]: \tat shop.Cart.pay(Cart.java:4)",
    '{\n  "level": "error",\n  "msg": "disk full"\n}',
    '{"level": "info", "msg": "saved"}',
    "level=info msg=saved",
    f"{T} INFO served /index.html",
]


def units_of(*pieces):
    feed = Feed("stream", 0, True)
    line = 1
    for piece in pieces:
        feed.add(line, piece)
        line += piece.count("\n")
    feed.pause(last_call=True)
    return feed.units


@pytest.mark.parametrize("seed", range(5))
def test_records_are_whole_in_any_order_and_however_their_lines_come(seed):
    records = random.Random(seed).choices(RECORDS, k=60)
    lines = "".join(record + "\n" for record in records).splitlines(keepends=True)
    for units in (units_of("".join(lines)), units_of(*lines)):
        assert [unit.text for unit in units] == records
        assert all("".join(lines[unit.line - 1 : unit.end_line]) == unit.text + "\n" for unit in units)


def test_trailing_spaces_change_nothing():
    text = "".join(line + "  \n" for record in RECORDS for line in record.split("\n"))
    assert [unit.text.count("\n") for unit in units_of(text)] == [record.count("\n") for record in RECORDS]


def test_each_object_of_an_array_is_a_record():
    records = [{"time": "12:00:07", "level": level, "msg": "disk", "tags": {"a": [1]}} for level in ("info", "error")]
    units = units_of(json.dumps(records, indent=2) + "\n")
    assert [unit.parts()[0].level for unit in units] == [None, "info", "error", None]


def test_what_only_follows_a_record_is_not_part_of_it():
    records = [
        f"{T} INFO started",
        PYTHON,
        "plain output",
        "ValueError: one",
        "ValueError: two",
        f"  {T} INFO indented",
    ]
    assert [unit.text for unit in units_of("\n".join(records) + "\n")] == records


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (Sentence, "Ana: Morning all.\nBo: Mm .\nAna: The server logged an ERROR at noon.\n"),
        (Sentence, f"{T} Ana: I think we should ship.\n{T} Bo: Fine.\n"),
        (Sentence, "[00:00:00.000 --> 00:00:02.000]  the budget is tight\n"),
        (Sentence, '{"start": 1.5, "text": "I think we should ship"}\n'),
        (LogRecord, f"{T} INFO we could not reach you\n{T} kernel: usb 1-1 is gone\n"),
        (LogRecord, "Jan  5 12:00:07 wren sshd[4]: Too many failures for root.\n"),
        (LogRecord, "npm: added 41 packages in 300ms\nmake[1]: Leaving directory\n"),
    ],
)
def test_speech_is_told_from_a_log_by_what_it_holds(kind, text):
    assert {type(unit) for unit in units_of(text)} == {kind}


def test_each_sentence_has_its_speaker():
    units = units_of("Ana: We tried the rubber case last week. It was much too soft for us.\n")
    assert [(unit.speaker, unit.words[:6]) for unit in units] == [("Ana", "We tri"), ("Ana", "It was")]


def test_a_wrapped_sentence_is_one():
    units = units_of("Ana: I think the roof is leaking again\n", "over the kitchen. We must get it seen to\nBo: yes\n")
    assert [(unit.line, unit.end_line, unit.speaker) for unit in units] == [(1, 2, "Ana"), (3, 3, "Bo")]
    assert units[0].words.startswith("I think the roof is leaking again over the kitchen.")


def word(rng):
    return "".join(rng.choices("qxzjkvw", k=7))


def test_names_become_values_but_outcomes_never_do():
    rng = random.Random(0)
    templates = Templates()
    outcomes = "accepted refused queued expired delayed reversed blocked pending settled timeout failure"

    def of(message):
        return templates.of(fields_of(f"{T} INFO {message}"), []).text

    assert len({of(f"card payment by {word(rng)} was accepted") for _ in range(500)}) < 10
    assert len({of(f"card payment by {word(rng)} was {outcome}") for outcome in outcomes.split()}) == 11
    assert of("card payment by root was accepted") == "card payment by root was accepted"


def test_templates_take_bounded_memory():
    rng = random.Random(0)
    templates = Templates()
    for _ in range(5000):
        templates.of(fields_of(" ".join(word(rng) for _ in range(4))), [])
    assert len(templates._kinds) == 1000
