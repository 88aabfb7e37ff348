"""Reads what is new in one file, as updates that can each be committed."""

import hashlib
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from hare_cli.engines.runner import Embedder
from hare_cli.files.failures import failures_as_skips
from hare_cli.files.opened import OpenFile
from hare_cli.files.skip import Skip
from hare_cli.store.catalogue import Catalogue
from hare_cli.store.record import FileRecord
from hare_cli.store.tally import Stop, Tally
from hare_cli.system.job import Job
from hare_cli.text.cutter import Cutter, RoughTokenizer
from hare_cli.text.extraction.messages import WAITS_FOR_OCR, Surroundings
from hare_cli.text.passages import Passage, PassageStream
from hare_cli.text.source import ANYWHERE, Access, Source

from . import update as updating
from .damage import damage_has_changed, with_damage
from .extracted import Extraction
from .update import Numbering, Update, blank_record, skipping

FULL_CHECK_SECONDS = 30.0
_SHORTCUT_BYTES = 16 << 20  # Hashing less than this costs too little to be worth avoiding.
_EDGE_BYTES = 4096
# Passages that are read again in place lose their vectors at the first commit. Past this many, a new reading is best.
_MOST_REWOUND, _MOST_RESCANNED = 50_000, 2500


class _Shortcut(NamedTuple):
    """For a while, a long followed file is taken to have only grown if its inode and its two ends are as they were."""

    inode: int
    edges: bytes
    digest: "hashlib._Hash"
    expires: float


class _Cutting(NamedTuple):
    cutter: Cutter
    memory: int | None  # how many earlier tokens can affect a passage's vector
    is_rough: bool


class Reader:
    """Not for sharing between threads."""

    def __init__(self, embedder: Embedder, job: Job, following: bool = False, after_ocr: bool = False) -> None:
        """`after_ocr`, a file is read again from the first page that waited for it."""
        self.embedder, self.job, self.after_ocr = embedder, job, after_ocr
        self.shortcuts: dict[str, _Shortcut] | None = {} if following else None
        self.between_blocks: Callable[[], object] = lambda: None
        self._scanned_sizes: tuple[Catalogue, set[int]] | None = None

    def cutting(self) -> _Cutting:
        """How to cut the next file into passages: by the model's tokens if it can be had, and otherwise roughly."""
        if self.embedder.has_model():
            return self._exact_cutting
        return _Cutting(Cutter(RoughTokenizer()), memory=None, is_rough=True)

    @cached_property
    def _exact_cutting(self) -> _Cutting:
        engine = self.embedder.engine
        return _Cutting(Cutter(engine), engine.memory, is_rough=False)

    def read(
        self, path: str, access: Access, name_start: int, files: Catalogue, surroundings: Surroundings = ANYWHERE
    ) -> Iterator[Update]:
        """Raises OSError or Skip if the file can't be opened. Each update builds on the one before."""
        base = files.at(path)
        with OpenFile(path) as file:

            def blank() -> FileRecord:
                return blank_record(path, file.status, access, name_start, files, base)

            try:
                with failures_as_skips():
                    source = Source(file, access, surroundings)
                    record = replace(blank(), reader=source.format.reader)
                    if source.format.name == "picture" and not self._may_be_scanned(file, files):
                        record = replace(record, trusted=file.stamp_is_safe, unscanned=(0,))
                        yield skipping(base, record, Skip("no text", WAITS_FOR_OCR))
                        return
                    for update in _Reading(self, source).updates(base, record):
                        yield update
                        base = update.record
            except Skip as skip:
                yield skipping(base, replace(blank(), trusted=file.stamp_is_safe), skip)

    def check(self) -> None:
        self.job.check()
        self.embedder.runner.give_way_to_alerts()
        self.between_blocks()

    def _may_be_scanned(self, picture: OpenFile, files: Catalogue) -> bool:
        """Even hashing a folder of photographs takes long, so that too waits, unless one may have been renamed."""
        if not self.after_ocr and (not self._scanned_sizes or self._scanned_sizes[0] is not files):
            self._scanned_sizes = files, {own.stamp.size for own in (*files.all(), *files.retired()) if own.scans}
        return self.after_ocr or (self._scanned_sizes is not None and picture.stamp.size in self._scanned_sizes[1])


