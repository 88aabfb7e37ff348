"""How an engine is named, and how loading one can fail. It is light enough for the command line to import."""

from typing import Literal

from msgspec import Struct

from hare_cli.errors import HsearchError

EngineName = Literal["hare-mini", "hare-small", "hare", "hrm", "transformer"]
Device = Literal["auto", "cpu", "cuda", "mps"]


class Spec(Struct, frozen=True):
    """All that an index must remember to load the same engine again."""

    engine: EngineName = "hare-mini"
    model: str | None = None  # a hub id or an absolute folder; None for the engine's own model
    dims: int | None = None  # keep only this many Matryoshka dimensions
    revision: str | None = None  # the hub commit
    files: tuple[str, ...] = ()  # what is needed of it: once these are cached, loading makes no request
    trusted: str | None = None  # the identity of the checkpoint whose code the user agreed to run


class EngineChoice(Struct, frozen=True):
    """What the user said about the engine. Anything left out is as in the latest index that fits the rest."""

    engine: EngineName | None = None
    model: str | None = None
    dims: int | None = None
    device: Device = "auto"
    trust: str | None = None  # the identity of a checkpoint whose code may run

    @property
    def names_one(self) -> bool:
        """Tell whether the user asked for a particular engine, and not just for a device."""
        return bool(self.engine or self.model or self.trust) or self.dims is not None

    def fits(self, spec: Spec) -> bool:
        """Tell whether the spec agrees with all that the user said."""
        pairs = ((self.engine, spec.engine), (self.model, spec.model), (self.dims, spec.dims))
        return all(wanted in (None, actual) for wanted, actual in pairs)


class EngineError(HsearchError):
    """An engine can't do its work. The message is for the user."""


class NoModel(EngineError):
    """A model can't be downloaded or loaded just now. Work that can do without it goes on."""


class ConsentNeeded(EngineError):
    """A checkpoint brings code that the user has not agreed to run."""

    def __init__(self, model: str, identity: str) -> None:
        super().__init__(
            f"{model} (at {identity[:12]}) runs its publisher's code: read it, then pass --trust-remote-code"
        )
        self.model = model
        self.identity = identity
