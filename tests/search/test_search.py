import os
import time

import pytest
from support import BATTERY, GARDEN, INVOICE, App, append, cosine, names, prose, why, write

from hare_cli.engines.protocol import WHOLE
from hare_cli.errors import Cancelled, HsearchError
from hare_cli.queries.syntax import clean_query
from hare_cli.queries.times import parse_since
from hare_cli.store import table
from hare_cli.store.spaces import COLUMN_OF
from hare_cli.system.job import Job
from hare_cli.text.source import Source

FILES = {
    "battery.md": BATTERY,
    "garden.TXT": GARDEN,
    "work/invoice.md": INVOICE,
    "reset.log": "\x1b[31mERR_CONN_RESET\x1b[0m from 192.168.1.10\n",
    "other.log": "reset the err counter, conn 192.168.10.1 and 1.10 and 3.1.17\n",
    "user.py": "def getUserName(): pass  # since v3.11.7\n",
    "commit.txt": "Fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8.\n",
    "zh.txt": "遥控器的电池在四天内耗尽。\n",
    "ja.txt": "東京で会議があります。\n",
    "play.txt": "To be,\nor not to be: it's the naïve question.\n",
}


@pytest.fixture(scope="module")
def shelf(tmp_path_factory, models):
    root = tmp_path_factory.mktemp("shelf")
    for name, text in FILES.items():
        write(root / "docs" / name, text)
    os.utime(root / "docs" / "battery.md", (1e9, 1e9))
    app = App(root / "home", models)
    app.index(root / "docs")
    app.docs = root / "docs"
    return app


def test_meaning_finds_what_keywords_cannot(shelf, engine):
    question = "growing flowers"
    assert shelf.keyword(question) == []
    [hit] = shelf.query(question, mode="semantic", limit=1, explain=True)
    assert (names([hit]), hit["start_line"], hit["end_line"], hit["text"]) == (["garden.TXT"], 1, 1, GARDEN.strip())
    query, passage = engine.encode_queries([question, GARDEN])
    assert why(hit)["meaning"] == pytest.approx(query @ passage, abs=1e-3)
    named = passage + 0.6 * engine.encode_queries(["garden"])[0]
    assert hit["score"] == pytest.approx(cosine(query, named), abs=1e-3)


@pytest.mark.parametrize(
    ("query", "expected", "marked"),
    [
        ("ERR_CONN_RESET", "reset.log", "ERR_CONN_RESET"),
        ("getUserName", "user.py", "getUserName"),
        ("getusername", "user.py", "getUserName"),
        ("get_user_name", "user.py", "getUserName"),
        ("user", "user.py", "User"),
        ("192.168.1.10", "reset.log", "192.168.1.10"),
        ("3.11.7", "user.py", "3.11.7"),
        ("v3.11", "user.py", "3.11"),
        ("9fceb02d0ae598e95dc970b74767f19372d61af8", "commit.txt", "9fceb02d0ae598e95dc970b74767f19372d61af8"),
        ("9fceb02", "commit.txt", "9fceb02d0ae598e95dc970b74767f19372d61af8"),
        ("电池", "zh.txt", "电池"),
        ("会議", "ja.txt", "会議"),
        ("batteries", "battery.md", "battery"),
        ("NAIVE", "play.txt", "naïve"),
        ("not", "play.txt", "not"),
    ],
)
def test_keywords(shelf, query, expected, marked):
    hit = shelf.keyword(query)[0]
    assert names([hit]) == [expected]
    assert [hit["text"][start:end] for start, end in hit["marks"]] == [marked]


def test_a_part_finds_the_identifier_and_a_number_finds_only_itself(shelf):
    assert set(names(shelf.keyword("conn"))) == {"reset.log", "other.log"}
    assert names(shelf.keyword("192.168.1.10")) == ["reset.log"]