class _Reading:
    def __init__(self, reader: Reader, source: Source) -> None:
        self._reader, self._source, self._file = reader, source, source.file
        self._digest = hashlib.sha256()
        self._expires = time.monotonic() + FULL_CHECK_SECONDS
        self._fully_hashed = True

    @cached_property
    def _cutting(self) -> _Cutting:
        """It is asked for only when there is text to cut, since it loads the model."""
        return self._reader.cutting()

    def updates(self, base: FileRecord | None, blank: FileRecord) -> Iterator[Update]:
        source, file, how = self._source, self._file, attrgetter("reader", "access", "name_start")
        read_alike = base and not base.skipped and how(base) == how(blank)
        if base and base.roughly_cut and not self._cutting.is_rough:
            read_alike = False
        if base and read_alike and base.rules in ("", source.surroundings.around.digest) and self._continues(base):
            record, rescans = replace(base, stamp=file.stamp, device=blank.device), self._reader.after_ocr
            is_as_read = base.complete and base.size == file.size and not damage_has_changed(base, file)
            if is_as_read and not (rescans and base.unscanned):
                yield Update(base, self._finished(record), "unchanged", resumed_past=base.size)
                return
            first = Update(base, record, "resumed", resumed_past=base.size)
            if not source.format.is_extracted:
                first.appended = base.complete
                yield from self._read_on(first)
                return
            stop, most = base.last, _MOST_REWOUND
            if rescans and base.first_unscanned:
                stop, most = base.first_unscanned, _MOST_RESCANNED
                revised = replace(record, revision=base.revision + 1, revised_from=stop.passages)
                first.record = replace(revised, unscanned=(), first_unscanned=None)
            if stop and stop.passages and base.passages - stop.passages <= most:
                yield from self._extract(first, stop)
                return
        self._digest, self._fully_hashed = hashlib.sha256(), True
        first = Update(base, blank, "updated" if base and not base.skipped else "added")
        yield from self._extract(first, Stop()) if source.format.is_extracted else self._read_on(first)

    def _continues(self, base: FileRecord) -> bool:
        """A longer file doesn't prove an append: what was read must still be there, and be read in the same way."""
        source, file = self._source, self._file
        if file.size < base.size or (file.size > base.size and not source.format.can_grow):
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
        source.known_utf8_bytes = base.utf8_bytes
        return source.how == (base.encoding, base.layout)

    def _extract(self, first: Update, start: Stop) -> Iterator[Update]:
        reader, source, file = self._reader, self._source, self._file
        self._digest = file.hash_on(self._digest, first.record.size, file.size, reader.job.check)
        cutter, memory, is_rough = self._cutting
        first.record = replace(first.record, size=file.size, digest=self._digest.hexdigest(), roughly_cut=is_rough)
        source.surroundings = replace(source.surroundings, withheld=first.record.unscanned)
        extraction = Extraction(source, first, start, cutter, memory)
        for update in extraction.updates(reader.check):
            if update.record.complete:
                update.record = self._finished(with_damage(update.record, file))
            yield update

    def _read_on(self, update: Update) -> Iterator[Update]:
        source, record, (encoding, layout) = self._source, update.record, self._source.how
        cutter, memory, is_rough = self._cutting
        stream = PassageStream(cutter, record.resume)
        numbering = Numbering(record.doc, memory, record.closed, record.recent, record.state)
        size, lines, generated = record.size, record.lines, record.last.tally.generated if record.last else 0

        def add(passages: list[Passage]) -> None:
            nonlocal generated
            update.rows += map(numbering.row, passages)
            generated += sum(passage.is_generated for passage in passages)

        def so_far() -> FileRecord:
            update.position = size
            return replace(
                record,
                trusted=False,
                complete=False,
                roughly_cut=is_rough,
                size=size,
                digest=self._digest.hexdigest(),
                encoding=encoding,
                layout=layout,
                utf8_bytes=min(source.text.utf8_bytes, size),
                lines=lines,
                passages=numbering.number,
                closed=numbering.number,
                resume=stream.resume,
                recent=numbering.recent,
                state=numbering.state,
                tally=Tally(generated),
                last=Stop(passages=numbering.number, tally=Tally(generated)) if generated else None,
            )

        for block in source.blocks(record.resume.mark):
            self._reader.check()
            if block.end.offset > size:
                self._digest.update(block.raw[size - block.start.offset :])
                size = block.end.offset
            lines = block.end.line - block.text.endswith("\n")
            add(stream.feed(block))
            if len(update.rows) >= updating.COMMIT_ROWS:
                update.record = so_far()
                yield update
                update = update.following()
        closed = so_far()
        add(stream.open_passages())
        whole = replace(closed, passages=numbering.number, tally=Tally(generated))
        update.record = self._finished(with_damage(whole, self._file))
        yield update

    def _finished(self, record: FileRecord) -> FileRecord:
        shortcuts = self._reader.shortcuts
        if shortcuts is not None and record.size >= _SHORTCUT_BYTES and self._source.format.can_grow:
            edges = self._file.edges(record.size, _EDGE_BYTES)
            shortcuts[record.path] = _Shortcut(record.stamp.inode, edges, self._digest.copy(), self._expires)
        return replace(record, complete=True, trusted=self._fully_hashed and self._file.stamp_is_safe)
