"""Copies text with the system's own program, for the terminals that ignore the request to do so (OSC 52)."""

import os
import shutil
import subprocess
from contextlib import suppress

_WAITING_SECONDS = 1.0
# Each program has the variable that shows that its clipboard is at hand, if there is one.
_PROGRAMS = [
    ("WAYLAND_DISPLAY", ["wl-copy"]),
    ("DISPLAY", ["xclip", "-selection", "clipboard"]),
    ("DISPLAY", ["xsel", "--clipboard", "--input"]),
    (None, ["pbcopy"]),
    ("WSL_DISTRO_NAME", ["clip.exe"]),
    ("TMUX", ["tmux", "load-buffer", "-w", "-"]),  # By default, tmux drops the request of a program inside it.
]


def copy_with_a_program(text: str) -> bool:
    """Give the text to the first clipboard program that works, and say whether one did."""
    for variable, command in _PROGRAMS:
        if (variable is None or os.environ.get(variable)) and shutil.which(command[0]):
            with suppress(OSError, subprocess.SubprocessError):
                nowhere = subprocess.DEVNULL  # xclip stays behind to serve the text, and would hold a pipe open.
                subprocess.run(
                    command, input=text.encode(), stdout=nowhere, stderr=nowhere, timeout=_WAITING_SECONDS, check=True
                )
                return True
    return False
