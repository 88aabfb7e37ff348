"""Starts the user's editor, viewers and players. A command is a list of words, and never passes through a shell."""

import shlex
import subprocess
import sys
import threading
from contextlib import suppress

from hare_cli.errors import HsearchError

_FAILING_SECONDS = 0.5  # A program that can't start usually ends within this time.


def words_of(command: str, source: str) -> list[str]:
    """Split a command that the user has set. `source` names the variable or the setting, for an error."""
    try:
        return shlex.split(command)
    except ValueError as error:
        raise HsearchError(f"{source} is not a command: {str(error).lower()}") from error


def system_opener() -> str:
    return "open" if sys.platform == "darwin" else "xdg-open"


def run_in_terminal(command: list[str], path: str) -> None:
    """Run a program that takes over the terminal to show `path`, and wait for it."""
    try:
        status = subprocess.call(command)
    except OSError as error:
        raise _cannot_run(command, path, error) from error
    _check(command, path, status)


def start_apart(command: list[str], path: str) -> None:
    """Start a program that shows `path` in a window. It outlives hsearch, and can't write on the terminal."""
    nowhere = subprocess.DEVNULL
    try:
        process = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)
    except OSError as error:
        raise _cannot_run(command, path, error) from error
    with suppress(subprocess.TimeoutExpired):
        _check(command, path, process.wait(_FAILING_SECONDS))
        return
    threading.Thread(target=process.wait, daemon=True).start()  # A long `browse` would otherwise gather zombies.


def _cannot_run(command: list[str], path: str, error: OSError) -> HsearchError:
    return HsearchError(f"can't run {command[0]} to open {path}: {error.strerror}")


def _check(command: list[str], path: str, status: int) -> None:
    if status:
        raise HsearchError(f"{command[0]} failed with status {status} on {path}")
