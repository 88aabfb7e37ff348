"""Formats are data, and they decide a record's lines and fields."""

import time

import pytest

from hare_cli.errors import HsearchError
from hare_cli.logs.formats import built_in_formats
from hare_cli.logs.grouping import LineKinds, records_in
from hare_cli.logs.records import fields_of
from hare_cli.logs.samples import check_samples, checked_formats
from hare_cli.logs.values import values_of
from hare_cli.logs.wording import Shapes, shape_of, wording_of
from hare_cli.system.settings import read_settings

OWN = """
[[log-format]]
name = "till"
pattern = '(?P<time>\\d{8}/\\d{6}) (?P<level>[!?.]) till (?P<till>\\d+) (?P<duration>\\d+) (?P<message>.*)'
time-format = "%d%m%Y/%H%M%S"
levels = { "!" = "error", '\\?' = "warning", '\\.' = "info" }
units = { duration = "s" }
samples = ["05012026/120007 ! till 4 2 drawer jammed"]
"""


def records(text, formats=()):
    return records_in(text.split("\n"), 1, LineKinds(formats))


def formats_in(tmp_path, text):
    (tmp_path / "own.toml").write_text(text)
    return checked_formats(read_settings(tmp_path / "own.toml").log_formats)


@pytest.mark.parametrize("format", built_in_formats(), ids=lambda format: format.entry.name)
def test_each_format_reads_its_samples_and_refuses_the_others(format):
    assert format.entry.not_samples and all(sample.fields for sample in format.entry.samples)
    check_samples(format)


def test_no_format_is_slow_on_a_long_line():
    starts = [sample.line[:cut] for format in built_in_formats() for sample in format.entry.samples for cut in (25, 60)]
    started = time.process_time()
    for start in starts:
        for filler in ("a", " ", "1:", "[", '" ', "a=", '="', ", client: ", "1/"):
            values_of(records(start + filler * (4000 // len(filler)))[0])
    assert time.process_time() - started < 30  # One pattern that backtracks badly takes minutes.


def test_postgresqls_details_belong_to_their_error_and_not_to_its_wording():
    prefix = "2026-01-05 12:00:07.783 UTC [41]"
    error, next_one = records(
        f"{prefix} ERROR:  deadlock detected\n{prefix} DETAIL:  Process 41 waits.\n\tProcess 42 waits too.\n"
        f"{prefix} HINT:  See the log.\n{prefix} STATEMENT:  update t\n\tset v = 1\n{prefix} LOG:  checkpoint starting"
    )
    assert (error.end_line, next_one.line) == (6, 7)
    assert wording_of(*error.parts()) == "deadlock detected"


def test_a_slow_query_is_one_record_with_or_without_its_time():
    entry = "# User@Host: ana[ana] @ localhost []\n# Query_time: {}  Lock_time: 0.0\nSET timestamp=1;\nselect 1;"
    found = records(f"# Time: 260105 12:00:07\n{entry.format('0.1')}\n{entry.format('3.5')}")
    assert [(record.line, record.end_line) for record in found] == [(1, 5), (6, 9)]
    assert [">1s" in wording_of(*record.parts()) for record in found] == [False, True]


def test_a_trace_in_dockers_log_is_one_record():
    lines = [
        "ERROR it failed",
        "Traceback (most recent call last):",
        '  File \\"a.py\\", line 1, in f',
        "KeyError: 1",
        "ok",
    ]
    text = "\n".join(f'{{"log":"{line}\\n","stream":"stderr","time":"2026-01-05T12:00:07Z"}}' for line in lines)
    assert [(record.line, record.end_line) for record in records(text)] == [(1, 4), (5, 5)]


@pytest.mark.parametrize(
    "pattern", ['{{"level":{},"time":1767614407000,"msg":"done"}}', "<{}>Jan  5 12:00:07 wren shop[4]: done"]
)
def test_lines_that_differ_only_in_a_numbered_level_are_told_apart(pattern):
    numbers = (30, 50) if "level" in pattern else (14, 11)
    routine, error = records("\n".join(map(pattern.format, numbers)))
    assert routine.shape != error.shape
    assert [record.parts()[0].level for record in (routine, error)] == ["info", "error"]


def test_a_status_that_only_a_format_finds_is_part_of_the_shape():
    line = '10.0.0.7:51 [05/Jan/2026:12:00:07.029] web shop/a 0/0/1/9/9 {} 1 - - ---- 1/1/0/0/0 0/0 "GET /a HTTP/1.1"'
    assert len({record.shape for record in records("\n".join(map(line.format, (200, 502, 503, 200))))}) == 3


def test_so_is_a_duration():
    line = '::1 - - [05/Jan/2026:12:00:07 +0000] "GET /a HTTP/1.1" 200 9 "-" "curl" rt={}'
    quick, slow = records("\n".join(map(line.format, ("0.028", "2.028"))))
    assert quick.shape != slow.shape
    assert [wording_of(*record.parts()) for record in (quick, slow)] == ["GET a HTTP 200", "GET a HTTP 200 >1s"]


def test_remembered_shapes_keep_every_outcome():
    shapes = Shapes()
    for pattern in ("GET /a {:03} 5ms", "exit code {:03}", "{} errors", "used {:02}%", "took {:04} ms", "id {:03}"):
        for number in (200, 0, 3, 503, 200, 95, 1500, 404, 0, 7, 12):
            assert shapes.of(pattern.format(number)) == shape_of(pattern.format(number))


def test_a_user_can_add_a_format(tmp_path):
    formats = formats_in(tmp_path, OWN)
    warning, error = records("05012026/120007 ? till 4 2 stuck\n05012026/120008 ! till 4 2 stuck", formats)
    assert [values_of(record)["level"] for record in (warning, error)] == [["warning"], ["error"]]
    assert (values_of(error)["till"], values_of(error)["duration"]) == (["4"], ["2s"])
    assert fields_of(error.text).level is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("! till 4", "! desk 4", "it matches nothing"),
        ("%d%m%Y/%H%M%S", "%H:%M", "can't be read"),
        ("(?P<message>.*)", "(?P<message>.*", "a pattern is invalid"),
        ('["05012026/120007 ! till 4 2 drawer jammed"]', "[]", "at least one line"),
        (
            '["05012026/120007 ! till 4 2 drawer jammed"]',
            '[{line="05012026/120007 ! till 4 2 a", fields={till="5"}}]',
            "till is 4",
        ),
        ("time-format", "time_format", "time_format"),
        ('"error"', '"awful"', "awful"),
    ],
)
def test_a_wrong_format_is_refused_with_the_cause(tmp_path, old, new, message):
    with pytest.raises(HsearchError, match=message):
        formats_in(tmp_path, OWN.replace(old, new))


@pytest.mark.parametrize("format", built_in_formats(), ids=lambda format: format.entry.name)
def test_a_field_that_is_asked_for_alone_has_the_same_values(format):
    pairs = "INFO done Response_Code=503 Elapsed=2s request_time=0.4 http.User.name=ana Cart.ID=7"
    for text in [pairs, *(sample.line for sample in format.entry.samples)]:
        record = records(text)[0]
        for name, values in values_of(record).items():
            assert values_of(record, only=name)[name] == values
