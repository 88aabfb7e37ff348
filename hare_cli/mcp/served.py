"""What every tool works with."""

from hare_cli.api import Hsearch

from .discretion import Discretion
from .parameters import Defaults
from .paths import PathFinder


class Served:
    """An index, as far as the user lets an assistant see it."""

    def __init__(self, hsearch: Hsearch, defaults: Defaults) -> None:
        self.hsearch = hsearch
        self.defaults = defaults
        self.discretion = Discretion(defaults.globs)
        self.paths = PathFinder(hsearch, self.discretion, defaults.globs)
