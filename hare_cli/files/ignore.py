"""Which entries of a folder are left out by their names and markers. The walk, the watch and `status` ask here."""

import os
import re
import stat
import unicodedata
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from . import recognise
from .encoding import decode
from .git import Repository
from .paths import inside, upwards
from .secret_names import has_secret_name
from .selection import Selection
from .skip import Skip, has_hidden_flag
from .tree import DISK, Tree

IGNORE_FILES = (".gitignore", ".ignore", ".hsearchignore")  # a later one overrides an earlier
_ALL = (".git", *IGNORE_FILES)
_NEVER = {".git", ".hg", ".svn"}
_CLASSES = {"alnum": "A-Za-z0-9", "alpha": "A-Za-z", "digit": "0-9", "lower": "a-z", "upper": "A-Z", "space": " \t"}
_CLASSES |= {"blank": " \t", "xdigit": "0-9A-Fa-f"}


def regex_of(glob: str) -> re.Pattern[str] | None:
    """Compile one line in .gitignore's syntax. Return None for a comment, or for a line that is malformed."""
    glob = re.sub(r"\*{3,}", "**", glob)
    glob = re.sub(r"\[:(\w+):\]", lambda found: _CLASSES.get(found[1], found[0]), glob)
    with suppress(ValueError, re.error):
        regex: re.Pattern[str] | None = GitIgnoreSpecPattern(glob).regex
        return regex
    return None


class _Pattern(NamedTuple):
    line: str
    anchored: bool
    regex: re.Pattern[str]

    def matches(self, relative: str, is_folder: bool) -> bool:
        """Say whether this line of an ignore file matches a path, which is relative to that file's folder."""
        slash = "/" if is_folder else ""
        if not self.anchored:  # With no slash before its end, a line matches a name at any depth.
            return bool(self.regex.search(relative.rpartition("/")[2] + slash))
        # `a/**` means what is inside `a`, and with a slash would match `a` itself.
        if self.line.endswith(("/**", "**/*")):
            return bool(self.regex.search(relative))
        return bool(self.regex.fullmatch(relative + slash))


@dataclass(frozen=True)
class Patterns:
    """Lines in .gitignore's syntax, matched against one entry: what its folders matched was settled on the way down."""

    folder: str
    patterns: tuple[_Pattern, ...]  # the last line first
    origin: str
    from_git: bool = False
    any_case: bool = False

    @classmethod
    def of(cls, folder: str, lines: tuple[str, ...] | list[str], origin: str, any_case: bool = False) -> "Patterns":
        """Compile lines in .gitignore's syntax for the paths under `folder`.

        `origin` tells the user where they are from.
        """
        patterns = []
        for line in (unicodedata.normalize("NFC", line) for line in reversed(lines)):
            regex = regex_of(line)
            if regex:  # Git passes over a malformed line too.
                regex = re.compile(regex.pattern, re.IGNORECASE) if any_case else regex
                patterns.append(_Pattern(line.rstrip(), "/" in line.rstrip("/ "), regex))
        return cls(folder, tuple(patterns), origin, any_case=any_case)

    @classmethod
    def in_file(cls, path: str, folder: str, data: bytes, any_case: bool = False) -> "Patterns":
        return cls.of(folder, re.split(r"\r?\n", decode(data)), path, any_case)

    def last_match(self, path: str, is_folder: bool) -> str | None:
        """Return the last line that matches the path, with any leading "!", or None if none does."""
        relative = self._relative(path)
        for pattern in self.patterns:
            if pattern.matches(relative, is_folder):
                return pattern.line
        return None

    def letting_into(self, folder: str) -> "Patterns":
        """Return these patterns as they apply inside a folder that the user named.

        If they leave that folder out, drop the catch-all patterns, such as `*`, that would leave out all it holds too.
        """
        line = self.last_match(folder, True)
        if line is None or line.startswith("!"):
            return self
        any_entry = self._relative(folder + "/\1")  # No pattern names this, so only a catch-all matches it.
        kept = tuple(pattern for pattern in self.patterns if not pattern.matches(any_entry, False))
        return replace(self, patterns=kept)

    def _relative(self, path: str) -> str:
        relative = unicodedata.normalize("NFC", path[len(inside(self.folder)) :])
        return relative.replace("\n", "\0")  # A newline would stop `.` and `$`.


