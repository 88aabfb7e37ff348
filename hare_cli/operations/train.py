"""Feeds the trainer a folder's text, read by the rules that `index` reads it by."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch

from hare_cli.engines import checkpoint
from hare_cli.engines.fallback import gave_up
from hare_cli.engines.spec import Device
from hare_cli.engines.training.batches import TrainingText
from hare_cli.engines.training.recipe import Pair, Recipe
from hare_cli.engines.training.surgery import student_for
from hare_cli.engines.training.trainer import Trainer
from hare_cli.engines.training.workplace import Workplace
from hare_cli.errors import HsearchError
from hare_cli.files.failures import open_for_reading
from hare_cli.files.git import git_environment
from hare_cli.files.paths import is_under, upwards
from hare_cli.files.selection import Folder, General, Selection
from hare_cli.files.skip import Skip
from hare_cli.files.walk import Survey, survey
from hare_cli.system import limits
from hare_cli.system.job import Job
from hare_cli.text.cutter import Cutter
from hare_cli.text.extraction.messages import Surroundings
from hare_cli.text.passages import all_passages
from hare_cli.text.source import Source
from hare_cli.types import Stage

from .forget import being_forgotten
from .library import Library


class _JobListener:
    """Passes the trainer's news on to a job."""

    def __init__(self, job: Job) -> None:
        self._job = job

    def say(self, text: str) -> None:
        self._job.say(text)

    def progress(self, phase: str, done: int, total: int, unit: str) -> None:
        self._job.progress(phase, done, total, unit)

    def stage(self, result: dict[str, Any]) -> None:
        self._job.emit(Stage(**result))


def train(
    library: Library,
    folder: str,
    exclude: Sequence[str],
    pairs: Sequence[tuple[str, str]],
    out: Path,
    recipe: Recipe,
    device: Device,
    job: Job,
) -> None:
    """Train an encoder on a folder's text and on pairs of a query and its answer, and write its weights to `out`.

    With the device "auto", a CUDA GPU is tried first, and the CPU takes over if that fails.
    """

    def run_on(device: Device) -> None:
        """Build the model that is to be trained, cut the texts into passages, and run the training on this device."""
        student = student_for(recipe, job.say)
        student.encoder.to(checkpoint.pick_device(device))
        cutter = Cutter(student.packer)
        documents = read_documents(select(library, folder, exclude), folder, str(out), cutter, job)
        text = TrainingText(documents, [Pair(query, _cut(cutter, passage)) for query, passage in pairs])
        Trainer(student, text, recipe, place, device, _JobListener(job)).run()

    checkpoint.quiet_libraries()
    place = Workplace(out, recipe)
    with place.claimed():
        if device == "auto" and torch.cuda.is_available():  # Apple's GPU is passed over: the scan has no kernel there.
            try:
                run_on("cuda")
                return
            except Exception as error:  # The run goes on from its last save.
                job.say(gave_up("cuda", error))
        run_on("cpu" if device == "auto" else device)


def select(library: Library, folder: str, exclude: Sequence[str]) -> Survey:
    """Find the files to train on. Weights can give text away, so what the default index leaves out is left out."""
    indexed = next((store.selection() for store in library.stores()), Selection())
    rules = indexed.rules_alone()
    rules.forgotten |= set(being_forgotten(library.home))
    rules.general = General((*indexed.general.exclude, *library.settings.excludes("index")), False, git_environment())
    rules.folders = {above: Folder() for above in upwards(folder) if above in indexed.folders}
    rules.add(folder)
    rules.exclude(folder, filter(None, [*library.settings.excludes("train"), *exclude]))
    return survey(rules, [folder], library.home)


def read_documents(found: Survey, folder: str, out: str, cutter: Cutter, job: Job) -> list[list[str]]:
    """Read files in a fixed random order, up to the limit, and say what was left out. Return each one's passages."""
    if folder in found.unreachable:
        raise HsearchError(f"{folder}: {found.unreachable[folder]}")
    paths = sorted(path for path in found.found if not is_under(path, out))
    random.Random(0).shuffle(paths)
    skipped = Counter[str](skip.reason for skip in found.skipped.values())
    total = min(limits.TRAINING_CHARACTERS, sum(found.found[path].size for path in paths))
    documents = []
    done = 0
    for path in paths:
        if done >= limits.TRAINING_CHARACTERS:
            skipped["past the limit"] += 1
            continue
        try:
            surroundings = Surroundings(around=found.around(path))
            passages = _read(path, surroundings, cutter, room=limits.TRAINING_CHARACTERS - done)
            documents.append(passages)
            done += sum(map(len, passages))
            job.progress("reading", done, total, "")
        except Skip as skip:
            skipped[skip.reason] += 1
        except OSError:
            skipped["unreadable"] += 1
    reasons = ", ".join(f"{number:,} {reason}" for reason, number in skipped.most_common())
    most = ", which is the most that training takes" if done >= limits.TRAINING_CHARACTERS else ""
    job.say(f"read {limits.size(done)} of text{most}" + (f"; files left out: {reasons}" if skipped else ""))
    return documents


def _read(path: str, surroundings: Surroundings, cutter: Cutter, room: int) -> list[str]:
    """Return a file's passages, but for generated ones, until `room` characters have been read."""
    texts = []
    with open_for_reading(path) as file:
        for passage in all_passages(Source(file, "file", surroundings).blocks(), cutter):
            if not passage.is_generated:
                texts.append(passage.text)
            room -= len(passage.text)
            if room <= 0:
                break
    return texts


def _cut(cutter: Cutter, text: str) -> list[str]:
    """Cut a text into passages, and drop the blank ones."""
    ends = [cut.end for cut in cutter.cut(text, len(text))]
    passages = [text[start:end].strip() for start, end in pairwise([0, *ends])]
    return [passage for passage in passages if passage]
