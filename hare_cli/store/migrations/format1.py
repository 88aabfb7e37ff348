"""Reads format 1, which version 0.2.0 wrote."""

import json
import shutil
from collections.abc import Sequence
from typing import Any

import msgspec

from hare_cli.engines.identity import with_prompts
from hare_cli.engines.models import shipped_folder, source_of
from hare_cli.engines.recurrent.config import identity_of
from hare_cli.files.selection import Folder, Selection
from hare_cli.text.formats import PLAIN, extension, format_of

from ..record import FileRecord
from ..rows import Key, Row
from ..table import Version
from .flat_record import record_from_flat
from .old_index import OldIndex, outdated
from .single_vectors import rows_with_single_vectors

# A record was a JSON array of these.
_FIELDS = """path doc serial stamp device trusted complete skipped size digest encoding ascii_bytes lines passages
    closed resume recent state waiting pauses""".split()  # noqa: SIM905
_DOCUMENTS = "pdf docx odt odp rtf epub pptx xlsx ods eml html htm xhtml ipynb".split()  # noqa: SIM905


class Format1(OldIndex):
    LOCK = "write.lock"

    def present_weights(self) -> str:
        """Identify the weights that this old index's engine runs today. If they differ, its vectors are dropped.

        A transformer's identity now includes its prompts, and a shipped model may have been retrained. Any other model
        keeps the identity that is stored.
        """
        spec = self.manifest.spec
        old = self.manifest.weights
        if spec.engine == "transformer":
            return with_prompts(old, source_of(spec))
        folder = shipped_folder(spec.engine)
        if spec.model or folder is None:
            return old
        new = identity_of(folder)
        # On another base, the passages or the width could differ too, and that takes a new index.
        has_the_same_base = new.partition("+")[0] == old.partition("+")[0]  # An identity is "base+ours".
        return new if has_the_same_base else old

    def rows(self, table: Version, keys: Sequence[Key]) -> dict[Key, Row]:
        return rows_with_single_vectors(table, keys, has_leans=False)

    def clear_caches(self, records: Sequence[FileRecord]) -> None:
        """Remove all the saved states. They are in float32, and come from text that wasn't masked."""
        shutil.rmtree(self.folder / "states", ignore_errors=True)

    def _parse_record(self, text: str) -> FileRecord:
        """Turn format 1's file record, a JSON array, into today's, marked so that the file is read again."""
        fields = dict(zip(_FIELDS, json.loads(text), strict=True))
        for name in ("ascii_bytes", "resume", "recent", "state", "pauses"):  # Reading can't go on from these.
            del fields[name]
        fields["stamp"] = dict(zip(("size", "mtime", "ctime", "inode"), fields["stamp"], strict=True))
        if fields["skipped"]:
            fields["skipped"] = dict(zip(("reason", "detail"), fields["skipped"], strict=True))
        fields["access"] = "pipe" if self.home.is_pipe(fields["path"]) else "file"
        fields["reader"] = outdated(format_name_of(fields["path"]))
        return record_from_flat(fields)

    def _parse_selection(self, data: Any) -> Selection:
        """Turn format 1's selection, the paths that were indexed, excluded and forgotten, into today's."""
        if "excludes" in data:  # A migration got as far as this file before it was stopped.
            return msgspec.convert(data, Selection)
        selection = Selection(files=set(data["files"]), forgotten=set(data["forgotten"]))
        for path, folder in sorted(data["folders"].items()):
            # False was also what an unset option looked like. It matters only under a folder that says otherwise.
            hidden = folder["hidden"] if folder["hidden"] or selection.root_of(path) else None
            selection.folders[path] = Folder(hidden, folder["identity"] and tuple(folder["identity"]))
            selection.exclude(path, folder["exclude"])
        selection.note_landmarks(selection.forgotten)  # Note their inodes, to keep them out after a rename.
        return selection


def format_name_of(path: str) -> str:
    """Name the reader that format 1 used. It knew a few extensions as documents, and read all else as plain text."""
    return format_of(path).name if extension(path) in _DOCUMENTS else PLAIN.name
