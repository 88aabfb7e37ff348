"""Finds the selected files under a path, and accounts for everything that it leaves out."""

import copy
import os
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from functools import cache

from hare_cli.system.home import Home

from . import recognise
from .identity import Stamp, identity_of, stamp_of
from .ignore import Patterns, Rules
from .members import OuterRules
from .paths import inside, is_under, moved, outermost, upwards
from .secret_names import has_secret_name
from .selection import Folder, Landmark, Selection
from .skip import Skip, in_the_cloud


@dataclass
class Survey:
    """What a walk found, and what it left out."""

    found: dict[str, Stamp] = field(default_factory=dict)
    skipped: dict[str, Skip] = field(default_factory=dict)  # a folder counts once
    unreachable: dict[str, str] = field(default_factory=dict)  # why; what the index holds under these stays
    mounted: dict[str, tuple[int, int]] = field(default_factory=dict)  # of the named folders that hold something
    renames: list[tuple[str, str]] = field(default_factory=list)  # of paths that have rules, which were carried over
    saved_anew: list[str] = field(default_factory=list)  # forgotten paths that are now another file on disk
    rules: dict[str, Rules] = field(default_factory=dict)  # in the folder of each file that was found
    with_deleted: Container[str] = ()  # as in the selection
    _outer_rules: dict[int, OuterRules] = field(default_factory=dict)  # Most folders share their rules.

    def around(self, path: str) -> OuterRules:
        """Return the ignore and exclude rules of a file's folder, which also hold inside it if it is an archive.

        They come in a form that can be sent to a worker, and are empty if the walk noted none for that folder. They let
        in deleted mail if the user asked for that in this file.
        """
        rules = self.rules.get(os.path.dirname(path))
        if not rules:
            return OuterRules()
        if id(rules) not in self._outer_rules:
            self._outer_rules[id(rules)] = OuterRules.of(rules)
        around = self._outer_rules[id(rules)]
        return around.with_deleted() if path in self.with_deleted else around

    def keeps(self, path: str) -> bool:
        """Say whether a file that wasn't found may only be out of reach, so that what is indexed of it should stay."""
        for above in upwards(path):
            if above in self.unreachable or (above in self.skipped and self.skipped[above].reason == "in the cloud"):
                return True
        return False


def survey(selection: Selection, scopes: Iterable[str], home: Home, check: Callable[[], None] = lambda: None) -> Survey:
    """Walk the selected files under the paths in `scopes`, and return what was found and what was left out.

    `check` is called as it goes, and can raise to stop it. If a path with rules turns out to have been renamed, the
    walk is repeated with those rules in their new place. The selection has the files and folders that the user named
    for indexing, and the rules that keep things out.
    """
    walk = _Walk(selection, home, check)
    scopes = set(outermost(scopes))
    for path in selection.paths():
        if not scopes.isdisjoint(upwards(path)):
            walk.visit_named(path)
    outside = []  # the scopes that are in no named folder
    for scope in scopes - selection.files - selection.folders.keys():
        root = selection.root_of(scope)
        if root:
            walk.visit_inside(root, scope)
        else:
            outside.append(scope)
    walk.result.skipped |= kept_out_unless_alone(selection, outside, home)
    if not walk.result.renames:
        return walk.result
    again = survey(walk.selection, scopes, home, check)  # with the rules in their new places from the start
    again.renames[:0] = walk.result.renames
    return again


def renames_above(selection: Selection, paths: Iterable[str], home: Home) -> list[tuple[str, str]]:
    """Find the renames, as (old, new), of any of these paths or the folders above them that had rules."""
    walk = _Walk(selection, home, lambda: None)
    for path in paths:
        walk.carry_rules_of_renamed_above(path)
    return walk.result.renames


def kept_out(selection: Selection, paths: Iterable[str], home: Home) -> dict[str, Skip]:
    """Return the reason for each of these paths that the index's rules would leave out, were it not named now.

    Each is judged by a trial walk from the indexed folder that holds it, or else from its own folder. One that was
    named earlier is out only if it has been forgotten, and a file of saved piped input never is.
    """
    found = {}
    walks: dict[str, _Walk] = {}
    for path in paths:
        if home.is_pipe(path):
            continue
        forgotten = selection.why_forgotten(path)
        if forgotten:
            found[path] = forgotten
        elif path not in selection.files and path not in selection.folders and path != "/":
            root = selection.root_of(path) or os.path.dirname(path)
            if root not in walks:
                trial = copy.copy(selection)
                trial.folders = {root: Folder(), **selection.folders}
                walks[root] = _Walk(trial, home, lambda: None)
            walks[root].admits(root, path)
            skips = walks[root].result.skipped
            above = next((above for above in upwards(path) if above in skips), None)
            if above:
                found[path] = skips[above]
    return found


