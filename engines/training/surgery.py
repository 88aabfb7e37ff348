"""Replaces a transformer's attention with recurrent layers, which start from its own projections."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import torch

from .. import checkpoint
from ..recurrent.bodies import Body, load_body
from ..recurrent.config import BASE_FILES, Config
from ..recurrent.encoder import Encoder, Packer, load_encoder
from ..recurrent.layer import BiRwkv7
from ..spec import EngineError, Spec
from .recipe import Recipe

LOCAL_BASE = "base"  # where a base that came from a folder is kept, among the trained weights
_GATE_RANK, _CONTEXT_SPAN = 64, 192
_HEAD_SIZES = (16, 32, 64, 128)  # those that every kernel takes


class Student(NamedTuple):
    encoder: Encoder
    packer: Packer
    base: Path


def student_for(recipe: Recipe, say: checkpoint.Say) -> Student:
    torch.manual_seed(recipe.seed)
    encoder, base = _trained(Path(recipe.start), say) if recipe.start else _operate(recipe, say)
    return Student(encoder, Packer(base, encoder.longest), base)


def _trained(folder: Path, say: checkpoint.Say) -> tuple[Encoder, Path]:
    old, base = load_encoder(folder, say)
    if old.pooling:
        return old, base
    encoder = Encoder(old.body, replace(old.config, context_span=_CONTEXT_SPAN))
    encoder.layers = old.layers
    return encoder, base


def _operate(recipe: Recipe, say: checkpoint.Say) -> tuple[Encoder, Path]:
    found = checkpoint.find(Spec(model=recipe.base), say)
    if lacking := [name for name in BASE_FILES if not (found.folder / name).is_file()]:
        raise EngineError(f"{recipe.base} has no {lacking[0]}, which a base needs")
    body = load_body(found.folder)
    layers = sorted(set(recipe.layers or body.local_layers()))
    if outside := [n for n in layers if not 0 <= n < body.depth]:
        raise EngineError(f"--layers {outside[0]}: {recipe.base} has layers 0 to {body.depth - 1}")
    if (size := body.width // body.heads) not in _HEAD_SIZES:
        raise EngineError(f"{recipe.base} has heads of {size}, and the scan takes only {_HEAD_SIZES}")

    replaced: dict[str, list[str]] = {}
    for n in layers:
        qkv, out = body.projections(n)
        replaced |= {f"layers.{n}.rkv": qkv, f"layers.{n}.out": [out]}
    name, revision = (recipe.base, found.spec.revision) if found.spec.revision else (LOCAL_BASE, None)
    encoder = Encoder(body, Config(name, revision, layers, size, _GATE_RANK, None, _CONTEXT_SPAN, replaced))
    for ours, theirs in replaced.items():
        _copy(encoder.get_submodule(ours), body, theirs)
    for layer in encoder.layers.values():
        assert isinstance(layer, BiRwkv7)
        _open_gates(layer, body.heads, size)
    return encoder, found.folder


@torch.no_grad()
def _copy(linear: Any, body: Body, names: list[str]) -> None:
    sources: list[Any] = [body.model.get_submodule(name) for name in names]
    linear.weight.copy_(torch.cat([source.weight for source in sources]))
    linear.bias.copy_(torch.cat([torch.zeros(s.out_features) if s.bias is None else s.bias for s in sources]))


@torch.no_grad()
def _open_gates(layer: BiRwkv7, heads: int, size: int) -> None:
    """Every head gets slow and fast channels, and the heads range from never erasing to often."""
    decay = torch.linspace(-5.5, 1.0, size).repeat(heads)
    erase = torch.linspace(-5.0, -1.0, heads).repeat_interleave(size)
    layer.gates_up.bias.copy_(torch.cat([decay, decay, erase, torch.zeros_like(decay)]))
    layer.gates_up.weight.mul_(0.1)
    layer.norm_weight.fill_(0.3)
