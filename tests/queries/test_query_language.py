import pytest
from support import names, write

from hare_cli.queries.codes import Specificity, specificity_of
from hare_cli.queries.syntax import clauses_in, conditions_in

RECORDS = {
    "a": "WARN timeout from 10.0.0.7 on port 7002 for /health with status=500",
    "b": "WARN timeout from 10.0.0.70 on port 8080 for /orders with status=200",
}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('a "b c" -d1 -"e f"', [("phrase", "b c"), ("excluded word", "d1"), ("excluded phrase", "e f")]),
        ("a -dock* -10.0.0.7, -/health", [("excluded word", text) for text in ("dock*", "10.0.0.7", "/health")]),
        ('a -x -10 -110, -12.50 -1,250.00 --force b-cd "', []),
        ('"-name core"', [("phrase", "-name core")]),
        ('-rf -"e f"', [("option", "-rf"), ("phrase", "e f")]),
    ],
)
def test_clauses(query, expected):
    assert [(clause.kind, clause.text) for clause in clauses_in(query)] == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("type:pdf, a status>=500 after:2026-03.", ["type : pdf", "status >= 500", "after : 2026-03"]),
        ('error: foo "a type:pdf b" content-type:text 10:30 -status=500', []),
        ('from:"Anna Lee" -type:pdf', ["from : Anna Lee", "type : pdf"]),
    ],
)
def test_conditions(query, expected):
    assert [f"{found.name} {found.operator} {found.value}" for found in conditions_in(query)] == expected


@pytest.mark.parametrize(
    ("words", "grade"),
    [
        ("timeout Timeout won't", Specificity.WORD),
        ("DNS WiFi c++ half-configured", Specificity.CODE),
        ("1183 user_id HTTPError /health 2025-06", Specificity.IDENTIFIER),
        ("47.80 2025-06-15 yd17kxr 32601", Specificity.EXACT_VALUE),
    ],
)
def test_codes_are_graded(words, grade):
    assert {specificity_of(word) for word in words.split()} == {grade}


def test_a_search_and_a_standing_query_read_a_short_negative_number_alike(app, docs):
    texts = {"a": "WARN probe gave error -110", "b": "WARN probe gave error 5"}
    for name, text in texts.items():
        write(docs / name, text + "\n")
    app.index(docs)
    log = "".join(f"2026-03-02 09:00:00 {text}\n" for text in texts.values())
    for query, wanted, left_out in (("probe -110", "a", []), ('probe -"110"', "b", ["110"])):
        answer = app.answer(query, mode="keyword")
        assert (names(answer["hits"])[0], answer["left_out"]) == (wanted, left_out)
        assert [texts[wanted] in match["text"] for match in app.filtered(log, query, mode="keyword")] == [True]


def test_a_standing_query_takes_a_filter_for_text(app):
    log = "2026-03-02 09:00:00 WARN upload type:pdf\n2026-03-02 09:00:01 WARN upload type:png\n"
    assert ["type:pdf" in match["text"] for match in app.filtered(log, "upload type:pdf", mode="keyword")] == [True]


def test_a_search_and_a_standing_query_leave_out_the_same(app, docs):
    for name, text in RECORDS.items():
        write(docs / name, text + "\n")
    app.index(docs)
    log = "".join(f"2026-03-02 09:00:00 {text}\n" for text in RECORDS.values())
    for excluded in ("10.0.0.7", "7002", "/health", "status=500", "heal*", '"port 7002"'):
        query = f"timeout -{excluded}"
        for mode in ("hybrid", "keyword"):
            answer = app.answer(query, mode=mode)
            assert (names(answer["hits"]), answer["left_out"]) == (["b"], [excluded.strip('"')])
        assert [RECORDS["b"] in match["text"] for match in app.filtered(log, query, mode="keyword")] == [True]


def test_options_and_negative_numbers_are_searched_for(app, docs):
    write(docs / "a", "Built with gcc -std=c17. The call gave -32601, and the balance is -412.60.\n")
    write(docs / "b", "Built with gcc. The call gave 110.\n")
    app.index(docs)
    for query in ("gcc -std=c17", "error -32601", "balance -412.60"):
        answer = app.answer(query, mode="keyword")
        assert (names(answer["hits"])[0], answer["left_out"]) == ("a", [])
    assert app.answer("call -110", mode="keyword")["left_out"] == []
