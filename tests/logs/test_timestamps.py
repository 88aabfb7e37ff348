from datetime import UTC, datetime

import pytest

from hare_cli.logs.records import fields_of
from hare_cli.logs.timestamps import Calendar, in_iso, written_time, zone_named

WRITTEN = datetime(2026, 1, 5, 13, tzinfo=UTC).timestamp()  # the file's time


def read(line, zone="Europe/Berlin", is_day_first=False):
    fields = fields_of(line)
    written = written_time(fields.time, fields.time_formats)
    return written and in_iso(Calendar(zone_named(zone), WRITTEN, is_day_first).moment(written)).removesuffix("+00:00")


@pytest.mark.parametrize(
    ("line", "in_utc"),
    [
        ("2026-01-05 12:00:07,350 ERROR a time with no zone is local", "2026-01-05T11:00:07.350"),
        ("2025-07-05 12:00:07 ERROR in summer", "2025-07-05T10:00:07"),
        ("2026-01-05T12:00:07.123456789Z ERROR a", "2026-01-05T12:00:07.123"),
        ("2026-01-05T12:00:07-05:30 ERROR a", "2026-01-05T17:30:07"),
        ("2026-01-05 12:00:07 PST [41] LOG:  a", "2026-01-05T20:00:07"),
        ("2026-01-05 12:00:07.5 +03 [41] LOG:  a", "2026-01-05T09:00:07.500"),
        ('::1 - - [05/Jan/2026:12:00:07 -0100] "GET / HTTP/1.1" 200 1', "2026-01-05T13:00:07"),
        ("Jan  5 12:00:07 wren cron[4]: this year", "2026-01-05T11:00:07"),
        ("Dec 31 23:00:07 wren cron[4]: last year", "2025-12-31T22:00:07"),
        ("Jan  9 12:00:07 wren cron[4]: not after its file", "2025-01-09T11:00:07"),
        ("Jan  5 22:00:07 wren cron[4]: from a zone that is ahead", "2026-01-05T21:00:07"),
        ("Feb 29 12:00:07 wren cron[4]: a leap year", "2024-02-29T11:00:07"),
        ("Wed Dec 27 01:48:22 2017 the year comes last", "2017-12-27T00:48:22"),
        ("E1231 12:00:07.000001    7 store.go:12] a", "2025-12-31T11:00:07"),
        ("[12:00:07] [main/INFO]: today", "2026-01-05T11:00:07"),
        ("[23:00:07] [main/INFO]: yesterday", "2026-01-04T22:00:07"),
        ("03.04.2025 12:00:07 INFO a", "2025-04-03T10:00:07"),
        ("03/04/2025 1:00:07 PM INFO a", "2025-03-04T12:00:07"),
        ("05/01/2026 12:00:07 INFO May would be after its file", "2026-01-05T11:00:07"),
        ("081109 203615 148 INFO a", "2008-11-09T19:36:15"),
        ('{"ts": 1767614407.25, "msg": "a"}', "2026-01-05T12:00:07.250"),
        ('{"time": 1767614407000, "msg": "a"}', "2026-01-05T12:00:07"),
        ("[   12.345678] since the boot", None),
        ("2026-13-45 12:00:07 ERROR no such day", None),
    ],
)
def test_a_records_time(line, in_utc):
    assert read(line) == in_utc


def test_one_date_shows_the_order_of_all_its_logs():
    assert written_time("31/03/2025 12:00:07").is_day_first and not written_time("03/31/2025 12:00:07").is_day_first
    assert read("03/04/2025 12:00:07 INFO a", "UTC", is_day_first=True) == "2025-04-03T12:00:07"


@pytest.mark.parametrize(
    ("zone", "hour"), [("UTC+3", 15), ("JST-9", 3), (":America/New_York", 17), ("Nowhere/At_All", 12)]
)
def test_a_zone_is_named_as_for_the_c_library(zone, hour):
    assert read("2026-01-05 12:00:07 INFO a", zone) == f"2026-01-05T{hour:02}:00:07"


@pytest.mark.parametrize("mentioned", ["2005-09-20T13:41:10.218619Z", "NULL 2005-09-20-13.41.10.218619"])
def test_a_time_after_the_level_is_not_the_records_own(mentioned):
    assert read(f"2026-01-05 12:00:00 INFO {mentioned} was restored", zone="UTC") == "2026-01-05T12:00:00"
