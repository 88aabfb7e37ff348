"""The parameters that several tools share, and the user's defaults for them."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from hare_cli.api import Narrowing
from hare_cli.types import Mode

from .results import about

WHEN = "an age such as 2h, 3d or 2w, a date such as 2026-01-31 or 2026-03, or a time such as 18:05"
WHERE = "absolute, starting with ~, relative to an indexed folder, or a kept pipe's name"
LOG_FIELDS = "In logs, fields such as level>=error, status>=500, duration>1s and user=ana narrow it."
FILTERS = (
    "from:anna to:me subject:invoice type:pdf in:taxes name:report tag:work has:attachment after:2026-03 "
    "before:2026-04. An attachment has its message's people and date. A minus turns a filter round, as in -type:pdf."
)

Offset = Annotated[int, about("How many to pass over: the last reply's next_offset.", ge=0)]
Paths = Annotated[list[str] | None, about(f"Only these files and folders: {WHERE}.")]
GlobList = Annotated[list[str] | None, about("Only paths that match, as in .gitignore; ! excludes.")]
Types = Annotated[
    list[str] | None, about("Only these extensions, such as pdf, or groups, such as code, mail or office.")
]
Since = Annotated[str | None, about(f"Only what changed, was sent or was logged since: {WHEN}.")]
Until = Annotated[str | None, about(f"Only what changed, was sent or was logged before: {WHEN}.")]
Regex = Annotated[str | None, about("A regular expression, in RE2's syntax, that a line must match.")]
IgnoreCase = Annotated[bool, about("Whether `regex` matches in any case.")]


class Defaults(NamedTuple):
    """The user's options, for whatever a call leaves out. The globs bound every tool, whatever it is sent."""

    limit: int
    per_file: int
    mode: Mode
    globs: Sequence[str]
    types: Sequence[str]
    since: str | None
    until: str | None

    def narrowing(
        self, globs: Sequence[str] | None, types: Sequence[str] | None, since: str | None, until: str | None
    ) -> Narrowing:
        """Return a call's options that choose files, within the user's bounds."""
        return Narrowing(globs=globs or (), bounds=self.globs, types=types or self.types, since=since, until=until)
