"""A folder of weights: config.json, which names a transformer, and layers.safetensors, which holds what we add."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from safetensors import safe_open

from ..identity import hash_files
from ..models import DEFAULT, MULTILINGUAL, source_of
from ..spec import EngineName, Spec

CONFIG = "config.json"
WEIGHTS = "layers.safetensors"
BASE_FILES = ("config.json", "tokenizer.json", "model.safetensors")

Runs = Sequence[Sequence[Sequence[int]]]  # token ids, by run and by passage
LARGEST_HALF = 65504.0  # A state is saved in float16, and one word said over and over can take it past this.

# These are the poolings' constants, which pooling.py explains.
TALLIES = 8192  # Tokens whose ids differ by a multiple of this share one.
# With these two bounds, no text can keep an old context alive for long.
LEAST_WEIGHT = 0.05
MOST_CONTEXT = 3.0
STALE = 0.08  # A passage with less novelty than this takes in no context.
FRESH = 0.23  # From this novelty on, a passage takes in all of it.


@dataclass(frozen=True)
class Config:
    base: str  # the model on the hub, or with no revision, a folder beside this file
    revision: str | None
    layers: list[int]  # whose attention is replaced
    head_size: int
    gate_rank: int
    memory: int | None  # tokens after which these weights have forgotten: see docs/model-card.md
    context_span: int | None = None  # see pooling.py; None for a plain mean
    replaced: dict[str, list[str]] = field(default_factory=dict)  # our projections, and the base's that they began as
    pooling: Literal["mean", "first"] = "mean"  # which of the token states stand for a text, as in the base
    views: int = 1  # of each passage; only folders of format 1 have one

    @classmethod
    def read(cls, folder: Path) -> "Config":
        return cls(**json.loads((folder / CONFIG).read_bytes()))

    @property
    def shape(self) -> "Config":
        """Give the part of the config that further training leaves as it is."""
        return replace(self, memory=None, replaced={})


def engine_for(folder: Path) -> EngineName:
    """Name the engine of ours that has the same base as these weights. Either can run any trained folder."""
    is_like = Config.read(folder).base == Config.read(Path(source_of(Spec(MULTILINGUAL)))).base
    return MULTILINGUAL if is_like else DEFAULT


def width_of(folder: Path) -> int:
    """Give the length of the vectors that these weights make."""
    first_layer = Config.read(folder).layers[0]
    with safe_open(folder / WEIGHTS, "numpy") as weights:
        return int(weights.get_slice(f"layers.{first_layer}.norm_bias").get_shape()[0])


def identity_of(folder: Path) -> str:
    """Name these weights: the base's identity, a plus sign, that of what we add, and any number of views over 1."""
    config = Config.read(folder)
    base = config.revision or hash_files(folder / config.base / name for name in BASE_FILES)
    identity = f"{base[:12]}+{hash_files([folder / WEIGHTS])[:16]}"
    return f"{identity}.{config.views}" if config.views > 1 else identity
