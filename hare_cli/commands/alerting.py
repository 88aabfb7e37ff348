"""What `tail` does with each match: prints it or counts it, and hands it to the user's command."""

import json
from contextlib import nullcontext
from types import TracebackType
from typing import Self

from hare_cli.screen.as_json import as_json
from hare_cli.screen.matches import Folder, Layout
from hare_cli.screen.terminal import Line, write
from hare_cli.types import Match, Neighbour

from .acting import Actor
from .common import Around


class Alerting:
    def __init__(
        self, in_json: bool, layout: Layout, around: Around, folds: bool, limit: int | None, command: str | None
    ) -> None:
        self._in_json, self._layout, self._limit = in_json, layout, limit
        self._folder = Folder() if folds and not in_json else None
        self._actor = Actor(command, keeps_stdout=not in_json) if command else None
        self._around, self._last_lines = around, dict[str, int]()  # of each file's latest match
        self.count = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        if self._folder:
            self._folder.close()
        if self._actor:
            self._actor.close()

    @property
    def is_done(self) -> bool:
        return self.count == self._limit

    def match(self, match: Match, is_live: bool = True) -> None:
        """The lines after a live one come later, as neighbours."""
        if self.is_done:
            return
        self.count += not match.is_rest
        match, self._last_lines[match.location.path] = self._around.trimmed(match), match.location.end_line
        is_folded = bool(self._folder and self._folder.takes(match))
        if self._in_json:
            print(printed := json.dumps(as_json(match)) + "\n", end="", flush=True)
        elif self._actor or not is_folded:
            lines = list(self._layout.of_match(match, with_after=self.is_done or not is_live))
            printed = "".join("".join(span.text for span in line) + "\n" for line in lines) if self._actor else ""
            if not is_folded:
                self._write(lines)
        if self._actor:
            self._actor.add(match, printed)

    def neighbour(self, line: Neighbour) -> None:
        is_near = line.line <= self._last_lines.get(line.path, 0) + self._around.after
        if is_near and not self._in_json and not self.is_done:
            self._write([self._layout.of_neighbour(line)])

    def _write(self, lines: list[Line]) -> None:
        with self._folder.writing if self._folder else nullcontext():
            write(lines)
