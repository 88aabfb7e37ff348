"""Changes what an index covers. Nothing here widens it without saying so."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from hare_cli.files.encoding import HEAD_BYTES
from hare_cli.files.mail_trash import why_deleted
from hare_cli.files.opened import OpenFile
from hare_cli.files.paths import inside, is_under, moved, real_but_last
from hare_cli.files.selection import Folder, General, Selection
from hare_cli.files.skip import Skip
from hare_cli.files.tree import DISK
from hare_cli.files.walk import kept_out, kept_out_unless_alone, renames_above
from hare_cli.store.store import Store
from hare_cli.system import limits
from hare_cli.system.home import Home
from hare_cli.system.job import Job
from hare_cli.system.settings import Settings, read_settings
from hare_cli.text.formats import format_of
from hare_cli.text.formats.mail_flags import why_flagged
from hare_cli.text.formats.sniff import sniff

from .calls import IndexCall
from .library import Library

_ANNOUNCED = 10  # paths, before the rest are only counted
_WORTH_ANNOUNCING = ("forgotten", "excluded", "ignored", "program-made", "deleted")


def name_paths(store: Store, paths: Sequence[str], include_secrets: bool | None, job: Job, always: bool = True) -> None:
    """Add paths to what the index covers.

    Unless `always`, a file that its folder brings in anyway isn't named, and so stays under that folder's rules. A path
    that is given alone overrides the rules that kept it out, and deleted mail in it is read. Among several, as from a
    shell's `*`, those that are forgotten, program-made or deleted stay out. The user is told of both. `include_secrets`
    turns the masking of secrets off for these files if True, and on again if False, for all files if there are no
    paths. None leaves it as it is.
    """
    is_alone = len(set(paths)) == 1
    with store.changing_selection() as selection:
        for old, new in renames_above(selection, paths, store.home):
            selection.carry_rules(old, new)
        staying_out = {} if is_alone else kept_out_unless_alone(selection, paths, store.home)
        _announce_left_out(staying_out, job)
        taken = [path for path in paths if path not in staying_out]
        skips = kept_out(selection, taken, store.home)
        deleted = _why_deleted_mail(paths[0]) if is_alone and paths[0] not in selection.with_deleted else None
        if deleted:
            skips.setdefault(paths[0], deleted)
            selection.with_deleted.add(paths[0])
        _announce_brought_back(skips, job)
        for path in taken:
            comes_with_its_folder = path not in skips and not os.path.isdir(path) and selection.root_of(path)
            may_be_music = format_of(path).kind == "recording"  # which is heard only if it is named
            if always or include_secrets or may_be_music or not comes_with_its_folder:
                selection.add(path)
        if include_secrets:
            selection.with_secrets |= set(taken)
        elif include_secrets is False:
            if paths:
                selection.with_secrets -= set(paths)
            else:
                selection.with_secrets = set()
    if deleted:
        _have_it_read_again(store, paths[0], job)


def _why_deleted_mail(path: str) -> Skip | None:
    """Return the reason if this file is a Trash mailbox or a deleted message. Naming an inbox doesn't undelete."""
    if not os.path.isfile(path):
        return None
    by_name = why_deleted(path, DISK)
    if by_name:
        return by_name
    with suppress(OSError, Skip), OpenFile(path) as file:
        is_a_message = sniff(path, file.read(0, HEAD_BYTES)).name == "mail"
        if is_a_message and file.size <= limits.DOCUMENT_BYTES:
            why = why_flagged(file.read(0, file.size))
            return Skip.deleted(why) if why else None
    return None


def _have_it_read_again(store: Store, path: str, job: Job) -> None:
    """Drop the record of a skipped file, which would otherwise be left alone until it changes."""
    with store.writing(job.check) as writer:
        record = writer.files.at(path)
        if record and record.skipped:
            writer.remove([record])


def _announce_left_out(skips: dict[str, Skip], job: Job) -> None:
    """Tell the user which of the paths that they gave stay out of the index, and why. Past a few, only count."""
    for path, skip in _forgotten_first(skips)[:_ANNOUNCED]:
        why = "it was forgotten" if skip.reason == "forgotten" else skip.without_advice().detail
        job.say(f"leaving out {path}: {why}. Name it alone to bring it in")
    if len(skips) > _ANNOUNCED:
        job.say(f"and leaving out {len(skips) - _ANNOUNCED:,} more: `hsearch status PATH` says why")


