"""Which entries of a folder are left out by their names. The walk, the watcher and `status` all ask here."""

import os
import re
import stat
from contextlib import suppress
from dataclasses import dataclass, replace

from pathspec import GitIgnoreSpec

from .blocks import normalise
from .encoding import encoding_of
from .secrets import has_secret_name
from .selection import Folder, inside, upwards
from .skip import Skip

IGNORE_FILES = (".gitignore", ".ignore", ".hsearchignore")  # a later one overrides an earlier
_NEVER = {".git", ".hg", ".svn"}


class Patterns:
    """Lines in .gitignore's syntax, matched against one entry: what its folders matched was settled on the way down."""

    def __init__(self, folder: str, lines: list[str], origin: str = "") -> None:
        self._prefix, self.origin = inside(folder), origin
        self._patterns: list[tuple[str, bool, re.Pattern[str]]] = []
        for line in reversed(lines):
            with suppress(ValueError):  # Git passes over a malformed line too.
                for pattern in GitIgnoreSpec.from_lines([line]).patterns:
                    if pattern.regex:
                        self._patterns.append((line.rstrip(), "/" in line.rstrip("/ "), pattern.regex))

    def last_match(self, path: str, is_folder: bool) -> str | None:
        relative = normalise(path[len(self._prefix) :]).replace("\n", "\0")  # A newline would stop `.` and `$`.
        name, slash = relative.rpartition("/")[2], "/" if is_folder else ""
        for line, anchored, regex in self._patterns:
            if not anchored:
                found = regex.search(name + slash)
            else:
                found = regex.search(relative) if line.endswith(("/**", "**/*")) else regex.fullmatch(relative + slash)
            if found:
                return line
        return None


@dataclass(frozen=True)
class Rules:
    hidden: bool
    exclude: Patterns | None
    layers: tuple[Patterns, ...] = ()  # nearest first

    @classmethod
    def at_root(cls, root: str, folder: Folder) -> "Rules":
        """Inside a repository, its ignore files above `root` apply too, unless they would leave `root` out."""
        own = rules = cls(folder.hidden, Patterns(root, folder.exclude) if folder.exclude else None)
        above = list(upwards(root))
        top = next((n for n, path in enumerate(above) if os.path.lexists(f"{path}/.git")), 0)
        for n in range(top, 0, -1):
            rules = rules.entering(above[n])
            if rules._ignored(above[n - 1], True):
                return own
        return rules

    def entering(self, folder: str) -> "Rules":
        rules = self
        for name in IGNORE_FILES:
            path = inside(folder) + name
            with suppress(FileNotFoundError, NotADirectoryError):
                if stat.S_ISREG(os.stat(path).st_mode):
                    with open(path, "rb") as file:
                        data = file.read()
                    text = normalise(data.decode(encoding_of(data), "replace").removeprefix("\ufeff"))
                    rules = replace(rules, layers=(Patterns(folder, text.split("\n"), path), *rules.layers))
        return rules

    def why_not(self, path: str, is_folder: bool) -> Skip | None:
        name = path.rpartition("/")[2]
        if not is_folder and has_secret_name(path, name):
            return Skip("secret", "its name suggests a key or credentials; name the file itself to index it")
        if name in _NEVER:
            return Skip("hidden", "it belongs to version control")
        if name.startswith(".") and not self.hidden:
            return Skip("hidden", "its name starts with a dot; --hidden includes such names")
        if self.exclude and (pattern := self.exclude.last_match(path, is_folder)) and not pattern.startswith("!"):
            return Skip("excluded", f"by --exclude {pattern}")
        return self._ignored(path, is_folder) if self.layers else None

    def _ignored(self, path: str, is_folder: bool) -> Skip | None:
        for layer in self.layers:
            if pattern := layer.last_match(path, is_folder):
                return None if pattern.startswith("!") else Skip("ignored", f"by {pattern} in {layer.origin}")
        return None
