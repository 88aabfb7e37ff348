"""What the index knows about one file: which file it is, how far it was read, and what is left to do."""

import hashlib
from operator import attrgetter
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from hare_cli.files.identity import Stamp
from hare_cli.files.skip import Refusal
from hare_cli.text.formats import BY_NAME, READERS, Format
from hare_cli.text.names import name_in
from hare_cli.text.passages import Resume
from hare_cli.text.source import Access
from hare_cli.types import Span

from .tally import Stop, Tally
from .tasks import ENCODE_NAME, ENCODE_PASSAGES, HEAR, OCR, Task, passages_task

Recent = tuple[tuple[int, int], ...]  # the hash and token count of the passages that can affect the next one


class FileIdentity(Struct, frozen=True, omit_defaults=True, gc=False):
    """Says which file a record is of, and in which way that file is read."""

    path: str
    doc: int  # names this reading of the file; a rewrite gets a new one, and an append keeps it
    serial: int  # of two records for a path, the higher is current
    stamp: Stamp
    device: int
    reader: str  # the name and version of the reader that read or skipped it
    access: Access = "file"
    name_start: int | None = None  # where in the path its name begins; None if it is not to be found by name
    picture: int | None = None  # a fingerprint of its bytes, if it is to be found by what it shows


class ReadProgress(Struct, frozen=True, omit_defaults=True, gc=False):
    """Says how far a file was read, and holds what is needed to read on from there."""

    # How the reading ended
    trusted: bool = False  # An equal stamp proves that the file is as it was read.
    complete: bool = False  # Reading reached the end.
    skipped: Refusal | None = None

    # The bytes
    size: int = 0  # bytes read
    digest: str = ""  # their SHA-256. A picture or a recording has none until all of it has been read or heard.
    encoding: str = ""
    utf8_bytes: int = 0  # how much of its start is UTF-8, and so says nothing of its encoding
    layout: str = ""  # a hash of what its start says of its columns and the like

    # The text
    lines: int = 0
    passages: int = 0
    roughly_cut: bool = False  # It was read with no model, so its passages' tokens are estimates.
    tally: Tally = field(default_factory=Tally)
    rules: str = ""  # if it has members with names, a hash of the rules that were around it
    scans: tuple[int, ...] = ()  # the keys of the pages whose text OCR gave
    transcript: str = ""  # the name of what has been heard of a recording
    is_seen: bool = False  # It has the row of what it shows.
    revision: int = 0  # how many times it has been read again in place, after OCR or hearing
    revised_from: int = 0  # the first passage that the last of those readings replaced

    # Where an append goes on
    closed: int = 0  # passages that no append can change
    resume: Resume = Resume()
    recent: Recent = ()
    state: int | None = None  # the context of the last closed passage, which names the saved state
    may_grow: bool = False  # It has been appended to, or the user named or followed it.
    last: Stop | None = None  # its last message or member, or the end of its closed passages