@pytest.mark.parametrize("mode", ["hybrid", "semantic", "keyword"])
def test_a_phrase_must_match_exactly(shelf, mode):
    for query, expected in {
        '"to be, or not"': ["play.txt"],
        "“it's the”": ["play.txt"],
        '"five seconds" power': ["battery.md"],
        '"():"': ["user.py"],
        '"seconds five"': [],
        '"five second"': [],
        '"five seconds" "tulip"': [],
    }.items():
        assert names(shelf.query(query, mode=mode)) == expected


@pytest.mark.parametrize(
    "query", ['"', '""', "'", "a AND (", "x:y~2^", "\\", '"\\E(.*"', "' OR 1=1 --", "%_", "\0", "\udcff", "🐘"]
)
def test_no_query_is_a_syntax_error(shelf, query):
    assert len(shelf.query(clean_query(query))) == (0 if "\\E" in query else len(FILES))


@pytest.mark.parametrize(
    ("text", "message"), [(" \n", "empty"), ("a" * 10_001, "limit of 10,000")], ids=["empty", "long"]
)
def test_queries_that_are_refused(text, message):
    with pytest.raises(HsearchError, match=message):
        clean_query(text)


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"globs": ["*.md"]}, {"battery.md", "invoice.md"}),
        ({"globs": ["*.md", "!work/**"]}, {"battery.md"}),
        ({"globs": ["work/*"]}, {"invoice.md"}),
        ({"globs": ["g*.txt"]}, {"garden.TXT"}),
        ({"types": ["python", ".LOG"]}, {"user.py", "reset.log", "other.log"}),
        ({"types": ["markdown"], "since": parse_since("2d")}, {"invoice.md"}),
        ({"types": ["pdf"]}, set()),
    ],
)
def test_filters_apply_before_the_cut(shelf, filters, expected):
    assert set(names(shelf.query("电池", limit=max(1, len(expected)), **filters))) == expected


def test_paths_narrow_a_search(shelf, tmp_path):
    assert names(shelf.query("battery", paths=[str(shelf.docs / "work")])) == ["invoice.md"]
    with pytest.raises(HsearchError, match="not indexed"):
        shelf.query("battery", paths=[str(tmp_path)])


def test_since():
    assert parse_since("90m") == pytest.approx(time.time() - 5400, abs=5)
    assert parse_since("2026-01-31T00:00Z") == 1769817600
    with pytest.raises(HsearchError, match="such as"):
        parse_since("01/02/2026")


@pytest.mark.parametrize(
    ("query", "weak"),
    [("asdkfj qwpeoi zzxcv", True), ("medieval siege warfare", True), ("growing flowers", False)],
)
def test_it_says_when_nothing_matched_well(shelf, query, weak):
    answer = shelf.answer(query)
    assert (answer["weak"], len(answer["hits"])) == (weak, len(FILES))


def test_a_code_is_not_padded_with_hits_that_lack_it(shelf):
    [hit] = shelf.query("9fceb02")
    assert "9fceb02" in hit["text"]
    assert not hit["weak"]
    assert shelf.query("ERR-4471-X") == []


@pytest.mark.parametrize("mode", ["hybrid", "semantic", "keyword"])
def test_one_long_file_does_not_crowd_out_the_rest(app, docs, mode):
    write(docs / "long", "".join(f"battery {n}" + " " * 4000 for n in range(700)))
    for n in range(3):
        write(docs / str(n), prose(n, 5) + "battery")
    app.index(docs)
    assert sorted(names(app.query("battery", per_file=2, mode=mode))) == ["0", "1", "2", "long", "long"]


def test_a_large_table_gets_a_vector_index_and_wide_filters_still_hold(app, docs, monkeypatch):
    monkeypatch.setattr(table, "VECTOR_INDEX_ROWS", 1000)
    for n in range(1100):
        write(docs / f"{n}.{'md' if n % 2 else 'txt'}", f"item {n}")
    write(docs / "garden.md", GARDEN)
    app.index(docs)
    assert app.current.table.indexed_rows(COLUMN_OF[WHOLE]) > 1000
    assert names(app.query("growing flowers", limit=1)) == ["garden.md"]
    hits = names(app.query("growing flowers", types=["txt"], limit=600))
    assert len(hits) == 550
    assert all(name.endswith(".txt") for name in hits)
    app.call("forget", path=str(docs / "garden.md"))
    assert "garden.md" not in names(app.query("growing flowers"))
    assert app.current.table.indexed_rows(COLUMN_OF[WHOLE]) > 1000


