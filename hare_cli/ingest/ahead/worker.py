"""A process that reads whole new files. Its input and its output are pickles, and it ends when its input does.

The first pickle is the way to cut text. Each later one is a list of `NewFile`, and is answered with their updates.
"""

import os
import pickle
import sys
from contextlib import closing, suppress
from typing import NamedTuple

from hare_cli.store.catalogue import Catalogue
from hare_cli.store.rows import give_terms
from hare_cli.system.job import Job
from hare_cli.system.process import prepare_process
from hare_cli.text.extraction.messages import Surroundings
from hare_cli.text.source import Access

from ..reading import Reader
from ..update import Update

KINDS = ("text", "document")  # Other kinds of file are read in many steps, or by what the index holds of other files.


class NewFile(NamedTuple):
    """A file that the index doesn't have, with all that `Reader.read` must be told of it."""

    path: str
    access: Access
    name_start: int
    surroundings: Surroundings


def main() -> None:
    prepare_process()
    os.environ["TOKENIZERS_PARALLELISM"] = "false"  # The other cores have workers of their own.
    with os.fdopen(os.dup(1), "wb") as answers, suppress(EOFError, BrokenPipeError):
        os.dup2(2, 1)  # Whatever a library prints must not pass for an answer.
        cutting = pickle.load(sys.stdin.buffer)
        reader = Reader(lambda: cutting, Job())
        while True:
            pickle.dump(_read_all(reader, pickle.load(sys.stdin.buffer)), answers)
            answers.flush()


def _read_all(reader: Reader, files: list[NewFile]) -> dict[str, Update]:
    """Return the files' updates by their paths, with their rows' terms worked out."""
    updates = {file.path: update for file in files if (update := _read(reader, file))}
    names = {update.record.doc: update.record.name for update in updates.values() if update.rows}
    give_terms([row for update in updates.values() for row in update.rows], names)
    return updates


def _read(reader: Reader, file: NewFile) -> Update | None:
    """Return the one update that holds all of a file, or None if the file is left to the main process.

    That process deals with a file that fails, that takes several updates, or that is of another kind than its name.
    """
    updates = reader.read(file.path, file.access, file.name_start, Catalogue(), file.surroundings)
    with closing(updates), suppress(Exception):
        update = next(updates)
        if update.record.complete and update.record.format.kind in KINDS and next(updates, None) is None:
            return update
    return None
