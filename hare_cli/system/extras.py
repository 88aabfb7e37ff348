"""Says whether the optional packages are installed, and how to install them."""

import importlib
import importlib.util
import sys
from pathlib import Path

_OF_MEDIA = ("av", "faster_whisper", "pillow_heif")


def has_media() -> bool:
    importlib.invalidate_caches()  # They may have been installed while this process ran.
    return all(importlib.util.find_spec(name) for name in _OF_MEDIA)


def command_for_media() -> str:
    return _command_to_add("media", "'faster-whisper<1.3' av pillow-heif")


def command_for_ray() -> str:
    return _command_to_add("ray", "'ray[client]'")


def _command_to_add(extra: str, packages: str) -> str:
    """Return the command that adds an extra's packages to this very installation, by the tool that made it."""
    if Path(sys.prefix, "pipx_metadata.json").exists():
        return f"pipx inject hsearch {packages}"
    if importlib.util.find_spec("pip"):
        return f"{sys.executable} -m pip install 'hsearch[{extra}]'"  # It finds hsearch installed, and adds the rest.
    return f"uv pip install --python {sys.executable} {packages}"
