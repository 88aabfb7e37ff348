"""Counts the part that a compressed file lacks, so that what was read of it doesn't pass for the whole."""

from copy import copy

from hare_cli.files.compression import THE_REST, is_compressed
from hare_cli.files.opened import OpenFile
from hare_cli.files.skip import Refusal
from hare_cli.store.record import FileRecord
from hare_cli.text.extraction.messages import SkippedMember


def with_damage(record: FileRecord, file: OpenFile) -> FileRecord:
    """Add the lost rest of a text or a mailbox to the tally of a reading that has just reached its end."""
    if not file.damage:
        return record
    tally = copy(record.tally)
    tally.add_left_out(SkippedMember(THE_REST, Refusal("damaged", file.damage)))
    return record.with_progress(tally=tally)


def damage_has_changed(record: FileRecord, file: OpenFile) -> bool:
    """A compressed file's last bytes hold no text, so it can be completed or cut while its text stays the same."""
    if not (record.format.can_grow and is_compressed(file.path)):
        return False
    counted = next((rest.refusal.detail for rest in record.tally.examples if rest.member == THE_REST), None)
    return counted != file.damage
