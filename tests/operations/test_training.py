"""Training, on a tiny base with random weights."""

import copy
import json
import os
import random
import signal

import pytest
import torch
from checkpoints import tiny_base
from safetensors.torch import load_file
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
from support import BATTERY, GARDEN, INVOICE, append, assert_same_index, names, prose, write

from hare_cli.engines.models import shipped_folder
from hare_cli.engines.spec import EngineError
from hare_cli.engines.training import losses, trainer
from hare_cli.engines.training.batches import TrainingText
from hare_cli.engines.training.optimizer import Optimizer
from hare_cli.engines.training.queries import QueryMaker
from hare_cli.engines.training.recipe import STEPS, Pair, Recipe
from hare_cli.engines.training.workplace import Workplace
from hare_cli.errors import HsearchError
from hare_cli.operations import train as training
from hare_cli.operations.library import Library
from hare_cli.system import limits
from hare_cli.system.home import Home
from hare_cli.system.job import Job
from hare_cli.system.settings import Settings
from hare_cli.text.pairs import read_pairs
from hare_cli.types import Note, Progress, Stage


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return str(tiny_base(tmp_path_factory.mktemp("base")))


@pytest.fixture
def text(docs):
    for n in range(12):
        write(docs / f"{n}.txt", prose(n, 50))
    return docs


class Heard(Job):
    def __init__(self, stop_at=None):
        super().__init__(self._hear)
        self.notes = []
        self.stages = []
        self._stop_at = stop_at

    def _hear(self, event):
        if isinstance(event, Progress) and (event.phase, event.done) == self._stop_at:
            raise KeyboardInterrupt
        self.notes += [event.text] if isinstance(event, Note) else []
        self.stages += [event] if isinstance(event, Stage) else []


def train(folder, out, recipe, listener=None, exclude=(), pairs=(), device="cpu"):
    training.train(Library(Home(), Settings()), str(folder), exclude, pairs, out, recipe, device, listener or Heard())
    return load_file(out / "layers.safetensors")


def only(**steps):
    return dict.fromkeys(STEPS, 0) | steps


def test_the_command_survives_a_kill_lowers_the_loss_and_its_model_indexes(cli, app, fresh, text, base, tmp_path):
    out = tmp_path / "my model"
    command = "train", text, "--out", out, "--base", base, "--steps", 40, "--steps", "context=3", "--json"
    killed = cli.start(*command)
    before = [killed.next_json(), killed.next_json()]
    killed.send_signal(signal.SIGKILL)
    killed.ended()
    done = cli.run(*command)
    assert "resuming" in done.stderr
    assert '"align"' not in done.stdout

    stages = json.loads((out / "training.json").read_text())["stages"]
    assert (stages[:2], [stage["stage"] for stage in stages]) == (before, ["start", *STEPS])
    by_name = {stage["stage"]: stage for stage in stages}
    assert all(by_name[name]["last_loss"] < 0.9 * by_name[name]["first_loss"] for name in ("align", "match"))
    assert by_name["match"]["teacher_cosine"] > by_name["start"]["teacher_cosine"]
    assert sorted(path.name for path in out.iterdir()) == ["base", "config.json", "layers.safetensors", "training.json"]
    assert "finished model" in cli.fails(*command)

    small = write(tmp_path / "small" / "garden", GARDEN).parent
    log = write(small / "log", prose(0, 60))
    choice = {"engine": "hare-mini", "model": str(out.rename(tmp_path / "moved"))}
    app.index(small, choice=choice)
    append(log, BATTERY)
    assert app.index()["files_resumed"] == 1
    assert_same_index(app.snapshot(), fresh(small, choice=choice))
    assert names(app.query(GARDEN.strip(), mode="semantic"))[0] == "garden"


def test_a_resumed_run_ends_as_an_unbroken_one_and_the_seed_matters(text, base, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "_SAVE_SECONDS", 0)
    recipe = Recipe(base, steps=dict.fromkeys(STEPS, 3), batch=4)
    pairs = [("power", BATTERY), ("bill", INVOICE)]
    for stop_at in [("align", 1), ("locate", 2), ("pool", 1)]:
        with pytest.raises(KeyboardInterrupt):
            train(text, tmp_path / "broken", recipe, Heard(stop_at), pairs=pairs)
    with pytest.raises(EngineError, match="unfinished run with seed 0"):
        reseeded = Recipe(base, steps=recipe.steps, batch=4, seed=1)
        train(text, tmp_path / "broken", reseeded)
    resumed, unbroken = (train(text, tmp_path / name, recipe, pairs=pairs) for name in ("broken", "unbroken"))
    torch.testing.assert_close(resumed, unbroken, atol=0, rtol=0)
    other = train(text, tmp_path / "other", reseeded, pairs=pairs)
    assert not torch.equal(other["layers.1.rkv.weight"], unbroken["layers.1.rkv.weight"])


