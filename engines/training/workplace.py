"""The output folder: a run's saved progress while it lasts, and its weights at the end."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

import filelock
import torch
from safetensors.torch import save

from hare_cli.system.disk import sync

from ..recurrent.config import CONFIG, WEIGHTS, Config
from ..spec import EngineError
from .recipe import Recipe
from .surgery import Student

RECORD = "training.json"
_PROGRESS = "progress.pt"
_DRAFT = "draft.tmp"
_LOCK = "training.lock"


class Workplace:
    def __init__(self, folder: Path, recipe: Recipe) -> None:
        self.folder = folder
        self._recipe = asdict(recipe)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Lock the folder for the block. It must be empty, or hold an unfinished run of the same recipe.

        Raise EngineError if it holds anything else, or if another training run has the lock.
        """
        folder = self.folder
        record = self.folder / RECORD
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # Weights can give away the text that they learnt.
        if not record.exists() and any(path.name not in (_DRAFT, _LOCK) for path in folder.iterdir()):
            raise EngineError(f"{folder} is not empty: give --out a new folder")
        if (folder / CONFIG).exists():
            raise EngineError(f"{folder} holds a finished model: give --out a new folder, with --from to train it on")
        try:
            with filelock.FileLock(folder / _LOCK, blocking=False):
                if (folder / _PROGRESS).exists():
                    earlier = json.loads(record.read_bytes())["recipe"]
                    other = [name for name, value in self._recipe.items() if earlier.get(name) != value]
                    if other:
                        raise EngineError(
                            f"{folder} holds an unfinished run with {other[0]} {earlier.get(other[0])}: "
                            "repeat its options to resume it, or give --out a new folder"
                        )
                yield
        except filelock.Timeout:
            raise EngineError(f"another `hsearch train` is writing to {folder}") from None

    def load_progress(self) -> Any:
        """Return what an unfinished training run saved here, or None if there is none. Raise EngineError if damaged."""
        path = self.folder / _PROGRESS
        if not path.exists():
            return None
        try:
            return torch.load(path, map_location="cpu", weights_only=True)
        except Exception as error:  # A torn archive can fail in any way.
            raise EngineError(f"{path} is damaged: remove it to start again") from error

    def save_progress(self, progress: dict[str, Any]) -> None:
        self._write_json(RECORD, {"recipe": self._recipe, "stages": progress["stages"]})
        self._write(_PROGRESS, lambda file: torch.save(progress, file))

    def finish(self, student: Student, config: Config) -> None:
        """Write the weights, and remove the saved progress. The config comes last: with it, the folder is a model."""
        weights = {name: tensor.half().cpu().contiguous() for name, tensor in student.encoder.added_weights().items()}
        self._write(WEIGHTS, lambda file: file.write(save(weights)))
        if config.revision is None:  # The base model isn't on the hub, so a copy of it goes with the weights.
            ignored = shutil.ignore_patterns(".*", self.folder.name)
            shutil.copytree(student.base, self.folder / config.base, ignore=ignored, dirs_exist_ok=True)
        self._write_json(CONFIG, asdict(config))
        for name in (_PROGRESS, _LOCK):
            (self.folder / name).unlink(missing_ok=True)

    def _write_json(self, name: str, value: Any) -> None:
        self._write(name, lambda file: file.write(json.dumps(value, indent=2).encode() + b"\n"))

    def _write(self, name: str, write: Callable[[IO[bytes]], object]) -> None:
        """Write a file in one step, through a draft that is synced and then renamed."""
        with (self.folder / _DRAFT).open("wb") as file:
            write(file)
            file.flush()
            sync(file.fileno())
        (self.folder / _DRAFT).replace(self.folder / name)
