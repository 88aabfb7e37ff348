"""Reads an index in format 1, to search it while it is migrated, and to migrate it."""

import json
from typing import Any

import msgspec

from hare_cli.files.selection import Folder, Selection

from .record import Record
from .store import Store

READER = "format 1"  # unlike any reader's name, so that these records count as outdated
# A record was a JSON array of these.
_FIELDS = """path doc serial stamp device trusted complete skipped size digest encoding ascii_bytes lines chunks closed
    resume recent state waiting pauses""".split()  # noqa: SIM905


class Format1Store(Store):
    LOCK = "write.lock"
    has_vocabulary = False

    def _parse_records(self, texts: list[str]) -> list[Record]:
        return [self._record(json.loads(text)) for text in texts]

    def _record(self, fields: list[Any]) -> Record:
        old = dict(zip(_FIELDS, fields, strict=True))
        old["stamp"] = dict(zip(("size", "mtime", "ctime", "inode"), old["stamp"], strict=True))
        old["skipped"] = old["skipped"] and dict(zip(("reason", "detail"), old["skipped"], strict=True))
        mark, skip = old["resume"]
        old["resume"] = {"mark": dict(zip(("offset", "line", "cue"), mark, strict=True)), "skip": skip}
        del old["ascii_bytes"]
        access = "pipe" if self.home.is_pipe(old["path"]) else "file"
        return msgspec.convert({**old, "reader": READER, "access": access}, Record)

    def _parse_selection(self, data: Any) -> Selection:
        if "excludes" in data:  # A migration got as far as this file.
            return msgspec.convert(data, Selection)
        selection = Selection({}, set(data["files"]), set(), set(data["forgotten"]))
        for path, folder in sorted(data["folders"].items()):
            # False was also what an unset option looked like. It matters only under a folder that says otherwise.
            hidden = folder["hidden"] if folder["hidden"] or selection.root_of(path) else None
            selection.folders[path] = Folder(hidden, folder["identity"] and tuple(folder["identity"]))
            selection.exclude(path, folder["exclude"])
        selection.note_landmarks(selection.forgotten)
        return selection
