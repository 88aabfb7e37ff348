"""Says whether the optional packages for recordings and HEIC pictures are installed, and how to install them."""

import importlib
import importlib.util
import sys
from pathlib import Path

_OF_MEDIA = ("av", "faster_whisper", "pillow_heif")


def has_media() -> bool:
    importlib.invalidate_caches()  # They may have been installed while this process ran.
    return all(importlib.util.find_spec(name) for name in _OF_MEDIA)


def command_for_media() -> str:
    """Return the command that adds those packages to this very installation, by the tool that made it."""
    packages = "'faster-whisper<1.3' av pillow-heif"
    if Path(sys.prefix, "pipx_metadata.json").exists():
        return f"pipx inject hsearch {packages}"
    if importlib.util.find_spec("pip"):
        return f"{sys.executable} -m pip install 'hsearch[media]'"  # It finds hsearch installed, and adds the rest.
    return f"uv pip install --python {sys.executable} {packages}"
