"""What a repository adds to its .gitignore files: two more lists of patterns, and the files that it tracks anyway."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from .identity import stamp_of
from .paths import inside, upwards

_VARIABLES = ("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
_TRUSTED_SECONDS = 20  # Git's settings can include other files, whose changes we don't see.
_STUB = "/usr/bin/git"  # On a Mac without the developer tools, running it opens a dialog that offers them.

Environment = tuple[tuple[str, str], ...]


def git_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in _VARIABLES if name in os.environ}


class Repository:
    """A git repository's settings that bear on ignoring, and the files that it tracks."""

    def __init__(self, top: str, environment: dict[str, str]) -> None:
        """Find the ignore files and the case setting of the repository whose working tree is at `top`.

        `environment` has the variables that say where git's settings are. If it is empty, this process's are used.
        """
        self.top = top
        self._environment = environment or git_environment()
        self._git_folder = Path(top, ".git")
        with suppress(OSError):  # A worktree or a submodule has a file there, which points to its folder.
            if self._git_folder.is_file():
                self._git_folder = Path(top, os.fsdecode(self._git_folder.read_bytes()).removeprefix("gitdir:").strip())
        self._shared = self._git_folder
        with suppress(OSError):
            # A worktree shares its settings with the main repository, whose folder `commondir` names.
            self._shared = self._git_folder / os.fsdecode((self._git_folder / "commondir").read_bytes()).strip()

        home = self._environment.get("HOME", os.path.expanduser("~"))
        folder = Path(self._environment.get("XDG_CONFIG_HOME") or f"{home}/.config", "git")
        global_config = Path(self._environment.get("GIT_CONFIG_GLOBAL") or f"{home}/.gitconfig")
        files = [self._shared / "config", folder / "config", global_config]
        # Git's answer is cached until one of these files changes, or some seconds pass.
        version = (*(stamp_of(file, follow=True) for file in files), time.monotonic() // _TRUSTED_SECONDS)
        settings = _settings(top, tuple(self._environment.items()), version)
        self.ignores_case = settings.get("core.ignorecase", "").lower() in ("true", "yes", "on", "1")
        excludes = settings.get("core.excludesfile", str(folder / "ignore"))
        excludes = home + excludes[1:] if excludes.startswith("~/") else os.path.expanduser(excludes)
        # Where both have a line that matches, the first one wins.
        self.ignore_files = [str(self._shared / "info" / "exclude"), os.path.join(top, excludes)]

    def tracks(self, path: str) -> bool:
        """Say whether the path is a tracked file, or a folder that holds one."""
        return path[len(inside(self.top)) :] in self._tracked

    def tracks_hidden(self, path: str) -> bool:
        """Say whether a path in which some name starts with a dot is a tracked file, or a folder that holds one.

        Nearly every repository is asked this at every walk, so it uses a short list that is cheap to keep.
        """
        return path[len(inside(self.top)) :] in self._tracked_hidden

    @cached_property
    def _tracked_hidden(self) -> frozenset[str]:
        version = stamp_of(self._git_folder / "index")
        return _tracked_hidden(self.top, tuple(self._environment.items()), version) if version else frozenset()

    @cached_property
    def _tracked(self) -> frozenset[str]:
        version = stamp_of(self._git_folder / "index")
        return _tracked(self.top, tuple(self._environment.items()), version) if version else frozenset()


@lru_cache(maxsize=256)
def _settings(top: str, environment: Environment, version: object) -> dict[str, str]:
    """Ask git for core.excludesfile and core.ignorecase. `version` only keys the cache: a new value asks again."""
    entries = _run_git(top, environment, "config", "-z", "--get-regexp", r"^core\.(excludesfile|ignorecase)$")
    return {name: value for name, _, value in (entry.partition("\n") for entry in entries)}


@lru_cache(maxsize=8)
def _tracked(top: str, environment: Environment, version: object) -> frozenset[str]:
    """List the tracked files and the folders above them, relative to `top`. `version` only keys the cache."""
    return frozenset(above for path in _run_git(top, environment, "ls-files", "-z") for above in upwards(path))


@lru_cache(maxsize=4096)
def _tracked_hidden(top: str, environment: Environment, version: object) -> frozenset[str]:
    """List the tracked paths with a name that starts with a dot, and the folders above.

    `version` only keys the cache.
    """
    paths = _run_git(top, environment, "ls-files", "-z", "--", ".*", "*/.*")
    return frozenset(above for path in paths for above in upwards(path))


@lru_cache(maxsize=1)
def _is_only_a_stub(search_path: str, version: object) -> bool:
    """Say whether the git that would run is macOS's stand-in, with no developer tools behind it."""
    if shutil.which("git", path=search_path) != _STUB:
        return False
    try:
        done = subprocess.run(["xcode-select", "-p"], env={"PATH": search_path}, capture_output=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return True
    tools = os.fsdecode(done.stdout).strip()
    return done.returncode != 0 or not os.path.exists(tools + _STUB)


def _run_git(top: str, environment: Environment, *arguments: str) -> list[str]:
    """Run git in the folder `top`, and return the NUL-separated entries that it prints, or none if it can't be run."""
    search_path = os.environ.get("PATH", os.defpath)
    if sys.platform == "darwin" and _is_only_a_stub(search_path, time.monotonic() // _TRUSTED_SECONDS):
        return []
    # A repository's settings can name an fsmonitor program, which must not run.
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    variables = {"PATH": search_path, **dict(environment)}
    try:
        done = subprocess.run(
            command, cwd=top, env=variables, stdin=subprocess.DEVNULL, capture_output=True, timeout=30
        )
    except (OSError, subprocess.TimeoutExpired):
        return []
    return [os.fsdecode(entry) for entry in done.stdout.split(b"\0") if entry]
