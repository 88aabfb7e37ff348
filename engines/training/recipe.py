"""What to train, and for how long. Light enough for the command line to import."""

from dataclasses import dataclass, field

BASE = "sentence-transformers/all-MiniLM-L6-v2"
STEPS = {"align": 400, "match": 400, "contrast": 100, "context": 50, "locate": 50, "pool": 400}  # in order
AFTER_SURGERY = ("align", "match")  # the stages that only new layers need


@dataclass(frozen=True)
class Recipe:
    base: str = BASE  # a hub id or an absolute folder
    layers: list[int] | None = None  # None for the base's local ones
    start: str | None = None  # a folder of trained weights to go on from, in place of surgery on `base`
    teacher: str | None = None  # a sentence-transformers model; None for the base itself
    steps: dict[str, int] = field(default_factory=STEPS.copy)
    batch: int = 8  # chunks in a step
    seed: int = 0


@dataclass(frozen=True)
class Pair:
    query: str
    chunks: list[str]  # the passage that answers it
