"""What to train, and for how long. It is light enough for the command line to import."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..recurrent.config import CONFIG
from ..spec import EngineError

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
    batch: int = 8  # passages in a step
    seed: int = 0


@dataclass(frozen=True)
class Pair:
    query: str
    passages: list[str]  # the passage that answers it


def recipe_for(
    base: str | None,
    layers: Iterable[int] | None,
    start: str | None,
    teacher: str | None,
    steps: Mapping[str, int],
    batch: int,
    seed: int,
) -> Recipe:
    """Check the user's options, and make a recipe of them.

    `steps` changes the default numbers of steps, in its order. A key is a stage's name, or "" for every stage that
    would run.
    """
    if start and (base or layers):
        raise EngineError("--from brings its own base and layers: leave out --base and --layers")
    if start and not Path(start, CONFIG).is_file():
        raise EngineError(
            f"--from {Path(start).name}: give hare-mini, hare-small, or a folder that `hsearch train` has finished"
        )
    skipped = dict.fromkeys(AFTER_SURGERY, 0) if start else {}
    counts = STEPS | skipped
    for stage, number in steps.items():
        if stage not in ("", *STEPS) or number < 0:
            raise EngineError(f"--steps {stage}={number}: give a number, or STAGE=N with one of {', '.join(STEPS)}")
        counts |= dict.fromkeys([stage] if stage else STEPS.keys() - skipped.keys(), number)
    return Recipe(base or BASE, None if layers is None else sorted(set(layers)), start, teacher, counts, batch, seed)
