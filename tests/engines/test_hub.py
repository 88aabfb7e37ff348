import json
import shutil
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from support import BATTERY, GARDEN, write

from hare_cli.engines import checkpoint, hub
from hare_cli.engines.fallback import Fallback
from hare_cli.engines.load import load
from hare_cli.engines.models import card_prompts
from hare_cli.engines.protocol import Run
from hare_cli.engines.spec import EngineError, Spec

E5 = "intfloat/e5-small-v2"


@pytest.mark.parametrize(
    ("status", "code", "advice"),
    [
        (401, "GatedRepo", "accept its terms"),
        (404, "RepoNotFound", "no such model"),
        (429, "", "limiting your requests"),
        (503, "", "try again later"),
        (None, "", "can't be reached"),
    ],
)
def test_each_failure_gets_its_own_advice(monkeypatch, status, code, advice):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if status:
                self.send_response(status)
                self.send_header("X-Error-Code", code)
                self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        api = huggingface_hub.HfApi(f"http://127.0.0.1:{server.server_port}", token=False)
        monkeypatch.setattr(huggingface_hub, "model_info", api.model_info)
        try:
            with pytest.raises(EngineError, match=advice):
                hub.newest("some/model")
        finally:
            server.shutdown()


@pytest.mark.parametrize("is_private", [False, True])
def test_the_hub_gets_the_users_token_only_for_a_model_that_needs_it(tmp_path, monkeypatch, is_private):
    commit = "a" * 40
    tokens = set()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            token = self.headers["Authorization"]
            tokens.add(token)
            self.send_response(401 if is_private and not token else 200)
            self.send_header("X-Repo-Commit", commit)
            self.send_header("ETag", '"abc"')
            self.send_header("Content-Length", "2")
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(b"{}")

    monkeypatch.setenv("HF_TOKEN", "zqtoken")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        download = partial(huggingface_hub.hf_hub_download, endpoint=endpoint, cache_dir=tmp_path)
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
        try:
            folder = hub.fetch("some/model", commit, ["config.json"], print)
        finally:
            server.shutdown()
    assert (folder / "config.json").read_text() == "{}"
    assert tokens == ({None, "Bearer zqtoken"} if is_private else {None})


@pytest.mark.parametrize("cached_by", ["hsearch", "another program"])
@pytest.mark.parametrize("lost", [None, "modules.json", "1_Pooling/config.json", "model.safetensors"])
def test_offline_a_whole_cached_model_is_used_and_a_partial_one_is_not(tmp_path, monkeypatch, cached_by, lost):
    online = checkpoint.find(Spec("transformer"), print)
    cache = shutil.copytree(online.folder.parents[1], tmp_path / online.folder.parents[1].name, symlinks=True)
    if cached_by != "hsearch":
        shutil.rmtree(cache / "hsearch")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    if lost is None:
        assert checkpoint.find(Spec("transformer"), print).identity == online.identity
    else:
        (cache / "snapshots" / online.identity / lost).unlink()
        with pytest.raises(EngineError, match=r"HF_HUB_OFFLINE is set.*the cached copy lacks"):
            checkpoint.find(Spec("transformer"), print)


def test_e5_gets_its_cards_prompts_and_they_name_its_weights(models):
    engine = models.engine(Spec("transformer", E5), "auto", print)
    peer = SentenceTransformer(str(checkpoint.find(engine.spec, print).folder))
    ours = [engine.encode_queries([GARDEN])[0], engine.encode([Run([GARDEN])])[0].vectors[0]]
    np.testing.assert_allclose(ours, peer.encode([f"query: {GARDEN}", f"passage: {GARDEN}"]), atol=1e-5)
    assert engine.weights.startswith(f"{engine.spec.revision}+")


def test_which_models_need_prompts(tmp_path):
    write(tmp_path / "README.md", "---\nmodel-index:\n- name: multilingual-e5-base\n---\n")
    assert card_prompts(str(tmp_path)) == card_prompts(E5) == ("query: ", "passage: ")
    assert card_prompts("intfloat/multilingual-e5-large-instruct").passage == ""
    assert card_prompts("some/phase5-base") is None


def test_auto_goes_back_to_the_cpu_when_the_card_cannot_be_used(engine, monkeypatch):
    if torch.cuda.is_available():
        pytest.skip("this needs a GPU that doesn't work")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr("hare_cli.engines.load.has_cuda_driver", lambda: True)
    notes = []
    loaded = load(Spec(), "auto", notes.append)
    assert (loaded.device, len(notes)) == ("cpu", 1)
    np.testing.assert_allclose(loaded.encode_queries([GARDEN]), engine.encode_queries([GARDEN]), atol=1e-6)
    with pytest.raises(EngineError, match="can't load"):
        load(Spec(), "cuda", print)


@pytest.mark.parametrize("good_calls", [0, 2], ids=["no compiler", "out of memory"])
def test_a_card_that_fails_later_hands_its_state_to_the_cpu(engine, good_calls):
    class Card:
        """The real engine, under a GPU's name, until it fails."""

        device = "cuda"
        left = good_calls

        def __getattr__(self, name):
            return getattr(engine, name)

        def encode(self, runs):
            self.left -= 1
            if self.left < 0:
                raise torch.OutOfMemoryError("CUDA out of memory")
            return engine.encode(runs)

    notes = []
    either = Fallback(lambda device: Card() if device == "cuda" else engine, "cuda", notes.append)
    [first] = either.encode([Run([BATTERY])])
    [second] = either.encode([Run([GARDEN], first.state)])
    np.testing.assert_allclose(second.vectors[0], engine.encode([Run([BATTERY, GARDEN])])[0].vectors[1], atol=1e-5)
    assert (either.device, json.dumps(notes).count("out of memory")) == ("cpu", 1)
