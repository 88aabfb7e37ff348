"""Runs the stages in order. Each step's randomness comes from its number, so a resumed run ends as an unbroken one."""

import math
import random
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, Protocol

from torch import Tensor, nn

from ..checkpoint import is_fast_at_bfloat16
from ..load import load
from ..protocol import Engine
from ..recurrent.on_torch import without_onednn
from ..spec import ConsentNeeded, Device, EngineError, Spec
from . import assess
from .batches import TrainingText
from .optimizer import Optimizer
from .pool import PoolStage
from .recipe import AFTER_SURGERY, STEPS, Recipe
from .stages import LayerStages, teacher_vectors
from .surgery import Student
from .workplace import Workplace

# Far above those on HARE's card, which trains the whole model for whole epochs.
_RATES = {"align": 3e-3, "match": 7e-4, "contrast": 2e-4, "context": 5e-5, "locate": 5e-5, "pool": 1e-3}
_MERGED_SHARE = 0.3  # of the weights from before `locate`, in those after it
_SAVE_SECONDS = 20.0


class Listener(Protocol):
    def say(self, text: str) -> None: ...

    def progress(self, phase: str, done: int, total: int, unit: str) -> None: ...

    def stage(self, result: dict[str, Any]) -> None:
        """Take the results of a finished stage, as training.json records them."""


@dataclass
class _TrainingState:
    """How far a run has come. It is saved with the weights, under these fields' names."""

    stages: list[dict[str, Any]] = field(default_factory=list)  # the results of those that are over
    losses: list[float] = field(default_factory=list)  # one for each step so far of the next
    moments: dict[str, Any] | None = None  # the optimizer's
    before: dict[str, Tensor] = field(default_factory=dict)  # the weights that `locate` began with


class Trainer:
    def __init__(
        self, student: Student, text: TrainingText, recipe: Recipe, place: Workplace, device: Device, listener: Listener
    ) -> None:
        """Get ready to train the encoder in `student` on `text`, and load the teacher, whose vectors it imitates.

        `place` is the output folder, where progress is saved too. `listener` is told how the run is going.
        """
        self._student = student
        self._text = text
        self._recipe = recipe
        self._place = place
        self._listener = listener
        self._encoder = student.encoder
        self._teacher = self._load_teacher(device)
        # Of the held-out passages, for scoring.
        self._teachers_vectors = teacher_vectors(self._teacher, text.held_out.passages)
        self._progress = _TrainingState()

    def run(self) -> None:
        """Run the stages that are left, measure how soon the weights forget, and write them out."""
        saved = self._place.load_progress()
        if saved:
            self._encoder.load_added(saved.pop("weights"))
            saved.pop("optimizer", None)  # Format 1 had another, which starts afresh.
            self._progress = _TrainingState(**saved)
            self._listener.say(f"resuming the run in {self._place.folder}")
        stages = ["start", *(name for name in STEPS if self._recipe.steps[name])]
        stages_left = stages[len(self._progress.stages) :]
        with nullcontext() if is_fast_at_bfloat16(self._encoder.device) else without_onednn():
            for stage in stages_left:
                figures = {} if stage == "start" else self._train(stage)  # The start is only measured.
                self._conclude(stage, figures)
            # The memory is measured on the weights as they will be saved, in float16.
            self._encoder.load_added({name: tensor.half() for name, tensor in self._encoder.added_weights().items()})
            memory = assess.memory_of(self._student, self._text.held_out.passages)
        if memory is None:
            self._listener.say("these weights aren't seen to forget, so after an edit a file is encoded from there on")
        self._place.finish(self._student, replace(self._encoder.config, memory=memory))

    def _load_teacher(self, device: Device) -> Engine:
        """Load the teacher, which is the base unless the recipe names one.

        Its vectors must be as wide as the encoder's.
        """
        config = self._encoder.config
        name = self._recipe.teacher or (config.base if config.revision else str(self._student.base))
        try:
            teacher = load(Spec("transformer", name), device, self._listener.say)
        except ConsentNeeded:
            raise EngineError(f"{name} brings code of its own, which training doesn't run") from None
        if teacher.width != self._encoder.width:
            raise EngineError(f"the teacher's vectors are {teacher.width} wide, and the base's {self._encoder.width}")
        return teacher

    def _train(self, stage: str) -> dict[str, Any]:
        """Run a stage's remaining steps, saving now and then. Return its figures for training.json."""
        steps = self._recipe.steps[stage]
        progress = self._progress
        module, loss_of = self._objective(stage)
        # This stage's result is blended with the weights that it began with.
        if stage == "locate" and not progress.before:
            progress.before = {name: tensor.clone() for name, tensor in module.state_dict().items()}
        optimizer = Optimizer(module, uses_muon=stage in AFTER_SURGERY)
        if progress.moments:  # the optimizer's state, from a run that was stopped
            optimizer.restore(progress.moments)

        next_save = time.monotonic() + _SAVE_SECONDS
        for step in range(len(progress.losses), steps):
            self._listener.progress(stage, step, steps, "steps")
            warm_up = (step + 1) / min(20, steps / 4)
            cosine_decay = (1 + math.cos(math.pi * step / steps)) / 2
            rate = _RATES[stage] * min(warm_up, cosine_decay)
            loss = loss_of(random.Random(f"{self._recipe.seed} {stage} {step}"))
            loss.backward()  # type: ignore[no-untyped-call]
            if not nn.utils.clip_grad_norm_(module.parameters(), 1.0).isfinite():
                raise EngineError(f"training diverged at step {step} of {stage}: try another --seed")
            optimizer.step(rate)
            progress.losses.append(loss.item())
            if time.monotonic() > next_save:
                progress.moments = optimizer.state()
                next_save = time.monotonic() + _SAVE_SECONDS
                self._save()
        self._listener.progress(stage, steps, steps, "steps")

        for name, earlier in progress.before.items():  # This is empty in every stage but "locate".
            module.state_dict()[name].lerp_(earlier.to(self._encoder.device), _MERGED_SHARE)
        tenth = max(1, steps // 10)
        return {
            "steps": steps,
            "first_loss": round(fmean(progress.losses[:tenth]), 4),
            "last_loss": round(fmean(progress.losses[-tenth:]), 4),
        }

    def _objective(self, stage: str) -> tuple[nn.Module, Callable[[random.Random], Tensor]]:
        """Return the module that a stage trains, and the function that gives one step's loss."""
        recipe = self._recipe
        encoder = self._encoder
        if stage != "pool":
            stages = LayerStages(self._student, self._teacher, self._text, recipe.batch)
            return encoder.layers, getattr(stages, stage)

        def report(done: int, total: int) -> None:
            self._listener.progress("preparing pool", done, total, "texts")

        assert encoder.pooling
        return encoder.pooling, PoolStage(self._student, self._text, recipe.steps[stage], recipe.seed, report).loss

    def _conclude(self, stage: str, figures: dict[str, Any]) -> None:
        """Score the encoder on the held-out text, save the stage as finished, and report it."""
        held_out = assess.score(self._student, self._text.held_out, self._teachers_vectors)
        result = {"stage": stage, **figures, **held_out}
        self._progress = _TrainingState(stages=[*self._progress.stages, result])
        self._save()
        self._listener.stage(result)

    def _save(self) -> None:
        self._place.save_progress({**vars(self._progress), "weights": self._encoder.added_weights()})
