"""A folder of weights: config.json, which names a transformer, and layers.safetensors, which holds what we add."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from ..identity import hash_files

CONFIG, WEIGHTS = "config.json", "layers.safetensors"
BASE_FILES = ("config.json", "tokenizer.json", "model.safetensors")


@dataclass(frozen=True)
class Config:
    base: str  # the model on the hub, or with no revision, a folder beside this file
    revision: str | None
    layers: list[int]  # whose attention is replaced
    head_size: int
    gate_rank: int
    memory: int | None  # tokens after which these weights have forgotten: see docs/model-card.md
    context_span: int | None = None  # see `Pooling`; None for a plain mean
    replaced: dict[str, list[str]] = field(default_factory=dict)  # our projections, and the base's that they began as

    @classmethod
    def read(cls, folder: Path) -> "Config":
        return cls(**json.loads((folder / CONFIG).read_bytes()))


def identity_of(folder: Path) -> str:
    """The base's, a plus sign, and that of what we add."""
    config = Config.read(folder)
    base = config.revision or hash_files(folder / config.base / name for name in BASE_FILES)
    return f"{base[:12]}+{hash_files([folder / WEIGHTS])[:16]}"