def test_no_stale_hit(app, docs):
    moved, edited, gone, grown = (write(docs / name, BATTERY) for name in ("moved", "edited", "gone", "grown"))
    write(docs / "next", "A battery.\n")
    app.index(docs)
    write(moved, "\n\n" + GARDEN + BATTERY)
    write(edited, BATTERY.replace("five", "nine"))
    gone.unlink()
    append(grown, GARDEN)
    answer = app.answer("backlight battery", limit=3)
    assert {(names([hit])[0], hit["start_line"]) for hit in answer["hits"]} == {("moved", 4), ("grown", 1), ("next", 1)}
    assert set(answer["behind"]) == {str(path) for path in (moved, edited, gone, grown)}


def test_context_lines(app, docs):
    lines = write(docs / "a", prose(0, 40) + BATTERY + prose(1, 40)).read_text().split("\n")
    app.index(docs)
    [hit] = app.keyword("backlight", context=2)
    assert [*hit["before"], *hit["text"].split("\n"), *hit["after"]] == lines[
        hit["start_line"] - 3 : hit["end_line"] + 2
    ]
    assert lines[hit["line"] - 1] == BATTERY.strip()


def test_reranking_sums_the_best_cosines_and_picks_the_line(app, engine, docs):
    text = write(docs / "a", INVOICE + BATTERY + GARDEN).read_text().strip()
    write(docs / "b", prose(0, 5))
    app.index(docs)
    hit = app.query("growing flowers", mode="semantic", rerank=True)[0]
    query = engine.query_tokens("growing flowers").vectors
    passage = engine.read_tokens([text])[0].vectors
    assert hit["score"] == pytest.approx(sum(max(q @ d for d in passage) for q in query), abs=1e-4)
    assert (names([hit]), hit["line"]) == (["a"], 3)


def test_a_rewritten_file_is_read_a_few_times_at_most_and_the_query_can_be_stopped(app, docs, monkeypatch):
    app.index(write(docs / "other", "A river."))
    log = write(docs / "a.log", "")
    app.index(log)
    write(log, prose(0, 20_000))
    app.read_text(log)
    write(log, prose(1, 20_000))
    readings = []
    blocks = Source.blocks
    job = Job()
    monkeypatch.setattr(Source, "blocks", lambda source: readings.append(1) or blocks(source))
    answer = app.answer("river", mode="keyword")
    assert (names(answer["hits"]), answer["behind"]) == (["other"], [str(log)])
    assert len(readings) <= 4 < answer["chunks"] / 300

    monkeypatch.setattr(Source, "blocks", lambda source: (job.cancelled.set() or block for block in blocks(source)))
    with pytest.raises(Cancelled):
        app.call("query", job, text="river", mode="keyword")


@pytest.mark.parametrize(
    ("name", "start", "rest"),
    [
        ("a.jsonl", '{"text": "A walrus', ' came."}\n'),
        ("a.log", "walrus token=zq", "8Kx7Lm2Pw9Rt4Vb6\n"),
        ("a.mbox", "From a@x.org Tue Mar  3 09:00:00 2026\nSubject: A walrus\nFrom: =?utf-8?q?Ann", "?=\n\nHi.\n"),
    ],
)
def test_what_was_half_written_is_no_hit_once_it_reads_otherwise(app, docs, name, start, rest):
    path = write(docs / name, start)
    app.index(path)
    assert app.keyword("walrus")
    append(path, rest)
    assert app.keyword("walrus") == []
    app.index()
    append(path, "\n")
    assert app.keyword("walrus")
