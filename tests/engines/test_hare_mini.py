import copy
import json
import random

import numpy as np
import pytest
import torch
from checkpoints import without_pooling
from support import BATTERY, DATA, GARDEN, INVOICE, cosine, prose

from hare_cli.engines.load import load
from hare_cli.engines.protocol import Run
from hare_cli.engines.recurrent.packing import Packing
from hare_cli.engines.spec import Spec

EXPECTED = json.loads((DATA / "hare-mini-expected.json").read_text())


def test_its_layers_give_the_prototypes_vectors(tmp_path):
    engine = load(Spec(model=str(without_pooling(tmp_path / "weights"))), "cpu", print)
    [encoded] = engine.encode([Run([chunk["text"] for chunk in EXPECTED["chunks"]])])
    assert encoded.tokens == sum(len(chunk["ids"]) for chunk in EXPECTED["chunks"])
    np.testing.assert_allclose(encoded.vectors, [chunk["vector"] for chunk in EXPECTED["chunks"]], atol=1e-4)
    np.testing.assert_allclose(
        engine.encode_queries([EXPECTED["query"]["text"]])[0], EXPECTED["query"]["vector"], atol=1e-4
    )


def test_a_state_resumes_exactly_and_runs_in_a_batch_do_not_meet(engine):
    [whole] = engine.encode([Run([GARDEN, INVOICE, BATTERY])])
    [first] = engine.encode([Run([GARDEN, INVOICE])])
    _, resumed, alone = engine.encode([Run([prose(1, 9)]), Run([BATTERY], first.state), Run([BATTERY])])
    assert len(first.state) == (2 * 12 * 32 * 32 + 384 + 8192) * 4
    np.testing.assert_allclose(resumed.vectors[0], whole.vectors[2], atol=1e-5)
    assert np.abs(alone.vectors[0] - whole.vectors[2]).max() > 1e-3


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
def test_it_forgets_within_the_memory_that_its_config_claims(engine, line):
    rng = random.Random(0)
    chunks = ["".join(line(rng) for _ in range(8)) for _ in range(60)]
    counts = np.array(engine.count_tokens(chunks)) + 2
    needed = int(np.searchsorted(np.cumsum(counts[-2::-1]), engine.memory)) + 1
    far, near = engine.encode([Run([BATTERY * 9, GARDEN * 9, *chunks]), Run(chunks[-needed - 1 :])])
    assert cosine(far.vectors[-1], near.vectors[-1]) > 0.99995


def test_half_precision_as_on_a_gpu_stays_within_the_first_promise(engine):
    half, run = copy.deepcopy(engine), Run([prose(0, 8), BATTERY])
    half._encoder.half()
    pairs = zip(half.encode([run])[0].vectors, engine.encode([run])[0].vectors, strict=True)
    assert min(cosine(*pair) for pair in pairs) > 0.9999


def test_padded_attention_equals_packed_attention():
    packing = Packing([[[1] * 5, [1] * 2], [[1] * 9]], torch.device("cpu"))
    q, k, v = torch.randn(3, 16, 4, 8)
    torch.testing.assert_close(packing.attend_padded(q, k, v), packing.attend(q, k, v))
