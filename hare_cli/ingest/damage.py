"""Records that a compressed file ends early, so that the part which could be read doesn't pass for all of it.

The part that is missing is listed in the file's tally as a skipped member, under the name `THE_REST`. That is how
`index` and `status` come to count it.
"""

from copy import copy

from hare_cli.files.compression import THE_REST, is_compressed
from hare_cli.files.opened import OpenFile
from hare_cli.files.skip import Refusal
from hare_cli.store.record import FileRecord
from hare_cli.text.extraction.messages import SkippedMember


def with_damage(record: FileRecord, file: OpenFile) -> FileRecord:
    """Return the record with the file's unreadable end listed as skipped. An intact file's record is left as it is."""
    if not file.damage:
        return record
    tally = copy(record.tally)
    tally.add_left_out(SkippedMember(THE_REST, Refusal("damaged", file.damage)))
    return record.with_progress(tally=tally)


def damage_has_changed(record: FileRecord, file: OpenFile) -> bool:
    """Say whether a compressed text or mailbox has been cut short, or completed, since its record was made.

    Comparing the text doesn't show this, because a compressed file ends with a checksum that holds no text.
    """
    if not (record.format.can_grow and is_compressed(file.path)):
        return False
    return _recorded_damage(record) != file.damage


def _recorded_damage(record: FileRecord) -> str | None:
    """Return the reason that `with_damage` put in the record, or None if the file was intact."""
    for skipped in record.tally.examples:
        if skipped.member == THE_REST:
            return skipped.refusal.detail
    return None
