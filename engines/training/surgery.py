"""Replaces a transformer's attention with recurrent layers, which start from its own projections."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import torch

from .. import checkpoint
from ..recurrent.bodies import Body, ModernBert, load_body
from ..recurrent.config import BASE_FILES, Config
from ..recurrent.encoder import Encoder, Packer, load_encoder
from ..recurrent.engine import base_of
from ..recurrent.layer import BiRwkv7
from ..spec import EngineError, Spec
from .recipe import Recipe

LOCAL_BASE = "base"  # where a base that came from a folder is kept, among the trained weights
_GATE_RANK = 64
_CONTEXT_SPAN = 192
_HEAD_SIZES = (16, 32, 64, 128)  # those that every kernel takes


class Student(NamedTuple):
    encoder: Encoder
    packer: Packer
    base: Path


def student_for(recipe: Recipe, say: checkpoint.Say) -> Student:
    """Make the encoder to be trained: from trained weights if the recipe starts from some, or else by surgery."""
    torch.manual_seed(recipe.seed)
    encoder, base = _load_trained(Path(recipe.start), say) if recipe.start else _with_recurrent_layers(recipe, say)
    return Student(encoder, Packer(base), base)


def _load_trained(folder: Path, say: checkpoint.Say) -> tuple[Encoder, Path]:
    """Load trained weights to go on from, and return the encoder and its base model's folder.

    Weights of format 1 give a passage one vector. They gain the second, and a new pooling if they have none.
    """
    base = base_of(folder, say)
    old = load_encoder(folder, base)
    encoder = Encoder(old.body, replace(old.config, context_span=old.config.context_span or _CONTEXT_SPAN, views=2))
    encoder.load_state_dict(old.added_weights(), strict=False)
    return encoder, base


def _with_recurrent_layers(recipe: Recipe, say: checkpoint.Say) -> tuple[Encoder, Path]:
    """Swap recurrent layers into the recipe's base. Return the encoder, and the base's folder.

    The base is a pretrained transformer. Each new layer replaces one layer's attention, and starts from its
    projections. Raise EngineError if the base lacks a file or a chosen layer, or has heads of a size that our kernels
    can't take.
    """
    found = checkpoint.find(Spec(model=recipe.base), say)
    lacking = [name for name in BASE_FILES if not (found.folder / name).is_file()]
    if lacking:
        raise EngineError(f"{recipe.base} has no {lacking[0]}, which a base needs")
    body = load_body(found.folder)
    layers = sorted(set(recipe.layers or body.local_layers()))
    outside = [n for n in layers if not 0 <= n < body.depth]
    if outside:
        raise EngineError(f"--layers {outside[0]}: {recipe.base} has layers 0 to {body.depth - 1}")
    size = body.width // body.heads
    if size not in _HEAD_SIZES:
        raise EngineError(f"{recipe.base} has heads of {size}, and the scan takes only {_HEAD_SIZES}")

    replaced: dict[str, list[str]] = {}
    for n in layers:
        qkv, out = body.projections(n)
        replaced |= {f"layers.{n}.rkv": qkv, f"layers.{n}.out": [out]}
    # A base from a local folder has no commit, and is copied in beside the trained weights.
    name, revision = (recipe.base, found.spec.revision) if found.spec.revision else (LOCAL_BASE, None)
    config = Config(
        base=name,
        revision=revision,
        layers=layers,
        head_size=size,
        gate_rank=_GATE_RANK,
        memory=None,
        context_span=_CONTEXT_SPAN,
        replaced=replaced,
        pooling=_pooling_of(found.folder),
        views=2,
    )
    encoder = Encoder(body, config)
    for ours, theirs in replaced.items():
        _copy_weights(encoder.get_submodule(ours), body, theirs)
    for layer in encoder.layers.values():
        assert isinstance(layer, BiRwkv7)
        _open_gates(layer, body.heads, size, isinstance(body, ModernBert))
    return encoder, found.folder


def _pooling_of(base: Path) -> Literal["mean", "first"]:
    """Read how the base pools from its sentence-transformers settings, in their older or their newer form."""
    path = base / "1_Pooling" / "config.json"
    settings = json.loads(path.read_bytes()) if path.is_file() else {}
    return "first" if settings.get("pooling_mode_cls_token") or settings.get("pooling_mode") == "cls" else "mean"


@torch.no_grad()
def _copy_weights(linear: Any, body: Body, names: list[str]) -> None:
    """Initialise a linear layer from the base's layers of these names, with their outputs side by side."""
    sources: list[Any] = [body.model.get_submodule(name) for name in names]
    linear.weight.copy_(torch.cat([source.weight for source in sources]))
    biases = [torch.zeros(source.out_features) if source.bias is None else source.bias for source in sources]
    linear.bias.copy_(torch.cat(biases))


@torch.no_grad()
def _open_gates(layer: BiRwkv7, heads: int, size: int, is_windowed: bool) -> None:
    """Set a new layer's gates, so that each head has slow and fast channels, and heads erase from never to often.

    A layer that stands in for a sliding window forgets sooner.
    """
    decay = (torch.linspace(-3.5, 2.0, size) if is_windowed else torch.linspace(-5.5, 1.0, size)).repeat(heads)
    erase = torch.linspace(-5.0, -1.0, heads).repeat_interleave(size)
    layer.gates_up.bias.copy_(torch.cat([decay, decay, erase, torch.zeros_like(decay)]))
    layer.gates_up.weight.mul_(0.1)
    layer.norm_weight.fill_(0.1 if is_windowed else 0.3)
