"""One line of a long note is found by its windows."""

import numpy as np
import pytest
from support import BATTERY, GARDEN, INVOICE, names, prose, write

from hare_cli.engines.protocol import WHOLE, WINDOWS, Run
from hare_cli.engines.tokens import unit_rows
from hare_cli.engines.windows import codes_of, estimated_cosines, mean_of, window_codes
from hare_cli.store.rows import PLAIN_COLUMNS
from hare_cli.store.snapshot import Filter, Snapshot

LINE = "The vet said that the cat needs a tooth pulled."


def test_a_line_among_other_subjects_is_nearest_by_its_windows_though_not_by_its_passages_vector(app, engine, docs):
    write(docs / "1", f"{INVOICE}{BATTERY}{LINE}\n{GARDEN}{prose(0, 6)}")
    write(docs / "2", "Our dog was at the animal clinic.\n")
    app.index(docs)
    question = "a kitten needs a tooth out"
    [vector] = engine.encode_queries([question])
    [code] = codes_of(mean_of(engine.query_tokens(question).vectors), engine.width)
    snapshot = app.current.snapshot()
    addresses = snapshot.nearest(vector, Filter(), 1) + snapshot.nearest_windows(code, Filter(), 1)
    rows = snapshot.fetch(addresses, PLAIN_COLUMNS)
    assert [LINE in rows[address].passage.text for address in addresses] == [False, True]
    assert snapshot.nearest_windows(code, Filter(unwanted=["vet|dog"]), 1) == []
    every_row = snapshot.nearest(vector, Filter(), 10)
    assert snapshot.nearest_windows_among(code, every_row, 5) == snapshot.nearest_windows(code, Filter(), 5)
    assert snapshot.nearest_windows_among(code, [], 5) == []


def test_a_large_index_compares_only_the_windows_of_its_nearest_passages(app, docs, monkeypatch):
    write(docs / "1", f"{INVOICE}{BATTERY}{LINE}\n{GARDEN}{prose(0, 6)}")
    write(docs / "2", "Our dog was at the animal clinic.\n")
    app.index(docs)
    expected = app.query("a kitten needs a tooth out", rerank=False)
    monkeypatch.setattr("hare_cli.search.retrieve._MOST_SCANNED_FOR_WINDOWS", 1)
    monkeypatch.delattr(Snapshot, "nearest_windows")
    assert app.query("a kitten needs a tooth out", rerank=False) == expected


def test_the_rest_of_a_question_picks_the_passage_of_the_file_that_it_names(app, docs):
    about = "Kestrel is a model for pictures. We compare Kestrel with other models, and Kestrel does well.\n"
    answer = "We train for 300 epochs, in batches of 4,096, with a linear warm-up.\n"
    sections = [about * 2, prose(0, 4), answer, about]
    write(docs / "Kestrel.md", "".join(f"# Part {n}\n{text}" for n, text in enumerate(sections)))
    write(docs / "Osprey.md", "# Training\nWe use a batch size of 256.\n")
    app.index(docs)
    for rerank in (None, False):
        assert "4,096" in app.query("what batch size did Kestrel use", rerank=rerank)[0]["text"]


def test_a_passage_with_no_windows_is_ranked_beside_those_that_have_them(app, docs):
    write(docs / "app.log", "".join(f"2024-03-01 10:00:0{n} ERROR the disk is full\n" for n in range(9)))
    write(docs / "garden", GARDEN)
    app.index(docs)
    assert {key[0][-3:]: WINDOWS in vectors for key, _, vectors in app.snapshot()} == {"log": False, "den": True}
    hit = app.query("out of storage space")[0]
    assert (names([hit]), hit["weak"]) == (["app.log"], False)


def test_windows_are_made_only_on_request_and_each_is_nearest_to_its_own_words(shipped):
    text = f"{INVOICE}{BATTERY}{GARDEN}".strip()
    [plain], [with_windows] = (shipped.encode([Run([text], with_windows=wanted)]) for wanted in (False, True))
    assert list(plain.sets[0]) == [WHOLE]
    codes = with_windows.sets[0][WINDOWS]
    assert codes.shape[1] == shipped.width // 8
    queries = np.array([shipped.query_tokens(words).vectors.mean(0) for words in (INVOICE, BATTERY, GARDEN)])
    first, middle, last = estimated_cosines(codes, unit_rows(queries), shipped.width).argmax(0)
    assert first < middle < last


@pytest.mark.parametrize(("tokens", "windows"), [(0, 1), (1, 1), (16, 1), (17, 2), (24, 2), (25, 3), (254, 31)])
def test_the_windows_cover_every_token(tokens, windows):
    codes = window_codes(np.eye(tokens, 256, dtype=np.float32), 256)
    assert len(codes) == windows
    assert np.unpackbits(codes, axis=1).any(0).sum() == tokens


@pytest.mark.parametrize(("tokens_width", "width"), [(384, 384), (100, 100), (300, 384)])
def test_codes_estimate_cosines(tokens_width, width):
    random = np.random.default_rng(0)
    vectors = unit_rows(random.standard_normal((200, tokens_width), np.float32))
    others = unit_rows(vectors + unit_rows(random.standard_normal(vectors.shape, np.float32)))
    errors = estimated_cosines(codes_of(vectors, width), others, width) - vectors @ others.T
    assert abs(errors.diagonal().mean()) < 0.02
    assert errors.std() < 0.8 / tokens_width**0.5
