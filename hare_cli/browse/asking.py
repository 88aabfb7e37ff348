"""What the screen is searching for."""

from dataclasses import dataclass
from typing import Literal

from hare_cli.screen.terminal import homely
from hare_cli.types import Like, Mode

from .entries import Entry, name_of

PAGE = 25  # entries

ScreenMode = Mode | Literal["names"]
MODES: tuple[ScreenMode, ...] = ("hybrid", "semantic", "keyword", "names")


@dataclass(frozen=True)
class Asking:
    """A query with its filters, as the screen has them at one moment."""

    text: str = ""
    like: Like | None = None  # It stands in for the text.
    regex: str | None = None
    ignore_case: bool = False  # in the regex
    within: Entry | None = None  # Only its file, message or member is searched, whatever the paths.
    paths: tuple[str, ...] = ()
    mode: ScreenMode = "hybrid"
    per_file: int = 3
    globs: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    since: str | None = None
    until: str | None = None
    limit: int = PAGE
    is_refined: bool = False  # The best passages may be read closely, which is too slow to do at every key.

    @property
    def narrowed(self) -> list[str]:
        """Describe each filter in a few words."""
        filters = {
            "only in": self.within and name_of(self.within),
            "regex -i" if self.ignore_case else "regex": self.regex,
            "type": ",".join(self.types),
            "in": None if self.within else " ".join(map(homely, self.paths)),
            "glob": " ".join(self.globs),
            "since": self.since,
            "until": self.until,
        }
        return [f"{name} {value}" for name, value in filters.items() if value]
