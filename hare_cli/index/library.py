"""All the indexes in one home, and which of them a command means."""

import hashlib
import threading
import time
from dataclasses import dataclass, replace
from pathlib import Path

from hare_cli.engines.spec import Device, EngineName, Spec
from hare_cli.errors import HsearchError
from hare_cli.files.selection import Selection
from hare_cli.home import Home, write_json
from hare_cli.job import Job
from hare_cli.settings import Settings

from . import renewal
from .index import Index, Manifest
from .locks import turn
from .model import Models
from .table import Table


@dataclass(frozen=True)
class Choice:
    """What the user said about the engine. Anything left out is as in the latest index that fits the rest."""

    engine: EngineName | None = None
    model: str | None = None
    dims: int | None = None
    device: Device = "auto"
    trust: str | None = None  # the identity of a checkpoint whose code may run

    @property
    def names_one(self) -> bool:
        return bool(self.engine or self.model or self.trust) or self.dims is not None

    def fits(self, spec: Spec) -> bool:
        pairs = ((self.engine, spec.engine), (self.model, spec.model), (self.dims, spec.dims))
        return all(wanted in (None, actual) for wanted, actual in pairs)


class Library:
    def __init__(self, home: Home, settings: Settings) -> None:
        self.home, self.settings = home, settings
        self.models = Models()
        self._open: dict[Path, Index] = {}
        self._lock = threading.Lock()

    def opened(self) -> list[Index]:
        return list(self._open.values())

    def all(self) -> list[Index]:
        """The default first."""
        return [self._index_in(folder) for folder in self.home.index_folders()]

    def find(self, choice: Choice) -> Index:
        self.home.require_index()
        if (index := self._latest(choice)) is None:
            known = ", ".join(_describe(index.manifest.spec) for index in self.all())
            raise HsearchError(f"no index has that engine: build one with `hsearch index`, or use one of: {known}")
        return index

    def find_or_create(self, choice: Choice, job: Job, inherit_paths: bool) -> Index:
        """Naming an engine makes its index the default, and builds one if none has those weights."""
        self.home.create()
        known = self._latest(choice)
        if known:
            renewal.begin(known, job)
        if known and not choice.names_one:
            return known
        spec = known.manifest.spec if known else self._new_spec(choice)
        spec = replace(spec, trusted=choice.trust or spec.trusted)
        # A folder's files may have changed since it was loaded.
        engine = self.models.engine(spec, choice.device, job.say, reload=(spec.model or "").startswith("/"))
        identity = hashlib.sha256(repr((spec.model, spec.dims, engine.weights)).encode()).hexdigest()
        folder = self.home.indexes / f"{spec.engine}-{identity[:12]}"
        if known and known.manifest.weights == engine.weights:  # A renewed index keeps its folder.
            folder = known.folder
        with turn(self.home.path / "indexes.lock", job.check):
            if not (folder / "index.json").exists():
                folder.mkdir(exist_ok=True)
                write_json(folder / "selection.json", self._inherited(inherit_paths).to_json())
                Table.create(folder / "table", engine.width)
            elif (existing := Manifest.read(folder)).weights != engine.weights:
                raise HsearchError(f"{folder} holds vectors of other weights ({existing.weights}): move it away")
            Manifest(engine.spec, engine.weights, engine.width, time.time_ns()).write(folder)
        index = self._index_in(folder)
        index.device = choice.device
        return index

    def _new_spec(self, choice: Choice) -> Spec:
        if choice.model and not choice.engine:
            raise HsearchError("--model needs --engine, to say how to run it")
        latest = self._latest(Choice(choice.engine, choice.model)) if choice.dims is not None else None
        return replace(
            latest.manifest.spec if latest else Spec(choice.engine or "hare-mini", choice.model), dims=choice.dims
        )

    def _inherited(self, paths: bool) -> Selection:
        selection = next((index.selection() for index in self.all()), Selection())
        return selection if paths else Selection(forgotten=selection.forgotten)

    def _latest(self, choice: Choice) -> Index | None:
        for folder in self.home.index_folders():
            if choice.fits((index := self._index_in(folder)).manifest.spec):
                index.device = choice.device if choice.device != "auto" else index.device
                return index
        return None

    def _index_in(self, folder: Path) -> Index:
        manifest = Manifest.read(folder)
        with self._lock:
            if folder not in self._open:
                self._open[folder] = Index(self.home, folder, self.models, self.settings.state_cache_mb * 10**6)
            self._open[folder].manifest = manifest
            return self._open[folder]


def _describe(spec: Spec) -> str:
    return " ".join(str(part) for part in (spec.engine, spec.model, spec.dims) if part)
