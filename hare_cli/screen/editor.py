"""Opens a hit. A file's name is one argument, and never passes through a shell."""

import os
import shlex
import subprocess
import sys

from hare_cli.errors import HsearchError
from hare_cli.types import Hit


def open_hit(hit: Hit) -> None:
    path, line = hit.location.path, hit.location.line
    if not os.path.exists(path):  # An editor would offer to make it again.
        raise HsearchError(f"{path} is gone")
    editor = shlex.split(os.environ.get("EDITOR") or os.environ.get("VISUAL") or "vi")
    name = os.path.basename(editor[0])
    if hit.location.extracted or hit.unread not in (
        None,
        "empty",
        "only front matter",
    ):  # A PDF or a picture is no use in a text editor.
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
