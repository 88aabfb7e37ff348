import io
import json
import os
import pty
import shutil

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from checkpoints import drop_weight, tiny_hare, tiny_hrm
from sentence_transformers import SentenceTransformer
from support import BATTERY, GARDEN, INVOICE, App, append, assert_same_index, cosine, names, prose, why, write
from transformers import AutoModelForCausalLM, AutoTokenizer

from hare_cli.engines import checkpoint, hrm
from hare_cli.engines.load import load
from hare_cli.engines.protocol import WINDOWS, Run
from hare_cli.engines.spec import ConsentNeeded, EngineError, Spec
from hare_cli.errors import HsearchError
from hare_cli.system.settings import Settings

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def identity(folder):
    return checkpoint.find(Spec(model=str(folder)), print).identity


def trusted(engine, folder, **options):
    return load(Spec(engine, str(folder), trusted=identity(folder), **options), "cpu", print)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("checkpoints")
    return {"hare": tiny_hare(root / "hare"), "hrm": tiny_hrm(root / "hrm")}


@pytest.fixture(params=["hare-mini", "hare-small", "hare", "hrm", "transformer"])
def choice(request, folders):
    folder = folders.get(request.param)
    return {"engine": request.param, "model": folder and str(folder), "trust": folder and identity(folder)}


def test_every_engine_indexes_appends_restarts_and_answers(app, fresh, docs, choice):
    log = write(docs / "a.log", prose(0, 150))
    write(docs / "garden", GARDEN)
    whole = app.index(docs, choice=choice)["tokens_encoded"]
    for part in (prose(1, 30)[:-9], "\n" + INVOICE):
        app.restart()
        append(log, part)
        summary = app.index()
        assert (summary["files_resumed"], app.status()["engine"]) == (1, choice["engine"])
        assert 0 < summary["tokens_encoded"] < whole / 2
    assert_same_index(app.snapshot(), fresh(docs, choice=choice))

    write(log, log.read_text().replace(prose(0, 70), prose(0, 70) + BATTERY))
    shutil.rmtree(app.current.states.folder, ignore_errors=True)
    app.index()
    assert_same_index(app.snapshot(), fresh(docs, choice=choice))

    for options in ({}, {"mode": "semantic"}):
        assert names(app.query(GARDEN.strip(), **options))[0] == "garden"
    assert all(WINDOWS in vectors for _, _, vectors in app.snapshot())
    reading = App(app.home.path, app.models, Settings(fresh_seconds=0, close_reading=True))
    has_random_weights = choice["engine"] in ("hare", "hrm")  # Its first ranking may have a clear winner by chance.
    [hit] = reading.query("what to grow for colour", explain=True, limit=1, rerank=has_random_weights or None)
    assert "close_tokens" in why(hit)
    engine = app.embedder.engine
    [reranked] = app.query(GARDEN.strip(), mode="semantic", rerank=True, limit=1)
    cosines = engine.query_tokens(GARDEN.strip()).vectors @ engine.read_tokens([GARDEN.strip()])[0].vectors.T
    assert (names([reranked]), reranked["score"]) == (["garden"], pytest.approx(cosines.max(1).sum(), abs=1e-2))
    assert max(engine.count_tokens([passage.text for _, passage, _ in app.snapshot()])) <= engine.most_tokens <= 256
    [tokens] = engine.read_tokens([GARDEN])
    assert len(tokens.vectors) == len(tokens.starts) > 5
    assert tokens.starts[0] == 0
    assert app.best(log, queries=[BATTERY.strip()], threshold=-1, limit=1)[0]["text"] == BATTERY.strip()


def test_indexes_stand_side_by_side(app, docs, folders):
    private = write(docs / "private", BATTERY)
    write(docs / "garden", GARDEN)
    app.index(docs)
    assert app.index(choice={"engine": "hrm", "model": str(folders["hrm"])})["files_added"] == 2
    assert (app.status()["engine"], len(app.status()["other_indexes"])) == ("hrm", 1)
    assert names(app.query("growing flowers", choice={"engine": "hare-mini"}))[0] == "garden"
    app.call("forget", path=str(private))
    for engine in ("hare-mini", "hrm"):
        assert app.index(choice={"engine": engine})["tokens_encoded"] == 0
        assert (app.status()["engine"], app.status()["files"]) == (engine, 1)


