"""Moves an engine to the CPU when its GPU fails, for `--device auto`."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from .protocol import Encoded, Engine, Run, Tokenizer, TokenVectors, Vectors
from .spec import ConsentNeeded

T = TypeVar("T")


def gave_up(device: str, error: BaseException) -> str:
    """Word the note that says why work has moved to the CPU."""
    reason = " ".join(str(error).split())[:200] or type(error).__name__
    return f"going on with the CPU, since {device} failed: {reason}"


class Fallback:
    """An engine on a GPU, until that fails: the card may be unsupported or full, or Triton may find no compiler.

    A saved state means the same on either device, so the call that failed is simply made again.
    """

    def __init__(self, load: Callable[[str], Engine], device: str, say: Callable[[str], None]) -> None:
        """Load an engine on the GPU `device` and try it out. If that fails, load it on the CPU and `say` why.

        A lack of consent to run the model's code is no fault of the device, and is raised.
        """
        self._load = load
        self.say = say
        try:
            engine = load(device)
            engine.encode([Run(["A first text, for which the kernels are compiled."])])
        except ConsentNeeded:
            raise
        except Exception as error:  # If the model is at fault, the CPU fails too, and its error is the one to show.
            engine = load("cpu")
            say(gave_up(device, error))
        self._use(engine)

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
        """Make a call to the engine.

        If it fails on the GPU, load the engine on the CPU, and keep that if it succeeds.
        """
        try:
            return call(self._engine)
        except Exception as error:
            device = self.device
            if device == "cpu":
                raise
            engine = self._load("cpu")
            result = call(engine)
            self._use(engine)
            self.say(gave_up(device, error))
            return result

    def _use(self, engine: Engine) -> None:
        """Send all further calls to this engine, and copy its attributes, so that this wrapper can stand in for it."""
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
