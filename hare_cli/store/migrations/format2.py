"""Reads format 2."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from hare_cli.files.selection import Selection
from hare_cli.text.extraction.scans import ScannedPage, Scans
from hare_cli.text.secrets.masks import mask

from ..record import FileRecord
from ..rows import Key, Row
from ..states import States
from ..table import Version
from .flat_record import record_from_flat
from .format1 import format_name_of
from .old_index import OldIndex, outdated
from .single_vectors import rows_with_single_vectors


class Format2(OldIndex):
    LOCK = "writer.lock"
    DRAFT = "table-2"  # where a migration from format 1 built its table

    def rows(self, table: Version, keys: Sequence[Key]) -> dict[Key, Row]:
        return rows_with_single_vectors(table, keys, has_leans=True)

    def clear_caches(self, records: Sequence[FileRecord]) -> None:
        """Delete the saved encoder states and OCR pages that these files don't use, and mask the other pages.

        Masking hides secrets. It is not done for a file whose secrets the user asked to index.
        """
        States(self.folder / "states", lambda: self.manifest.weights).prune(records)
        scans = Scans(str(self.folder / "scans"))
        scans.keep_only(key for record in records for key in (*record.scans, *record.unscanned))
        for record in records:
            if record.access == "with secrets":
                continue
            for key in (*record.scans, *record.unscanned):
                page = scans.get(key)
                if page and page.text:
                    scans.put(key, ScannedPage(mask(page.text)[0]))

    def _table_folder(self) -> Path:
        """Find the table. It is still in a draft's folder if a migration from format 1 was stopped at its very end."""
        draft = self.folder / self.DRAFT
        return draft if draft.exists() else self.folder / "table"

    def _parse_record(self, text: str) -> FileRecord:
        """Turn format 2's file record, a JSON object, into today's, marked so that the file is read again."""
        fields = json.loads(text)
        for name in ("resume", "last"):  # Reading never goes on from what an earlier reader left.
            fields.pop(name, None)
        fields["passages"] = fields.pop("chunks", 0)
        was_read_in_format_1 = fields["reader"] == "format 1"
        format_name = format_name_of(fields["path"]) if was_read_in_format_1 else fields["reader"].partition(" ")[0]
        fields["reader"] = outdated(format_name)
        return record_from_flat(fields)

    def _parse_selection(self, data: Any) -> Selection:
        return msgspec.convert(data, Selection)
