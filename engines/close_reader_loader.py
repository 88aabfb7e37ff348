"""Gets the close reader for a process. A search doesn't wait for its download unless the user asked for reranking."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from .model_thread import ModelThread
from .models import CLOSE_READER, CLOSE_READER_FILES, CLOSE_READER_REVISION
from .protocol import TokenReader
from .spec import EngineError, NoModel

Say = Callable[[str], None]

_RETRY_SECONDS = 600.0


class CloseReaderLoader:
    def __init__(self, model_thread: ModelThread) -> None:
        # A process that ends after one command would leave a download half done, so only a resident one sets this.
        self.downloads_in_background = False
        self._model_thread = model_thread
        self._reader: TokenReader | None = None
        self._loading = threading.Lock()
        self._download: threading.Thread | None = None
        self._retry_at = -math.inf  # by the monotonic clock, after a failure to download or to load

    def now(self, say: Say) -> TokenReader:
        """Return the close reader, after downloading and loading it if need be. Raise EngineError if that fails."""
        if self._reader is None:
            from .hub import fetch

            return self._load(fetch(CLOSE_READER, CLOSE_READER_REVISION, CLOSE_READER_FILES, say))
        return self._reader

    def if_downloaded(self, say: Say) -> TokenReader | None:
        """Return the close reader if its files are here and sound. Otherwise return None, and have them downloaded."""
        if self._reader is not None or time.monotonic() < self._retry_at:
            return self._reader
        from .hub import cached_folder, is_offline

        folder = cached_folder(CLOSE_READER, CLOSE_READER_REVISION, CLOSE_READER_FILES)
        if folder is None:
            is_downloading = self._download is not None and self._download.is_alive()
            if self.downloads_in_background and not is_downloading and not is_offline():
                if self._download is None:
                    say(f"downloading {CLOSE_READER} in the background, once; with it, answers will be better")
                self._download = threading.Thread(target=self._try_to_download, daemon=True)
                self._download.start()
            return None
        try:
            return self._load(folder)
        except EngineError as error:
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            say(f"{error}. Meanwhile, passages aren't read closely")
            return None

    def _try_to_download(self) -> None:
        """Download the model's files. After a failure, searches go on without it, and a later one tries again."""
        from .hub import fetch

        with suppress(NoModel):
            fetch(CLOSE_READER, CLOSE_READER_REVISION, CLOSE_READER_FILES, lambda note: None)
            return
        self._retry_at = time.monotonic() + _RETRY_SECONDS

    def _load(self, folder: Path) -> TokenReader:
        from .close_reader import CloseReader
        from .hub import loading

        with self._loading, loading(CLOSE_READER, folder):
            if self._reader is None:
                self._reader = self._model_thread.run(CloseReader, folder)
            return self._reader
