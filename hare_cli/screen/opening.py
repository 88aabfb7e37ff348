"""Opens a hit. A file's name is one argument, and never passes through a shell."""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from hare_cli.api import Hsearch
from hare_cli.errors import HsearchError
from hare_cli.types import Hit, Item

_UNREAD_BUT_EDITABLE = ("empty", "only front matter")


def open_hit(
    hsearch: Hsearch, hit: Hit | Item, lend_terminal: Callable[[], AbstractContextManager[object]] = nullcontext
) -> str | None:
    """Open the thing that a hit is in, at its line, page or time. Return anything that the user should be told.

    An editor that needs the terminal runs inside `lend_terminal()`, with which a screen can suspend itself.
    """
    path = hit.location.path
    line = hit.location.line
    if not os.path.exists(path):  # An editor would offer to make it again.
        raise HsearchError(f"{path} is gone")
    editor = shlex.split(os.environ.get("EDITOR") or os.environ.get("VISUAL") or "vi")
    name = os.path.basename(editor[0])
    is_text = not hit.location.extracted and (hit.unread is None or hit.unread in _UNREAD_BUT_EDITABLE)
    if not is_text:  # A PDF or a picture is no use in a text editor.
        command = ["open" if sys.platform == "darwin" else "xdg-open", path]
    elif name in ("code", "codium", "cursor"):
        command = [*editor, "--goto", f"{path}:{line}"]
    elif name in ("subl", "zed", "hx"):
        command = [*editor, f"{path}:{line}"]
    else:
        command = [*editor, f"+{line}", path]
    try:
        with lend_terminal() if is_text else nullcontext():
            status = subprocess.call(command)
    except OSError as error:
        raise HsearchError(f"can't run {command[0]} to open {path}: {error.strerror}") from error
    if status:
        raise HsearchError(f"{command[0]} failed with status {status}")
    return None
