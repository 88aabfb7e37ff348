"""Checks the paths that a user names, and makes them absolute."""

import glob
import os
from pathlib import Path

from hare_cli.errors import HsearchError, Missing
from hare_cli.system.home import Home

from .paths import real
from .pipes import is_a_name

PathLike = str | os.PathLike[str]


def path_text(path: PathLike) -> str:
    """Return the path as a string. An empty one is refused, or a script's unset variable would mean this folder."""
    text = os.fspath(path)
    if not text:
        raise HsearchError("a path or a name can't be empty")
    return text


def real_path(path: PathLike) -> str:
    """Return the absolute path with its links resolved. It need not exist."""
    return real(path_text(path))


def existing_path(path: PathLike) -> str:
    """Return the absolute path with its links resolved, or raise Missing if it can't be reached."""
    try:
        os.stat(path_text(path))
    except OSError as error:
        raise Missing(os.fspath(path), error) from error
    return real_path(path)


def followable_path(path: PathLike, may_be_absent: bool) -> str:
    """Return the absolute path of a file to follow. Its links are kept, since they are looked up again at each poll.

    Raise HsearchError if it isn't a regular file, or if it is missing and not `may_be_absent`.
    """
    if not may_be_absent:
        existing_path(path)
    name = path_text(path)
    if os.path.exists(name) and not os.path.isfile(name):
        advice = "use `hsearch index`" if os.path.isdir(name) else "pipe it to `hsearch tail - --name NAME`"
        raise HsearchError(f"{name} is not a regular file: {advice}")
    return str(Path(name).absolute())


def is_a_glob(path: str) -> bool:
    """Say whether a path has wildcards, and isn't the very name of a file."""
    return glob.has_magic(path) and not os.path.lexists(path)


def path_to_stand_over(path: PathLike) -> str:
    """Return the absolute form of a saved alert's file, folder or glob. It need not exist yet."""
    name = os.path.expanduser(path_text(path))
    if os.path.isdir(name):
        return os.path.abspath(name)
    if is_a_glob(name):
        return os.path.normpath(os.path.join(glob.escape(os.getcwd()), name))
    return followable_path(name, may_be_absent=True)


def path_or_kept_pipe(path: PathLike, home: Home) -> PathLike:
    """Resolve the name of saved piped input to the file that holds it, and return any other path as it is.

    `hsearch tail - --name NAME` saves its standard input in a regular file, `home.streams / NAME`, which is called a
    kept pipe. Only a string with no slash can name one, and a file of that name in the working folder wins.
    """
    names_saved_input = isinstance(path, str) and is_a_name(path) and os.path.isfile(home.streams / path)
    if names_saved_input and not os.path.lexists(path):
        return home.streams / path
    return path
