"""Lists a folder's files for a command that reads them without indexing them."""

import os
from collections.abc import Callable, Iterator


def visible_files_under(folder: str, on_error: Callable[[OSError], None] | None = None) -> Iterator[str]:
    """Yield the regular files under a folder, except those with hidden names. No link is followed."""
    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (os.path.join(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from (path for path in paths if os.path.isfile(path) and not os.path.islink(path))
