"""A large model is let go when it is idle, and loads again from its kept int8 weights."""

import weakref

import numpy as np
import pytest
from safetensors.numpy import save_file

from hare_cli.engines.recurrent.arrays import kept
from hare_cli.engines.recurrent.arrays.weights import WeightsFile
from hare_cli.engines.runner import Runner
from hare_cli.kernels.arrays.linear import Int8Linear
from hare_cli.kernels.arrays.processor import processor


def test_an_idle_model_is_freed_and_gives_the_same_answers_afterwards(app, docs, monkeypatch):
    (docs / "a.txt").write_text("Tea is at five.\n")
    app.index(docs)
    app.library.runner = Runner()

    def tokens():
        embedder = app.embedder
        reader = embedder.close_reader(must_wait=True)
        return weakref.ref(reader), embedder.tokens_of(reader, ["tea time"], lambda: None)[0].vectors

    reader, before = tokens()
    app.library.let_go_of_idle_models(is_watching=False)
    assert reader() is not None
    monkeypatch.setattr("hare_cli.operations.library._IDLE_SECONDS", 0)
    app.library.let_go_of_idle_models(is_watching=False)
    assert reader() is None
    np.testing.assert_array_equal(tokens()[1], before)


@pytest.mark.skipif(not processor().can_do_int8, reason="this processor has no int8 path")
def test_kept_weights_are_used_unless_they_are_cut_short_or_the_model_has_changed(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3, 128)).astype(np.float32)
    rounded = []
    quantized = kept.quantized
    monkeypatch.setattr(kept, "quantized", lambda weight: rounded.append(1) or quantized(weight))

    def is_right(weight):
        layer = WeightsFile(tmp_path / "model", Int8Linear, tmp_path / "cache").linear("a")
        return np.array_equal(layer(x), Int8Linear(weight)(x))

    for outputs in (64, 96):
        weight = rng.normal(size=(outputs, 128)).astype(np.float32)
        save_file({"a.weight": weight}, tmp_path / "model")
        rounded.clear()
        assert (is_right(weight), is_right(weight), len(rounded)) == (True, True, 1)
        [path] = tmp_path.glob("cache/*/*")
        path.write_bytes(path.read_bytes()[:999])
        assert (is_right(weight), len(rounded)) == (True, 2)
