"""selection.json: the paths that an index was given, and the rules that keep things out of it."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from hare_cli.engines.spec import EngineChoice
from hare_cli.errors import HsearchError
from hare_cli.files.selection import Selection
from hare_cli.system.disk import read_either, spare_of
from hare_cli.system.home import Home

from .manifest import Manifest


def selection_path(folder: Path) -> Path:
    return folder / "selection.json"


def _parse(data: Any) -> Selection:
    return msgspec.convert(data, Selection)


def read_selection(folder: Path, parse: Callable[[Any], Selection] = _parse) -> Selection:
    """Read the selection in an index's folder: the paths that it was given, and the rules that keep things out.

    With no file it is empty. Raise HsearchError if the folder is gone, or if both the file and its spare copy are
    damaged. A migration brings the `parse` that knows its old format.
    """
    if not folder.exists():
        raise HsearchError("the index was removed")
    path = selection_path(folder)
    if not path.exists() and not spare_of(path).exists():
        return Selection()
    try:
        return parse(read_either(path))
    except (ValueError, TypeError, KeyError) as error:
        raise HsearchError(
            f"{path} is damaged, and has no sound spare. It said what to keep out, so restore it if you can. "
            "Otherwise remove it and its spare, repeat each `hsearch forget`, and name your folders again "
            "with their --exclude options"
        ) from error


def unmasked_files(home: Home, choice: EngineChoice) -> frozenset[str]:
    """List the files whose secrets the user has asked to see, in the index that this choice means.

    It opens no table, and gives none if anything is amiss, since a standing query starts by asking this.
    """
    with suppress(HsearchError, OSError):
        manifests = {folder: Manifest.read(folder) for folder in home.index_folders()}
        fitting = [folder for folder, manifest in manifests.items() if choice.fits(manifest.spec)]
        if fitting:
            latest = max(fitting, key=lambda folder: manifests[folder].built)
            return frozenset(read_selection(latest).with_secrets)
    return frozenset()