def _announce_brought_back(skips: dict[str, Skip], job: Job) -> None:
    """Tell the user which of the paths that they gave had been kept out by a rule, and are now indexed.

    `skips` has the reason that each was out. Past the first few, they are only counted.
    """
    back = [(path, skip) for path, skip in _forgotten_first(skips) if skip.reason in _WORTH_ANNOUNCING]
    for path, skip in back[:_ANNOUNCED]:
        if skip.reason == "forgotten":
            why = "forgotten"
        elif skip.reason in ("excluded", "ignored"):
            why = f"{skip.reason} {skip.detail}"
        else:
            why = f"left out as {skip.reason}"
        job.say(f"naming {path} brings it back: it was {why}. `hsearch forget` takes it out")
    if len(back) > _ANNOUNCED:
        job.say(f"and so for {len(back) - _ANNOUNCED:,} more: `hsearch status` lists what is named")


def _forgotten_first(skips: dict[str, Skip]) -> list[tuple[str, Skip]]:
    return sorted(skips.items(), key=lambda pair: pair[1].reason != "forgotten")


def set_rules(library: Library, store: Store, call: IndexCall) -> None:
    """Store the call's excludes and the settings' rules in every index. Call this before `name_paths`.

    The excludes apply to the call's folders, or to all indexed folders if it gives no paths. An empty glob clears the
    earlier ones, and with no paths it does so for folders that are no longer indexed too.
    """
    folders = [path for path in call.paths if os.path.isdir(path)] if call.paths else list(store.selection().folders)
    general = general_rules(call.settings_file, call.git_environment)
    clears_all = "" in call.exclude and not call.paths
    for index in library.stores():
        with index.changing_selection() as selection:
            selection.general = general
            affected = set(folders)
            if clears_all:
                affected.update(selection.excludes)
            for folder in affected:
                globs = [spelt for glob in call.exclude for spelt in _spellings(glob, folder, call.working_folder)]
                selection.exclude(folder, globs)
                _stop_naming_what_is_excluded(selection, folder, globs, index.home)


def _spellings(glob: str, folder: str, working_folder: str) -> list[str]:
    """Return the patterns that `glob` may mean. Tab completion gives `./a` or `docs/a`, where a pattern says `/a`.

    A glob with a slash may be a pattern relative to the indexed `folder`, or a path relative to `working_folder`. It is
    taken as a pattern if the path lies outside `folder`, as a path if only that exists, and otherwise as both.
    """
    sign = "!" if glob.startswith("!") else ""
    body = glob.removeprefix("!")
    if "/" not in body.rstrip("/"):
        return [glob]
    as_a_pattern = body[1:] if body.startswith("./") else body
    path = real_but_last(os.path.join(working_folder, body))
    if not path.startswith(inside(folder)):
        return [sign + as_a_pattern]
    as_a_path = moved(path, folder, "/")
    if as_a_path.strip("/") == as_a_pattern.strip("/"):
        return [sign + as_a_pattern]
    if os.path.lexists(path) and not os.path.lexists(os.path.join(folder, as_a_pattern.strip("/"))):
        return [sign + as_a_path]
    return [sign + as_a_pattern, sign + as_a_path]


def _stop_naming_what_is_excluded(selection: Selection, folder: str, globs: list[str], home: Home) -> None:
    """Drop the named paths that the new `globs` exclude. Naming a path overrides only the rules that came before."""
    named = [path for path in selection.paths() if path.startswith(inside(folder))]
    if globs and named:
        # A trial selection with no other rules shows what these globs alone leave out.
        only_these = Selection({folder: Folder(hidden=True)}, excludes={folder: tuple(filter(None, globs))})
        for path, skip in kept_out(only_these, named, home).items():
            if skip.reason == "excluded":
                selection.drop(path)


def set_hidden(store: Store, call: IndexCall) -> None:
    with store.changing_selection() as selection:
        for path, folder in selection.folders.items():
            if call.hidden is not None and (path in call.paths or not call.paths):
                selection.folders[path] = replace(folder, hidden=call.hidden)


def set_sight(store: Store, call: IndexCall) -> None:
    """Remember --pictures or --no-pictures for the call's paths, or for all that are indexed, and all under them."""
    if call.pictures is None:
        return
    with store.changing_selection() as selection:
        for path in call.paths or selection.paths():
            selection.by_sight = {other: on for other, on in selection.by_sight.items() if not is_under(other, path)}
            if selection.is_by_sight(path) != call.pictures:
                selection.by_sight[path] = call.pictures


def general_rules(settings_file: str | None, git_environment: dict[str, str]) -> General:
    """Read the rules that hold in all folders from the settings file, if there is one."""
    path = Path(settings_file or "")
    settings = read_settings(path) if settings_file and path.exists() else Settings()
    return General(settings.excludes("index"), settings.hidden, git_environment)


def follow_relinked(store: Store, job: Job) -> set[str]:
    """Replace each named folder that has become a link by its target. Return the old and the new paths."""
    relinked = store.selection().relinked()
    if relinked:
        with store.changing_selection() as selection:
            for old, new in sorted(relinked.items()):
                selection.relink(old, new)
                job.say(f"{old} now leads to {new}, and is indexed under that name")
    return {*relinked, *relinked.values()}
