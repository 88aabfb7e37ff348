"""The rules that keep names out hold inside an archive or a message, as if it were a folder."""

import hashlib
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from msgspec import Struct

from hare_cli.system.disk import dumps

from .ignore import IGNORE_FILES, Patterns, Rules
from .made_by_programs import DELETED
from .recognise import MARKERS
from .selection import Selection
from .skip import Skip

_MOST_FOLDERS = 10_000  # whose rules are remembered


class _PatternLines(Struct, frozen=True):
    """A `Patterns` before it is compiled."""

    folder: str
    lines: tuple[str, ...]
    origin: str
    any_case: bool


class OuterRules(Struct, frozen=True, omit_defaults=True, dict=True):
    """The rules of the folder that a file is in, in a form that can be sent to another process."""

    hidden: bool = False
    excludes: tuple[_PatternLines, ...] = ()
    layers: tuple[_PatternLines, ...] = ()
    wanted: tuple[str, ...] = ()

    @classmethod
    def of(cls, rules: Rules) -> "OuterRules":
        """Copy a folder's rules into plain strings, which can be sent to the process that reads an archive.

        They are the --hidden setting, the --exclude globs, the lines of each ignore file (`layers`), and the kinds of
        program-made folder that the user asked for (`wanted`).
        """

        def plain(patterns: Patterns) -> _PatternLines:
            lines = tuple(pattern.line for pattern in reversed(patterns.patterns))
            return _PatternLines(patterns.folder, lines, patterns.origin, patterns.any_case)

        excludes = tuple(map(plain, rules.excludes))
        layers = tuple(map(plain, rules.layers))
        return cls(rules.hidden, excludes, layers, tuple(sorted(rules.wanted)))

    def with_deleted(self) -> "OuterRules":
        """Return the same rules, but letting in deleted mail and the Trash."""
        return OuterRules(self.hidden, self.excludes, self.layers, tuple(sorted({*self.wanted, DELETED})))

    @property
    def wants_deleted(self) -> bool:
        return DELETED in self.wanted

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(dumps(self).encode()).hexdigest()[:16]


class Marker(NamedTuple):
    """A member that may show what the folders around it are. An archive gives these before its members."""

    name: str
    start: bytes  # It is empty unless the member is judged by its first bytes.


class _Markers:
    """The `Tree` of an archive. It holds only the paths that are ever asked for."""

    def __init__(self) -> None:
        self.paths: set[str] = set()
        self.starts: dict[str, bytes] = {}

    def has(self, path: str) -> bool:
        return path in self.paths

    def start_of(self, path: str) -> bytes:
        return self.starts.get(path, b"")


class MemberRules:
    """The rules for the members of one file. A member's path is the file's, then a slash, then its name."""

    def __init__(self, path: str, around: OuterRules) -> None:
        """Start from the rules `around` the archive or message at `path`, which hold for the files in it too."""
        self._path = path
        self._markers = _Markers()  # members that show what made their folder, such as pyvenv.cfg
        self._top = replace(_compile_rules(around), tree=self._markers)
        self._ignore_files: dict[str, dict[str, Patterns]] = {}  # by folder, and then by name
        self._folders: dict[str, Rules | tuple[str, Skip]] = {}  # a cache: each folder's rules, or why it is out

    def add_ignore_file(self, member: str, data: bytes) -> None:
        folder, _, name = f"{self._path}/{member}".rpartition("/")
        self._ignore_files.setdefault(folder, {})[name] = Patterns.in_file(f"{folder}/{name}", folder, data)

    def add_marker(self, member: str, start: bytes) -> None:
        """Record the marker names in a member's path, such as "pyvenv.cfg", and the member's first bytes if given.

        A member is a file in an archive. A marker is a name that shows that a program made the folder around it, which
        is then left out.
        """
        path = self._path
        for name in member.split("/"):
            path = f"{path}/{name}"
            if name in MARKERS:
                self._markers.paths.add(path)
        if start:
            self._markers.starts[path] = start

    def why_not(self, member: str) -> tuple[str, Skip] | None:
        """Return None if the member is let in. Otherwise return what is left out, it or a folder above it, and why.

        A member is a file in an archive, given by its path there.
        """
        rules = self._rules_in(member.rpartition("/")[0])
        if not isinstance(rules, Rules):
            return rules
        skip = rules.why_not(f"{self._path}/{member}", False)
        return (member, skip.without_advice()) if skip else None

    def _rules_in(self, folder: str) -> Rules | tuple[str, Skip]:
        """Return the rules inside one of the archive's folders, or else the folder that is left out and the reason."""
        if folder not in self._folders:
            if len(self._folders) > _MOST_FOLDERS:
                self._folders.clear()
            above = self._rules_in(folder.rpartition("/")[0]) if folder else self._top
            self._folders[folder] = self._enter(folder, above) if isinstance(above, Rules) else above
        return self._folders[folder]

    def _enter(self, folder: str, rules: Rules) -> Rules | tuple[str, Skip]:
        """Return the rules inside a folder of an archive: its parent's `rules`, with its own ignore files first.

        If the folder is left out, return it and the reason instead. The archive's top is the folder "".
        """
        path = f"{self._path}/{folder}".removesuffix("/")
        if path.endswith("/__MACOSX"):
            return folder, Skip("hidden", "it holds only what Finder knows of the other members")
        if folder:
            skip = rules.why_not(path, True) or rules.why_not_inside(path)
            if skip:
                return folder, skip.without_advice()
        ignore_files = self._ignore_files.get(path)
        if not ignore_files:
            return rules
        layers = [ignore_files[name] for name in reversed(IGNORE_FILES) if name in ignore_files]
        return replace(rules, layers=(*layers, *rules.layers))


@lru_cache(maxsize=8)
def _compile_rules(outer: OuterRules) -> Rules:
    """Compile the rules of the folder that an archive is in, so that they can judge the files inside it.

    They came from another process as plain strings. `excludes` are the lists of --exclude globs, `layers` has the lines
    of each ignore file, and `wanted` names the kinds of program-made folder that the user asked for. The Selection is
    empty, since nothing inside an archive can be named for indexing.
    """

    def compiled(lists: tuple[_PatternLines, ...]) -> tuple[Patterns, ...]:
        return tuple(Patterns.of(lines.folder, lines.lines, lines.origin, lines.any_case) for lines in lists)

    excludes = compiled(outer.excludes)
    layers = compiled(outer.layers)
    return Rules(Selection(), outer.hidden, excludes, layers, wanted=frozenset(outer.wanted))
