"""Reads what is new in one file, as updates that can each be committed."""

import hashlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from hare_cli.files.chunks import Chunk, ChunkStream
from hare_cli.files.skip import Skip
from hare_cli.files.source import Source
from hare_cli.job import Job

from .index import Index
from .record import Record, context_after
from .rows import Row, key_of

Outcome = Literal["added", "updated", "resumed", "unchanged", "skipped"]

COMMIT_ROWS = 5000  # a full fragment, which compaction need not rewrite
FULL_CHECK_SECONDS = 30.0
_SHORTCUT_BYTES = 16 << 20  # Hashing less than this costs too little to be worth avoiding.
_EDGE_BYTES = 4096


@dataclass
class Update:
    base: Record | None  # what the store held when this was read; if it holds something else, read again
    record: Record
    outcome: Outcome
    rows: list[Row] = field(default_factory=list)
    resumed_past: int = 0  # bytes
    appended: bool = False  # only new text, for which no vector can exist


class Witness(NamedTuple):
    """Stands in for hashing a long followed file again at each append."""

    inode: int
    edges: bytes
    digest: "hashlib._Hash"
    expires: float


def read_file(
    index: Index, path: str, job: Job, named: bool, witnesses: dict[str, Witness] | None = None
) -> Iterator[Update]:
    """Raises OSError if the file can't be read. Each update builds on the one before."""
    base = index.store.files.by_path.get(path)
    with Source(path) as source:
        serial = base.serial + 1 if base else 0
        blank = Record(path, index.store.files.new_doc(), serial, source.stamp, source.status.st_dev)
        try:
            source.admit(named)
            for update in _Reading(index, source, job, witnesses).updates(base, blank):
                yield update
                base = update.record
        except Skip as skip:
            serial = base.serial + 1 if base else 0
            record = blank._replace(doc=index.store.files.new_doc(), serial=serial, skipped=(skip.reason, skip.detail))
            yield Update(base, record._replace(complete=True, trusted=source.stamp_is_safe), "skipped")


class _Reading:
    def __init__(self, index: Index, source: Source, job: Job, witnesses: dict[str, Witness] | None) -> None:
        self._index, self._source, self._job, self._witnesses = index, source, job, witnesses
        self._digest = hashlib.sha256()
        self._expires = time.monotonic() + FULL_CHECK_SECONDS
        self._fully_hashed = True

    def updates(self, base: Record | None, blank: Record) -> Iterator[Update]:
        source = self._source
        if base and not base.skipped and self._continues(base):
            record = base._replace(stamp=source.stamp, device=blank.device)
            if base.complete and base.size == source.size:
                yield Update(base, self._finished(record), "unchanged", resumed_past=base.size)
                return
            first = Update(base, record, "resumed", resumed_past=base.size, appended=base.complete)
        else:
            source.find_encoding()
            self._digest, self._fully_hashed = hashlib.sha256(), True
            if source.kind == "document":
                self._digest, blank = source.hash_prefix(source.size), blank._replace(size=source.size)
            first = Update(base, blank, "updated" if base and not base.skipped else "added")
        yield from self._read_on(first)

    def _continues(self, base: Record) -> bool:
        """A longer file doesn't prove an append: what was read must still be there, in the same encoding."""
        source = self._source
        if source.size < base.size or (source.kind == "document" and (source.size > base.size or not base.complete)):
            return False
        witness = (self._witnesses or {}).get(source.path)
        if (
            witness
            and time.monotonic() < witness.expires
            and source.size > base.size
            and (witness.inode, witness.digest.hexdigest()) == (source.stamp.inode, base.digest)
            and witness.edges == source.edges(base.size, _EDGE_BYTES)
        ):
            self._digest, self._expires, self._fully_hashed = witness.digest.copy(), witness.expires, False
        else:
            self._digest = source.hash_prefix(base.size)
        if self._digest.hexdigest() != base.digest:
            return False
        source.find_encoding(base.ascii_bytes)
        return source.encoding == base.encoding

    def _read_on(self, update: Update) -> Iterator[Update]:
        source, record = self._source, update.record
        stream = ChunkStream(self._index.chunker(self._job), record.resume)
        memory = self._index.engine(self._job).memory
        number, recent, state, size, lines = record.closed, record.recent, record.state, record.size, record.lines

        def add(chunks: list[Chunk]) -> None:
            nonlocal number, recent, state
            for chunk in chunks:
                state, recent = context_after(recent, chunk.text, chunk.tokens, memory)
                update.rows.append(Row(key_of(record.doc, number), chunk, state))
                number += 1

        def so_far() -> Record:
            return record._replace(
                trusted=False,
                complete=False,
                size=size,
                digest=self._digest.hexdigest(),
                encoding=source.encoding,
                ascii_bytes=min(source.ascii_bytes, size),
                lines=lines,
                chunks=number,
                closed=number,
                resume=stream.resume,
                recent=recent,
                state=state if source.kind != "document" else None,  # which never grows
            )

        for block in source.blocks(record.resume.mark):
            self._job.check()
            if block.end.offset > size:
                self._digest.update(block.raw[size - block.start.offset :])
                size = block.end.offset
            lines = block.end.line - block.text.endswith("\n")
            add(stream.feed(block))
            if len(update.rows) >= COMMIT_ROWS:
                update.record = so_far()
                yield update
                update = Update(update.record, update.record, update.outcome, [], update.resumed_past, update.appended)
        closed = so_far()
        add(stream.open_chunks())
        update.record = self._finished(closed._replace(chunks=number))
        yield update

    def _finished(self, record: Record) -> Record:
        if self._witnesses is not None and record.size >= _SHORTCUT_BYTES and self._source.kind != "document":
            edges = self._source.edges(record.size, _EDGE_BYTES)
            witness = Witness(record.stamp.inode, edges, self._digest.copy(), self._expires)
            self._witnesses[record.path] = witness
        return record._replace(complete=True, trusted=self._fully_hashed and self._source.stamp_is_safe)
