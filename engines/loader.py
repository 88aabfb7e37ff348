"""Gets the close reader or the judge for a process. A search uses them, but doesn't wait for their download."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from .model_thread import ModelThread
from .models import SideModel
from .spec import EngineError, NoModel

Say = Callable[[str], None]
Loaded = TypeVar("Loaded")

_RETRY_SECONDS = 600.0


class Loader(Generic[Loaded]):
    def __init__(self, model: SideModel, load: Callable[[Path, Path], Loaded], model_thread: ModelThread) -> None:
        """Prepare to get a model. `load` is run on the models' thread, with the model's folder and one for a cache."""
        # A process that ends after one command would leave a download half done, so only a resident one sets this.
        self.downloads_in_background = False
        self._model = model
        self._load_from = load
        self._model_thread = model_thread
        self._loaded: Loaded | None = None
        self._used_at = -math.inf  # by the monotonic clock
        self._loading = threading.Lock()
        self._download: threading.Thread | None = None
        self._retry_at = -math.inf  # by the monotonic clock, after a failure to download or to load

    def now(self, say: Say, before_loading: Callable[[], None] = lambda: None) -> Loaded:
        """Return the model, after downloading and loading it if need be. Raise EngineError if that fails."""
        self._used_at = time.monotonic()
        loaded = self._loaded
        if loaded is None:
            before_loading()
            return self._load(self._fetch(say))
        return loaded

    def let_go_if_unused(self, seconds: float) -> bool:
        """Drop the model if it hasn't been asked for in so long, and say whether it was. It loads again when needed."""
        if self._loaded is None or time.monotonic() < self._used_at + seconds:
            return False
        self._loaded = None
        return True

    def if_downloaded(self, say: Say) -> Loaded | None:
        """Return the model if its files are here and sound. Otherwise return None, and have them downloaded."""
        self._used_at = time.monotonic()
        loaded = self._loaded
        if loaded is not None or time.monotonic() < self._retry_at:
            return loaded
        from .hub import cached_folder, is_offline

        model = self._model
        folder = cached_folder(model.source, model.revision, model.files)
        if folder is None:
            is_downloading = self._download is not None and self._download.is_alive()
            if self.downloads_in_background and not is_downloading and not is_offline():
                if self._download is None:
                    say(f"downloading {model.source} in the background, once; with it, answers will be better")
                self._download = threading.Thread(target=self._try_to_download, daemon=True)
                self._download.start()
            return None
        try:
            return self._load(folder)
        except EngineError as error:
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            say(f"{error}. Meanwhile, searches go on without it")
            return None

    def _fetch(self, say: Say) -> Path:
        """Download the model's files on the caller's thread, so that no other search waits for that."""
        from .hub import fetch

        return fetch(self._model.source, self._model.revision, self._model.files, say)

    def _try_to_download(self) -> None:
        """Download the model's files. After a failure, searches go on without it, and a later one tries again."""
        with suppress(NoModel):
            self._fetch(lambda note: None)
            return
        self._retry_at = time.monotonic() + _RETRY_SECONDS

    def _load(self, folder: Path) -> Loaded:
        from .hub import loading, our_folder_for

        with self._loading, loading(self._model.source, folder):
            loaded = self._loaded or self._model_thread.run(self._load_from, folder, our_folder_for(self._model.source))
            self._used_at = time.monotonic()
            self._loaded = loaded
            return loaded
