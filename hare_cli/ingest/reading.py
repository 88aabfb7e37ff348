"""Reads what is new in one file, as updates that can each be committed."""

import hashlib
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Literal, NamedTuple

from msgspec.structs import replace

from hare_cli.engines.runner import Embedder
from hare_cli.files.identity import Stamp
from hare_cli.files.opened import OpenFile
from hare_cli.files.skip import Skip
from hare_cli.job import Job
from hare_cli.store.catalogue import Catalogue
from hare_cli.store.record import Record, Refusal, context_after, context_of_templates
from hare_cli.store.rows import Key, Row, new_doc
from hare_cli.text.chunker import Chunker
from hare_cli.text.chunks import Chunk, ChunkStream
from hare_cli.text.formats import format_of
from hare_cli.text.source import Access, Source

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


class _Shortcut(NamedTuple):
    """For a while, a long followed file is taken to have only grown if its inode and its two ends are as they were."""

    inode: int
    edges: bytes
    digest: "hashlib._Hash"
    expires: float


class Reader:
    """Not for sharing between threads."""

    def __init__(self, embedder: Embedder, job: Job, following: bool = False) -> None:
        self.embedder, self.job = embedder, job
        self.shortcuts: dict[str, _Shortcut] | None = {} if following else None

    @cached_property
    def chunker(self) -> Chunker:
        return Chunker(self.embedder.engine)

    def read(self, path: str, access: Access, name_start: int, files: Catalogue) -> Iterator[Update]:
        """Raises OSError or Skip if the file can't be opened. Each update builds on the one before."""
        base = files.at(path)
        with OpenFile(path) as file:

            def blank() -> Record:
                return blank_record(path, file.status, access, name_start, files, base)

            try:
                for update in _Reading(self, Source(file, access)).updates(base, blank()):
                    yield update
                    base = update.record
            except Skip as skip:
                yield skipping(base, replace(blank(), trusted=file.stamp_is_safe), skip)


def blank_record(
    path: str, status: os.stat_result, access: Access, name_start: int, files: Catalogue, base: Record | None
) -> Record:
    serial, reader = base.serial + 1 if base else 0, format_of(path).reader
    return Record(path, new_doc(files), serial, Stamp.of(status), status.st_dev, reader, access, name_start)


def skipping(base: Record | None, blank: Record, skip: Skip) -> Update:
    """The file is still found by its name, unless it is a secret."""
    retry_at = None if skip.retry_seconds is None else time.time() + skip.retry_seconds
    name_start = None if skip.reason == "secret" else blank.name_start
    record = replace(blank, skipped=Refusal(skip.reason, skip.detail, retry_at), complete=True, name_start=name_start)
    return Update(base, record, "skipped")


class _Reading:
    def __init__(self, reader: Reader, source: Source) -> None:
        self._reader, self._source, self._file = reader, source, source.file
        self._digest = hashlib.sha256()
        self._expires = time.monotonic() + FULL_CHECK_SECONDS
        self._fully_hashed = True

    def updates(self, base: Record | None, blank: Record) -> Iterator[Update]:
        source, file = self._source, self._file
        how = attrgetter("reader", "access", "name_start")
        read_alike = base and not base.skipped and how(base) == how(blank)
        if base and read_alike and self._continues(base):
            record = replace(base, stamp=file.stamp, device=blank.device)
            if base.complete and base.size == file.size:
                yield Update(base, self._finished(record), "unchanged", resumed_past=base.size)
                return
            first = Update(base, record, "resumed", resumed_past=base.size, appended=base.complete)
        else:
            source.find_encoding()
            self._digest, self._fully_hashed = hashlib.sha256(), True
            if source.format.is_document:
                self._digest, blank = file.hash_prefix(file.size), replace(blank, size=file.size)
            first = Update(base, blank, "updated" if base and not base.skipped else "added")
        yield from self._read_on(first)

    def _continues(self, base: Record) -> bool:
        """A longer file doesn't prove an append: what was read must still be there, in the same encoding."""
        source, file = self._source, self._file
        if file.size < base.size or (source.format.is_document and (file.size > base.size or not base.complete)):
            return False
        shortcut = (self._reader.shortcuts or {}).get(file.path)
        if (
            shortcut
            and time.monotonic() < shortcut.expires
            and file.size > base.size
            and (shortcut.inode, shortcut.digest.hexdigest()) == (file.stamp.inode, base.digest)
            and shortcut.edges == file.edges(base.size, _EDGE_BYTES)
        ):
            self._digest, self._expires, self._fully_hashed = shortcut.digest.copy(), shortcut.expires, False
        else:
            self._digest = file.hash_prefix(base.size)
        if self._digest.hexdigest() != base.digest:
            return False
        source.find_encoding(base.ascii_bytes)
        return source.encoding == base.encoding

    def _read_on(self, update: Update) -> Iterator[Update]:
        source, record = self._source, update.record
        stream, memory = ChunkStream(self._reader.chunker, record.resume), self._reader.embedder.engine.memory
        number, recent, state, size, lines = record.closed, record.recent, record.state, record.size, record.lines

        def add(chunks: list[Chunk]) -> None:
            nonlocal number, recent, state
            for chunk in chunks:
                if templates := chunk.templates:
                    context, state, recent = context_of_templates(templates), None, ()
                else:
                    context, recent = context_after(recent, chunk.encoded, chunk.tokens, memory)
                    state = context
                update.rows.append(Row(Key(record.doc, number), chunk, context))
                number += 1

        def so_far() -> Record:
            return replace(
                record,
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
                state=None if source.format.is_document else state,  # A document never grows.
            )

        for block in source.blocks(record.resume.mark):
            self._reader.job.check()
            self._reader.embedder.runner.give_way_to_alerts()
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
        update.record = self._finished(replace(closed, chunks=number))
        yield update

    def _finished(self, record: Record) -> Record:
        shortcuts = self._reader.shortcuts
        if shortcuts is not None and record.size >= _SHORTCUT_BYTES and not self._source.format.is_document:
            edges = self._file.edges(record.size, _EDGE_BYTES)
            shortcuts[record.path] = _Shortcut(record.stamp.inode, edges, self._digest.copy(), self._expires)
        return replace(record, complete=True, trusted=self._fully_hashed and self._file.stamp_is_safe)
