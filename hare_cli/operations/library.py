"""Opens the indexes in one home, and finds which of them a command means."""

import gc
import hashlib
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from hare_cli.engines.embedder import Embedder
from hare_cli.engines.models import DEFAULT, shipped_folder
from hare_cli.engines.recurrent.config import identity_of, width_of
from hare_cli.engines.runner import Runner
from hare_cli.engines.spec import EngineChoice, NoModel, Spec
from hare_cli.errors import HsearchError, explain
from hare_cli.files.selection import Selection
from hare_cli.logs.formats import compiled
from hare_cli.store import memory, migrations
from hare_cli.store.logs.cache import LogCache
from hare_cli.store.manifest import FORMAT, Manifest, Unusable
from hare_cli.store.store import Store
from hare_cli.system.home import Home
from hare_cli.system.job import Job
from hare_cli.system.locks import turn
from hare_cli.system.settings import Settings

_IDLE_SECONDS = 60.0
_WATCHING_SECONDS = 3600.0


class _NotUpgraded(Unusable):
    """The index is in an earlier format, and its migration has failed or has yet to run."""


class Library:
    def __init__(self, home: Home, settings: Settings, is_resident: bool = False) -> None:
        """Prepare to open the indexes in a home, which is hsearch's data folder.

        `is_resident` says that this is the background process, which outlives its calls and so can leave long work for
        later.
        """
        memory.reuse_freed()
        self.home = home
        self.settings = settings
        self.is_resident = is_resident
        self.runner = Runner()  # It loads and runs the models.
        self.runner.close_reader.downloads_in_background = is_resident
        self.runner.judge.downloads_in_background = is_resident
        self._open: dict[Path, Store] = {}  # the indexes opened so far, by folder
        # These are the paths that running commands keep up to date, so that queries needn't.
        self._followed: dict[object, tuple[Store, Collection[str]]] = {}
        self._lock = threading.Lock()
        self._unindexed_logs = LogCache()

    @property
    def unindexed_logs(self) -> LogCache:
        """Give the indexes of the logs that were read without being indexed. They are held only in memory."""
        self._unindexed_logs.formats = compiled(self.settings.log_formats)
        return self._unindexed_logs

    def let_go_of_idle_models(self, is_watching: bool) -> None:
        """Give back the memory of the large models that nobody is using. A watch may need the judge at any moment."""
        judges_patience = _WATCHING_SECONDS if is_watching else _IDLE_SECONDS
        dropped = [
            self.runner.judge.let_go_if_unused(judges_patience),
            self.runner.close_reader.let_go_if_unused(_IDLE_SECONDS),
        ]
        if any(dropped):
            gc.collect()
            memory.release_freed()

    def stores(self) -> list[Store]:
        """Return the indexes that this version can use, the default first."""
        return self._open_all()[0]

    def unusable(self) -> list[Unusable]:
        return self._open_all()[1]

    def find(self, choice: EngineChoice, job: Job) -> Store:
        """Return the latest built index whose model fits `choice`, or raise HsearchError if there is none."""
        self.home.require_index()
        store = self._latest(choice, job)
        if store is None:
            known = ", ".join(_describe(store.manifest.spec) for store in self.stores())
            raise HsearchError(f"no index has that engine: build one with `hsearch index`, or use one of: {known}")
        return store

    def find_or_create(self, choice: EngineChoice, job: Job, inherit_paths: bool) -> Store:
        """Return the index that `choice` means, and make it if none has those weights.

        If the choice names an engine, its index becomes the default. An engine is an embedding model, and the default
        index is the one whose manifest was written last. A new index takes over the default one's rules and, with
        `inherit_paths`, its paths too.
        """
        self.home.create()
        known = self._latest(choice, job, may_create=choice.names_one)
        if not known and self.not_upgraded():  # A new index takes its rules from the others, and would miss these.
            raise self.not_upgraded()[0]
        if known and not choice.names_one:
            return known
        spec = known.manifest.spec if known else self._new_spec(choice, job)
        spec = replace(spec, trusted=choice.trust or spec.trusted)
        manifest = self._manifest_for(spec, choice, job)
        identity = hashlib.sha256(repr((spec.model, spec.dims, manifest.weights)).encode()).hexdigest()
        folder = self.home.indexes / f"{spec.engine}-{identity[:12]}"
        if known and known.manifest.weights == manifest.weights:  # A migration to new weights keeps the folder.
            folder = known.folder
        with turn(self.home.path / "indexes.lock", job.check):
            if folder not in self.home.index_folders():
                Store.create(folder, manifest, self._inherited(inherit_paths))
            else:
                weights = Manifest.read(folder).weights
                if weights != manifest.weights:
                    raise HsearchError(f"{folder} holds vectors of other weights ({weights}): move it away")
                manifest.write(folder)
        return self.store_in(folder)

    def _manifest_for(self, spec: Spec, choice: EngineChoice, job: Job) -> Manifest:
        """Make the manifest of a new index. For a shipped engine this works even if its base model is missing.

        A manifest records which model, weights and vector width an index is built with, and when. A shipped engine is
        one whose weights come with hsearch.
        """
        reload = (spec.model or "").startswith("/")  # A folder's files may have changed since it was loaded.
        try:
            engine = self.runner.engine(spec, choice.device, job.say, reload, job.before_loading)
        except NoModel:
            folder = shipped_folder(spec.engine)
            if spec.model or folder is None:
                raise
            return Manifest(spec, identity_of(folder), width_of(folder), time.time_ns(), FORMAT)
        return Manifest(engine.spec, engine.weights, engine.width, time.time_ns(), FORMAT)

    def embedder(self, store: Store, choice: EngineChoice, job: Job) -> Embedder:
        manifest = store.manifest
        return Embedder(self.runner, manifest.spec, manifest.weights, choice.device, job.say, job.before_loading)

    def any_embedder(self, choice: EngineChoice, job: Job) -> Embedder:
        """Return the embedder of the index that `find_or_create` would give, without making an index."""
        known = self._latest(choice, Job(), may_create=True)
        spec = known.manifest.spec if known else self._new_spec(choice, job)
        spec = replace(spec, trusted=choice.trust or spec.trusted)
        engine = self.runner.engine(spec, choice.device, job.say, before_loading=job.before_loading)
        return Embedder(self.runner, spec, engine.weights, choice.device, job.say, job.before_loading)

    @contextmanager
    def following(self, store: Store, scopes: Collection[str]) -> Iterator[None]:
        """Have queries leave the changes under these paths to the caller, for as long as the block runs."""
        token = object()
        self._followed[token] = (store, scopes)
        try:
            yield
        finally:
            del self._followed[token]

    def followed_in(self, store: Store) -> set[str]:
        return {scope for index, scopes in list(self._followed.values()) if index is store for scope in scopes}

    def upgrade(self, job: Job) -> None:
        """Migrate each index that is in an earlier format. One that fails is left as it was, and blocks no other."""
        for folder in self.home.index_folders():
            try:
                if migrations.is_due(folder, Manifest.read(folder)):
                    migrations.migrate(self.home, folder, job)
            except Unusable:
                continue
            except (HsearchError, OSError) as error:
                job.say(f"can't upgrade {folder} yet, and nothing of it is lost: {explain(error)}")

    def not_upgraded(self) -> list[Unusable]:
        return [error for error in self.unusable() if isinstance(error, _NotUpgraded)]

    def store_in(self, folder: Path) -> Store:
        """Return the index in a folder, which is opened once and then shared, with its manifest read afresh.

        Raise Unusable if this version can't use it, as when its format has yet to be upgraded.
        """
        manifest = Manifest.read(folder)
        if migrations.is_due(folder, manifest):
            raise _NotUpgraded(f"{folder} has to be upgraded first", manifest.built)
        with self._lock:
            if folder not in self._open:
                self._open[folder] = Store(self.home, folder, manifest)
            store = self._open[folder]
            store.manifest = manifest
            store.logs.formats = compiled(self.settings.log_formats)
            store.whisper = self.settings.whisper
            store.states.cap = int(self.settings.state_cache_mb * 10**6)
        return store

    def _open_all(self) -> tuple[list[Store], list[Unusable]]:
        """Open every index. Return those that opened, the latest built first, and the errors of the rest."""
        stores = []
        unusable = []
        for folder in self.home.index_folders():
            try:
                stores.append(self.store_in(folder))
            except Unusable as error:
                unusable.append(error)
        return sorted(stores, key=lambda store: -store.manifest.built), unusable

    def _latest(self, choice: EngineChoice, job: Job, may_create: bool = False) -> Store | None:
        """Return the latest built index whose model fits the choice, or None.

        If none fits and some index couldn't be opened, raise that one's error, unless the caller `may_create` another.
        If the user named no engine, tell them of any newer index that couldn't be opened.
        """
        stores, unusable = self._open_all()
        found = next((store for store in stores if choice.fits(store.manifest.spec)), None)
        if unusable and not found and not may_create:
            raise unusable[0]
        if found and not choice.names_one:
            for error in unusable:
                if error.built > found.manifest.built:
                    job.say(f"{error}. Meanwhile, using the index of {_describe(found.manifest.spec)}")
        return found

    def _new_spec(self, choice: EngineChoice, job: Job) -> Spec:
        """Return the engine, model and vector width for a new index, from the user's choice and the defaults."""
        if choice.model and not choice.engine:
            raise HsearchError("--model needs --engine, to say how to run it")
        if choice.dims is not None:  # Asking only for another width keeps the engine that is in use.
            latest = self._latest(EngineChoice(choice.engine, choice.model), job, may_create=True)
            if latest:
                return replace(latest.manifest.spec, dims=choice.dims)
        return Spec(choice.engine or DEFAULT, choice.model, dims=choice.dims)

    def _inherited(self, paths: bool) -> Selection:
        """Return what a new index takes over from the default one: its rules, and perhaps its paths."""
        selection = next((store.selection() for store in self.stores()), Selection())
        return selection if paths else selection.rules_alone()


def _describe(spec: Spec) -> str:
    return " ".join(str(part) for part in (spec.engine, spec.model, spec.dims) if part)
