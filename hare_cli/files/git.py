"""What a repository adds to its .gitignore files: two more lists of patterns, and the files that it tracks anyway."""

import os
import subprocess
import time
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from .identity import stamp_of
from .paths import inside, upwards

_VARIABLES = ("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
_TRUSTED_SECONDS = 20  # Git's settings can include other files, whose changes we don't see.

Environment = tuple[tuple[str, str], ...]


def git_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in _VARIABLES if name in os.environ}


class Repository:
    def __init__(self, top: str, environment: dict[str, str]) -> None:
        self.top, self._environment = top, environment or git_environment()
        self._own = Path(top, ".git")
        with suppress(OSError):  # A worktree or a submodule has a file there, which points to its folder.
            if self._own.is_file():
                self._own = Path(top, os.fsdecode(self._own.read_bytes()).removeprefix("gitdir:").strip())
        self._shared = self._own
        with suppress(OSError):
            self._shared = self._own / os.fsdecode((self._own / "commondir").read_bytes()).strip()

        home = self._environment.get("HOME", os.path.expanduser("~"))
        folder = Path(self._environment.get("XDG_CONFIG_HOME") or f"{home}/.config", "git")
        chosen = Path(self._environment.get("GIT_CONFIG_GLOBAL") or f"{home}/.gitconfig")
        files = [self._shared / "config", folder / "config", chosen]
        version = (*(stamp_of(file, follow=True) for file in files), time.monotonic() // _TRUSTED_SECONDS)
        settings = _settings(top, tuple(self._environment.items()), version)
        self.ignores_case = settings.get("core.ignorecase", "").lower() in ("true", "yes", "on", "1")
        named = settings.get("core.excludesfile", str(folder / "ignore"))
        named = home + named[1:] if named.startswith("~/") else os.path.expanduser(named)
        self.ignore_files = [str(self._shared / "info" / "exclude"), os.path.join(top, named)]  # the first one wins

    def tracks(self, path: str) -> bool:
        """Whether it is a tracked file, or a folder that holds one."""
        return path[len(inside(self.top)) :] in self._tracked

    @cached_property
    def _tracked(self) -> frozenset[str]:
        version = stamp_of(self._own / "index")
        return _tracked(self.top, tuple(self._environment.items()), version) if version else frozenset()


@lru_cache(maxsize=256)
def _settings(top: str, environment: Environment, version: object) -> dict[str, str]:
    entries = _ask(top, environment, "config", "-z", "--get-regexp", r"^core\.(excludesfile|ignorecase)$")
    return {name: value for name, _, value in (entry.partition("\n") for entry in entries)}


@lru_cache(maxsize=8)
def _tracked(top: str, environment: Environment, version: object) -> frozenset[str]:
    return frozenset(above for path in _ask(top, environment, "ls-files", "-z") for above in upwards(path))


def _ask(top: str, environment: Environment, *arguments: str) -> list[str]:
    """Nothing if git isn't installed. A repository's settings can name an fsmonitor program, which must not run."""
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    variables = {"PATH": os.environ.get("PATH", os.defpath), **dict(environment)}
    try:
        done = subprocess.run(
            command, cwd=top, env=variables, stdin=subprocess.DEVNULL, capture_output=True, timeout=30
        )
    except (OSError, subprocess.TimeoutExpired):
        return []
    return [os.fsdecode(entry) for entry in done.stdout.split(b"\0") if entry]
