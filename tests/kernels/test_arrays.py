"""The NumPy kernels, against plain formulas."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from hare_cli.kernels import lanes
from hare_cli.kernels.arrays.attention import NO_BIASES, attend
from hare_cli.kernels.arrays.linear import FloatLinear, Int8Linear
from hare_cli.kernels.arrays.processor import Processor, processor
from hare_cli.kernels.arrays.rows import gated_silu, gelu, layer_norm

needs_int8 = pytest.mark.skipif(not processor().can_do_int8, reason="this processor has no int8 kernel")


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


@needs_int8
@pytest.mark.parametrize("rows", [1, 7, 8, 65, 130])
def test_int8_is_near_float32_even_with_one_huge_channel(rows):
    x = normal(rows, 384)
    weight = normal(96, 384)
    bias = normal(96)
    x[:, 5] = 20
    exact = FloatLinear(weight, bias)(x)
    quick = Int8Linear(weight, bias)
    assert np.linalg.norm(quick(x) - exact) < 0.025 * np.linalg.norm(exact)
    np.testing.assert_array_equal(quick(x)[-1:], quick(x[-1:]))


@needs_int8
def test_the_largest_products_do_not_overflow_and_zeros_stay_zero():
    spikes = np.zeros((32, 1536), np.float32)
    spikes[:, ::64] = 1  # Spread, every byte is at its limit.
    np.testing.assert_allclose(
        Int8Linear(spikes)(np.stack([spikes[0], -spikes[0], 0 * spikes[0]]))[:, 0], [24, -24, 0], 1e-4
    )


@needs_int8
def test_shapes_that_would_go_out_of_bounds_are_refused():
    with pytest.raises(ValueError, match="multiples"):
        Int8Linear(normal(32, 48))
    with pytest.raises(ValueError, match="rows of 64"):
        Int8Linear(normal(32, 64))(normal(3, 128))


@pytest.mark.parametrize(("size", "has_biases"), [(32, False), (64, True)])
def test_attention_stays_inside_each_passage(size, has_biases):
    bounds = np.cumsum([0, 1, 33, 2, 256, 17, 32])
    qkv = 3 * normal(bounds[-1], 3 * 2 * size)
    biases = normal(2, 2 * 288) if has_biases else NO_BIASES
    attended = attend(qkv, bounds, size, biases)
    for passage, ours in zip(np.split(qkv, bounds[1:-1]), np.split(attended, bounds[1:-1]), strict=True):
        q, k, v = passage.astype(float).reshape(-1, 3, 2, size).transpose(1, 2, 0, 3)
        scores = q @ k.swapaxes(1, 2) / size**0.5
        if has_biases:
            positions = np.arange(len(passage))
            scores += biases[:, 288 + np.subtract.outer(positions, positions)]
        weights = np.exp(scores)
        expected = (weights / weights.sum(2, keepdims=True) @ v).swapaxes(0, 1).reshape(-1, 2 * size)
        np.testing.assert_allclose(ours, expected, atol=2e-4)


def test_the_steps_on_rows():
    import torch

    x = normal(5, 64) * np.float32([[0], [1], [4], [100], [1e6]])
    functions = torch.nn.functional
    tensor = torch.from_numpy(x)
    weight, bias = normal(2, 64)
    np.testing.assert_allclose(gelu(x.copy()), functions.gelu(tensor), 1e-6, 1e-5)
    np.testing.assert_allclose(gated_silu(x), functions.silu(tensor[:, :32]) * tensor[:, 32:], 1e-5, 1e-5)
    np.testing.assert_allclose(
        layer_norm(x, weight, bias, 1e-5), functions.layer_norm(tensor, [64]).numpy() * weight + bias, atol=1e-5
    )


@pytest.mark.parametrize(
    ("name", "features", "is_int8"),
    [
        ("skylake", "avx avx2", True),
        ("znver2", "avx avx2", False),
        ("unheard-of", "avx avx2", False),
        ("unheard-of", "avx avx2 avxvnni", True),
        ("unheard-of", "avx avx2 avx512bw avx512vnni", True),
        ("sandybridge", "avx", False),
        ("apple-m2", "neon dotprod", False),
    ],
)
def test_int8_is_chosen_only_where_it_is_known_to_be_faster(name, features, is_int8):
    assert Processor(name, frozenset(features.split())).is_fast_at_int8 == is_int8


@pytest.mark.parametrize("features", ["sse2", "avx avx2 fma", "avx avx2 fma avxvnni", "avx avx2 fma avx512f avx512bw"])
def test_the_kernels_for_older_processors(features, tmp_path):
    if not processor().features.issuperset(features.split()):
        pytest.skip("this processor can't run those")
    held = {
        "NUMBA_CPU_NAME": "x86-64",
        "NUMBA_CPU_FEATURES": ",".join(f"+{feature}" for feature in features.split()),
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    script = (
        "import test_arrays as checks\n"
        f"assert checks.processor().features == {set(features.split())}\n"
        "checks.test_attention_stays_inside_each_passage(64, True)\n"
        "if checks.processor().can_do_int8:\n"
        "    checks.test_int8_is_near_float32_even_with_one_huge_channel(65)\n"
        "    checks.test_the_largest_products_do_not_overflow_and_zeros_stay_zero()"
    )
    subprocess.run([sys.executable, "-c", script], cwd=os.path.dirname(__file__), env=os.environ | held, check=True)


def test_a_cached_kernel_is_compiled_again_when_a_file_that_it_inlines_changes(tmp_path):
    copy = tmp_path / "copied_kernels"
    shutil.copytree(Path(lanes.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    (copy / "width.py").write_text(
        "from .lanes import WIDTH, kernel\n\n@kernel\ndef width():\n    return WIDTH\n",
    )
    script = "from copied_kernels.width import width; print(width(), width.stats.cache_hits.total())"

    def run():
        """Return the kernel's answer, and how many times it was found in the cache."""
        output = subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path, text=True)
        return [int(word) for word in output.split()]

    assert run() == [16, 0]
    assert run() == [16, 1]
    (copy / "lanes.py").write_text((copy / "lanes.py").read_text().replace("WIDTH = 16", "WIDTH = 32"))
    assert run() == [32, 0]