def test_changed_weights_get_an_index_of_their_own(app, docs, tmp_path):
    write(docs / "a", BATTERY)
    choice = {"engine": "hrm", "model": str(tiny_hrm(tmp_path / "model"))}
    app.index(docs, choice=choice)
    tiny_hrm(tmp_path / "model", H_cycles=1)
    assert app.index(docs, choice=choice)["files_added"] == 1
    tiny_hrm(tmp_path / "model", L_cycles=1)
    app.models = type(app.models)()
    app.restart()
    with pytest.raises(HsearchError, match="other weights"):
        app.query("battery")


def card_recipe(folder, texts, **options):
    tokenizer = AutoTokenizer.from_pretrained(folder, **options)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    tokenizer.padding_side = "right"
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32, **options).eval()
    batch = tokenizer(texts, padding=True, return_tensors="pt")
    positions = torch.arange(batch.input_ids.shape[1]).expand_as(batch.input_ids)
    with torch.no_grad():
        z = model.model(batch.input_ids, position_ids=positions, use_cache=False, token_type_ids=batch.attention_mask)[
            0
        ]
    real = batch.attention_mask[..., None]
    return F.normalize((z * real).sum(1) / real.sum(1), dim=-1).numpy()


def test_hrm_is_the_cards_recipe(folders, monkeypatch):
    monkeypatch.setattr(hrm, "is_fast_at_bfloat16", lambda device: False)
    engine = trusted("hrm", folders["hrm"])
    texts = ["Short.", BATTERY]
    np.testing.assert_allclose(engine.encode_queries(texts), card_recipe(folders["hrm"], texts), atol=1e-5)
    np.testing.assert_allclose(engine.encode_queries(texts)[0], engine.encode_queries(texts[:1])[0], atol=1e-5)
    first, other = (engine.query_tokens(f"river market {last}").vectors[0] for last in ("window", "teacher"))
    assert np.abs(first - other).max() > 1e-3
    monkeypatch.setattr(hrm, "is_fast_at_bfloat16", lambda device: True)
    assert cosine(trusted("hrm", folders["hrm"]).encode_queries(texts)[1], engine.encode_queries(texts)[1]) > 0.99


def test_hrm_refuses_a_checkpoint_that_reads_one_way(tmp_path):
    with pytest.raises(EngineError, match="left to right"):
        trusted("hrm", tiny_hrm(tmp_path, prefix_lm=False))


@pytest.mark.parametrize(
    ("engine", "weight"), [("hrm", "mlp"), ("hare", "mix"), ("transformer", "layer.3.output.dense")]
)
def test_a_missing_weight_is_an_error(folders, tmp_path, engine, weight):
    source = folders.get(engine) or checkpoint.find(Spec("transformer"), print).folder
    folder = shutil.copytree(source, tmp_path / "model")
    drop_weight(folder, weight)
    with pytest.raises(EngineError, match=r"lacks \d of the model's weights"):
        trusted(engine, folder)


def test_hares_state_holds_no_old_vectors_and_dims_shorten_it(folders):
    engine = trusted("hare", folders["hare"])
    short = trusted("hare", folders["hare"], dims=64)
    [encoded] = engine.encode([Run([BATTERY, GARDEN])])
    assert torch.load(io.BytesIO(encoded.state), weights_only=True)["chunk_embs"] == []
    assert cosine(encoded.vectors[1], engine.encode([Run([GARDEN])])[0].vectors[0]) < 0.99
    vector = short.encode([Run([BATTERY, GARDEN])])[0].vectors[1]
    assert (np.linalg.norm(vector), cosine(vector, encoded.vectors[1][:64])) == pytest.approx((1, 1), abs=1e-5)
    with pytest.raises(EngineError, match="trained for 64"):
        trusted("hare", folders["hare"], dims=100)


def test_a_replay_finishes_even_with_no_room_for_states(home, models, fresh, docs, folders):
    app = App(home, models, Settings(state_cache_mb=0))
    choice = {"engine": "hare", "model": str(folders["hare"]), "trust": identity(folders["hare"])}
    for name in "ab":
        write(docs / name, prose(name, 700))
    app.index(docs, choice=choice)
    assert_same_index(app.snapshot(), fresh(docs, choice=choice))


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ('0.3 * entry["total"]', '0.3 * entry["total"] + len(entry["chunk_embs"])', "other vectors"),
        ('{"total":', '{"owner": __import__("fractions").Fraction(1), "total":', "more than tensors"),
    ],
    ids=["state outside the entry", "needs unpickling"],
)
def test_hare_refuses_a_checkpoint_that_cannot_resume(tmp_path, old, new, reason):
    with pytest.raises(EngineError, match=reason):
        trusted("hare", tiny_hare(tmp_path / "model", lambda code: code.replace(old, new)))


