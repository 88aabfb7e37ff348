"""What the screen is searching for."""

from dataclasses import dataclass

from hare_cli.api import Hsearch
from hare_cli.screen.terminal import homely
from hare_cli.types import Answer, Like, Mode

PAGE = 25  # hits


@dataclass(frozen=True)
class Asking:
    """A query with its filters, as the screen has them at one moment."""

    text: str = ""
    like: Like | None = None  # It stands in for the text.
    paths: tuple[str, ...] = ()
    mode: Mode = "hybrid"
    per_file: int = 3
    globs: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    since: str | None = None
    until: str | None = None
    limit: int = PAGE
    is_refined: bool = False  # The best passages may be read closely, which is too slow to do at every key.

    def answer(self, hsearch: Hsearch) -> Answer | None:
        """Run this search, or return None if there is nothing to search for.

        It doesn't index changed files first, so that typing never waits. The screen's polling of the index sees to
        those.
        """
        if not (self.like or self.text.strip()):
            return None
        return hsearch.search(
            self.like or self.text,
            *self.paths,
            limit=self.limit,
            per_file=self.per_file,
            mode=self.mode,
            globs=self.globs,
            types=self.types,
            since=self.since,
            until=self.until,
            rerank=None if self.is_refined else False,
            typing=True,
            fresh=False,
        )

    @property
    def narrowed(self) -> list[str]:
        """Describe each filter in a few words."""
        filters = {
            "type": ",".join(self.types),
            "in": " ".join(map(homely, self.paths)),
            "glob": " ".join(self.globs),
            "since": self.since,
            "until": self.until,
        }
        return [f"{name} {value}" for name, value in filters.items() if value]
