"""The step from format 1: new terms, names, sections, masks, and the weights that this version runs.

It works from the stored text alone, so a folder that is unplugged comes over too. Stored text can't show what today's
readers would give, so each record keeps its old reader's name. Its file is then read again, and keeps what vectors fit.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice

from msgspec.structs import replace

from hare_cli.engines.identity import with_prompts
from hare_cli.engines.models import shipped_folder, source_of
from hare_cli.engines.recurrent.config import identity_of
from hare_cli.files.encoding import HEAD_BYTES
from hare_cli.files.secret_names import has_secret_name
from hare_cli.files.skip import Refusal
from hare_cli.job import Job
from hare_cli.store import upkeep
from hare_cli.store.draft import Draft
from hare_cli.store.manifest import Manifest
from hare_cli.store.record import Record, context_after, spans_of
from hare_cli.store.rows import Key, Row
from hare_cli.store.snapshot import Snapshot
from hare_cli.store.store import Store
from hare_cli.store.table import Damaged
from hare_cli.text.names import Namer, spoken
from hare_cli.text.secrets.stored import joined, mask_chunks
from hare_cli.text.secrets.values import Carry
from hare_cli.text.secrets.whole_files import holds_only_secrets

CATCHING_UP = "catching-up"  # a file that stays until outdated files have been read again and every vector is back
_BATCH_ROWS = 5000


def to_format_2(old: Store, report: Callable[[int, int], None], job: Job) -> None:
    manifest = replace(old.manifest, format=2, weights=present_weights(old.manifest))
    with old.locked(job.check):
        selection = old.selection()
        namer = Namer(selection.folders)
        for is_repaired in (False, True):
            draft = Draft(old.folder, manifest)
            try:
                upkeep.probe(old)
                snapshot = old.snapshot()
                # A `forget` that was cut short can have left text behind.
                records = [record for record in snapshot.files.all() if not selection.is_forgotten(record.path)]
                records = [_named(record, namer) for record in records]
                _copy(snapshot, records, draft, manifest.weights == old.manifest.weights, report, job)
                (old.folder / CATCHING_UP).touch()
                draft.publish(selection)
                break
            except Damaged:
                if is_repaired:
                    raise
                upkeep.repair(old, job)
            finally:
                draft.discard()
        old.states.prune([] if manifest.weights != old.manifest.weights else draft.records)
        (old.folder / "renewing").unlink(missing_ok=True)


def present_weights(manifest: Manifest) -> str:
    """What this version calls the weights that the index's engine runs. If that differs, its vectors are no use."""
    spec, old = manifest.spec, manifest.weights
    if spec.engine == "transformer" and manifest.format == 1:
        return with_prompts(old, source_of(spec))
    if spec.model is None and (folder := shipped_folder(spec.engine)) and manifest.format == 1:
        # On another base, the chunks or the width could differ too, so that takes a new index.
        return new if (new := identity_of(folder)).partition("+")[0] == old.partition("+")[0] else old
    return old


def _named(record: Record, namer: Namer) -> Record:
    """A file that was skipped gets its name when it is looked at again."""
    if record.skipped:
        return record
    record = replace(record, name_start=namer.start_in(record.path))
    return replace(record, name_waits=bool(spoken(record.name)))


def _copy(
    snapshot: Snapshot, records: list[Record], draft: Draft, keep: bool, report: Callable[[int, int], None], job: Job
) -> None:
    total = sum(record.chunks for record in records)

    def stored_rows() -> Iterator[Row]:
        keys, done = (Key(record.doc, n) for record in records for n in range(record.chunks)), 0
        while part := list(islice(keys, _BATCH_ROWS)):
            job.check()
            report(done, total)
            if len(rows := snapshot.rows(part, vectors=keep)) < len(part):
                raise Damaged("rows are missing")
            yield from map(rows.__getitem__, part)
            done += len(part)

    by_doc = {record.doc: record for record in records}
    for doc, rows in groupby(stored_rows(), lambda row: row.key.doc):
        draft.add_record(_copy_file(by_doc.pop(doc), rows, draft, keep))
    for record in by_doc.values():  # These have no text.
        draft.add_record(record)
    report(total, total)


def _copy_file(record: Record, rows: Iterator[Row], draft: Draft, keep: bool) -> Record:
    waiting, was_masked = list[int](), False
    carry: Carry | None = None
    for part in _ending_on_lines(rows):
        chunks = [row.chunk for row in part]
        if part[0].key.number == 0 and record.access == "file":
            head = joined(chunks[:20], " ")[0][:HEAD_BYTES]
            if has_secret_name(record.path) or holds_only_secrets(record.path, head, record.size <= HEAD_BYTES):
                skipped = Refusal("secret", "it holds credentials; name it with --include-secrets to index it")
                own = record.path, record.doc, record.serial, record.stamp, record.device, record.reader
                return Record(*own, trusted=record.trusted, complete=True, skipped=skipped)
        texts, carry = mask_chunks(chunks, carry)
        for row, text in zip(part, texts, strict=True):
            if text != row.chunk.text:
                row.chunk, row.vector, was_masked = row.chunk._replace(text=text), None, True
                row.context = context_after(((record.doc, 0),), text, 0, 1)[0]  # like no other
            if row.vector is None:
                waiting.append(row.key.number)
        draft.add(part, record)
    record = record.with_waiting(tuple(spans_of(waiting)), ())
    return replace(record, state=None, recent=()) if was_masked or not keep else record


def _ending_on_lines(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """In parts of a size that fits in memory, cut between two lines where there is such a place."""
    part: list[Row] = []
    for row in rows:
        if len(part) >= _BATCH_ROWS or (len(part) >= _BATCH_ROWS // 5 and row.chunk.line > part[-1].chunk.last_line):
            yield part
            part = []
        part.append(row)
    yield part