def test_code_runs_only_after_consent_to_that_very_code(cli, docs, tmp_path):
    write(docs / "a", BATTERY)
    ran = tmp_path / "ran"
    folder = tiny_hare(tmp_path / "model", lambda code: f"{code}\nopen({str(ran)!r}, 'w')\n")
    command = ["index", docs, "--engine", "hare", "--model", folder]
    assert "--trust-remote-code" in cli.fails(*command, stdin=None, input="")

    def answering(answer, status):
        ours, theirs = pty.openpty()
        os.write(ours, answer)
        cli.run(*command, status=status, capture_output=False, stdin=theirs, stderr=theirs)

    answering(b"n\n", 2)
    assert not ran.exists()
    answering(b"y\n", 0)
    assert ran.exists()
    assert names(cli.json("query", "battery")) == ["a"]
    append(folder / "streaming.py", "# changed\n")
    assert "--trust-remote-code" in cli.fails(*command, input="")
    cli.run(*command, "--trust-remote-code")


@pytest.mark.parametrize("engine", ["hrm", "transformer"])
def test_other_engines_ask_too_if_a_checkpoint_has_code(folders, tmp_path, engine):
    config = shutil.copytree(folders["hrm"], tmp_path / "model") / "config.json"
    config.write_text(json.dumps({**json.loads(config.read_text()), "auto_map": {"AutoModel": "own.Model"}}))
    with pytest.raises(ConsentNeeded):
        load(Spec(engine, str(config.parent)), "cpu", print)


def test_transformer_is_sentence_transformers(models):
    engine = models.engine(Spec("transformer"), "auto", print)
    peer = SentenceTransformer(MINILM)
    before = "one two three four " * 40
    [encoded] = engine.encode([Run([before, BATTERY])])
    np.testing.assert_allclose(encoded.vectors, peer.encode([before, "one two three four " * 16 + BATTERY]), atol=1e-5)
    np.testing.assert_allclose(engine.encode_queries([GARDEN]), peer.encode([GARDEN]), atol=1e-5)
    assert len(engine.spec.revision) == 40


def test_transformer_uses_a_models_own_prompts_and_limit(tmp_path):
    peer = SentenceTransformer(MINILM, prompts={"query": "question: ", "document": "answer: "})
    peer.max_seq_length = 64
    peer.save(str(tmp_path / "model"), create_model_card=False)
    engine = trusted("transformer", tmp_path / "model")
    assert engine.most_tokens == 60
    np.testing.assert_allclose(engine.encode_queries([GARDEN]), peer.encode_query([GARDEN]), atol=1e-5)
    np.testing.assert_allclose(engine.encode([Run([GARDEN])])[0].vectors, peer.encode_document([GARDEN]), atol=1e-5)


@pytest.mark.parametrize(
    ("model", "query"),
    [
        ("intfloat/e5-small-v2", "growing flowers"),
        ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "Wann pflanzt man Tulpen?"),
    ],
)
def test_other_sentence_transformers_models(app, docs, model, query):
    for name, text in {"battery": BATTERY, "garden": GARDEN, "invoice": INVOICE, "long": prose(0, 40)}.items():
        write(docs / name, text)
    app.index(docs, choice={"engine": "transformer", "model": model})
    answer = app.answer(query, mode="semantic")
    assert (names(answer["hits"])[0], answer["weak"]) == ("garden", False)


def test_a_model_or_a_device_that_cannot_be_had(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(EngineError, match="can't download nobody/nothing"):
        load(Spec("transformer", "nobody/nothing"), "cpu", print)
    with pytest.raises(EngineError, match="can't load"):
        load(Spec("hrm", str(tmp_path)), "cpu", print)
    with pytest.raises(EngineError, match="no such device"):
        load(Spec(), "mps" if torch.cuda.is_available() or os.uname().sysname == "Linux" else "cuda", print)


def test_the_judge_gives_what_transformers_own_classes_give(models):
    import transformers

    from hare_cli.engines import hub
    from hare_cli.engines.models import JUDGE

    pairs = [("The card was declined.", "A payment failed."), ("The payment went through. " * 15, "A payment failed.")]
    ours = models.judge.now(print).log_odds(pairs)
    folder = hub.fetch(*JUDGE, print)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32)
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(pairs, padding=True, return_tensors="pt")
    logits = model(**inputs).logits.detach()
    assert ours == pytest.approx((logits[:, 0] - logits[:, 1]).tolist(), abs=0.8)  # Ours may run in int8.
    assert ours[0] > 2 and ours[1] < -2
