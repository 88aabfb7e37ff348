"""Runs `documents.py` in a worker process, so that a bad file costs only itself."""

import json
import select
import subprocess
import sys
import threading

from hare_cli import limits

from .blocks import Page
from .skip import Skip

Pages = list[tuple[Page, str]]


class _Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def extract(self, path: str) -> Pages:
        with self._lock:
            try:
                answer = json.loads(self._ask(path))
            except BaseException:
                self._stop()
                raise
        if "reason" in answer:
            raise Skip(answer["reason"], answer["detail"])
        return [(Page(number, name), text) for number, name, text in answer["pages"]]

    def _ask(self, path: str) -> bytes:
        if self._process is None or self._process.poll() is not None:
            self._stop()
            command = [sys.executable, "-P", "-m", "hare_cli.files.documents"]
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(json.dumps(path).encode() + b"\n")
        self._process.stdin.flush()
        if not select.select([self._process.stdout], [], [], limits.EXTRACTION_SECONDS)[0]:
            raise Skip("too large", f"its text took over {limits.EXTRACTION_SECONDS} s to extract")
        answer = self._process.stdout.readline()
        if not answer.endswith(b"\n"):
            raise Skip("damaged", f"its reader crashed, or needed over {limits.size(limits.EXTRACTION_MEMORY)}")
        return answer

    def _stop(self) -> None:
        if self._process:
            with self._process:
                self._process.kill()
            self._process = None


extract = _Worker().extract
