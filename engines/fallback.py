"""Moves a model to the CPU when its GPU fails, for `--device auto`."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from .protocol import Encoded, Engine, Run, Tokenizer, TokenVectors, Vectors
from .spec import ConsentNeeded, Device

T = TypeVar("T")
Model = TypeVar("Model")


def has_cuda_driver() -> bool:
    """Say whether a CUDA device may be there. This is far quicker than importing a library that would know."""
    try:
        return bool(ctypes.CDLL("libcuda.so.1"))
    except OSError:
        return False


def cuda_or_cpu(device: Device) -> str:
    """Choose where to try a model that runs on nothing else."""
    return "cuda" if device in ("auto", "cuda") and has_cuda_driver() else "cpu"


def gave_up(device: str, error: BaseException) -> str:
    """Word the note that says why work has moved to the CPU."""
    reason = " ".join(str(error).split())[:200] or type(error).__name__
    return f"going on with the CPU, since {device} failed: {reason}"


class GpuFirst(Generic[Model]):
    """A model on a GPU, until that fails: the card may be unsupported or full, or a library may be missing."""

    def __init__(
        self, load: Callable[[str], Model], device: str, say: Callable[[str], None] = lambda note: None
    ) -> None:
        """Prepare to load a model on this device, at its first use."""
        self._load = load
        self._device = device
        self._say = say
        self.model: Model | None = None

    def run(self, call: Callable[[Model], T]) -> T:
        """Make a call to the model. If it fails on the GPU, make it on the CPU, and stay there if that succeeds.

        A lack of consent to run the model's code is no fault of the device, and is raised.
        """
        try:
            if self.model is None:
                self.model = self._load(self._device)
            return call(self.model)
        except Exception as error:
            if self._device == "cpu" or isinstance(error, ConsentNeeded):
                raise
            model = self._load("cpu")
            result = call(model)  # If the model or the input is at fault, this fails too, with the error to show.
            self._say(gave_up(self._device, error))
            self.model = model
            self._device = "cpu"
            return result


class Fallback:
    """An engine that goes on with the CPU if its GPU fails. A saved state means the same on either device."""

    def __init__(self, load: Callable[[str], Engine], device: str, say: Callable[[str], None]) -> None:
        """Load an engine on the GPU `device` and try it out. If that fails, load it on the CPU and `say` why."""
        self.say = say
        self._placed = GpuFirst(load, device, lambda note: self.say(note))
        self.encode([Run(["A first text, for which the kernels are compiled."])])

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return self._engine.count_tokens(texts)

    def counter(self) -> Tokenizer:
        return self._engine.counter()

    def encode(self, runs: Sequence[Run]) -> list[Encoded]:
        return self._run(lambda engine: engine.encode(runs))

    def encode_queries(self, texts: Sequence[str]) -> Vectors:
        return self._run(lambda engine: engine.encode_queries(texts))

    def query_tokens(self, text: str) -> TokenVectors:
        return self._run(lambda engine: engine.query_tokens(text))

    def read_tokens(self, texts: Sequence[str]) -> list[TokenVectors]:
        return self._run(lambda engine: engine.read_tokens(texts))

    def _run(self, call: Callable[[Engine], T]) -> T:
        result = self._placed.run(call)
        assert self._placed.model
        self._use(self._placed.model)
        return result

    def _use(self, engine: Engine) -> None:
        """Copy the engine's attributes, so that this wrapper can stand in for it."""
        self._engine = engine
        self.device = engine.device
        self.spec = engine.spec
        self.weights = engine.weights
        self.width = engine.width
        self.stateful = engine.stateful
        self.memory = engine.memory
        self.batch_tokens = engine.batch_tokens
        self.most_tokens = engine.most_tokens
        self.additive = engine.additive
