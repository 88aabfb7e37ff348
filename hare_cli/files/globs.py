"""The globs that narrow a search."""

import re
import unicodedata
from collections.abc import Sequence

from hare_cli.errors import HsearchError


class Globs:
    """A search's globs, which work as in .gitignore, but in any case and at any depth.

    The last glob that matches decides, and one that starts with ! leaves out.
    """

    def __init__(self, globs: Sequence[str]) -> None:
        """Compile a search's globs, the last first, and raise HsearchError for an invalid one.

        A glob that starts with ! leaves paths out, and any other asks for them.
        """
        from .ignore import regex_of  # It is slow to import, and most commands have no globs.

        self._patterns: list[tuple[re.Pattern[str], bool]] = []
        for glob in reversed(globs):
            body = unicodedata.normalize("NFC", glob.removeprefix("!").removeprefix("./"))
            regex = regex_of(body if body.startswith("/") else f"**/{body}")
            if regex is None or not body:
                raise HsearchError(f"--glob {glob}: not a valid glob")
            is_wanted = not glob.startswith("!")
            self._patterns.append((re.compile(regex.pattern, re.IGNORECASE | re.DOTALL), is_wanted))
        # A path that no glob matches passes only if every glob is one that leaves out.
        self._passes_the_rest = not any(is_wanted for _, is_wanted in self._patterns)

    def passes(self, path: str) -> bool:
        """Say whether the file at this absolute path gets through."""
        decision = self._decision(path)
        return self._passes_the_rest if decision is None else decision

    def shuts_out_folder(self, path: str) -> bool:
        """Say whether a glob leaves out this folder by name. One that only asks for certain files doesn't."""
        return self._decision(path + "/") is False

    def _decision(self, path: str) -> bool | None:
        """Say whether the last glob that matches the path wants it, or return None if no glob matches."""
        relative = unicodedata.normalize("NFC", path[1:])
        for pattern, is_wanted in self._patterns:
            if pattern.search(relative):
                return is_wanted
        return None
