"""Makes a file's name, with its folders, into text that can be searched."""

import re
from collections.abc import Iterable
from functools import lru_cache

from hare_cli.files.bundles import bundle_of
from hare_cli.files.compression import SUFFIX
from hare_cli.files.paths import inside, outermost

from .blocks import normalise
from .secrets.masks import mask_name

_EXTENSION = re.compile(rf"(?<=.)(\.[A-Za-z][A-Za-z0-9]{{0,4}})?(\.\d+)?({SUFFIX})?\Z")
_WORD_BREAK = re.compile(r"[_\s]+|(?<=[a-z])(?=[A-Z][a-z])")
_FIGURES = re.compile(r"\S*\d{3}\S*|(?<!\S)[\W\d]+(?!\S)")
_HYPHEN_OUTSIDE_A_NUMBER = re.compile(r"(?<=\D)-|-(?=\D)")
_SPOKEN_FOLDERS = 2


class Namer:
    """Finds where the searched part of a path starts.

    That is at the outermost folder that the user named, since what lies above it says nothing of the file.
    """

    def __init__(self, folders: Iterable[str]) -> None:
        self._roots = [(inside(root), root.rfind("/") + 1) for root in outermost(folders)]

    def start_in(self, path: str) -> int:
        """Return the offset in the path at which its searched part starts.

        That is the name of the indexed folder that holds the file, or the file's name if no such folder does.
        """
        for prefix, start in self._roots:
            if path.startswith(prefix):
                return start
        return path.rfind("/") + 1


def name_in(path: str, start: int) -> str:
    """Return the searched part of a path, which begins at offset `start`, with any secret in it masked."""
    return mask_name(normalise(path[start:].encode(errors="replace").decode()))


def file_stem(name: str) -> str:
    """Return a file's name without its folders and its extensions: "logs/app.log.2.gz" gives "app"."""
    return _EXTENSION.sub("", (bundle_of(name) or name).rpartition("/")[2], count=1)


@lru_cache(maxsize=20_000)
def spoken(name: str) -> str:
    """Return the text to encode for a name: the words of the file's name and of its nearest folders, if there are any.

    Numbers are left out, since only keywords can tell them apart. So is the folder that the user named, which all its
    files share.
    """
    folders = (bundle_of(name) or name).split("/")[1:-1][-_SPOKEN_FOLDERS:]
    parts = [_words_of(part) for part in (*folders, file_stem(name))]
    return " / ".join(filter(None, parts))


def _words_of(part: str) -> str:
    """Split a file's or a folder's name into words and drop its numbers: "taxReturn_2024" gives "tax Return"."""
    spaced = _WORD_BREAK.sub(" ", _HYPHEN_OUTSIDE_A_NUMBER.sub(" ", part))
    return " ".join(_FIGURES.sub("", spaced).split())
