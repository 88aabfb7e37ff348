"""One index: an engine, the paths it covers, its table and its states."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from hare_cli.engines.protocol import Engine
from hare_cli.engines.spec import Device, Spec
from hare_cli.errors import HsearchError
from hare_cli.files import chunker
from hare_cli.files.selection import Selection
from hare_cli.files.source import Stamp, stamp_of
from hare_cli.home import Home, read_json, write_json
from hare_cli.job import Job

from .model import Models
from .states import States
from .store import Store

FORMAT = 1


@dataclass(frozen=True)
class Manifest:
    """index.json."""

    spec: Spec
    weights: str
    width: int
    built: int  # when its engine was last named to `index`: the latest is the default
    chunker: int = chunker.VERSION
    format: int = FORMAT

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        data = read_json(folder / "index.json")
        if data.get("format") != FORMAT or data.get("chunker") != chunker.VERSION:
            raise HsearchError(f"{folder} was written by a newer hsearch (format {data.get('format')}): upgrade")
        return cls(**{**data, "spec": Spec(**{**data["spec"], "files": tuple(data["spec"]["files"])})})

    def write(self, folder: Path) -> None:
        write_json(folder / "index.json", asdict(self))


class Index:
    def __init__(self, home: Home, folder: Path, models: Models, state_cache_bytes: int) -> None:
        self.home, self.folder, self.models = home, folder, models
        self.manifest = Manifest.read(folder)
        self.store = Store(folder, self.manifest.width)
        self.states = States(folder / "states", lambda: self.manifest.weights, state_cache_bytes)
        self.device: Device = "auto"
        self.next_upkeep = 0.0
        self._selection: tuple[Stamp | None, Selection] = (None, Selection())
        self._selection_file = folder / "selection.json"
        self._chunkers = threading.local()

    def engine(self, job: Job) -> Engine:
        """Loaded on first use: keyword search and an unchanged folder never need it."""
        spec = self.manifest.spec
        engine = self.models.engine(spec, self.device, job.say)
        if engine.weights != self.manifest.weights:
            model = f" --model {spec.model}" if spec.model else ""
            raise HsearchError(
                f"this index was built with other weights than {spec.model or spec.engine} has now: "
                f"`hsearch index --engine {spec.engine}{model}` builds a new one beside it"
            )
        return engine

    def chunker(self, job: Job) -> chunker.Chunker:
        if not hasattr(self._chunkers, "own"):
            self._chunkers.own = chunker.Chunker(self.engine(job))
        own: chunker.Chunker = self._chunkers.own
        return own

    def selection(self) -> Selection:
        """As it is on disk now. Don't change it."""
        stamp = stamp_of(str(self._selection_file))
        if stamp is None or stamp != self._selection[0]:
            self._selection = (stamp if stamp and stamp.is_old_enough() else None, self._read_selection())
        return self._selection[1]

    @contextmanager
    def changing_selection(self) -> Iterator[Selection]:
        with self.store.locked():
            selection = self._read_selection()
            yield selection
            if selection != self._read_selection():
                write_json(self._selection_file, selection.to_json())

    def _read_selection(self) -> Selection:
        if not self.folder.exists():
            raise HsearchError("the index was removed")
        return Selection.from_json(read_json(self._selection_file))
