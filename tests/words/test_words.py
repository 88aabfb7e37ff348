import random

import pytest
from support import names, write

from hare_cli.queries.words import forms_of, query_words
from hare_cli.store.rows import NAME, Key, Row, to_arrow
from hare_cli.text.passages import Passage
from hare_cli.words.analysis import analyse, find_terms, terms_in

PIECES = ["getUserName", "ERR_CONN_RESET", "v3.11.7", "Cafés", "naïve", "ﬁle", "Straße", "电池耗尽", "हिन्दी", "it's"]
PIECES += ["\x1b[31mred\x1b[0m", "(a.b)", "9fceb02d0a", "C++", "1,250.00", "47,80", "15 June 2025"]
PIECES += ["2025-06-15T10:00", "YD17 KXR", "+44 113 496 0721", "--dry-run", "U.S.", "IT", "Müller", "ร้านกาแฟ", "סֵפֶר"]
PIECES += ["li\x1b[1mb\x1b(B\x1b[mz", "don’t", "co\u00adop", "İZMİR", "1\u00a0250,00", "٢٠٢٥", "\u0301", "e-mail", "x²"]
PIECES += ["ﾃﾞｰﾀ", "2022年7月8日", "IBAN DE89 3704", ".NET", "(.env)", "so...on", "Will", "in May", "The Who", "WILL"]


def test_terms_carry_their_offsets():
    text = "\x1b[31mCafés\x1b[0m of getUser"
    found = [(term.text, text[term.start : term.end]) for term in analyse(text)]
    assert found == [("cafe", "Cafés"), ("of", "of"), ("getus", "getUser"), ("get", "get"), ("user", "User")]


@pytest.mark.parametrize("seed", range(60))
def test_the_index_the_query_and_the_marks_agree(seed):
    rng = random.Random(seed)
    text = "".join(rng.choice(PIECES) + rng.choice([" ", "\n", ", ", "-", "/"]) for _ in range(12))
    terms = list(analyse(text))
    assert sorted(terms_in(text)) == sorted(term.text for term in terms)
    assert forms_of(query_words(text)) <= {term.text for term in terms}
    row = to_arrow([Row(Key(1, NAME), Passage(text, 0, 0, None), 0)], [], 2, {})
    assert sorted(row["terms"][0].as_py().split()) == sorted(["|", *terms_in(text)])
    assert sorted(find_terms(text, frozenset(term.text for term in terms))) == sorted(terms)


def test_whatever_keywords_find_is_marked_and_is_found_as_a_phrase(app, docs):
    for n, piece in enumerate(PIECES[:13]):
        write(docs / str(n), f"before {piece} after\n")
    app.index(docs)
    for word, n in {"conn": 1, "cafés": 3, "ﬁle": 5, "straße": 6, "电池": 7, "हिन्दी": 8, "red": 10}.items():
        for query in (word, f'"{word}"'):
            [hit] = app.keyword(query)
            assert (names([hit]), [hit["text"][a:b].lower() for a, b in hit["marks"]]) == ([str(n)], [word])
    assert app.query('"caf"') == app.query('"हिन"') == []


def finds(query, text):
    """Whether the text has every word of the query."""
    return all(not set(terms_in(text)).isdisjoint(word.forms) for word in query_words(query))


@pytest.mark.parametrize(
    ("query", "found", "missed"),
    [
        ("C++", ["in C++,", "c++17"], ["vitamin C", "C#"]),
        ("C#", ["C#."], ["C", "C++", "c#b"]),
        ("C", ["in C."], ["C++", "C#"]),
        ("notepad", ["Notepad++"], []),
        ("ספר", ["סֵפֶר"], ["ספל"]),
        ("احمد", ["أَحْمَد", "أحمـــد"], ["محمد"]),
        ("οδος", ["ΟΔΌΣ"], []),
        ("еще", ["ещё", "еще\u0301"], []),
        ("мой", ["Мой"], ["мои"]),
        ("किताब", ["नई किताब।"], ["कताब", "कातिब"]),
        ("กาแฟ", ["ร้านกาแฟเปิด"], ["แมวของฉัน"]),
        ("izmir", ["İZMİR", "İzmir'de", "IZMIR"], []),
        ("Müller", ["Muller", "Mueller", "MÜLLER"], ["Miller"]),
        ("mueller", ["Müller"], []),
        ("office", ["oﬃce", "of\u00adfice", "ｏｆｆｉｃｅ"], []),
        ("libquartz", ["\x1b[0;38:5:185mlibquartz", "lib\x1b[01;31m\x1b[Kquartz", "#033[1mlibquartz"], []),
        ("47,80", ["47,80 EUR", "€47.80", "x,47.8,y"], ["47 und 80", "80,47", "147,80"]),
        ("1,250.00", ["1250.00", "1.250,00", "1'250.00", "1 250,00", "£1,250"], ["250.00", "1,251.00"]),
        ("1036.40", ["£1,036.40"], ["1036"]),
        ("1250", ["1,250.50"], ["12.50"]),
        ("2025-06-15", ["15/06/2025", "6/15/25", "15.06.2025", "June 15th, 2025", "15. Juni 2025"], ["2025-06-16"]),
        ("2025-06-15", ["IMG_20250615", "2025-06-15T10:00", "15/Jun/2025:10"], ["2025 06 15 x", "2024-06-15"]),
        ("10 april", ["2025-04-10", "April 10"], ["2025-04-11"]),
        ("march 2025", ["2025-03-09"], ["2024-03-09"]),
        ("01134960721", ["0113 496 0721", "(0113) 496-0721", "+44 113 496 0721"], ["0113 496 0722"]),
        ("yd17kxr", ["YD17 KXR", "YD17-KXR"], []),
        ("2025", ["٢٠٢٥"], []),
        ("データ", ["ﾃﾞｰﾀを保存"], ["ﾃｰﾀ"]),
        ("2022-07-08", ["于2022年7月8日", "2022년 7월 8일"], ["2022年8月7日"]),
        ("DE89370400440532013000", ["IBAN DE89 3704 0044 0532 0130 00"], []),
        ("IT budget", ["the IT budget"], ["it is a budget"]),
        ("WHO", ["the WHO said", "W.H.O."], ["who said"]),
        ("O'Brien", ["O’Brien", "obrien"], []),
        ("wifi", ["Wi-Fi"], []),
        ("--dry-run", ["use --dry-run"], ["a dry run"]),
    ],
)
def test_a_word_is_found_however_it_is_written(query, found, missed):
    assert [text for text in (*found, *missed) if finds(query, text)] == found