def kept_out_unless_alone(selection: Selection, paths: Iterable[str], home: Home) -> dict[str, Skip]:
    """Return the reason for each of these paths that stays out when it is named among others, as by a shell's `*`.

    Those are the forgotten ones, and those that are themselves program-made or deleted. Whoever names what is inside
    a program-made folder has typed that folder's name.
    """
    found = {}
    wanted_in = cache(recognise.families_wanted_in)
    for path in paths:
        if home.is_pipe(path) or path in selection.files or path in selection.folders:
            continue
        skip = selection.why_forgotten(path) or recognise.on_disk(path, wanted_in(os.path.dirname(path)))
        if skip:
            found[path] = skip
    return found


class _Walk:
    """One walk of the disk, which gathers in `result` the files that it finds and all that it leaves out."""

    def __init__(self, selection: Selection, home: Home, check: Callable[[], None]) -> None:
        """Prepare one walk of the selected paths. `check` is called as it goes, and can raise to stop it."""
        self.selection = selection
        self._home = home
        self._check = check
        self._home_folder = str(home.path)  # hsearch's own data
        self._named = set(selection.paths())  # the paths that the user gave to index
        # Only in these folders can there be rotated copies of a log that `hsearch forget` took out.
        self._beside_forgotten = set(map(os.path.dirname, (*selection.forgotten, *selection.forgotten_parts)))
        # These are the inodes of paths that have rules. Meeting one under another path may mean a rename.
        self._landmarks = {mark.inode for mark in selection.landmarks}
        self._rules: dict[str, Rules | None] = {}  # by folder; None if it is left out or can't be reached
        self._side_walk: _Walk | None = None  # It looks up rules without adding to this walk's result.
        self.result = Survey(with_deleted=selection.with_deleted)

    def visit_named(self, path: str) -> None:
        """Record a file that the user named, or walk a folder that they named.

        hsearch's own data is skipped, but for the piped input that it has saved in `streams`.
        """
        if is_under(path, self._home_folder) and not is_under(path, str(self._home.streams)):
            self.result.skipped[path] = Skip("excluded", "it is part of hsearch's own index")
        elif path in self.selection.files:
            self._visit_named_file(path)
        else:
            rules = self._rules_in(path, path)
            if rules:
                self._descend(path, rules)

    def _visit_named_file(self, path: str) -> None:
        """Record a named file as found, with the rules for its members, or else why it is skipped or unreachable.

        A named file is one that the user gave to index, and its members are the files inside it if it is an archive.
        What the index holds of an unreachable file stays, since its disk may only be unplugged.
        """
        selection = self.selection
        root = selection.root_of(path)
        folder = os.path.dirname(path)
        if root is None and not os.path.isdir(folder):
            self.result.unreachable[path] = "its folder is absent"
        elif root and not self._rules_in(root, root):
            self.result.unreachable[path] = f"{root} can't be reached"
        elif has_secret_name(path) and path not in selection.with_secrets and not self._home.is_pipe(path):
            self.result.skipped[path] = Skip.secret("its name suggests a key or credentials")
        else:
            self._record_file(path)
            general = selection.general
            excludes = (Patterns.of(folder, general.exclude, "in the settings file"),) if general.exclude else ()
            rules = self._rules_around(root, folder) or Rules(selection, general.hidden, excludes)
            self.result.rules.setdefault(folder, rules)

    def _rules_around(self, root: str | None, folder: str) -> Rules | None:
        """Return the rules in `folder`, which holds a file that the user named, or None if there are none to use.

        `root` is the indexed folder above it, if any. A second walk goes down from there, so that what it skips on the
        way isn't recorded in this walk's result.
        """
        if not root:
            return None
        if not self._side_walk:
            self._side_walk = _Walk(self.selection, self._home, self._check)
        return self._side_walk._rules_in(root, folder)

    def visit_inside(self, root: str, path: str) -> None:
        """Record a file, or walk a folder, that lies inside the named folder `root`, if the rules let it in."""
        rules = self._rules_in(root, path) if self.admits(root, path) else None
        if rules:
            self._descend(path, rules)

    def admits(self, root: str, path: str) -> bool:
        """Judge a path inside the named folder `root`, and return True only for a folder that should be entered.

        A file is recorded as found or skipped.
        """
        rules = self._rules_in(root, os.path.dirname(path))
        if rules is None:
            return False
        self.result.rules[os.path.dirname(path)] = rules
        return self._visit_lone_entry(path, rules)

    def carry_rules_of_renamed_above(self, path: str) -> None:
        """Carry rules over from an old name to the new, if this path or a folder above it was renamed.

        `_landmarks` has the inodes of the paths that have forget or exclude rules, and of the folders above them.
        """
        if not self._landmarks:
            return
        for above in reversed(list(upwards(path))):
            stamp = stamp_of(above)
            if stamp and stamp.inode in self._landmarks:
                self._carry_rules_if_renamed(above)

    def _rules_in(self, root: str, folder: str) -> Rules | None:
        """Return the rules for a folder's entries, or None if it is left out or can't be reached.

        They are worked out, and cached, for each folder on the way down from the named folder `root`.
        """
        if root not in self._rules:
            self._rules[root] = self._open_root(root)
        unvisited = [above for above in upwards(folder) if len(above) > len(root) and above not in self._rules]
        for step in reversed(unvisited):
            above = self._rules[os.path.dirname(step)]
            self._rules[step] = self._enter(step, above) if above and self._visit_lone_entry(step, above) else None
        return self._rules[folder]

    def _open_root(self, root: str) -> Rules | None:
        """Return the rules in a folder that the user gave to index, or None if it can't be walked.

        The reason is recorded: it is a link now, is in the cloud, looks unmounted, or can't be read. A folder that was
        deleted gets none, so that its files leave the index. One that holds something has its device and inode noted,
        to tell it from a bare mount point later.
        """
        try:
            if os.path.realpath(root) != root and os.path.exists(root):
                if self.selection.root_of(os.path.dirname(root)):
                    self.result.skipped[root] = Skip.link()
                else:
                    self.result.unreachable[root] = "it is now a link, which the next `hsearch index` follows"
                return None
            status = os.stat(root)
            if self._is_in_the_cloud(root, status):
                return None
            with os.scandir(root) as entries:
                empty = next(entries, None) is None
            mounted = status.st_dev, status.st_ino
            if empty and self.selection.folders[root].mounted not in (None, mounted):
                self.result.unreachable[root] = "it is empty and not the folder that was indexed; is it unmounted?"
                return None
            if not empty:
                self.result.mounted[root] = mounted
            self.carry_rules_of_renamed_above(root)
            return Rules.in_named(root, self.selection)
        except OSError as error:
            if not (isinstance(error, FileNotFoundError) and self._was_deleted(root)):
                self.result.unreachable[root] = Skip.unreadable(error).detail
            return None

    def _was_deleted(self, absent: str) -> bool:
        """Say whether an absent named folder was deleted.

        It is taken to be unplugged, unless it was on the same disk as a named folder above it that is still there.
        `mounted` is a folder's device and inode: in the selection as of an earlier walk, and in the result as of this
        one.
        """
        above = self.selection.root_of(os.path.dirname(absent))
        mounted = self.selection.folders[absent].mounted
        if not (above and mounted and self._rules_in(above, above)):
            return False
        device, _ = mounted
        return above in self.result.mounted and self.result.mounted[above][0] == device

    def _enter(self, folder: str, rules: Rules, names: Container[str] | None = None) -> Rules | None:
        """Return the rules inside a folder, given its parent's `rules`, or None if an ignore file can't be read."""
        try:
            return rules.entering(folder) if names is None else rules.entering(folder, names)
        except OSError as error:  # Going on without an ignore file would index what it keeps out.
            self._record_unreadable(folder, error)
            return None

    def _descend(self, top: str, rules: Rules) -> None:
        """Walk all of a folder that the rules let in, and record each file as found or skipped.

        `rules` are those inside `top`. Each folder below it waits with its parent's rules, and is skipped whole if its
        listing shows that a program made it.
        """
        pending = [(top, rules)]
        while pending:
            folder, above = pending.pop()
            self._check()
            try:
                with os.scandir(folder) as listing:
                    entries = {entry.name: (entry.is_dir(follow_symlinks=False), entry.inode()) for entry in listing}
            except OSError as error:
                self._record_unreadable(folder, error)
                continue
            if folder == top:
                inner: Rules | None = above
            elif self._record_if_skipped(folder, above.why_not_inside(folder, entries)):
                continue
            else:
                inner = self._enter(folder, above, entries)
            if inner:
                self.result.rules[folder] = inner
                prefix = inside(folder)
                for name, (is_folder, inode) in entries.items():
                    if self._visit_entry(prefix + name, is_folder, inode, inner):
                        pending.append((prefix + name, inner))

    def _visit_lone_entry(self, path: str, rules: Rules) -> bool:
        """Judge one path as a walk of its folder would, and return True only for a folder that should be entered.

        A file is recorded as found or skipped.
        """
        stamp = stamp_of(path)
        if stamp is None:
            self._record_file(path)  # This says why, unless it is gone.
            return False
        is_folder = os.path.isdir(path) and not os.path.islink(path)
        if not self._visit_entry(path, is_folder, stamp.inode, rules):
            return False
        return not self._record_if_skipped(path, rules.why_not_inside(path))

    def _visit_entry(self, path: str, is_folder: bool, inode: int, rules: Rules) -> bool:
        """Judge one entry of a folder by that folder's rules, and return True only for a folder that should be listed.

        A file is recorded as found, and anything that is left out as skipped. A named path is passed over, since it is
        visited by itself.
        """
        if path in self._named:
            return False
        if inode in self._landmarks:  # This is the inode of a path that has rules, or of a folder above one.
            self._carry_rules_if_renamed(path)
        if path == self._home_folder:
            self.result.skipped[path] = Skip("excluded", "it is hsearch's own index")
            return False
        if path in self.selection.forgotten:
            self.result.skipped[path] = Skip.forgotten()
            if inode not in self._landmarks:
                self.result.saved_anew.append(path)  # Another file has the forgotten name, as after an editor's save.
            return False
        if self._record_if_skipped(path, self._why_rotated_out(path) or rules.why_not(path, is_folder)):
            return False
        if is_folder:
            return self._may_list(path, rules)
        self._record_file(path, rules)
        return False

    def _why_rotated_out(self, path: str) -> Skip | None:
        if self._beside_forgotten and os.path.dirname(path) in self._beside_forgotten:
            return self.selection.why_rotated_out(path)
        return None

    def _may_list(self, folder: str, rules: Rules) -> bool:
        """Say whether a folder may be listed.

        If it is unreadable, flagged as hidden or in the cloud, record that instead.
        """
        try:
            status = os.lstat(folder)
        except OSError as error:
            self._record_unreadable(folder, error)
            return False
        return not self._record_if_skipped(folder, rules.why_flagged(folder, status) or in_the_cloud(status))

    def _carry_rules_if_renamed(self, path: str) -> None:
        """Apply the rules of an earlier name to this file or folder, if a landmark shows that it was renamed.

        A landmark records the path, inode and time of birth of something that has forget or exclude rules, or of a
        folder above it. One with this file's identity and another path shows a rename, which is added to the result.
        """
        identity = identity_of(path)
        known = [mark for mark in self.selection.landmarks if (mark.inode, mark.born) == identity]
        if any(mark.path == path for mark in known):  # It is known under this path already.
            return
        renamed = [mark for mark in known if mark.born or self._looks_moved(mark, path)]
        for mark in sorted(renamed):
            self.selection = copy.deepcopy(self.selection)  # The caller's selection must not change.
            self.selection.carry_rules(mark.path, path)
            self._landmarks = {mark.inode for mark in self.selection.landmarks}
            self.result.renames.append((mark.path, path))

    def _looks_moved(self, mark: Landmark, path: str) -> bool:
        """Guess whether the file or folder that was at `mark.path` has been renamed to `path`.

        `mark` records an earlier path with its inode, and the caller has found that `path` has that same inode. But the
        file system gives no time of birth, so the inode may only have been used again. It counts as a rename if the
        last name is the same too, or if a path with a forget or exclude rule that was inside the old folder exists
        inside this one.
        """
        paths_with_rules = (*self.selection.forgotten, *self.selection.excludes)
        below = (moved(old, mark.path, path) for old in paths_with_rules if old.startswith(inside(mark.path)))
        return os.path.basename(mark.path) == os.path.basename(path) or any(map(os.path.lexists, below))

    def _record_file(self, path: str, rules: Rules | None = None) -> None:
        """Record a file as found, or as skipped if it is flagged as hidden, not regular, or in the cloud.

        A named file has no `rules`, and its hidden flag doesn't count.
        """
        try:
            status = os.lstat(path)
        except OSError as error:
            self._record_unreadable(path, error)
            return
        flagged = rules.why_flagged(path, status) if rules else None
        skip = flagged or Skip.unless_regular(status) or in_the_cloud(status)
        if skip:
            self.result.skipped[path] = skip
        else:
            self.result.found[path] = Stamp.of(status)

    def _is_in_the_cloud(self, folder: str, status: os.stat_result) -> bool:
        return self._record_if_skipped(folder, in_the_cloud(status))

    def _record_if_skipped(self, path: str, skip: Skip | None) -> bool:
        """Record the path as skipped if `skip` gives a reason, and say whether it does."""
        if skip:
            self.result.skipped[path] = skip
        return skip is not None

    def _record_unreadable(self, path: str, error: OSError) -> None:
        """Record a path as skipped and out of reach, unless the error only says that it is gone."""
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            self.result.skipped[path] = Skip.unreadable(error)
            self.result.unreachable[path] = self.result.skipped[path].detail
