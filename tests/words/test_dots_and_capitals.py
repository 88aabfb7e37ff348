"""A leading dot counts in a word, and so does the capital of a name that spells a small word."""

import pytest
from support import App, names, write

from hare_cli.queries.literal import LiteralQuery
from hare_cli.queries.tokens import squeezed
from hare_cli.queries.words import query_words
from hare_cli.store.rows import NAME, Key, Row, to_arrow
from hare_cli.text.passages import Passage
from hare_cli.words.analysis import find_terms, terms_in

FILES = {
    "a.txt": "We moved the billing service to .NET last year, for a net gain in speed.",
    "b.txt": "The net was torn, so we mended the fishing net and bought another net.",
    "c.txt": "Net income rose. See example.net for the net figures.",
    "d.txt": "Will did say that the budget is too small, and that he will ask for more.",
    "e.txt": "They will say that the budget will grow. Will it? The budget will say.",
    "f.txt": "Our trip to Lisbon is in May, and we may fly.",
    "g.txt": "The trip may be long, and you may trip. May I come on the trip?",
    "h.txt": "Keep your dotfiles in git, with a .gitignore beside report.pdf.",
}


@pytest.fixture(scope="module")
def shelf(tmp_path_factory, models):
    root = tmp_path_factory.mktemp("shelf")
    for name, text in FILES.items():
        write(root / "docs" / name, text + "\n")
    app = App(root / "home", models)
    app.index(root / "docs")
    return app


def marked(hit):
    return [hit["text"][start:end] for start, end in hit["marks"]]


def stored_terms(text):
    """Return the terms that the index stores for a text, having checked that the quick analysis gives the same."""
    row = to_arrow([Row(Key(1, NAME), Passage(text, 0, 0, None), 0)], [], 2, {})
    terms = row["terms"][0].as_py().split()
    assert sorted(terms) == sorted(["|", *terms_in(text)])
    return terms


@pytest.mark.parametrize(
    "text",
    [
        *(".NET", "on .NET.", "(.net)", '".NET"', "`.NET`", "**.NET**", "C#/.NET", "~/.net/x", "a=.net", "*.net"),
        *(".NET-based", ".NET8", "non-.NET", "使用.NET开发", "\x1b[1m.NET\x1b(B", "a\n.NET", '["a",".net"]'),
    ],
)
def test_a_leading_dot_is_kept(text):
    assert {".net", "net"} <= set(stored_terms(text))
    [term] = find_terms(text, {".net"})
    assert text[term.start : term.end].lower() == ".net"


@pytest.mark.parametrize(
    "text",
    [
        *("It rose.Net income fell", "(it rose).Net", '"it rose".Net', "**rose**.Net", "by 5%.Net", "file.net"),
        *(
            "so...net",
            "so ...net",
            "so ….net",
            "0.5",
            "a .5 share",
            "./net",
            "../net",
            "文件.net",
            "a .电池",
            "f().net",
        ),
    ],
)
def test_other_dots_are_not(text):
    assert [term for term in stored_terms(text) if term.startswith(".")] == []


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("what did Will say about the budget", ["Will"]),
        ("trip in May", ["May"]),
        ("what will Will do in May?", ["Will", "May"]),
        ("should Will be asked", ["Will"]),
        ("why did Will not sign", ["Will"]),
        ("emails from Don", ["Don"]),
        ("tickets for The Who", ["Who"]),
        ("foods with vitamin A", ["A"]),
        ("Will's budget", ["Will"]),
        ("Will and Ana", ["Will"]),
        ("Will Smith", ["Will"]),
        ("Theresa May", ["May"]),
        ("Will", ["Will"]),
        ("MAY", ["May"]),
        ("Trip In May", ["May"]),
        ("What Did Will Say About The Budget", ["Will"]),
        ("WHAT DID WILL SAY ABOUT THE BUDGET", ["Will"]),
        ("Will it rain", []),
        ("Will prices rise", []),
        ("May I", []),
        ("It is cold. Will it snow", []),
        ('the song "Will you stay"', []),
        ("Why Prices Will Rise", []),
        ("WILL IT RAIN TODAY", []),
        ("clients MAY retry", []),
        ("what did I say", []),
        ("why Can't it start", []),
        ("review of The Hobbit", []),
        ("fix Could not resolve host", []),
        ("what is No such file", []),
        ("How To Log In", []),
        ("paid on 15 May", []),
        ("ask Will*", []),
        ("will", []),
    ],
)
def test_the_names_in_a_query(query, expected):
    assert [word.term for word in query_words(query) if word.is_a_name] == expected


@pytest.mark.parametrize(
    ("text", "has_a_name"),
    [
        ("I asked Will that.", True),
        ("Will thinks so.", True),
        ("Will, can you come?", True),
        ("WILL: I agree.", True),
        ("# May", True),
        ("Actor Will Smith", True),
        ("notes/Will_2024.md", True),
        ("We saw (The) Who.", True),
        ("It will rain.", False),
        ("Will Ana come?", False),
        ("Done. Will be fixed.", False),
        ("May the best team win.", False),
        ("What We Will Do", False),
        ("Clients MAY retry.", False),
        ("Willow and William", False),
    ],
)
def test_the_names_in_a_passage(text, has_a_name):
    assert bool({"Will", "May", "Who"} & set(stored_terms(text))) == has_a_name


@pytest.mark.parametrize("mode", ["keyword", "hybrid"])
@pytest.mark.parametrize(
    ("query", "first", "marks"),
    [
        (".NET", "a.txt", [".NET"]),
        (".gitignore", "h.txt", [".gitignore"]),
        ("gitignore", "h.txt", ["gitignore"]),
        ("dotfiles", "h.txt", ["dotfiles"]),
        (".pdf", "h.txt", ["pdf"]),
        (".gitignroe", "h.txt", ["gitignore"]),
        ("what did Will say about the budget", "d.txt", ["Will", "say", "budget"]),
        ("trip in May", "f.txt", ["trip", "May"]),
        ("TRIP IN MAY", "f.txt", ["trip", "May"]),
        ("Will", "d.txt", ["Will"]),
    ],
)
def test_ranking_and_marks(shelf, mode, query, first, marks):
    hit = shelf.query(query, mode=mode)[0]
    assert (names([hit]), marked(hit)) == ([first], marks)


def test_a_bare_word_finds_both_and_a_minus_leaves_out_the_dotted_one(shelf):
    assert sorted(names(shelf.keyword("net"))) == ["a.txt", "b.txt", "c.txt"]
    assert sorted(names(shelf.keyword("net -.NET"))) == ["b.txt", "c.txt"]


@pytest.mark.parametrize("typing", [False, True])
def test_the_verb_is_never_marked_for_the_name(shelf, typing):
    hits = shelf.keyword("budget of Will", typing=typing)
    assert [marked(hit) for hit in hits] == [["Will", "budget"], ["budget", "budget"]]


@pytest.mark.parametrize(
    ("query", "found", "missed"),
    [
        (".NET", "the .NET runtime died", "NET is down"),
        ("read .env", "read /app/.env", "read env"),
        ("read -.env", "read env", "read /app/.env"),
        ("call from Will", "a call from Will", "a call will come"),
    ],
)
def test_standing_queries_agree(query, found, missed):
    literal = LiteralQuery(query, "keyword")

    def matches(text):
        return literal.allows(text, squeezed(text)) and literal.has_all_words(text, squeezed(text))

    assert (matches(found), matches(missed)) == (True, False)
