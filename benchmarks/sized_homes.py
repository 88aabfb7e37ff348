"""Indexed folders of three sizes, for interfaces.py. Each has notes, a mailbox, a log, a picture and a recording."""

import itertools
import mailbox
import shutil
from dataclasses import replace
from email.message import EmailMessage
from pathlib import Path
from typing import NamedTuple

import common
import numpy as np
from PIL import Image
from stand_ins import blends_of

from hare_cli.engines.protocol import WINDOWS
from hare_cli.engines.spec import EngineChoice
from hare_cli.operations.library import Library
from hare_cli.store import upkeep
from hare_cli.store.rows import TO_ENCODE, Key
from hare_cli.system.batches import batched
from hare_cli.system.home import Home
from hare_cli.system.job import Job
from hare_cli.system.settings import Settings

MEGABYTES = {"small": 0.2, "usual": 10, "tenfold": 100}
RECORDING = Path(__file__).parent.parent / "tests" / "data" / "speech" / "battery.opus"
_NOTE_CHARACTERS = 3000


class SizedHome(NamedTuple):
    home: Path
    folder: Path

    @property
    def log(self):
        return self.folder / "app.log"

    @property
    def note(self):
        return self.folder / "notes" / "0" / "1.txt"


def built(size, data, work):
    """A copy of the home of this size, which is built the first time. The tenfold one has stand-ins for its vectors."""
    place = SizedHome(work / size / "built", work / size / "docs")
    if not (work / size / "is-built").exists():
        _write_folder(place, data, MEGABYTES[size])
        with common.using(common.emptied(place.home)) as client:
            if size == "tenfold":
                common.index_text_alone(place.folder)
                client.stop()
                _lend_vectors(place.home, built("usual", data, work).home)
            client.index(place.folder)
        (work / size / "is-built").touch()
    shutil.rmtree(work / size / "home", ignore_errors=True)
    return place._replace(home=shutil.copytree(place.home, work / size / "home"))


def _write_folder(place, data, megabytes):
    """Eight tenths are notes, and a tenth each the mailbox and the log. The corpus is taken from its end."""
    texts = list(common.documents(data, 100))[::-1]
    pieces = (text[at : at + _NOTE_CHARACTERS] for text in texts for at in range(0, len(text), _NOTE_CHARACTERS))
    tenth = max(4, int(megabytes * 1e5 / _NOTE_CHARACTERS))
    common.emptied(place.folder)
    common.write_files(place.folder / "notes", itertools.islice(pieces, 8 * tenth))
    box = mailbox.mbox(place.folder / "inbox.mbox")
    for number, text in enumerate(itertools.islice(pieces, tenth)):
        box.add(_message(number, text))
    box.close()
    log = "".join(document["text"] for document in common.json_lines(data / "logs_mixed.jsonl.xz"))
    lines = itertools.islice(itertools.cycle(log.splitlines(keepends=True)), 25 * tenth)
    place.log.write_text("".join(lines))
    Image.effect_mandelbrot((4000, 3000), (-2, -1, 1, 1), 40).save(place.folder / "picture.jpg")
    shutil.copy(RECORDING, place.folder / "memo.opus")


def _message(number, text):
    message = EmailMessage()
    message["From"] = f"{('anna', 'ben', 'carla')[number % 3]}@example.org"
    message["Subject"] = " ".join(text.split()[:5])
    message["Date"] = f"{1 + number % 28} Mar 2026 10:00:00 +0000"
    message.set_content(text[: len(text) // 2])
    message.add_attachment(text[len(text) // 2 :], filename=f"report-{number}.txt")
    return message


def _lend_vectors(home, real_home):
    store, real = (Library(Home(each), Settings()).find(EngineChoice(), Job()) for each in (home, real_home))
    real_sets = [row.vectors for row in real.snapshot().all_rows() if WINDOWS in row.vectors]
    rng = np.random.default_rng(0)
    for records in batched([record for record in store.files.all() if record.waiting_passages], 1000):
        keys = [Key(record.doc, n) for record in records for span in record.passages_to_encode for n in range(*span)]
        rows = store.snapshot().rows(keys, TO_ENCODE).values()
        lent = zip(rows, blends_of(real_sets, len(rows), rng), strict=True)
        with store.writing() as writer:
            writer.commit(
                [replace(row, vectors=vectors) for row, vectors in lent],
                [record.with_passages_to_encode(()) for record in records],
            )
    upkeep.tidy(store, Job())
