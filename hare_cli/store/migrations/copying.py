"""Copies an old index into a draft, through today's masks.

It works from the stored text alone, so a folder that is unplugged comes over too. Stored text can't show what today's
readers would give, so each file is read again afterwards, and keeps the vectors that still fit.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import groupby, islice

from msgspec.structs import replace

from hare_cli.files.encoding import HEAD_BYTES
from hare_cli.files.secret_names import has_secret_name
from hare_cli.files.selection import Selection
from hare_cli.files.skip import Refusal, Skip
from hare_cli.text.formats.results import Place
from hare_cli.text.log_files import LOG_FORMATS
from hare_cli.text.names import Namer, spoken
from hare_cli.text.passages import Passage
from hare_cli.text.secrets.masks import mask, mask_name
from hare_cli.text.secrets.stored import joined, mask_passages
from hare_cli.text.secrets.values import Carry
from hare_cli.text.secrets.whole_files import holds_only_secrets

from ..record import FileRecord, ReadProgress, context_after
from ..rows import NAME, Key, Row, name_row
from ..table import Version
from ..tally import Stop, Tally
from ..tasks import ENCODE_NAME, ENCODE_PASSAGES, Task, spans_of
from .draft import Draft
from .old_index import OldIndex

_BATCH_ROWS = 5000
_HEAD_PASSAGES = 20  # These hold more of a file's start than is needed to tell that it is only secrets.


def copy_index(
    old: OldIndex, table: Version, selection: Selection, draft: Draft, report: Callable[[int, int], None]
) -> None:
    """Add all the old index's files to the draft. `report` is told how many passages are done, of how many.

    The draft is the new table. Forgotten files are left out, and vectors are kept only if the model's weights are the
    same. Each file's passages go first, and then all the records and names.
    """
    # A `forget` that was cut short can have left text behind.
    records = [record for record in old.records(table) if not selection.is_forgotten(record.path)]
    namer = Namer(selection.folders)
    records = [_with_a_name(record, namer) for record in records]
    keeps_vectors = old.present_weights() == old.manifest.weights

    by_doc = {record.doc: record for record in records}
    copied = []
    for doc, rows in groupby(_stored_rows(old, table, records, report), lambda row: row.key.doc):
        copied.append(_copy_file(by_doc.pop(doc), rows, draft, keeps_vectors))
    copied += by_doc.values()  # These have no text.

    for start in range(0, len(copied), _BATCH_ROWS):
        batch = copied[start : start + _BATCH_ROWS]
        names = old.rows(table, [Key(record.doc, NAME) for record in batch]) if keeps_vectors else {}
        for record in batch:
            _copy_record(record, names.get(Key(record.doc, NAME)), draft)


def _with_a_name(record: FileRecord, namer: Namer) -> FileRecord:
    """Give a record a name, if it has none. A skipped file gets its name later, when it is looked at again."""
    if record.name_start is not None or record.skipped:
        return record
    return record.with_identity(name_start=namer.start_in(record.path))


def _stored_rows(
    old: OldIndex, table: Version, records: list[FileRecord], report: Callable[[int, int], None]
) -> Iterator[Row]:
    """Yield the row of every passage of these files from the old table, in order, and `report` the progress."""
    total = sum(record.passages for record in records)
    done = 0
    keys = (Key(record.doc, number) for record in records for number in range(record.passages))
    while batch := list(islice(keys, _BATCH_ROWS)):
        report(done, total)
        rows = old.rows(table, batch)
        yield from (rows[key] for key in batch)
        done += len(batch)
    report(total, total)


def _copy_file(record: FileRecord, rows: Iterator[Row], draft: Draft, keeps_vectors: bool) -> FileRecord:
    """Add a file's passages to the new table, `draft`, with secrets masked, and return its updated record.

    A passage loses its vectors if masking changes it, or unless `keeps_vectors`. The record then drops its saved
    encoder states. It lists each passage that lacks vectors or windows as waiting to be encoded. A file that is only
    secrets gets no rows, and is marked as skipped.
    """
    waiting: list[int] = []
    logged: list[int] = []
    carry: Carry | None = None  # what masking must know of the part before, since a secret can span two
    can_resume = keeps_vectors
    for part in _ending_on_lines(rows):
        passages = [row.passage for row in part]
        if part[0].key.number == 0 and _is_only_secrets(record, passages):
            return _as_a_secret(record)
        if record.access != "with secrets":
            texts, carry = mask_passages(passages, carry)
            passages = [_masked(passage, text) for passage, text in zip(passages, texts, strict=True)]
        for row, passage in zip(part, passages, strict=True):
            if passage != row.passage:
                row.passage = passage
                row.vectors = {}  # They were made from the secret too.
                row.context = context_after(((record.doc, 0),), passage.text, 0, 1)[0]  # No other passage has this one.
                can_resume = False
            if not keeps_vectors:
                row.vectors = {}
            if row.needs_encoding:
                waiting.append(row.key.number)
            if record.format.name in LOG_FORMATS and not passage.is_generated and passage.templates:
                logged.append(row.key.number)
        draft.add(part, record)
    if not can_resume:
        record = record.without_task(ENCODE_PASSAGES).with_progress(state=None, recent=())
    return _with_logged(record, logged).with_passages_to_encode(tuple(spans_of(waiting)))


def _with_logged(record: FileRecord, logged: list[int]) -> FileRecord:
    """Count in a file's record the passages that are a log's, which are given by their numbers."""
    if not logged:
        return record
    closed = record.progress.closed
    last = record.last or Stop(passages=closed)
    last = replace(last, tally=replace(last.tally, logged=bisect_left(logged, closed)))
    return record.with_progress(tally=replace(record.tally, logged=len(logged)), last=last)


def _copy_record(record: FileRecord, old_name: Row | None, draft: Draft) -> None:
    """Add a file's record, and the row of its name, to the new table, `draft`.

    The name keeps its vector from `old_name` unless masking has changed it. A name that has words and no vector gets a
    task to encode it. The names of skipped members are masked too, unless the user asked to index the file's secrets.
    """
    if record.name_start is not None:
        name = name_row(record)
        if old_name and old_name.context == name.context:
            name.vectors = old_name.vectors
        if not name.vectors and spoken(record.name):
            record = record.with_task(Task(ENCODE_NAME))
        draft.add([name], record)
    tally = record.tally if record.access == "with secrets" else _masked_tally(record.tally)
    draft.add_record(record.with_progress(tally=tally))


def _is_only_secrets(record: FileRecord, passages: list[Passage]) -> bool:
    """Say whether a file holds only credentials, going by its name or by its first `passages`."""
    if record.access != "file":  # It is piped text, or the user asked to index its secrets.
        return False
    if has_secret_name(record.path):
        return True
    if passages[0].member:  # One member's text says nothing of a whole archive or mailbox.
        return False
    head = joined(passages[:_HEAD_PASSAGES], " ")[0][:HEAD_BYTES]
    return holds_only_secrets(record.path, head, record.size <= HEAD_BYTES)


def _as_a_secret(record: FileRecord) -> FileRecord:
    identity = replace(record.identity, access="file", name_start=None)
    refusal = Refusal.of(Skip.secret("it holds credentials"))
    return FileRecord(identity, ReadProgress(trusted=record.trusted, complete=True, skipped=refusal))


def _masked(passage: Passage, text: str) -> Passage:
    return passage._replace(text=text, place=passage.place and _masked_place(passage.place))


@lru_cache(maxsize=1)  # A section's passages all have the same place.
def _masked_place(place: Place) -> Place:
    """Mask the headings and names that are stored beside a passage's text, since they can hold a secret too."""
    mail = place.mail
    return replace(
        place,
        member=place.member and mask_name(place.member),
        headings=tuple(mask(heading)[0] for heading in place.headings),
        labels=tuple(map(mask_name, place.labels)),
        mail=mail and replace(mail, subject=mask(mail.subject)[0]),
    )


def _masked_tally(tally: Tally) -> Tally:
    examples = tuple(replace(example, member=mask_name(example.member)) for example in tally.examples)
    return replace(tally, examples=examples)


def _ending_on_lines(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """Yield the rows in parts that fit in memory, cut between two lines where there is such a place."""
    part: list[Row] = []
    for row in rows:
        is_long = len(part) >= _BATCH_ROWS // 5
        if len(part) >= _BATCH_ROWS or (is_long and row.passage.line > part[-1].passage.last_line):
            yield part
            part = []
        part.append(row)
    yield part
