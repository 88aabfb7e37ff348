"""Turns an alert's files, folders and globs into the names to follow."""

import glob
import os
from collections.abc import Collection, Iterator, Sequence

from hare_cli.files.compression import is_compressed
from hare_cli.files.listing import visible_files_under
from hare_cli.files.named import is_a_glob
from hare_cli.files.paths import is_under, real
from hare_cli.files.rotation import first_name_of, has_a_rotated_name, is_a_backup, logs_behind
from hare_cli.system.home import Home
from hare_cli.text.formats import format_of

MOST_FILES = 500  # that one alert follows. Each is held open.


def names_to_follow(paths: Sequence[str], followed: Collection[str], home: Home) -> list[str]:
    """List the files that these paths stand for now. A path that is no folder or glob stands for itself.

    A rotated file stands for its log, since following that name takes in its rotations. The names that are `followed`
    already count as logs even while no file has them.
    """
    named = [path for path in paths if not is_a_glob(path) and not os.path.isdir(path)]
    found = {file for path in paths if path not in named for file in _files_at(path) if _may_be_followed(file, home)}
    logs = {*found, *named, *followed}
    return list(dict.fromkeys([*named, *sorted(_log_of(file, logs) for file in found)]))


def _files_at(path: str) -> Iterator[str]:
    for match in glob.iglob(path, recursive=True) if is_a_glob(path) else [path]:
        if os.path.isdir(match):
            yield from visible_files_under(match)
        elif os.path.isfile(match):
            yield match


def _may_be_followed(path: str, home: Home) -> bool:
    """Say whether a file that was found may be a log. hsearch's own files aren't, or an alert would feed itself."""
    is_ours = is_under(real(path), str(home.path)) and not home.is_pipe(real(path))
    return not (is_ours or is_a_backup(path) or (format_of(path).is_extracted and not is_compressed(path)))


def _log_of(path: str, logs: Collection[str]) -> str:
    known = [log for log in logs_behind(path) if log in logs]
    if known:
        return _log_of(min(known, key=len), logs)
    if has_a_rotated_name(path):
        return first_name_of(path)
    return os.path.splitext(path)[0] if is_compressed(path) else path
