"""Recognises the documents of Pages, Keynote and Numbers that are saved as folders, which Finder shows as files.

Such a bundle is indexed through the file in it that holds its text. Its previews, theme and other files are left out.
"""

import os
import re
import shutil
import zipfile
from collections.abc import Callable
from typing import IO

from .opened import open_without_links
from .skip import Skip
from .tree import Tree

_BUNDLE = r"(?<=[^/])\.(?:pages|key|numbers)(?=/)"
# A document that someone has unzipped has its text in many files.
_TEXT = re.compile(
    rf"(?i){_BUNDLE}(?=/(?:index\.(?:zip|(?:xml|apxl)(?:\.gz)?)"
    r"|index/(?:document|slide[-\d]*|tables/datalist[-\d]*)\.iwa)\Z)"
)
_ENTRY = re.compile(rf"(?i){_BUNDLE}(?=/(?!index(?:/tables)?\Z)(?:index/(?:tables/)?)?[^/]+\Z)")
MARKERS = (
    "Index.zip",
    "Index/Document.iwa",
    "index.xml.gz",
    "index.apxl",
    "index.apxl.gz",
    "buildVersionHistory.plist",
)


def bundle_of(path: str) -> str | None:
    """Return the bundle whose text this file holds, going by its path, or None."""
    found = _TEXT.search(path)
    return path[: found.end()] if found else None


def why_left_out(path: str, tree: Tree) -> Skip | None:
    """Return the reason to leave out a file or a folder of a bundle that doesn't hold its text, or else None."""
    found = _ENTRY.search(path)
    if found and not bundle_of(path) and any(tree.has(f"{path[: found.end()]}/{marker}") for marker in MARKERS):
        return Skip.program_made("it is a part of an iWork document that holds no text")
    return None


def write_zipped(bundle: str, file: IO[bytes], check: Callable[[], None]) -> None:
    """Write a bundle as one file, without its links. `check` is called as it goes, and can raise to stop it."""
    with zipfile.ZipFile(file, "w") as archive:
        for folder, _, names in os.walk(bundle):
            for path in (f"{folder}/{name}" for name in sorted(names)):
                if not Skip.unless_regular(os.lstat(path)):
                    check()
                    name = os.path.relpath(path, os.path.dirname(bundle))
                    entry = zipfile.ZipInfo.from_file(path, name, strict_timestamps=False)
                    with open_without_links(path) as source, archive.open(entry, "w") as copy:
                        shutil.copyfileobj(source, copy)
