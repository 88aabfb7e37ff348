import huggingface_hub
import numpy as np
import pytest
import torch
from checkpoints import tiny_base
from support import BATTERY, GARDEN, INVOICE

from hare_cli.engines.load import load
from hare_cli.engines.protocol import Run
from hare_cli.engines.recurrent.bodies import load_body
from hare_cli.engines.recurrent.packing import Packing
from hare_cli.engines.spec import EngineError, Spec
from hare_cli.engines.training import assess
from hare_cli.engines.training.recipe import Recipe
from hare_cli.engines.training.surgery import student_for
from hare_cli.engines.training.workplace import Workplace

KINDS = {"bert": {}, "modernbert": {"local_attention": 8}}


@pytest.mark.parametrize("kind", KINDS)
def test_an_uncut_body_gives_what_transformers_gives(kind, tmp_path):
    body = load_body(tiny_base(tmp_path, kind, **KINDS[kind]))
    passages = [torch.randint(2, 500, [length]).tolist() for length in (30, 3, 11)]
    packing = Packing([passages], torch.device("cpu"))
    x = body.embed(packing)
    for n in range(body.depth):
        x = body.finish(n, x, body.attend(n, body.prepare(n, x), packing))
    expected = torch.cat([body.model(torch.tensor([passage])).last_hidden_state[0] for passage in passages])
    torch.testing.assert_close(x, expected, atol=1e-4, rtol=1e-4)


def test_the_chosen_layers_start_from_q_k_v_and_o(tmp_path):
    encoder = student_for(Recipe(str(tiny_base(tmp_path)), layers=[2, 0]), print).encoder
    assert encoder.config.layers == [0, 2]
    attention = encoder.body.model.encoder.layer[2].attention
    layer = encoder.layers["2"]
    x = torch.randn(5, 32)
    theirs = [project(x) for project in (attention.self.query, attention.self.key, attention.self.value)]
    torch.testing.assert_close((layer.rkv(x), layer.out(x)), (torch.cat(theirs, 1), attention.output.dense(x)))
    assert encoder.config.replaced["layers.2.out"] == ["encoder.layer.2.attention.output.dense"]


@pytest.mark.parametrize(
    ("options", "layers", "message"),
    [({}, [3], "layers 0 to 2"), ({"num_attention_heads": 4}, None, "heads of 8"), ({"kind": "electra"}, None, "only")],
)
def test_a_base_that_does_not_fit_is_refused(tmp_path, options, layers, message):
    with pytest.raises(EngineError, match=message):
        student_for(Recipe(str(tiny_base(tmp_path, **options)), layers), print)


def test_modernbert_gets_the_cards_pattern_and_resumes(tmp_path):
    recipe = Recipe("answerdotai/ModernBERT-base")
    try:
        huggingface_hub.hf_hub_download(recipe.base, "config.json")
    except OSError:
        pytest.skip(f"{recipe.base} can't be downloaded here")
    student = student_for(recipe, print)
    encoder = student.encoder
    assert encoder.config.layers == [1, 2, 4, 5, 7, 8, 10, 11, 13, 14, 16, 17, 19, 20]
    assert (encoder.body.depth, encoder.matrices) == (22, (14, 12, 64, 64))
    assert torch.equal(encoder.layers["20"].rkv.weight, encoder.body.model.layers[20].attn.Wqkv.weight)

    Workplace(tmp_path, recipe).finish(student, encoder.config)
    engine = load(Spec(model=str(tmp_path)), "cpu", print)
    whole, first, alone = engine.encode([Run([GARDEN, INVOICE, BATTERY]), Run([GARDEN, INVOICE]), Run([BATTERY])])
    [resumed] = engine.encode([Run([BATTERY], first.state)])
    np.testing.assert_allclose(resumed.vectors[0], whole.vectors[2], atol=1e-3)
    assert np.abs(alone.vectors[0] - whole.vectors[2]).max() > 1e-3


@pytest.mark.parametrize(("rate", "expected"), [(9.0, 512), (-30.0, None)])
def test_memory_is_measured(tmp_path, rate, expected):
    student = student_for(Recipe(str(tiny_base(tmp_path))), print)
    encoder = student.encoder
    with torch.no_grad():
        encoder.pooling.span = 8
        for layer in encoder.layers.values():
            layer.gates_up.bias[:32] = rate  # the forward decay; nothing is erased
            layer.gates_up.bias[64:96] = -30
            layer.norm_weight.fill_(9)
    assert assess.memory_of(student, [GARDEN * 3, INVOICE * 3, BATTERY * 2]) == expected