def test_locate_is_merged_30_to_70_with_the_weights_before_it(text, base, tmp_path, monkeypatch):
    monkeypatch.setitem(trainer._RATES, "locate", 0.05)
    before = train(text, tmp_path / "before", Recipe(base, steps=only()))
    recipe = Recipe(base, steps=only(locate=2))
    merged = train(text, tmp_path / "merged", recipe)
    monkeypatch.setattr(trainer, "_MERGED_SHARE", 0)
    after = train(text, tmp_path / "after", recipe)
    name = "layers.1.out.weight"
    assert (after[name] - before[name]).abs().mean() > 0.01
    torch.testing.assert_close(merged[name], 0.3 * before[name] + 0.7 * after[name], atol=2e-3, rtol=0)


def test_going_on_from_the_shipped_weights_changes_only_what_is_trained(text, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer.assess, "memory_of", lambda *_: None)  # slow on a real model, and tested apart
    for path in sorted(text.iterdir())[10:]:
        path.unlink()
    heard = Heard()
    weights = train(text, tmp_path / "out", Recipe(start=str(shipped_folder("hare-mini")), steps=only(pool=20)), heard)
    assert heard.stages[-1].last_loss < 0.99 * heard.stages[-1].first_loss
    shipped = load_file(shipped_folder("hare-mini") / "layers.safetensors")
    assert {name.split(".")[0] for name in shipped if not torch.equal(shipped[name], weights[name])} == {"pooling"}


def test_a_base_that_pools_by_its_first_token_is_followed_and_can_be_trained_on(app, text, tmp_path):
    base = tiny_base(tmp_path / "base", "modernbert", local_attention=8)
    modules = [Transformer(str(base)), Pooling(32, "cls")]
    SentenceTransformer(modules=modules).save(str(base), create_model_card=False)
    heard = Heard()
    first = train(text, tmp_path / "first", Recipe(str(base), steps=only(align=25, match=15, pool=2)), heard)
    assert json.loads((tmp_path / "first/config.json").read_text())["pooling"] == "first"
    assert heard.stages[-1].teacher_cosine > heard.stages[0].teacher_cosine + 0.01
    assert first["pooling.common"].float().norm() == pytest.approx(1, abs=0.01)
    second = train(text, tmp_path / "second", Recipe(start=str(tmp_path / "first"), steps=only(pool=4)))
    assert {name for name in first if not torch.equal(first[name], second[name])} == {"pooling.gate"}


def test_muon_takes_pytorchs_step():
    torch.manual_seed(0)
    ours = torch.nn.Sequential(torch.nn.Linear(8, 24, bias=False))
    theirs = copy.deepcopy(ours)
    before = ours[0].weight.detach().clone()
    x = torch.randn(2, 40, 8)
    peer = torch.optim.Muon(theirs.parameters(), 0.01, 0, 0.9, adjust_lr_fn="match_rms_adamw")
    optimizer = Optimizer(ours, uses_muon=True)
    for batch in x:
        for module in (ours, theirs):
            module(batch).square().mean().backward()
        optimizer.step(0.01), peer.step(), peer.zero_grad()
    torch.testing.assert_close(ours[0].weight - before, theirs[0].weight - before, atol=4e-4, rtol=0)


def test_it_learns_nothing_that_the_user_keeps_out_of_the_index(app, engine, text, tmp_path, monkeypatch):
    for name in (".env", "id_rsa", "ignored.txt", "forgotten/a", "drafts/a", "sub/excluded.txt", "model/old"):
        write(text / name, "hunter2 " + name)
    write(text / ".gitignore", "ignored.txt\n")
    write(text / "runbook.md", "Log in with password=hunter2 first.\n")
    write(text / "page.html", f"<p>{GARDEN}")
    app.index(text, text / ".env", exclude=["drafts"])
    app.call("forget", path=str(text / "forgotten"))
    cutter = training.Cutter(engine)
    found = training.select(app.library, str(text), ["sub/excluded.txt"])
    heard = Heard()
    documents = training.read_documents(found, str(text), str(text / "model"), cutter, heard)
    assert "hunter2" not in str(documents)
    assert [GARDEN.strip()] in documents
    assert "2 excluded" in heard.notes[0]
    assert "1 forgotten" in heard.notes[0]

    monkeypatch.setattr(limits, "TRAINING_CHARACTERS", 9000)
    assert len(training.read_documents(found, str(text), str(tmp_path / "out"), cutter, heard)) < 7
    assert "past the limit" in heard.notes[1]


