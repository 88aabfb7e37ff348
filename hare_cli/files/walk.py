"""Finds the selected files under a path, and accounts for everything that it leaves out."""

import os
import stat
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from .ignore import IGNORE_FILES, Rules
from .selection import Selection, inside, is_under, upwards
from .skip import Skip
from .source import Stamp


@dataclass
class Survey:
    found: dict[str, Stamp] = field(default_factory=dict)
    skipped: dict[str, Skip] = field(default_factory=dict)  # a folder counts once
    unreachable: dict[str, str] = field(default_factory=dict)  # why; what the index holds under these stays
    identities: dict[str, list[int]] = field(default_factory=dict)  # of the named folders that hold something


def outermost(paths: Iterable[str]) -> list[str]:
    wanted = set(paths)
    return sorted(path for path in wanted if not any(above in wanted for above in list(upwards(path))[1:]))


def survey(selection: Selection, scopes: Iterable[str], home: str, check: Callable[[], None] = lambda: None) -> Survey:
    walk = _Walk(selection, home, check)
    scopes = set(outermost(scopes))
    for path in selection.paths():
        if not scopes.isdisjoint(upwards(path)):
            walk.named(path)
    for scope in scopes:
        if scope not in selection.files and (root := selection.root_of(scope)) and root != scope:
            walk.within(root, scope)
    return walk.result


class _Walk:
    def __init__(self, selection: Selection, home: str, check: Callable[[], None]) -> None:
        self._selection, self._home, self._check = selection, home, check
        self._named = set(selection.paths())
        self._rules: dict[str, Rules | None] = {}
        self.result = Survey()

    def named(self, path: str) -> None:
        if is_under(path, self._home) and not is_under(path, f"{self._home}/streams"):
            self.result.skipped[path] = Skip("excluded", "it is part of hsearch's own index")
        elif path in self._selection.files:
            if self._selection.root_of(path) is None and not os.path.isdir(os.path.dirname(path)):
                self.result.unreachable[path] = "its folder is absent"
            elif (root := self._selection.root_of(path)) is None or self._rules_in(root, root):
                self._file(path)
            else:
                self.result.unreachable[path] = f"{root} can't be reached"
        elif rules := self._rules_in(path, path):
            self._descend(path, rules)

    def within(self, root: str, path: str) -> None:
        if (rules := self._rules_in(root, os.path.dirname(path))) and os.path.lexists(path):
            is_folder = os.path.isdir(path) and not os.path.islink(path)
            if not is_folder:
                self._entry(path, False, rules)
            elif own := self._rules_in(root, path):
                self._descend(path, own)

    def _rules_in(self, root: str, folder: str) -> Rules | None:
        """The rules for a folder's entries, or None if it is left out or can't be reached."""
        if folder not in self._rules:
            self._rules[folder] = None
            if folder == root:
                self._rules[folder] = self._open_root(root)
            elif above := self._rules_in(root, os.path.dirname(folder)):
                if os.path.islink(folder):
                    self._entry(folder, False, above)
                elif self._entry(folder, True, above):
                    self._rules[folder] = self._enter(folder, above)
        return self._rules[folder]

    def _open_root(self, root: str) -> Rules | None:
        options = self._selection.folders[root]
        try:
            status = os.stat(root)
            with os.scandir(root) as entries:
                empty = next(entries, None) is None
            identity = [status.st_dev, status.st_ino]
            if empty and options.identity not in (None, identity):
                self.result.unreachable[root] = "it is empty and not the folder that was indexed; is it unmounted?"
                return None
            if not empty:
                self.result.identities[root] = identity
            return Rules.at_root(root, options).entering(root)
        except OSError as error:
            self.result.unreachable[root] = error.strerror or str(error)
            return None

    def _enter(self, folder: str, rules: Rules) -> Rules | None:
        try:
            return rules.entering(folder)
        except OSError as error:  # Going on without an ignore file would index what it keeps out.
            self._unreadable(folder, error)
            return None

    def _descend(self, top: str, rules: Rules) -> None:
        pending = [(top, rules)]
        while pending:
            folder, above = pending.pop()
            self._check()
            try:
                with os.scandir(folder) as listing:
                    entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}
            except OSError as error:
                self._unreadable(folder, error)
                continue
            own = above if folder == top or entries.keys().isdisjoint(IGNORE_FILES) else self._enter(folder, above)
            prefix = inside(folder)
            for name, is_folder in entries.items() if own else ():
                if own and self._entry(prefix + name, is_folder, own):
                    pending.append((prefix + name, own))

    def _entry(self, path: str, is_folder: bool, rules: Rules) -> bool:
        """Take in a file, or say whether to enter a folder."""
        if path in self._named:
            return False
        if path == self._home:
            self.result.skipped[path] = Skip("excluded", "it is hsearch's own index")
        elif path in self._selection.forgotten:
            self.result.skipped[path] = Skip("forgotten", "name it to `hsearch index` to bring it back")
        elif skip := rules.why_not(path, is_folder):
            self.result.skipped[path] = skip
        elif is_folder:
            return True
        else:
            self._file(path)
        return False

    def _file(self, path: str) -> None:
        try:
            status = os.lstat(path)
        except OSError as error:
            self._unreadable(path, error)
            return
        if stat.S_ISREG(status.st_mode):
            self.result.found[path] = Stamp.of(status)
        elif stat.S_ISLNK(status.st_mode):
            self.result.skipped[path] = Skip("link", "links are not followed; name it to index what it points to")
        else:
            self.result.skipped[path] = Skip("special", "it is not a regular file")

    def _unreadable(self, path: str, error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            self.result.skipped[path] = Skip.unreadable(error)
            self.result.unreachable[path] = self.result.skipped[path].detail
