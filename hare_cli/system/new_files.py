"""Writes files under names that strangers chose, such as those of attachments."""

import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO

_LONGEST_NAME = 200  # bytes. File systems allow 255, and a number may be added.
_EXTENSION = re.compile(r"(?<=.)(?:(?:\.\w{1,8})?\.(?:gz|bz2|xz|zst)|\.\w{1,16})\Z", re.ASCII | re.IGNORECASE)
# These are controls, the invisible marks that reorder text, and the surrogates that stand for undecodable bytes.
_INVISIBLE = ("Cc", "Cf", "Cs", "Zl", "Zp")
_JOINERS = "\u200c\u200d"  # These are invisible too, but Persian, the scripts of India and emoji are spelt with them.
# A folder may be on a memory stick or a share, where the rules of Windows hold.
_FORBIDDEN = re.compile(r'[<>:"|?*]')
_RESERVED = re.compile(r"(?:con|prn|aux|nul|(?:com|lpt)[\d¹²³]|conin\$|conout\$) *(?:\.|\Z)", re.IGNORECASE)


def safe_name(name: str) -> str:
    """Make a file's name that leads to no other folder, and that no shell, terminal or file system misreads."""
    name = re.split(r"[/\\]", name)[-1]
    name = "".join(" " if _is_invisible(character) else character for character in name)
    name = " ".join(_FORBIDDEN.sub(" ", name).split()).rstrip(". ")
    stem, extension = _split(name)
    stem = stem.lstrip("-.~ " + _JOINERS).encode()[: _LONGEST_NAME - len(extension)].decode(errors="ignore")
    name = (stem.rstrip(". ") or "unnamed") + extension
    return f"_{name}" if _RESERVED.match(name) else name


@contextmanager
def draft_in(folder: Path, mode: int) -> Iterator[tuple[Path, IO[bytes]]]:
    """Create a hidden file to write to. It is removed at the end of the block, unless it was given a name by then."""
    path = folder / f".hsearch-{os.urandom(8).hex()}.part"
    try:
        with open(_create(path, mode), "wb") as file:
            yield path, file
    finally:
        path.unlink(missing_ok=True)


def name_draft(draft: Path, name: str) -> Path:
    """Give a draft this name or, if anything has that, the first free one of "name (2).ext" and so on."""
    for path in map(draft.with_name, _numbered(name)):
        try:
            os.close(_create(path, 0o600))  # A rename would replace whatever is there, so this claims the name first.
        except FileExistsError:
            continue
        return draft.replace(path)
    raise AssertionError("the numbers never end")


def _create(path: Path, mode: int) -> int:
    """Create a file, and return its descriptor. It fails if the name is taken, even by a link that leads nowhere."""
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)


def _numbered(name: str) -> Iterator[str]:
    yield name
    stem, extension = _split(name)
    for number in count(2):
        yield f"{stem} ({number}){extension}"


def _split(name: str) -> tuple[str, str]:
    """Part a name into its stem and its extension, which may be a double one such as ".tar.gz"."""
    found = _EXTENSION.search(name)
    return (name[: found.start()], found[0]) if found else (name, "")


def _is_invisible(character: str) -> bool:
    return unicodedata.category(character) in _INVISIBLE and character not in _JOINERS
