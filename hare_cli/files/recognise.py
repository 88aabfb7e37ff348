"""Recognises the folders in the table of `made_by_programs.py`, and deleted mail.

There are two steps. A folder that is known by its name is never listed, which on a Mac could ask for a permission.
One that is known only by its markers is judged from the listing that the walk makes anyway.
"""

import os
import re
from collections.abc import Container, Iterable, Iterator

from . import bundles
from .made_by_programs import DELETED, IN_A_LIBRARY, KEPT_IN_LIBRARY, KINDS, FolderKind
from .mail_trash import is_a_trash_of_messages, is_trash_mailbox_name, why_deleted
from .paths import inside, upwards
from .skip import Skip
from .tree import DISK, Tree

_NAMED = [(re.compile(kind.name, re.DOTALL).fullmatch, kind) for kind in KINDS if kind.name]
_UNNAMED = [kind for kind in KINDS if not kind.name]
_SIGNED = {kind.holds[0] for kind in KINDS if kind.signature}

# The last names of all that the table looks for.
MARKERS = frozenset(
    os.path.basename(marker) for kind in KINDS for marker in (*kind.holds, *kind.holds_one_of, *kind.lacks)
).union(map(os.path.basename, bundles.MARKERS))


def by_name(path: str, is_folder: bool, tree: Tree, wanted: Container[str]) -> Skip | None:
    """Return the reason to leave out a folder that a program made, or deleted mail, or else None.

    A folder is known by its name, and isn't listed. `wanted` has the families that the user asked for, such as "python"
    or "deleted", which stay in. `tree` is the disk or the archive that the path is in.
    """
    of_a_bundle = bundles.why_left_out(path, tree)
    if of_a_bundle:
        return of_a_bundle
    if is_folder:
        return _first_unwanted(_kinds_by_name(path, tree), wanted)
    if DELETED in wanted:
        return None
    return why_deleted(path, tree)


def by_markers(folder: str, names: Container[str] | None, tree: Tree, wanted: Container[str]) -> Skip | None:
    """Return the reason to leave a folder out for what it holds. `names` is its listing, if that is at hand."""
    return _first_unwanted(_kinds_by_markers(folder, names, tree), wanted)


def on_disk(path: str, wanted: Container[str]) -> Skip | None:
    """Return the reason to leave out a path as made by a program or as deleted, or else None.

    The path is judged by itself, outside any walk: first by its name, and a folder then by what it holds. `wanted` has
    the families that the user asked for, such as "python" or "deleted", which stay in.
    """
    is_folder = os.path.isdir(path)
    skip = by_name(path, is_folder, DISK, wanted)
    if skip or not is_folder:
        return skip
    if DELETED not in wanted and is_a_trash_of_messages(path):
        return Skip.deleted("it is a Trash of messages")
    return by_markers(path, None, DISK, wanted)


def families_wanted_in(named: str) -> frozenset[str]:
    """Return the families of program-made folders that are let in because the user named this path.

    Whoever names a Python environment, or a folder inside one, wants its packages too: both are of the family "python".
    """
    families = set()
    for folder in upwards(named):
        for kind in (*_kinds_by_name(folder, DISK), *_kinds_by_markers(folder, None, DISK)):
            families.add(kind.family)
    if is_a_trash_of_messages(named):
        families.add(DELETED)
    return frozenset(families)


def leads_through_a_library(folder: str) -> bool:
    """Say whether this is a Mac's Library, or one of the folders in it that hold a person's files."""
    if os.path.basename(folder) in KEPT_IN_LIBRARY:
        folder = os.path.dirname(folder)
    return os.path.basename(folder) == "Library" and any(DISK.has(f"{folder}/{name}") for name in IN_A_LIBRARY)


def is_known_by_its_start(name: str) -> bool:
    """Say whether a file of this name is judged by its first bytes."""
    return name in _SIGNED or bool(is_trash_mailbox_name(name))


def folder_marked_by(path: str) -> str | None:
    """Return the folder for which this path is a marker, as `pyvenv.cfg` is for its environment, or None.

    That folder must be judged again when the path appears or disappears. Each of KINDS describes a folder that a
    program makes, by the entries that it holds and perhaps by its name. A kind with no name is known by the first entry
    in `holds`.
    """
    if os.path.basename(path) not in MARKERS:
        return None
    for kind in KINDS:
        for marker in (*kind.holds, *kind.holds_one_of):
            folder = path.removesuffix(f"/{marker}")
            if folder == path or not folder:
                continue
            if kind.name:
                is_marked = kind in _named_as(folder)
            else:
                is_marked = marker == kind.holds[0] or DISK.has(f"{folder}/{kind.holds[0]}")
            if is_marked:
                return folder
    return None


def _first_unwanted(kinds: Iterable[FolderKind], wanted: Container[str]) -> Skip | None:
    """Return the reason to skip a folder, from the first of its kinds whose family isn't wanted, or None.

    A kind describes a folder that a program makes, or a Trash. A family, such as "python", is a group of kinds that the
    user can ask for.
    """
    for kind in kinds:
        if kind.family in wanted:
            continue
        if kind.family == DELETED:
            return Skip.deleted(f"it is {kind.why}")
        return Skip.program_made(f"it is {kind.why}")
    return None


def _named_as(folder: str) -> list[FolderKind]:
    """Return the kinds of program-made folder that this folder's name and parent fit, whatever it holds."""
    parent, _, name = folder.rpartition("/")
    return [kind for matches, kind in _NAMED if matches(name) and parent.endswith(kind.parent)]


def _kinds_by_name(folder: str, tree: Tree) -> Iterator[FolderKind]:
    """Yield the kinds of program-made folder whose name this folder has, and whose markers it has too."""
    return (kind for kind in _named_as(folder) if _has_markers(folder, kind, tree))


def _kinds_by_markers(folder: str, names: Container[str] | None, tree: Tree) -> Iterator[FolderKind]:
    """Yield the kinds of program-made folder that need no name, and whose markers this folder has.

    `names` is its listing, if that is at hand, and saves looking for markers that aren't there. A marker is an entry
    that shows what made the folder, such as `pyvenv.cfg`.
    """
    likely = [kind for kind in _UNNAMED if names is None or kind.holds[0] in names]
    return (kind for kind in likely if _has_markers(folder, kind, tree))


def _has_markers(folder: str, kind: FolderKind, tree: Tree) -> bool:
    """Say whether the folder holds all that this kind of folder must hold, and nothing that it must lack.

    If the kind has a signature, the first file that it must hold has to start with those bytes.
    """

    def has(marker: str) -> bool:
        return tree.has(os.path.normpath(inside(folder) + marker))

    if not all(map(has, kind.holds)):
        return False
    if kind.holds_one_of and not any(map(has, kind.holds_one_of)):
        return False
    if any(map(has, kind.lacks)):
        return False
    return not kind.signature or tree.start_of(inside(folder) + kind.holds[0]).startswith(kind.signature)
