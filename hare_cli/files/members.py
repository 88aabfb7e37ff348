"""The rules that keep names out hold inside an archive or a message, as if it were a folder."""

import hashlib
from dataclasses import replace
from functools import cached_property, lru_cache

from msgspec import Struct

from hare_cli.disk import dumps

from .ignore import IGNORE_FILES, Patterns, Rules
from .selection import Selection
from .skip import Skip

_MOST_FOLDERS = 10_000  # whose rules are remembered


class _Lines(Struct, frozen=True):
    folder: str
    lines: tuple[str, ...]
    origin: str
    any_case: bool


class Around(Struct, frozen=True, omit_defaults=True, dict=True):
    """The rules of the folder that a file is in, in a form that can be sent to another process."""

    hidden: bool = False
    excludes: tuple[_Lines, ...] = ()
    layers: tuple[_Lines, ...] = ()

    @classmethod
    def of(cls, rules: Rules) -> "Around":
        def plain(own: Patterns) -> _Lines:
            lines = tuple(pattern.line for pattern in reversed(own.patterns))
            return _Lines(own.folder, lines, own.origin, own.any_case)

        return cls(rules.hidden, tuple(map(plain, rules.excludes)), tuple(map(plain, rules.layers)))

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(dumps(self).encode()).hexdigest()[:16]


class MemberRules:
    """For one file. A member's path is the file's, then a slash, then its name."""

    def __init__(self, path: str, around: Around) -> None:
        self._path, self._top = path, _rules_of(around)
        self._ignore_files: dict[str, dict[str, Patterns]] = {}
        self._folders: dict[str, Rules | tuple[str, Skip]] = {}

    def add_ignore_file(self, member: str, data: bytes) -> None:
        folder, _, name = f"{self._path}/{member}".rpartition("/")
        self._ignore_files.setdefault(folder, {})[name] = Patterns.in_file(f"{folder}/{name}", folder, data)

    def why_not(self, member: str) -> tuple[str, Skip] | None:
        """With what is left out: the member, or a folder above it."""
        rules = self._rules_in(member.rpartition("/")[0])
        if not isinstance(rules, Rules):
            return rules
        skip = rules.why_not(f"{self._path}/{member}", False)
        if skip and skip.reason == "secret":
            skip = Skip("secret", "its name suggests a key or credentials")
        return (member, skip) if skip else None

    def _rules_in(self, folder: str) -> Rules | tuple[str, Skip]:
        if folder not in self._folders:
            if len(self._folders) > _MOST_FOLDERS:
                self._folders.clear()
            path = f"{self._path}/{folder}".removesuffix("/")
            rules = self._rules_in(folder.rpartition("/")[0]) if folder else self._top
            if isinstance(rules, Rules):
                own = self._ignore_files.get(path, {})
                if path.endswith("/__MACOSX"):
                    rules = folder, Skip("hidden", "it holds only what Finder knows of the other members")
                elif folder and (skip := rules.why_not(path, True)):
                    rules = folder, skip
                elif own:
                    rules = replace(rules, layers=(*(own[n] for n in IGNORE_FILES[::-1] if n in own), *rules.layers))
            self._folders[folder] = rules
        return self._folders[folder]


@lru_cache(maxsize=8)
def _rules_of(around: Around) -> Rules:
    excludes, layers = (
        tuple(Patterns.of(own.folder, own.lines, own.origin, own.any_case) for own in some)
        for some in (around.excludes, around.layers)
    )
    return Rules(Selection(), around.hidden, excludes, layers)
