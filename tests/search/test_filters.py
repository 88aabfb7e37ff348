import os
from dataclasses import dataclass
from datetime import datetime

import pytest
from support import names, write

from hare_cli.errors import HsearchError
from hare_cli.queries.times import parse_since, parse_until
from hare_cli.search import filters
from hare_cli.search.filters.base import SearchFilter

FILES = {
    "february.md": ("2026-02-28", "The boiler broke."),
    "march.txt": ("2026-03-01", "The boiler was mended. It says type:md on its plate."),
    "april.odd": ("2026-04-01", "The boiler has a std::vector and type:ignore in its firmware."),
}
ALL = set(FILES)


@pytest.fixture
def indexed(app, docs):
    for name, (day, text) in FILES.items():
        midnight = datetime.fromisoformat(day).timestamp()
        os.utime(write(docs / name, text + "\n"), (midnight, midnight))
    app.index(docs)
    return app


def test_a_query_can_name_its_filters(indexed):
    cases = [
        ("boiler type:md", {}, {"february.md"}),
        ("type:markdown,.TXT boiler", {}, {"february.md", "march.txt"}),
        ("boiler -type:md", {}, {"march.txt", "april.odd"}),
        ("boiler type:md OR after:2026-04", {}, {"february.md", "april.odd"}),
        ("type:md", {}, {"february.md"}),
        ("boiler type:odd", {}, {"april.odd"}),
        ("boiler type:pdf", {}, set()),
        ("boiler type:md", {"types": ["txt"]}, {"february.md", "march.txt"}),
        ("boiler after:2026-03", {}, {"march.txt", "april.odd"}),
        ("boiler before:2026-03-01", {}, {"february.md"}),
        ("after:2026-03 boiler before:2026-04", {}, {"march.txt"}),
        ("boiler after:2026", {"since": parse_since("2026-04")}, {"april.odd"}),
        ("boiler glob:!*.md -firmware", {}, {"march.txt"}),
        ("boiler glob:*.md glob:*.txt", {"bounds": ["*.txt"]}, {"march.txt"}),
    ]
    for query, options, expected in cases:
        assert set(names(indexed.keyword(query, **options))) == expected, query


def test_a_filter_in_the_query_ranks_as_its_option_does(indexed):
    [hit] = indexed.query("boiler was mended", types=["txt"])
    assert indexed.query("boiler type:txt was mended") == [hit]
    assert indexed.query("boiler was mended type:txt", typing=True) == [hit]


def test_a_word_that_is_no_filter_is_searched_for(indexed):
    for word in ("std::vector", "type:ignore", "type: md", "after:lunch", "before:2026-13"):
        answer = indexed.answer(f"boiler {word}", mode="keyword")
        assert (set(names(answer["hits"])), answer["unknown"]) == (ALL, []), word
    assert names(indexed.keyword("boiler type:ignore"))[0] == "april.odd"
    assert names(indexed.keyword('boiler "type:md"')) == ["march.txt"]


def test_a_new_filter_needs_only_its_line_in_the_table(indexed, monkeypatch):
    @dataclass(frozen=True)
    class LengthFilter(SearchFilter):
        shortest: int

        @classmethod
        def accepts(cls, condition, files):
            return (condition.name, condition.operator) == ("length", ">=") and condition.value.isdecimal()

        @classmethod
        def asked_for(cls, request, conditions):
            return cls(int(conditions[-1].value)) if conditions else None

        def test(self, choice):
            return lambda item: item.record.size >= self.shortest

    monkeypatch.setattr(filters, "FILTERS", [*filters.FILTERS, LengthFilter])
    assert set(names(indexed.keyword("boiler length>=30"))) == {"march.txt", "april.odd"}
    assert names(indexed.keyword("boiler length>=30 type:text")) == ["march.txt"]


def test_a_year_or_a_month_is_a_span_of_days():
    assert (parse_since("2026"), parse_until("2026")) == (parse_since("2026-01-01"), parse_since("2027-01-01"))
    assert (parse_since("2026-12"), parse_until("2026-12")) == (parse_since("2026-12-01"), parse_since("2027"))
    assert parse_until("2026-02") == parse_until("2026-02-28")
    with pytest.raises(HsearchError, match="--until 2026-13"):
        parse_until("2026-13")


def test_a_filter_does_not_turn_an_exclusion_into_what_is_asked_for(app, docs):
    write(docs / "a.txt", "upload failed in docker\n")
    write(docs / "b.txt", "the type is txt\n")
    app.index(docs)
    found = names(app.keyword("type:txt -docker"))
    assert "b.txt" in found
    assert "a.txt" not in found


def test_no_type_is_told_of_from_outside_the_bounds(indexed):
    def told(extension):
        answer = indexed.answer(f"boiler type:{extension}", mode="keyword", bounds=["*.md"])
        by_option = indexed.answer("boiler", mode="keyword", bounds=["*.md"], types=[extension])
        return names(answer["hits"]), len(by_option["unknown"])

    assert told("odd") == told("absent") == (["february.md"], 1)
