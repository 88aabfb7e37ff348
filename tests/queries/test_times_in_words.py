from datetime import date

import pytest

from hare_cli.errors import HsearchError
from hare_cli.queries.alternatives import alternatives_of
from hare_cli.queries.periods import days_named, times_in
from hare_cli.text.dated import date_in_name

TODAY = date(2026, 10, 14)  # a Wednesday


@pytest.mark.parametrize(
    ("words", "first", "end"),
    [
        ("March", "2026-03-01", "2026-04-01"),
        ("last-march", "2026-03-01", "2026-04-01"),
        ("november", "2025-11-01", "2025-12-01"),
        ("October", "2026-10-01", "2026-11-01"),
        ("last October", "2025-10-01", "2025-11-01"),
        ("Mar 2024", "2024-03-01", "2024-04-01"),
        ("4th of May last year", "2025-05-04", "2025-05-05"),
        ("2024", "2024-01-01", "2025-01-01"),
        ("tuesday", "2026-10-13", "2026-10-14"),
        ("wednesday", "2026-10-14", "2026-10-15"),
        ("last Wednesday", "2026-10-07", "2026-10-08"),
        ("last week", "2026-10-05", "2026-10-12"),
        ("last month", "2026-09-01", "2026-10-01"),
        ("two weeks ago", "2026-09-30", "2026-10-01"),
        ("summer 2024", "2024-06-01", "2024-09-01"),
        ("March '97", "1997-03-01", "1997-04-01"),
        ("March to June 2016", "2016-03-01", "2016-07-01"),
        ("November or January", "2025-11-01", "2026-02-01"),
        ("29 February", "2024-02-29", "2024-03-01"),
    ],
)
def test_words_name_days(words, first, end):
    assert days_named(words, TODAY) == (date.fromisoformat(first), date.fromisoformat(end))


@pytest.mark.parametrize("words", ["lately", "lunch", "31 June 2025", "March hare", "2026-13", ""])
def test_other_words_name_none(words):
    assert days_named(words, TODAY) is None


def test_a_time_inside_a_code_or_a_name_is_none():
    assert times_in("see march.pdf, /srv/2024/log, may-day and v2024.1", TODAY) == []


@pytest.mark.parametrize(
    ("path", "day"),
    [
        ("/n/2025-03-04 retro.md", "2025-03-04"),
        ("/n/journal/2025/03/04.md", "2025-03-04"),
        ("/n/IMG_20250304_1200.jpg", "2025-03-04"),
        ("/n/4 March 2025.txt", "2025-03-04"),
        ("/n/statement 2025-03.pdf", "2025-03-01"),
        ("/n/Minutes 25.03.2024.txt", "2024-03-25"),
        ("/n/March 2024 budget.md", "2024-03-01"),
        ("/n/03-04-2025.md", None),
        ("/2025-03-04/plan.md", None),
        ("/n/order 120250304.txt", None),
    ],
)
def test_a_name_can_give_a_date(path, day):
    dated = date_in_name(path)
    assert (dated and dated.day.isoformat()) == day


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("a OR b c", ["a c", "b c"]),
        ('x ("a b" OR c)', ['x "a b"', "x c"]),
        ('"a OR b"', ['"a OR b"']),
        ("a or b", ["a or b"]),
        ("Portland OR", ["Portland OR"]),
        ("TO BE OR NOT TO BE", ["TO BE OR NOT TO BE"]),
        ("DNS OR TLS", ["DNS", "TLS"]),
    ],
)
def test_or_joins_the_terms_beside_it(query, expected):
    assert alternatives_of(query) == expected


def test_too_many_alternatives_are_refused():
    with pytest.raises(HsearchError, match="32 searches, over the limit of 16"):
        alternatives_of("a OR b " * 5)
