"""Reading a file gives updates, each of which can be committed by itself."""

import os
from dataclasses import dataclass, field
from typing import Literal

from hare_cli.files.identity import Stamp
from hare_cli.files.skip import Refusal, Skip
from hare_cli.store.catalogue import Catalogue
from hare_cli.store.record import FileIdentity, FileRecord, Recent, context_after, context_of_templates
from hare_cli.store.rows import Key, Row, new_doc
from hare_cli.text.formats import format_of
from hare_cli.text.passages import Passage
from hare_cli.text.source import Access

Outcome = Literal["added", "updated", "resumed", "unchanged", "skipped"]

# A file that is skipped for one of these isn't found by its name either.
NAMELESS = ("secret", "deleted", "program-made")
COMMIT_ROWS = 5000  # a full fragment, which compaction need not rewrite


@dataclass
class Update:
    base: FileRecord | None  # what the store held when this was read; if it holds something else, read again
    record: FileRecord
    outcome: Outcome
    rows: list[Row] = field(default_factory=list)
    resumed_past: int = 0  # bytes
    appended: bool = False  # only new text, for which no vector can exist
    position: int = 0  # about how many of the file's bytes have been read

    @property
    def first(self) -> int:
        """The number of the first passage that the update replaces or adds."""
        return self.rows[0].key.number if self.rows else self.record.passages

    def following(self) -> "Update":
        """Start the next update of the same reading."""
        return Update(self.record, self.record, self.outcome, [], self.resumed_past, self.appended)


@dataclass
class Numbering:
    """Makes rows of a file's passages, in order."""

    doc: int
    memory: int | None  # how many earlier tokens can affect a passage's vector
    number: int  # of the next passage
    recent: Recent = ()
    state: int | None = None  # the last one's context, if the encoder reads on from it
    logged: int = 0  # how many of the passages are a log's

    def row(self, passage: Passage) -> Row:
        """Make the next row, with the context by which an equal passage's vector can be found and reused.

        A context is a hash of all the text that bears on the vector. For prose, that is the passage and the `recent`
        ones. For a log it is the templates, its entries without the values that vary. Generated text gets no vector,
        and has 0.
        """
        templates = () if passage.is_generated else passage.templates
        if templates:
            self.logged += 1
        if passage.is_generated or templates:  # The encoder's state is empty after these.
            context = context_of_templates(templates) if templates else 0
            self.state = None
            self.recent = ()
        else:
            encoded = passage.encoded
            context, self.recent = context_after(self.recent, encoded, passage.fewest_tokens_in(encoded), self.memory)
            self.state = context
        key = Key(self.doc, self.number)
        self.number += 1
        return Row(key, passage, context)


def blank_record(
    path: str, status: os.stat_result, access: Access, name_start: int, files: Catalogue, base: FileRecord | None
) -> FileRecord:
    """Make the empty record with which a file is read from its start. Once committed, it replaces the record `base`.

    It gets a doc, the number of this reading, that none of `files` has. `name_start` is where in the path its
    searchable name begins.
    """
    identity = FileIdentity(
        path=path,
        doc=new_doc(files),
        serial=base.identity.serial + 1 if base else 0,
        stamp=Stamp.of(status),
        device=status.st_dev,
        reader=format_of(path).reader,
        access=access,
        name_start=name_start,
    )
    return FileRecord(identity)


def skipping(base: FileRecord | None, blank: FileRecord, skip: Skip) -> Update:
    """Make the update that skips a file. It is still found by its name, unless its reason is among `NAMELESS`."""
    record = blank.with_progress(skipped=Refusal.of(skip), complete=True, roughly_cut=False)
    if skip.reason in NAMELESS:
        record = record.with_identity(name_start=None)
    return Update(base, record, "skipped")