class FileRecord(Struct, frozen=True, omit_defaults=True, gc=False):
    identity: FileIdentity
    progress: ReadProgress = field(default_factory=ReadProgress)
    tasks: tuple[Task, ...] = ()  # pending, in the order of their kinds

    def with_identity(self, **changes: Any) -> "FileRecord":
        return replace(self, identity=replace(self.identity, **changes))

    def with_progress(self, **changes: Any) -> "FileRecord":
        return replace(self, progress=replace(self.progress, **changes))

    def holds_same_text(self, other: "FileRecord") -> bool:
        """Say whether two records are of the same reading of a file, and that reading has got equally far in both."""
        extent_of = attrgetter("identity.doc", "progress.size", "progress.passages", "progress.revision")
        return bool(extent_of(self) == extent_of(other))

    @property
    def format(self) -> Format:
        return BY_NAME[self.identity.reader.partition(" ")[0]]

    @property
    def is_outdated(self) -> bool:
        """Whether its reader has improved since it was read."""
        return self.identity.reader not in READERS

    @property
    def name(self) -> str:
        """The name by which it is found, which includes its folders."""
        identity = self.identity
        return "" if identity.name_start is None else name_in(identity.path, identity.name_start)

    @property
    def settled(self) -> int:
        """How many passages no append can change: a mailbox's last message may be only half there."""
        progress = self.progress
        return min(progress.closed, progress.last.passages) if progress.last else progress.closed

    @property
    def rows(self) -> int:
        """How many rows it has in the table: one for this record, one for each passage, and any name and picture."""
        names = 0 if self.identity.name_start is None else 1
        pictures = 1 if self.progress.is_seen else 0
        return 1 + self.progress.passages + names + pictures

    # Its pending tasks

    def task(self, kind: str) -> Task | None:
        for task in self.tasks:
            if task.kind == kind:
                return task
        return None

    def with_task(self, task: Task) -> "FileRecord":
        """Add a task, in place of any other of its kind."""
        tasks = [*self.without_task(task.kind).tasks, task]
        return replace(self, tasks=tuple(sorted(tasks, key=attrgetter("kind"))))

    def without_task(self, kind: str) -> "FileRecord":
        return replace(self, tasks=tuple(task for task in self.tasks if task.kind != kind))

    def with_passages_to_encode(self, spans: tuple[Span, ...], *new_states: tuple[int, int]) -> "FileRecord":
        """Make just these spans wait for vectors. Each new state is a passage's number and the context before it."""
        if not spans:
            return self.without_task(ENCODE_PASSAGES)
        earlier = self.task(ENCODE_PASSAGES)
        earlier_states = earlier.states if earlier else ()
        return self.with_task(passages_task(spans, (*earlier_states, *new_states)))

    @property
    def passages_to_encode(self) -> tuple[Span, ...]:
        task = self.task(ENCODE_PASSAGES)
        return task.spans if task else ()

    @property
    def waiting_passages(self) -> int:
        """How many passages have yet to get a vector."""
        return sum(end - start for start, end in self.passages_to_encode)

    @property
    def name_waits(self) -> bool:
        """Whether its name has yet to get a vector."""
        return bool(self.tasks) and self.task(ENCODE_NAME) is not None

    @property
    def unscanned(self) -> tuple[int, ...]:
        """The keys of the pages that OCR has yet to read."""
        task = self.task(OCR)
        return task.pages if task else ()

    @property
    def seconds_to_hear(self) -> float:
        task = self.task(HEAR)
        return task.seconds if task else 0.0

    @property
    def is_a_picture(self) -> bool:
        return self.identity.reader.startswith("picture ")  # This is quicker than looking its format up.

    @property
    def why_no_text(self) -> str:
        """The reason why a file that has no passages has none."""
        if self.skipped:
            return self.skipped.reason
        return "no text" if self.shows_something else "empty"

    @property
    def shows_something(self) -> bool:
        """Whether it is a sound picture, and more than an icon."""
        return bool(self.progress.scans or self.unscanned) and self.is_a_picture

    @property
    def saved_states(self) -> list[int]:
        """The contexts of the states from which an append, or a pending task, would go on."""
        contexts = [context for task in self.tasks for _, context in task.states]
        if self.progress.state is not None:
            contexts.append(self.progress.state)
        return contexts

    # These are short for the fields that are read outside `ingest/`.

    @property
    def path(self) -> str:
        return self.identity.path

    @property
    def doc(self) -> int:
        return self.identity.doc

    @property
    def serial(self) -> int:
        return self.identity.serial

    @property
    def stamp(self) -> Stamp:
        return self.identity.stamp

    @property
    def device(self) -> int:
        return self.identity.device

    @property
    def reader(self) -> str:
        return self.identity.reader

    @property
    def access(self) -> Access:
        return self.identity.access

    @property
    def name_start(self) -> int | None:
        return self.identity.name_start

    @property
    def trusted(self) -> bool:
        return self.progress.trusted

    @property
    def complete(self) -> bool:
        return self.progress.complete

    @property
    def skipped(self) -> Refusal | None:
        return self.progress.skipped

    @property
    def size(self) -> int:
        return self.progress.size

    @property
    def digest(self) -> str:
        return self.progress.digest

    @property
    def encoding(self) -> str:
        return self.progress.encoding

    @property
    def utf8_bytes(self) -> int:
        return self.progress.utf8_bytes

    @property
    def layout(self) -> str:
        return self.progress.layout

    @property
    def lines(self) -> int:
        return self.progress.lines

    @property
    def passages(self) -> int:
        return self.progress.passages

    @property
    def tally(self) -> Tally:
        return self.progress.tally

    @property
    def rules(self) -> str:
        return self.progress.rules

    @property
    def scans(self) -> tuple[int, ...]:
        return self.progress.scans

    @property
    def revision(self) -> int:
        return self.progress.revision

    @property
    def revised_from(self) -> int:
        return self.progress.revised_from

    @property
    def resume(self) -> Resume:
        return self.progress.resume

    @property
    def last(self) -> Stop | None:
        return self.progress.last


def context_after(recent: Recent, text: str, tokens: int, memory: int | None) -> tuple[int, Recent]:
    """Give a passage's context, and what `recent` becomes after it.

    The context is a hash of the passage and of as much before it as the engine remembers. Equal contexts mean equal
    vectors and equal states, in any file, which is what makes edits, renames and copies cheap.

    `recent` has the hash and token count of each earlier passage that is still within `memory` tokens. If `memory` is
    None the engine may never forget, so each context is chained to the one before.
    """
    text_hash = _hash(text.encode())
    context = _hash(repr((text_hash, recent)).encode())
    if memory is None:
        return context, ((context, 0),)
    kept = [*recent, (text_hash, tokens + 2)]  # The 2 is for the special tokens.
    while len(kept) > 1 and sum(count for _, count in kept[1:]) >= memory:
        del kept[0]
    return context, tuple(kept)


def context_of_templates(templates: tuple[str, ...]) -> int:
    """Give the context of a log's passage, on which nothing before it has any effect."""
    return _hash(repr(templates).encode())


def _hash(data: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)
