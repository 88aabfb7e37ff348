import random

import pytest
from support import names, write

from hare_cli.text.asked import forms_of, query_words
from hare_cli.text.words import analyse, find_terms, terms_in

PIECES = ["getUserName", "ERR_CONN_RESET", "v3.11.7", "Cafés", "naïve", "ﬁle", "Straße", "电池耗尽", "हिन्दी", "it's"]
PIECES += ["\x1b[31mred\x1b[0m", "(a.b)", "9fceb02d0a"]


def test_terms_carry_their_offsets():
    text = "\x1b[31mCafés\x1b[0m of getUser"
    found = [(term.text, text[term.start : term.end]) for term in analyse(text)]
    assert found == [("cafe", "Cafés"), ("of", "of"), ("getus", "getUser"), ("get", "get"), ("user", "User")]


@pytest.mark.parametrize("seed", range(20))
def test_the_index_the_query_and_the_marks_agree(seed):
    rng = random.Random(seed)
    text = "".join(rng.choice(PIECES) + rng.choice([" ", "\n", ", ", "-", "/"]) for _ in range(12))
    terms = list(analyse(text))
    assert sorted(terms_in(text)) == sorted(term.text for term in terms)
    assert forms_of(query_words(text)) <= {term.text for term in terms}
    assert sorted(find_terms(text, frozenset(term.text for term in terms))) == sorted(terms)


def test_whatever_keywords_find_is_marked_and_is_found_as_a_phrase(app, docs):
    for n, piece in enumerate(PIECES):
        write(docs / str(n), f"before {piece} after\n")
    app.index(docs)
    for word, n in {"conn": 1, "cafés": 3, "ﬁle": 5, "straße": 6, "电池": 7, "हिन्दी": 8, "red": 10}.items():
        for query in (word, f'"{word}"'):
            [hit] = app.keyword(query)
            assert (names([hit]), [hit["text"][a:b].lower() for a, b in hit["marks"]]) == ([str(n)], [word])
    assert app.query('"caf"') == app.query('"हिन"') == []
