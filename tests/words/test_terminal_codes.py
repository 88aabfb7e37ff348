"""A character-set escape is a colour code wherever those are stripped or hidden."""

import pytest
from support import names, write

from hare_cli.logs.events import events_in
from hare_cli.queries.tokens import Phrase, Token, squeezed
from hare_cli.screen.terminal import safe_text
from hare_cli.text.passages import Passage
from hare_cli.text.redrawing import last_drafts
from hare_cli.text.secrets.masks import mask
from hare_cli.words.analysis import terms_in
from hare_cli.words.folding import without_codes

ESCAPES = ["\x1b(B", "\x1b(0", "\x1b)0", "\x1b*B", "\x1b+B", "\x1b-A", "\x1b$B", "\x1b$(D", "\x1b%G", "\x1b(%5", "\x0f"]
WRITTEN_OUT = ["#033(B", "^[(B"]
LINE = "2025-06-15 10:00:01 ERROR{0} {0}disk{0} {0} is fu{0}ll, code{0}=28"
PLAIN = LINE.format("")


@pytest.mark.parametrize("code", ESCAPES + WRITTEN_OUT)
def test_terms_encoded_text_templates_and_alerts_ignore_it(code):
    line = LINE.format(code)
    assert terms_in(line) == terms_in(PLAIN)
    assert Passage(line, 1, 0, None).encoded == PLAIN
    assert [event.wording for event in events_in(line)] == [event.wording for event in events_in(PLAIN)] != []
    for matcher in (Phrase("error disk is"), Token("full"), Token("dis*"), Token("code=28")):
        assert matcher.is_in(line, squeezed(line)), matcher.typed


@pytest.mark.parametrize("code", ESCAPES)
def test_the_screen_the_masks_and_the_cursor_ignore_it(code):
    assert safe_text(LINE.format(code)) == PLAIN
    assert "swordfish" not in mask(f"password{code}={code}swordfish")[0]
    assert without_codes(last_drafts(f"at 10%{code}\b\b\b99%")) == "at 99%"


def test_a_phrase_is_found_through_it(app, docs):
    for number, code in enumerate(ESCAPES + WRITTEN_OUT):
        write(docs / f"{number}.txt", (LINE.format(code) + "\n") * 3)
    app.index(docs)
    for query in ('"disk is"', '"error disk"'):
        assert len(set(names(app.keyword(query, limit=50)))) == len(ESCAPES + WRITTEN_OUT)


def test_the_longest_loose_phrase_still_compiles(app, docs):
    phrase = " ".join(["a b"] * 75)
    write(docs / "a.txt", phrase + "\n")
    app.index(docs)
    assert names(app.keyword(f'"{phrase}"')) == ["a.txt"]


@pytest.mark.parametrize("text", ["^[(a-z]+", "^[(0-9)]", "^[-A-Z]", "color: #033)", "(B)"])
def test_text_that_only_looks_like_one_stays(text):
    assert without_codes(text) == text
