"""A file's name, with its folders, as something to search."""

import re
from collections.abc import Iterable
from functools import lru_cache

from hare_cli.files.compression import SUFFIX
from hare_cli.files.paths import inside, outermost

from .blocks import normalise
from .secrets.masks import mask_name

_EXTENSION = re.compile(rf"(?<=.)(\.[A-Za-z][A-Za-z0-9]{{0,4}})?(\.\d+)?({SUFFIX})?\Z")
_WORD_BREAK = re.compile(r"[_\s]+|(?<=[a-z])(?=[A-Z][a-z])")
_FIGURES = re.compile(r"\S*\d{3}\S*|(?<!\S)[\W\d]+(?!\S)")
_SPOKEN_FOLDERS = 2


class Namer:
    """A name starts at the outermost folder that the user named: what lies above that says nothing of the file."""

    def __init__(self, folders: Iterable[str]) -> None:
        self._roots = [(inside(root), root.rfind("/") + 1) for root in outermost(folders)]

    def start_in(self, path: str) -> int:
        for prefix, start in self._roots:
            if path.startswith(prefix):
                return start
        return path.rfind("/") + 1


def name_in(path: str, start: int) -> str:
    """Give the part of a path that is searched, with any secret in it masked."""
    return mask_name(normalise(path[start:].encode(errors="replace").decode()))


def own_part(name: str) -> str:
    """Without its folders and its extension."""
    return _EXTENSION.sub("", name.rpartition("/")[2], count=1)


@lru_cache(maxsize=20_000)
def spoken(name: str) -> str:
    """What to encode: the nearest folders and the name, without numbers, which only keywords can tell apart.

    It leaves out the folder that the user named, which all its files share. Empty if no word is left.
    """
    parts = [*name.split("/")[1:-1][-_SPOKEN_FOLDERS:], own_part(name)]
    words = (_FIGURES.sub("", _WORD_BREAK.sub(" ", re.sub(r"(?<=\D)-|-(?=\D)", " ", part))).split() for part in parts)
    return " / ".join(" ".join(part) for part in words if part)