def test_what_cannot_work_is_refused_before_any_training(text, base, tmp_path):
    recipe = Recipe(base)
    out = tmp_path / "out"
    with pytest.raises(EngineError, match="is not empty"):
        train(text, text, recipe)
    with pytest.raises(EngineError, match="too little text"):
        train(text / "0.txt", out, recipe)
    with pytest.raises(EngineError, match="64 wide"):
        train(text, out, Recipe(base, teacher=str(tiny_base(tmp_path / "wide", hidden_size=64))))
    with Workplace(out, recipe).claimed(), pytest.raises(EngineError, match="another `hsearch train`"):
        train(text, out, recipe)
    assert len(os.listdir(text)) == 12


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--steps", "warm=3"], "--steps warm=3"),
        (["--layers", "1-2"], "--layers 1-2"),
        (["--from", "nowhere"], "--from nowhere"),
        (["--from", "hare-mini", "--layers", "1"], "leave out"),
        (["--pairs", "absent.jsonl"], "absent.jsonl"),
    ],
)
def test_wrong_options_get_one_line(cli, docs, tmp_path, options, message):
    assert message in cli.fails("train", docs, "--out", tmp_path / "out", *options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_pairs_are_read_however_they_were_saved(tmp_path, encoding):
    pairs = [("où est le café", "Le café est à côté.\nDéjà vu."), ("long", "word " * 30_000 + "end")]
    lines = [json.dumps({"query": query, "passage": passage}, ensure_ascii=False) for query, passage in pairs]
    assert read_pairs(str(write(tmp_path / "p.jsonl", "\r\n\r\n".join(lines).encode(encoding)))) == pairs


@pytest.mark.parametrize("line", ["query,passage", '{"query": "a"}', '{"query": "a", "passage": 3}', "[]"])
def test_a_wrong_pair_is_named_by_its_line(tmp_path, line):
    with pytest.raises(HsearchError, match=r"p\.jsonl:2: expected"):
        read_pairs(str(write(tmp_path / "p.jsonl", '{"query": "a", "passage": "b"}\n' + line)))


def test_held_out_text_and_pairs_are_never_drawn():
    documents = [[f"chunk {n} of text {doc}" for n in range(20)] for doc in range(10)]
    text = TrainingText(documents * 2, [Pair(f"question {n}", [f"answer {n}"]) for n in range(30)])
    rng = random.Random(0)
    held = set(text.held_out.passages)
    drawn = {passage for _ in range(300) for draw in (text.runs, text.pairs) for passage in draw(rng, 8).passages}
    assert held and not held & drawn
    assert len(held | drawn) == 230


def test_a_vague_passage_borrows_words_from_before_it_and_a_rich_one_does_not():
    passages = [f"so we will do that then item{n} part{n}" for n in range(200)]
    maker = QueryMaker(passages)
    rng = random.Random(0)

    def borrowed(passage):
        return sum("item7" in maker.make(rng, passage, ["item7"]) for _ in range(50))

    assert (borrowed("item1 part2 item3"), borrowed("so we will do that")) == (0, 50)


def test_info_nce_by_hand():
    query = torch.tensor([[1.0, 0]])
    passages = torch.tensor([[0.6, 0.8], [0.6, -0.8], [0.6, 0.8]])
    assert losses.info_nce(query @ passages.T, torch.tensor([[True, False, True]]), 0.05).exp() == pytest.approx(1.5)


def test_a_gpu_that_fails_leaves_the_run_to_the_cpu(text, base, tmp_path, monkeypatch):
    if torch.cuda.is_available():
        pytest.skip("this needs a GPU that doesn't work")
    monkeypatch.setattr(torch.cuda, "is_available", iter([True, True, *[False] * 999]).__next__)
    heard = Heard()
    assert train(text, tmp_path / "out", Recipe(base, steps=only()), heard, device="auto")
    assert "going on with the CPU" in heard.notes[0]
