"""Opens the thing that a hit is in: a text at its line, a PDF at its page, and a recording at its time."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from msgspec.structs import replace

from hare_cli.api import Hsearch
from hare_cli.errors import HsearchError
from hare_cli.system.passive import has_a_passive_name, head_of, is_passive, suffix_of
from hare_cli.system.settings import load_settings
from hare_cli.system.sidecars import recording_beside
from hare_cli.types import Hit, Item, Location

from . import viewers
from .hits import place_of
from .programs import run_in_terminal, start_apart, system_opener, words_of

LendTerminal = Callable[[], AbstractContextManager[object]]

_UNREAD_BUT_EDITABLE = ("empty", "only front matter")
# These can hold scripts, macros or programs. They are opened if they are the user's own files, but never as members.
_ONLY_AS_FILES = (
    "html htm xhtml mht mhtml ipynb docm dotm xlsm xlsb xltm pptm ppsm potm fodt fods fodp fb2 wpd hwp "
    "webarchive odc zip tar tgz tbz tbz2 txz tzst gz bz2 xz zst"
)
_NOT_PASSIVE = "it is no plain document, picture or recording, and might run something"
_TAKE_GOTO = ("code", "code-insiders", "codium", "cursor")
_TAKE_A_COLON = ("subl", "zed", "hx")
_HAVE_WINDOWS = (*_TAKE_GOTO, "subl", "zed", "gedit", "gnome-text-editor", "gvim", "mvim", "bbedit")


def open_hit(hsearch: Hsearch, hit: Hit | Item, lend_terminal: LendTerminal = nullcontext) -> str | None:
    """Open the thing that a hit is in, at its line, page or time. Return anything that the user should be told.

    An editor that needs the terminal runs inside `lend_terminal()`, with which a screen can suspend itself.
    """
    at = hit.location
    if not os.path.exists(at.path):  # An editor would offer to make it again.
        raise HsearchError(f"{at.path} is gone")
    if isinstance(hit, Hit) and at.time is not None and at.member is None:
        recording = at.path if at.extracted else recording_beside(at.path)
        if recording:
            return _show(recording, viewers.player(load_settings().player, recording, at.time), at)

    path = str(hsearch.openable(hit))
    was_read_as_text = not at.extracted or at.member_line is not None
    if was_read_as_text and hit.unread in (None, *_UNREAD_BUT_EDITABLE):
        _edit(path, at.member_line or at.line, lend_terminal)
        return None

    if os.path.isdir(path):  # It is a bundle of Pages, Keynote or Numbers.
        return _show(path, None, at)
    head = head_of(path)
    if is_passive(path, head) or _is_the_users_document(path, hit):
        is_a_pdf = suffix_of(path) == "pdf"
        return _show(path, viewers.pdf_viewer(load_settings().pdf_viewer, path, at.page or 1) if is_a_pdf else None, at)
    name = at.member or at.path
    if b"\0" in head:
        advice = "; --save gives you the file" if at.member else ""
        raise HsearchError(f"{name} was not opened, since {_NOT_PASSIVE}{advice}")
    _edit(path, 1, lend_terminal)
    return f"{name} was opened as text, since {_NOT_PASSIVE}"


def _is_the_users_document(path: str, hit: Hit | Item) -> bool:
    """Say whether this is a file on the disk that hsearch has read as a document, and that is named as one."""
    is_named_as_one = has_a_passive_name(path) or suffix_of(path) in _ONLY_AS_FILES.split()
    return path == hit.location.path and hit.location.extracted and hit.unread is None and is_named_as_one


def _show(path: str, launch: viewers.Launch | None, at: Location) -> str | None:
    """Start a viewer, or else the system's opener. If it can't be told where the hit is, return a note of that."""
    start_apart(launch.command if launch else [system_opener(), path], path)
    if launch and launch.goes_there:
        return None
    if at.page == 1 and not at.sheet:
        return None
    place = place_of(replace(at, member=None, member_line=None))
    return f"opened {os.path.basename(path)}: go to {place}" if place else None


def _edit(path: str, line: int, lend_terminal: LendTerminal) -> None:
    """Open a text in the user's editor. The path is absolute, so no editor takes it for an option."""
    editor = words_of(os.environ.get("EDITOR") or os.environ.get("VISUAL") or "", "$EDITOR") or ["vi"]
    name = os.path.basename(editor[0])
    if name in _TAKE_GOTO:
        command = [*editor, "--goto", f"{path}:{line}"]
    elif name in _TAKE_A_COLON:
        command = [*editor, f"{path}:{line}"]
    else:
        command = [*editor, f"+{line}", path]
    if name in _HAVE_WINDOWS:
        start_apart(command, path)
    else:
        with lend_terminal():
            run_in_terminal(command, path)
