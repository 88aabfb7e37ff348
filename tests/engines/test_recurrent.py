"""hare-mini and hare-small, on their real weights."""

import copy
import json
import random
import subprocess
import sys

import numpy as np
import pytest
import torch
from checkpoints import without_pooling
from support import BATTERY, DATA, GARDEN, INVOICE, cosine, names, prose, write

from hare_cli.engines.load import load
from hare_cli.engines.models import shipped_folder
from hare_cli.engines.protocol import WHOLE, Run
from hare_cli.engines.recurrent.arrays.encoder import ArrayEncoder
from hare_cli.engines.recurrent.arrays.relay import Relay
from hare_cli.engines.recurrent.config import Config
from hare_cli.engines.recurrent.engine import base_of
from hare_cli.engines.recurrent.on_torch import OnTorch
from hare_cli.engines.recurrent.packing import Packing
from hare_cli.engines.spec import EngineError, Spec
from hare_cli.kernels.arrays.processor import processor

MIXED = [prose(0, 14), BATTERY, "Ja.", "Die Rechnung für die Küche ist im März fällig. 发票三月到期。", prose(1, 9), ""]


def views(encoded):
    """Gives the passages' views, as [view, passage, width]."""
    return np.array([vectors[WHOLE][[0, -1]] for vectors in encoded.sets]).swapaxes(0, 1)


def on(kind, engine):
    """Gives the same engine on another backend."""
    other = copy.copy(engine)
    folder = shipped_folder(engine.spec.engine)
    base = base_of(folder, print)
    other.backend = OnTorch(folder, base, "cpu") if kind is OnTorch else ArrayEncoder(folder, base, Config.read(folder))
    return other


def assert_gives_what_is_expected(engine, name):
    expected = json.loads((DATA / f"{name}-expected.json").read_text())
    [encoded] = engine.encode([Run([passage["text"] for passage in expected["chunks"]])])
    assert encoded.tokens == sum(len(passage["ids"]) for passage in expected["chunks"])
    np.testing.assert_allclose(views(encoded)[0], [passage["vector"] for passage in expected["chunks"]], atol=1e-4)
    query = expected["query"]
    np.testing.assert_allclose(engine.encode_queries([query["text"]])[0], query["vector"], atol=1e-4)


def test_hare_minis_layers_give_the_prototypes_vectors(tmp_path):
    engine = load(Spec(model=str(without_pooling(tmp_path / "weights"))), "cpu", print)
    assert_gives_what_is_expected(engine, "hare-mini")


def test_every_arithmetic_gives_what_pytorch_gives(shipped, monkeypatch):
    monkeypatch.setenv("HSEARCH_ARITHMETIC", "float32")
    defining = on(OnTorch, shipped)
    floats = on(ArrayEncoder, shipped)
    expected, exact, quick = (engine.encode([Run(MIXED)])[0] for engine in (defining, floats, shipped))
    np.testing.assert_allclose(views(exact), views(expected), atol=2e-4)
    agreement = (views(quick) * views(expected)).sum(2)
    # Without VNNI the weights have 7 bits, which doubles the rounding error.
    assert agreement.mean() > (0.999 if processor().has_vnni else 0.998)
    assert agreement.min() > 0.997
    if shipped.spec.engine == "hare-small":
        assert_gives_what_is_expected(floats, "hare-small")

    # An index that moves to another machine goes on from its states.
    moved = [Run([GARDEN], encoded.state) for encoded in (expected, quick)]
    for engine in (defining, shipped):
        assert cosine(*(encoded.vectors[0] for encoded in engine.encode(moved))) > 0.999

    defining.backend.encoder.half()  # as on a GPU
    halves = defining.encode([Run(MIXED[1:4])])[0]
    assert (views(halves) * views(floats.encode([Run(MIXED[1:4])])[0])).sum(2).min() > 0.999


def test_one_token_said_over_and_over_does_not_overflow_half_precision(shipped):
    halves = on(OnTorch, shipped)
    halves.backend.encoder.half()  # as on a GPU
    run = Run([". " * 250, ". " * 250, GARDEN])
    [found], [expected] = halves.encode([run]), shipped.encode([run])
    assert np.isfinite(np.frombuffer(found.state, np.float16)).all()
    assert cosine(found.vectors[-1], expected.vectors[-1]) > 0.99


def test_vectors_are_the_same_wherever_a_run_pauses_and_however_many_threads_share_it(shipped, monkeypatch):
    if shipped.backend.arithmetic != "int8":
        pytest.skip("BLAS may round otherwise in another batch")
    texts = [prose(n, n * 5 % 16) for n in range(12)]
    [whole] = shipped.encode([Run(texts)])
    monkeypatch.setenv("OMP_NUM_THREADS", "5")
    monkeypatch.setattr(shipped.backend, "_relay", Relay())
    [first] = shipped.encode([Run(texts[:5])])
    _, resumed, alone = shipped.encode([Run([GARDEN, INVOICE]), Run(texts[5:], first.state), Run(texts[5:])])
    np.testing.assert_array_equal(np.concatenate([first.vectors, resumed.vectors]), whole.vectors)
    assert resumed.state == whole.state and len(whole.state) == 2 * shipped.backend.state_size
    assert np.abs(alone.vectors[0] - whole.vectors[5]).max() > 1e-3


