"""Finds the matching lines of a text file, in the file itself.

A line is given only as the index would have it, with its secrets masked, and it must match in that form. Masking is
slow, so the file's bytes are searched first. A line that is found there needs no masking if the index has the same.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from hare_cli.files.compression import is_compressed
from hare_cli.files.encoding import UTF8
from hare_cli.files.failures import open_for_reading
from hare_cli.files.opened import OpenFile
from hare_cli.store.items import IndexedItem
from hare_cli.store.record import FileRecord
from hare_cli.store.snapshot import Snapshot
from hare_cli.system.batches import batched
from hare_cli.system.job import Job
from hare_cli.text.blocks import Mark, normalise
from hare_cli.text.formats.json_chat import lines_with_secrets
from hare_cli.text.formats.json_text import unescaped
from hare_cli.text.formats.jsonl import flattened
from hare_cli.text.generated import without_base64
from hare_cli.text.secrets.masks import mask
from hare_cli.text.secrets.values import MASK
from hare_cli.text.source import Source
from hare_cli.types import Location, MatchingLine

from ..listing import shown_item
from .wanted import LineQuery, as_a_match, likely_lines

AS_WRITTEN = ("plain", "code", "markdown", "org", "asciidoc", "whatsapp")  # The index has their lines as the file does.
_CHUNK_BYTES = 1 << 20
_SMALL_FILE = 1 << 15  # bytes. It is quicker to mask such a file than to ask the index.
_BATCH = 2000  # lines that are looked up in the index together

_Lines = Iterator[tuple[int, str]]  # each with its number


class TextSearch:
    """The search of one text file."""

    def __init__(self, record: FileRecord, queries: Sequence[LineQuery], snapshot: Snapshot, job: Job) -> None:
        self._record = record
        self._queries = queries
        self._snapshot = snapshot
        self._job = job

    def matches(self, first_line: int) -> Iterator[MatchingLine]:
        """Yield the matching lines from this one on, or raise OSError or Skip."""
        record = self._record
        with open_for_reading(record.path) as file:
            for number, text in self._safe_lines(file, first_line):
                at = Location(path=record.path, start_line=number, end_line=number, line=number)
                queries = self._queries
                if message := self._message_on(number):
                    at = replace(shown_item(message).location, start_line=number, end_line=number, line=number)
                    queries = [query for query in queries if query.scope.allows_message(message)]
                if match := as_a_match(text, at, record, queries):
                    yield match

    @cached_property
    def _messages(self) -> list[IndexedItem]:
        record = self._record
        return [item for item in self._snapshot.items_of([record]) if item.sent] if record.format.is_a_chat else []

    def _message_on(self, line: int) -> IndexedItem | None:
        """Return the message of a chat that a line belongs to."""
        begun = bisect_right(self._messages, line, key=lambda item: item.line)
        return self._messages[max(0, begun - 1)] if self._messages else None

    def _safe_lines(self, file: OpenFile, first_line: int) -> _Lines:
        """Yield the likely lines: from the bytes while the index vouches for them, and from then on by masking."""
        record = self._record
        if record.encoding != UTF8 or is_compressed(record.path):
            yield from self._masked_lines(file, first_line)
            return
        may_ask = file.size > _SMALL_FILE and not record.is_outdated
        for batch in batched(self._raw_lines(file, first_line), _BATCH):
            stored = self._stored_lines([number for number, _ in batch]) if may_ask else {}
            for number, written in batch:
                text = self._vouched_for(written, stored.get(number, []))
                if text is None:
                    yield from self._masked_lines(file, number)
                    return
                yield number, text

    def _raw_lines(self, file: OpenFile, first_line: int) -> _Lines:
        line = 1
        while (left := file.size - file.stream.tell()) > 0 and (data := file.stream.read(min(left, _CHUNK_BYTES))):
            self._job.check()
            if len(data) < left:
                data += file.stream.readline(left - len(data))
            next_line = line + data.count(b"\n")
            if next_line >= first_line:
                text = normalise(data.decode(errors="replace").removeprefix("\ufeff"))
                yield from (pair for pair in likely_lines(text, line, self._queries) if pair[0] >= first_line)
            line = next_line

    def _stored_lines(self, numbers: Sequence[int]) -> dict[int, list[str]]:
        """Return these lines as the index has them. A long one comes in pieces, from several passages."""
        pieces: dict[int, list[str]] = defaultdict(list)
        for passage in self._snapshot.passages_with(self._record, numbers):
            for number, piece in enumerate(passage.text.split("\n"), passage.line):
                pieces[number].append(piece)
        return pieces

    def _vouched_for(self, written: str, pieces: Sequence[str]) -> str | None:
        """Return a line as it may be shown, given what the index has of it. Return None if that doesn't tell."""
        stored = _without_spaces("".join(pieces))
        if stored == _without_spaces(written):
            return written
        if self._record.format.name in ("log", "jsonl") and written.lstrip().startswith("{"):
            is_same = stored == _without_spaces(flattened(written, ("{",), masked=False).text)
            return self._as_written(written) if is_same else None
        if self._record.format.name == "json_text" and stored == _without_spaces(unescaped(written, masked=False)):
            return self._as_written(written)
        if len(pieces) == 1 and MASK in stored:
            around = (stored.partition(MASK)[0], stored.rpartition(MASK)[2])
            is_same = _without_spaces(written).startswith(around[0]) and _without_spaces(written).endswith(around[1])
            return pieces[0] if is_same and any(around) else None
        return None

    def _masked_lines(self, file: OpenFile, first_line: int) -> _Lines:
        """Read the file as indexing does, and yield its likely lines from this one on."""
        record = self._record
        start = record.resume.mark
        is_resumable = 1 < start.line <= first_line and not record.is_outdated and not is_compressed(record.path)
        is_intact = is_resumable and file.starts_with(record.size, record.digest)
        source = Source(file, record.access)
        if source.format.is_extracted:  # The file has been replaced by another kind.
            return
        can_resume = is_intact and source.how == (record.encoding, record.layout)
        is_masked = record.access != "with secrets"
        has_notes = is_masked and source.format.name == "vtt"  # The index has none of them, and so masks none.
        carry = None
        for block in source.blocks(start if can_resume and not has_notes else Mark()):
            self._job.check()
            as_written, carry = mask(block.written, carry) if has_notes else (block.written, None)
            likely = [
                pair for pair in likely_lines(as_written, block.start.line, self._queries) if pair[0] >= first_line
            ]
            indexed = block.text.split("\n") if likely else []
            may_repeat = likely and is_masked and source.format.name == "json_chat"
            unsafe = lines_with_secrets(block.written, indexed) if may_repeat else set()
            for number, written in likely:
                first_line = number + 1  # A very long line spans several blocks.
                text = indexed[number - block.start.line]
                if number - block.start.line in unsafe:
                    if text:
                        yield number, text
                    continue
                is_only_reshaped = text != written and source.format.name not in AS_WRITTEN and MASK not in text
                yield number, self._as_written(written) if is_only_reshaped else text

    def _as_written(self, line: str) -> str:
        """Return a line of JSON, a table or subtitles in its own form, without what the index would never hold."""
        if self._record.access != "with secrets":
            line = mask(line)[0]
            # The index has only some lines of a chat, so it can't tell whether escapes hide a secret in the others.
            decoded = mask(unescaped(line, masked=True))[0] if self._record.format.is_a_chat else line
            if decoded.count(MASK) > line.count(MASK):
                line = decoded
        return without_base64(line, False)[0]


def _without_spaces(text: str) -> str:
    return "".join(text.split())
