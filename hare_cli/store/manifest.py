"""index.json: which engine an index belongs to, and which format it is in."""

import math
from pathlib import Path

import msgspec

from hare_cli.engines.spec import Spec
from hare_cli.errors import HsearchError
from hare_cli.system.disk import read_either, write_twice

FORMAT = 3


class Unusable(HsearchError):
    """This version of hsearch can't open the index, and leaves it alone."""

    def __init__(self, message: str, built: object) -> None:
        super().__init__(message)
        # With no readable time it counts as the latest, since it may have been the default index.
        self.built = built if isinstance(built, int) else math.inf


class Manifest(msgspec.Struct, frozen=True):
    spec: Spec
    weights: str
    width: int
    built: int  # when its engine was last named to `index`: the latest is the default
    format: int

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """Read the index.json in an index's folder, or its spare. Raise Unusable if it is damaged or too new."""
        data = read_either(folder / "index.json") or {}
        format = data.get("format")
        if isinstance(format, int) and format > FORMAT:
            raise Unusable(f"{folder} was written by a newer hsearch (format {format}): upgrade", data.get("built"))
        try:
            return msgspec.convert(data, cls)
        except msgspec.ValidationError as error:
            advice = "restore it, or remove only that file and index.json.spare, and name a folder to `hsearch index`"
            raise Unusable(f"{folder}/index.json is damaged: {advice}", data.get("built")) from error

    def write(self, folder: Path) -> None:
        write_twice(folder / "index.json", self)
