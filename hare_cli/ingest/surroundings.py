"""Finds the surroundings in which a file was read, with which it gives the same extracted text again."""

from hare_cli.files.members import OuterRules
from hare_cli.files.walk import survey
from hare_cli.store.record import FileRecord
from hare_cli.store.store import Store
from hare_cli.text.extraction.messages import Surroundings


def surroundings_of(store: Store, record: FileRecord) -> Surroundings:
    """Return a file's surroundings as they are now. If it has members, that reads the ignore files above it."""
    rules = OuterRules()
    if record.rules:
        rules = survey(store.selection(), [record.path], store.home).around(record.path)
    return Surroundings(store.scans.folder, rules, record.unscanned)
