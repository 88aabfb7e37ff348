"""Opens a hit. A file's name is one argument, and never passes through a shell."""

import os
import shlex
import subprocess
import sys

from hare_cli.errors import HsearchError
from hare_cli.types import Hit

_UNREAD_BUT_EDITABLE = ("empty", "only front matter")


def open_hit(hit: Hit) -> None:
    """Open the hit's file at its line in the user's editor, or in the system's viewer if it isn't text."""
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
        status = subprocess.call(command)
    except OSError as error:
        raise HsearchError(f"can't run {command[0]} to open {path}: {error.strerror}") from error
    if status:
        raise HsearchError(f"{command[0]} failed with status {status}")
