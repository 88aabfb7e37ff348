"""What the user asked to have indexed, and the rules by which they keep things out."""

import os
import re
from collections.abc import Iterable

from msgspec import Struct

from .identity import identity_of
from .paths import is_under, moved, real, upwards
from .rotation import fingerprint_of, has_a_rotated_name, is_rotated_from, logs_behind
from .skip import Skip


class Folder(Struct, frozen=True):
    hidden: bool | None = None  # None: as in the named folder above it, or else as the settings say
    mounted: tuple[int, int] | None = None  # device and inode when it last held something: a bare mount point differs


class General(Struct, frozen=True):
    """Rules for every folder, as the last `index` found them. A caller with another environment sees the same."""

    exclude: tuple[str, ...] = ()
    hidden: bool = False
    git_environment: dict[str, str] = {}


class Landmark(Struct, frozen=True, order=True):
    """A path that has a rule, or a folder above one. The rule follows it if it is renamed."""

    path: str
    inode: int
    born: int


class Selection(Struct):
    """The paths that were named, and the rules that keep things out. Paths are absolute, with links resolved."""

    folders: dict[str, Folder] = {}
    files: set[str] = set()
    with_secrets: set[str] = set()  # files that are indexed as they are, unmasked
    forgotten: set[str] = set()
    excludes: dict[str, tuple[str, ...]] = {}  # by folder, whether or not it is still named
    landmarks: set[Landmark] = set()
    general: General = General()
    with_deleted: set[str] = set()  # named files whose messages are read even if they are marked as deleted
    # For some named paths, whether the pictures under them are found by what they show. The nearest decides.
    by_sight: dict[str, bool] = {}
    # For each log, the fingerprints of its rotated files that were forgotten. Compressing one makes a new file of it.
    forgotten_parts: dict[str, tuple[str, ...]] = {}

    def paths(self) -> list[str]:
        return sorted({*self.folders, *self.files})

    def rules_alone(self) -> "Selection":
        """Make a copy that keeps the same things out of an index, and has no paths to index.

        The landmarks come too: they are the inodes by which a rule follows a path that is renamed.
        """
        return Selection(
            forgotten=set(self.forgotten),
            excludes=dict(self.excludes),
            landmarks=set(self.landmarks),
            general=self.general,
            forgotten_parts=dict(self.forgotten_parts),
        )

    def add(self, path: str) -> None:
        """Name a file or a folder for indexing, and bring it back if it was forgotten.

        A forgotten path is one that `hsearch forget` keeps out. That can be a log's rotated file, or "part", which is
        also known by a hash of its start.
        """
        self.forgotten.discard(path)
        self._bring_back_part(path)
        if os.path.isdir(path):
            self.files.discard(path)
            self.folders.setdefault(path, Folder())
        else:
            self.folders.pop(path, None)
            self.files.add(path)

    def drop(self, scope: str) -> None:
        """Stop naming this path, and anything under it."""
        self.folders = {path: folder for path, folder in self.folders.items() if not is_under(path, scope)}
        self.files = {path for path in self.files if not is_under(path, scope)}
        self.with_secrets &= self.files
        self.with_deleted &= self.files
        self.by_sight = {path: is_on for path, is_on in self.by_sight.items() if not is_under(path, scope)}

    def forget(self, scope: str) -> None:
        """Stop naming this path and anything under it, and keep it out of the index from now on."""
        self.drop(scope)
        self.forgotten.add(scope)
        self.note_landmarks([scope])
        self._forget_part(scope)

    def _forget_part(self, path: str) -> None:
        """Remember the fingerprint of a log's rotated part, if this is one, so that it stays out once compressed.

        A part is a file such as app.log.2, and its fingerprint is a hash of how its text starts. That is stored under
        each log that the part could have come from.
        """
        logs = logs_behind(path)
        fingerprint = fingerprint_of(path) if logs else None
        if fingerprint:
            for log in logs:
                self.forgotten_parts[log] = tuple(sorted({*self.forgotten_parts.get(log, ()), fingerprint}))

    def _bring_back_part(self, path: str) -> None:
        """Drop the fingerprint of a log's forgotten rotated part, if this is one, so that it is let in again.

        A part is a file such as app.log.2 that `hsearch forget` took out, and its fingerprint is a hash of how its text
        starts.
        """
        if not self.forgotten_parts:
            return
        for log in self.forgotten_parts.keys() & logs_behind(path):
            others = tuple(part for part in self.forgotten_parts.pop(log) if part != fingerprint_of(path))
            if others:
                self.forgotten_parts[log] = others

    def exclude(self, folder: str, globs: Iterable[str]) -> None:
        """Add globs to a folder's list of exclusions. An empty glob among them clears what the list had before."""
        globs = list(globs)
        earlier = self.excludes.pop(folder, ())
        if "" in globs:
            earlier = ()
        kept = [*earlier, *filter(None, globs)]
        if kept:  # Where a glob is given twice its last place counts, since a later one can undo an earlier.
            self.excludes[folder] = tuple(reversed(dict.fromkeys(reversed(kept))))
            self.note_landmarks([folder, *_literal_paths(folder, kept)])  # so that the rule follows a rename

    def renew_landmarks(self, paths: list[str]) -> None:
        """Record the inodes of these paths afresh, since an editor's save replaces a file.

        A landmark is a path with its inode and time of birth, by which a rule follows a rename. A folder that was
        replaced may yet turn up elsewhere, so its old landmark is kept.
        """
        self.landmarks -= {mark for mark in self.landmarks if mark.path in paths and not os.path.isdir(mark.path)}
        self.note_landmarks(paths)

    def note_landmarks(self, paths: Iterable[str]) -> None:
        """Remember the identities of these paths and of the folders above them, to know them after a rename."""
        for path in {above for named in paths for above in upwards(named)} - {"/"}:
            identity = identity_of(path)
            if identity:
                self.landmarks.add(Landmark(path, *identity))

    def carry_rules(self, old: str, new: str) -> None:
        """Copy rules after a rename: what was kept out under `old` stays out under `new`, unless it is named there.

        The rules are the paths that `hsearch forget` took out, the hashes of forgotten rotated logs
        (`forgotten_parts`), and the --exclude globs. The landmarks, which are the inodes by which a rename is noticed,
        move with them.
        """
        forgotten = {moved(path, old, new) for path in self.forgotten if is_under(path, old)}
        forgotten = forgotten - self.files - self.folders.keys()
        self.forgotten |= forgotten
        for log in [log for log in self.forgotten_parts if is_under(log, old)]:
            self.forgotten_parts.setdefault(moved(log, old, new), self.forgotten_parts[log])
        for path in forgotten:
            self._forget_part(path)
        if has_a_rotated_name(old) and is_rotated_from(new, old):  # That name now belongs to a later part of the log.
            self.forgotten.discard(old)
        self._carry_excludes(old, new)
        self._carry_landmarks(old, new)
        self.note_landmarks([new, *forgotten])

    def _carry_excludes(self, old: str, new: str) -> None:
        """Copy the --exclude globs of the folders under `old`, and those that spell out a path under it, to `new`."""
        for folder in [folder for folder in self.excludes if is_under(folder, old)]:
            self.exclude(moved(folder, old, new), self.excludes[folder])
        # A folder above both places may have a glob that spells out the old path. It gets one for the new path.
        for folder in upwards(old):
            if folder != old and is_under(new, folder):
                targets = _literal_paths(folder, self.excludes.get(folder, ()))
                new_targets = [moved(target, old, new) for target in targets if is_under(target, old)]
                self.exclude(folder, [moved(target, folder, "/") for target in new_targets])

    def _carry_landmarks(self, old: str, new: str) -> None:
        """Copy the landmarks under `old` to `new`, and drop each old one whose file is no longer at its path."""
        marks = {mark for mark in self.landmarks if is_under(mark.path, old)}
        self.landmarks -= {mark for mark in marks if identity_of(mark.path) != (mark.inode, mark.born)}
        self.landmarks |= {Landmark(moved(mark.path, old, new), mark.inode, mark.born) for mark in marks}

    def relinked(self) -> dict[str, str]:
        """Map each named folder, or named file's folder, whose real path has changed to its real path now.

        That happens when it becomes a link, or its name changes case. A link inside another named folder isn't
        followed.
        """
        found = {}
        for folder in {*self.folders, *map(os.path.dirname, self.files)}:
            now = real(folder)
            if now != folder and os.path.isdir(now):
                is_only_respelled = now.casefold() == folder.casefold() or not any(map(os.path.islink, upwards(folder)))
                if is_only_respelled or self.root_of(os.path.dirname(folder)) is None:
                    found[folder] = now
        return found

    def relink(self, old: str, new: str) -> None:
        """Move what is named under `old`, with its rules, to `new`.

        That is the files and folders that the user gave to index, and which files are read with secrets or deleted
        mail.
        """
        self.carry_rules(old, new)
        for path in [path for path in self.folders if is_under(path, old)]:
            self.folders.setdefault(moved(path, old, new), Folder(self.folders.pop(path).hidden))
        self.files = {moved(path, old, new) if is_under(path, old) else path for path in self.files}
        self.with_secrets = {moved(path, old, new) if is_under(path, old) else path for path in self.with_secrets}
        self.with_deleted = {moved(path, old, new) if is_under(path, old) else path for path in self.with_deleted}
        self.by_sight |= {moved(path, old, new): is_on for path, is_on in self.by_sight.items() if is_under(path, old)}

    def root_of(self, path: str) -> str | None:
        """Return the nearest named folder that is this path or holds it."""
        return next((folder for folder in upwards(path) if folder in self.folders), None)

    def is_by_sight(self, path: str) -> bool:
        """Say whether a picture at this path is to be found by what it shows."""
        return bool(self.by_sight) and next(
            (self.by_sight[above] for above in upwards(path) if above in self.by_sight), False
        )

    def covers(self, path: str) -> bool:
        """Say whether the path is in a named folder, or is or holds something named."""
        return self.root_of(path) is not None or any(is_under(named, path) for named in self.paths())

    def is_forgotten(self, path: str) -> bool:
        return self.why_forgotten(path) is not None

    def why_forgotten(self, path: str) -> Skip | None:
        """Return the reason if `hsearch forget` keeps this path out of the index, or else None.

        The nearest path at or above it that was forgotten, or named for indexing, decides. A forgotten log takes its
        rotated files with it, unless such a file is itself named.
        """
        if not (self.forgotten or self.forgotten_parts):
            return None
        for above in upwards(path):
            if above in self.forgotten:
                return Skip.forgotten()
            if above in self.folders or above in self.files:
                return None if above == path else self.why_rotated_out(path)
        return self.why_rotated_out(path)

    def why_rotated_out(self, path: str) -> Skip | None:
        """Return the reason if this file is what log rotation has made of a forgotten one beside it, or else None.

        `hsearch forget` may have taken out the whole log, or one rotated file. That one is known by a hash of how its
        text starts, whatever it is called now.
        """
        for log in logs_behind(path):
            if log in self.forgotten and not os.path.isdir(log) and not os.path.isdir(path):
                return Skip.rotated_from_forgotten(os.path.basename(log))
            if log in self.forgotten_parts and fingerprint_of(path) in self.forgotten_parts[log]:
                return Skip.rotated_from_forgotten(f"part of {os.path.basename(log)}")
        return None


def _literal_paths(folder: str, globs: Iterable[str]) -> list[str]:
    """Return the paths that a folder's globs spell out. `work/private` means one path, and `*.tmp` doesn't."""
    paths = []
    for glob in globs:
        if "/" in glob.rstrip("/") and not re.search(r"[*?\[\\]|\A!", glob):
            paths.append(os.path.join(folder, glob.strip("/")))
    return paths