def test_a_thread_that_fails_holds_up_no_other(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")

    def work(leg):
        if leg.passages[0][0] == 0:
            raise MemoryError
        with leg.turn():
            done.append(leg.passages[0][0])

    done = []
    relay = Relay()
    with pytest.raises(MemoryError):
        relay.run(work, [[[n] * 200 for n in range(3)]])
    assert relay.run(lambda leg: leg.runs, [[[1] * 200], [[1], [2]], [[3]]]) == [[0], [1, 1, 2]]


def test_an_unknown_arithmetic_is_refused(monkeypatch):
    monkeypatch.setenv("HSEARCH_ARITHMETIC", "int4")
    with pytest.raises(EngineError, match="int4: this processor can do float32"):
        load(Spec(), "cpu", print)


def test_indexing_and_searching_import_neither_torch_nor_transformers(docs):
    write(docs / "a", BATTERY)
    script = (
        "import sys; from hare_cli.api import Hsearch\n"
        "client = Hsearch(resident=False, device='cpu'); client.index('.'); assert client.search('saving power').hits\n"
        "print(*{'torch', 'transformers', 'numba'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=docs, text=True).split() == ["numba"]


def test_a_passage_that_changes_the_subject_is_not_dragged_by_the_one_before(shipped):
    [query] = shipped.encode_queries(["when to plant flowers"])
    after, alone = shipped.encode([Run([BATTERY * 3, INVOICE, GARDEN]), Run([GARDEN])])
    assert (after.sets[2][WHOLE] @ query).max() > alone.vectors[0] @ query - 0.015
    assert [len(vectors[WHOLE]) for vectors in after.sets] == [1, 2, 2]  # Nothing comes before the first.


def test_a_search_takes_the_better_view_after_a_rename_too(app, engine, docs):
    write(docs / "1", f"{BATTERY * 9}\n{GARDEN * 9}\n{INVOICE * 9}")
    app.index(docs)
    for name in "23":
        next(docs.iterdir()).rename(docs / name)
        assert app.index()["chunks_encoded"] == 0
        texts = [passage.text for _, passage, _ in app.snapshot()]
        [query] = engine.encode_queries(["battery"])
        [encoded] = engine.encode([Run(texts)])
        hits = app.query("battery", mode="semantic", per_file=9)
        assert set(names(hits)) == {name} and len(texts) > 1
        expected = dict(zip(texts, (views(encoded) @ query).max(0), strict=True))
        assert {hit["text"]: hit["score"] for hit in hits} == pytest.approx(expected, abs=0.003)


def test_a_passage_is_found_by_what_came_before_it(engine):
    subjects = {
        "backlight": "Anna: Next is the backlight. The display's backlight is bright, and people like it in the dark.",
        "alarm": "Anna: Next is the alarm. The burglar alarm's siren is loud, and the neighbours keep complaining.",
        "pump": "Anna: Next is the water pump. The pump fills the tank quickly, and then it just keeps going.",
    }
    vague = "Ben: Yeah, okay, so, we will switch it off after five seconds.\nAnna: Right, I think that's fine."
    same = np.stack([one.vectors[1] for one in engine.encode([Run([before, vague]) for before in subjects.values()])])
    scores = engine.encode_queries([f"when does the {subject} turn off" for subject in subjects]) @ same.T
    others = scores[~np.eye(3, dtype=bool)].reshape(3, 2).max(1)
    assert (scores.diagonal() > others + 0.05).all()


@pytest.mark.parametrize(
    "line",
    [
        lambda rng: prose(rng.random(), 1),
        lambda rng: f"2026-01-05 12:{rng.randrange(60):02} INFO worker={rng.randrange(9)} took {rng.random():.3f}s\n",
        lambda rng: f"{rng.random():.5f},{rng.randrange(999)}\n",
        lambda rng: "ha " * 10,
    ],
    ids=["prose", "log", "numbers", "one word"],
)
def test_it_forgets_within_the_memory_that_its_config_claims(shipped, line):
    engine = shipped
    rng = random.Random(0)
    passages = ["".join(line(rng) for _ in range(8)) for _ in range(26)]
    counts = np.array(engine.count_tokens(passages)) + 2
    needed = int(np.searchsorted(np.cumsum(counts[-2::-1]), engine.memory)) + 1
    far, near = engine.encode([Run([BATTERY * 9, GARDEN * 9, *passages]), Run(passages[-needed - 1 :])])
    assert cosine(far.vectors[-1], near.vectors[-1]) > 0.9993


def test_one_word_over_and_over_leaves_the_state_finite(shipped):
    [encoded] = shipped.encode([Run(["ha " * 250] * 12)])
    assert np.isfinite(np.frombuffer(encoded.state, np.float16)).all() and np.isfinite(encoded.vectors).all()


def test_padded_attention_equals_packed_attention():
    packing = Packing([[[1] * 5, [1] * 2], [[1] * 9]], torch.device("cpu"))
    q, k, v = torch.randn(3, 16, 4, 8)
    torch.testing.assert_close(packing.attend_padded(q, k, v), packing.attend(q, k, v))
