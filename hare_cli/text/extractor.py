"""Reads documents in a worker process, so that a bad file costs only itself."""

import json
import os
import select
import subprocess
import sys
import threading
from contextlib import suppress

from msgspec import Struct

from hare_cli import limits
from hare_cli.disk import loads
from hare_cli.files.skip import Reason, Skip

from .formats.results import Part

# A crash or a timeout can be the machine's fault, so neither is final. A timeout is costly to repeat.
RETRY_SECONDS, _RETRY_TIMEOUT_SECONDS = 300.0, 3600.0


class Extracted(Struct, frozen=True):
    parts: tuple[Part, ...]
    reason: Reason | None = None  # why there are none
    detail: str = ""
    retry_seconds: float | None = None


class _Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def extract(self, path: str) -> tuple[Part, ...]:
        with self._lock:
            try:
                answer = loads(self._ask(path), Extracted)
            except BaseException:
                self._stop()
                raise
        if answer.reason:
            raise Skip(answer.reason, answer.detail, answer.retry_seconds)
        return answer.parts

    def _ask(self, path: str) -> bytes:
        if self._process is None or self._process.poll() is not None:
            self._stop()
            command, pipe = [sys.executable, "-P", "-m", f"{__package__}.worker"], subprocess.PIPE
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):  # Then there will be no answer.
            os.write(self._process.stdin.fileno(), json.dumps(path).encode() + b"\n")
        if not select.select([self._process.stdout], [], [], limits.EXTRACTION_SECONDS)[0]:
            detail = f"its text took over {limits.EXTRACTION_SECONDS} s to extract"
            raise Skip("too large", detail, _RETRY_TIMEOUT_SECONDS)
        answer = self._process.stdout.readline()
        if not answer.endswith(b"\n"):
            detail = f"its reader crashed, or needed over {limits.size(limits.EXTRACTION_MEMORY)}"
            raise Skip("damaged", detail, RETRY_SECONDS)
        return answer

    def _stop(self) -> None:
        if self._process:
            with self._process:
                self._process.kill()
            self._process = None


extract = _Worker().extract