@dataclass(frozen=True)
class Rules:
    """The rules for the entries of one folder. Going down the tree only adds to them."""

    selection: Selection
    hidden: bool
    excludes: tuple[Patterns, ...] = ()  # each list counts on its own
    layers: tuple[Patterns, ...] = ()  # of ignore files: the nearest that matches decides
    repository: Repository | None = None
    untracked: Skip | None = None  # set in a folder that git ignores, but which holds files that it tracks
    in_hidden: bool = False  # set in a hidden folder that is entered only for the files that git tracks
    wanted: frozenset[str] = frozenset()  # the families of program-made folders that naming has brought in
    tree: Tree = DISK  # where markers are looked for

    @classmethod
    def in_named(cls, root: str, selection: Selection) -> "Rules":
        """Build the rules inside a folder that the user named, by going down to it from /.

        It inherits the rules of the folders above it, except any that would leave all of it out. A layer is one ignore
        file's patterns. If git ignores a folder on the way down, git's rules are dropped from there on.
        """
        folders_down = list(upwards(root))[::-1]  # the folders from / down to the root, so that an index is a depth
        deepest_first = reversed(range(len(folders_down)))
        repository_depths = (depth for depth in deepest_first if os.path.lexists(f"{folders_down[depth]}/.git"))
        repository_depth = next(repository_depths, len(folders_down))
        named_depth = next(depth for depth, path in enumerate(folders_down) if path in selection.folders)
        # Above both the nearest repository and the outermost named folder, only .hsearchignore counts.
        first_depth = min(repository_depth, named_depth)
        rules = cls(selection, selection.general.hidden, wanted=recognise.families_wanted_in(root))
        sought = set(_ALL)
        for depth, (folder, below) in enumerate(pairwise(folders_down)):
            rules = rules.entering(folder, sought if depth >= first_depth else (".hsearchignore",))
            # A repository further down doesn't inherit git's rules from here.
            starts_afresh = depth < repository_depth < len(folders_down)
            if not starts_afresh and rules._ignored_by_git(below):
                rules = rules._without_git()
                sought -= {".git", ".gitignore"}
            excludes = tuple(patterns.letting_into(below) for patterns in rules.excludes)
            layers = tuple(patterns.letting_into(below) for patterns in rules.layers)
            rules = replace(rules, excludes=excludes, layers=layers)
        return rules.entering(root)

    def entering(self, folder: str, names: Container[str] = _ALL) -> "Rules":
        """Return the rules inside `folder`: these rules, with its settings, its repository and its ignore files added.

        Only the ignore files among `names` are looked for. Raise OSError if one can't be read. `layers` has the
        patterns of each ignore file, the strongest first. A folder that git ignores, or that is hidden, is entered only
        for the files that git tracks: `untracked` and `in_hidden` record that.
        """
        rules = self
        selection = self.selection
        if self.repository and not self.untracked:
            ignored = self._ignored_by_git(folder)
            if ignored:
                rules = replace(rules, untracked=ignored)
        if self.repository and self._is_hidden_by_its_dot(folder, True):
            rules = replace(rules, in_hidden=True)
        named = selection.folders.get(folder)  # its own settings, if the user named it for indexing
        if named:
            rules = rules._excluding(folder, selection.general.exclude, "in the settings file")
            rules = replace(rules, hidden=rules.hidden if named.hidden is None else named.hidden, in_hidden=False)
        rules = rules._excluding(folder, selection.excludes.get(folder, ()), f"for {folder}")
        if ".git" in names and os.path.lexists(inside(folder) + ".git"):
            repository = Repository(folder, selection.general.git_environment)
            # A repository doesn't inherit git's rules from one around it.
            rules = replace(rules._without_git(), repository=repository)
            for path in repository.ignore_files:
                rules = replace(rules, layers=(*rules.layers, *rules._read_ignore_file(folder, path, from_git=True)))
        for name in IGNORE_FILES:
            if name not in names:
                continue
            layer = rules._read_ignore_file(folder, inside(folder) + name, from_git=name == ".gitignore")
            if layer:
                rules = replace(rules, layers=(*layer, *rules.layers))
        return rules

    def why_not(self, path: str, is_folder: bool) -> Skip | None:
        """Return the reason to leave a file or a folder out of the index, or None if there is none.

        It may be named like a secret, hidden, excluded, ignored, or recognised as made by a program or as deleted. A
        folder isn't listed for this, so one that passes has yet to pass `why_not_inside`.
        """
        if not is_folder and has_secret_name(path):
            return Skip.secret("its name suggests a key or credentials")
        return (
            self._why_hidden(path, is_folder)
            or self._why_excluded(path, is_folder)
            or self._why_ignored(path, is_folder)
            or recognise.by_name(path, is_folder, self.tree, self.wanted)
        )

    def why_not_inside(self, folder: str, names: Container[str] | None = None) -> Skip | None:
        """Return the reason to leave out a folder whose contents show that a program made it, or None.

        A `pyvenv.cfg` shows that, for one. `names` is the folder's listing, if that is at hand. The `wanted` kinds of
        folder, which the user asked for, stay in.
        """
        return recognise.by_markers(folder, names, self.tree, self.wanted)

    def why_flagged(self, path: str, status: os.stat_result) -> Skip | None:
        """Return the reason to leave out an entry that has macOS's hidden flag, or None.

        The Library has the flag too, but is let in, because a person's cloud drives are in there. With --hidden, which
        is `self.hidden`, the flag keeps nothing out.
        """
        if self.hidden or not has_hidden_flag(status) or recognise.leads_through_a_library(path):
            return None
        return Skip("hidden", "it has macOS's hidden flag; --hidden includes such files")

    def _why_hidden(self, path: str, is_folder: bool) -> Skip | None:
        """Return the reason to leave out a hidden entry, or None if it isn't hidden or git tracks it.

        Version control's own folders always stay out. `in_hidden` says that the entry is inside a hidden folder.
        """
        if path.rpartition("/")[2] in _NEVER:
            return Skip("hidden", "it belongs to version control")
        has_dot = self._is_hidden_by_its_dot(path, is_folder)
        if not has_dot and not self.in_hidden:
            return None
        if self.repository and self.repository.tracks_hidden(path):
            return None
        if has_dot:
            return Skip("hidden", "its name starts with a dot; --hidden includes such names")
        return Skip("hidden", "its folder is hidden, and git doesn't track it; --hidden includes such files")

    def _is_hidden_by_its_dot(self, path: str, is_folder: bool) -> bool:
        """Say whether a leading dot keeps this entry out. With --hidden, which is `self.hidden`, it never does."""
        folder, _, name = path.rpartition("/")
        if self.hidden or not name.startswith("."):
            return False
        # A Maildir keeps its other folders under names such as .Sent.
        return not (is_folder and self.tree.has(f"{folder}/cur") and self.tree.has(f"{path}/cur"))

    def _why_excluded(self, path: str, is_folder: bool) -> Skip | None:
        """Return the reason if a list of --exclude globs leaves the entry out, or None.

        In each list the last glob that matches decides, and one that starts with ! lets the entry pass that list.
        """
        for exclude in self.excludes:
            pattern = exclude.last_match(path, is_folder)
            if pattern and not pattern.startswith("!"):
                return Skip("excluded", f"by --exclude {pattern} {exclude.origin}")
        return None

    def _why_ignored(self, path: str, is_folder: bool) -> Skip | None:
        """Return the reason if an ignore file leaves the entry out, or None.

        The nearest file with a matching line decides. Git's ignore files don't apply to what git tracks. Each of
        `layers` is one ignore file. `untracked` is set inside a folder that git ignores, and is the reason for every
        entry there that git doesn't track.
        """
        for layer in self.layers:
            pattern = layer.last_match(path, is_folder)
            if pattern:
                if pattern.startswith("!"):
                    break
                if not (layer.from_git and self._is_tracked(path)):
                    return Skip("ignored", f"by {pattern} in {layer.origin}")
        return self.untracked if self.untracked and not self._is_tracked(path) else None

    def _is_tracked(self, path: str) -> bool:
        return self.repository is not None and self.repository.tracks(path)

    def _ignored_by_git(self, folder: str) -> Skip | None:
        """Return the reason if the nearest ignore file that matches this folder is one of git's and leaves it out."""
        for layer in self.layers:
            pattern = layer.last_match(folder, True)
            if pattern:
                ignored = layer.from_git and not pattern.startswith("!")
                return Skip("ignored", f"by {pattern} in {layer.origin}") if ignored else None
        return None

    def _without_git(self) -> "Rules":
        layers = tuple(layer for layer in self.layers if not layer.from_git)
        return replace(self, layers=layers, repository=None, untracked=None, in_hidden=False)

    def _excluding(self, folder: str, globs: tuple[str, ...], origin: str) -> "Rules":
        """Return these rules with a list of --exclude globs added for the paths under `folder`."""
        return replace(self, excludes=(*self.excludes, Patterns.of(folder, globs, origin))) if globs else self

    def _read_ignore_file(self, folder: str, path: str, from_git: bool) -> tuple[Patterns, ...]:
        """Return a tuple of one item, an ignore file's patterns for `folder`, or () if there is no such file.

        Git's own ignore files match in any case if the repository is set to ignore case.
        """
        with suppress(FileNotFoundError, NotADirectoryError):
            if stat.S_ISREG(os.stat(path).st_mode):
                with open(path, "rb") as file:
                    data = file.read()
                any_case = from_git and self.repository is not None and self.repository.ignores_case
                return (replace(Patterns.in_file(path, folder, data, any_case), from_git=from_git),)
        return ()


def scope_of_change(path: str) -> str:
    """Return the path to walk again after this one has changed.

    That is the path itself, unless it is an ignore file, a part of .git or a marker. Then it is the folder whose rules
    may have changed. A marker is an entry that shows that a program made its folder, such as `pyvenv.cfg`.
    """
    folder, name = os.path.split(path)
    if name in IGNORE_FILES:
        return folder
    for ending in ("/.git", "/.git/index", "/.git/info", "/.git/info/exclude"):
        if path.endswith(ending):
            return path.removesuffix(ending) or "/"
    return recognise.folder_marked_by(path) or path
