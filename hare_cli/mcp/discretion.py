"""Takes out of the tools' results the names that the user keeps from the assistant."""

import os
from collections.abc import Sequence
from itertools import islice

from msgspec.structs import replace

from hare_cli.api import Globs
from hare_cli.types import Answer, Counts, PathStatus, Status

MOST_PATHS = 20  # in a list that is only an aside, since a model reads it
# A path that is skipped for any other reason is found by its name in a search, so naming it gives nothing away.
_KEPT_OUT = ("forgotten", "excluded", "ignored", "hidden", "secret", "deleted", "program-made", "link", "special")
_NOT_EVEN_IF_ASKED = ("forgotten", "excluded")
_NOTHING = Counts(
    files=0, text_bytes=0, chunks=0, chunks_waiting=0, files_behind=0, files_skipped=0, skipped={}, unreachable={}
)


def not_indexed(path: str) -> PathStatus:
    """Return the status of a path that is absent or kept out. Both get the same, so they can't be told apart."""
    return PathStatus(path=path, state="not indexed", counts=_NOTHING, skipped_paths=())


class Discretion:
    def __init__(self, bounds: Sequence[str]) -> None:
        """Take the server's globs, `bounds`, which say which paths the assistant may know of."""
        self._has_bounds = bool(bounds)
        self._globs = Globs(bounds)

    def allows(self, path: str) -> bool:
        """Say whether the server's globs let the assistant know of this real path."""
        return not self._globs.shuts_out_folder(path) if os.path.isdir(path) else self._globs.passes(path)

    def of_answer(self, answer: Answer) -> Answer:
        """Remove from an answer the paths, and the corrected words, that could reveal a file that is kept out."""
        corrections = answer.corrections
        if self._has_bounds:  # A correction is a word of the whole index, and may come from a file that is kept out.
            shown = " ".join(f"{hit.location.path} {hit.text}" for hit in answer.hits).casefold()
            corrections = tuple(fix for fix in corrections if fix.searched.casefold() in shown)
        return replace(answer, behind=self.of_behind(answer.behind), corrections=corrections)

    def of_behind(self, paths: Sequence[str]) -> tuple[str, ...]:
        """Return the first few that may be named of the paths whose latest changes weren't taken in."""
        return tuple(islice(filter(self.allows, paths), MOST_PATHS))

    def of_index(self, status: Status) -> Status:
        """Remove from the index's status the folders and files that the assistant may not know of."""
        return replace(
            status,
            folders=tuple(filter(self.allows, status.folders)),
            named_files=tuple(filter(self.allows, status.named_files)),
            counts=self._of_counts(status.counts),
        )

    def of_path(self, status: PathStatus) -> PathStatus:
        """Remove from a path's status what the assistant may not know of.

        A path that is kept out reads as not indexed.
        """
        if status.state == "not indexed" or status.reason in _NOT_EVEN_IF_ASKED or not self.allows(status.path):
            return not_indexed(status.path)
        skipped = tuple(
            skip for skip in status.skipped_paths if skip.reason not in _KEPT_OUT and self.allows(skip.path)
        )
        return replace(status, skipped_paths=skipped, counts=self._of_counts(status.counts))

    def _of_counts(self, counts: Counts) -> Counts:
        unreachable = {path: why for path, why in counts.unreachable.items() if not self._globs.shuts_out_folder(path)}
        return replace(counts, unreachable=unreachable)
