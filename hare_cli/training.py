"""Feeds the trainer a folder's text, read by the rules that `index` reads it by."""

import random
from collections import Counter
from pathlib import Path

from . import limits
from .engines import checkpoint
from .engines.spec import Device
from .engines.training.batches import Text
from .engines.training.recipe import Pair, Recipe
from .engines.training.surgery import student_for
from .engines.training.trainer import Listener, Trainer
from .engines.training.workplace import Workplace
from .errors import HsearchError
from .files.chunker import Chunker
from .files.chunks import ChunkStream, Resume
from .files.selection import Selection, is_under, upwards
from .files.skip import Skip
from .files.source import Source
from .files.walk import Survey, survey
from .home import Home, read_json


def train(
    folder: str,
    exclude: list[str],
    pairs: list[tuple[str, str]],
    out: Path,
    recipe: Recipe,
    device: Device,
    listener: Listener,
) -> None:
    checkpoint.quiet_libraries()
    if device == "auto":  # which passes over Apple's GPU, where the scan has no kernel
        device = "cuda" if checkpoint.pick_device(device).type == "cuda" else "cpu"
    with (place := Workplace(out, recipe)).claimed():
        student = student_for(recipe, listener.say)
        student.encoder.to(checkpoint.pick_device(device))
        chunker = Chunker(student.packer)
        documents = _documents(folder, exclude, str(out), chunker, listener)
        text = Text(documents, [Pair(query, _cut(chunker, passage)) for query, passage in pairs])
        Trainer(student, text, recipe, place, device, listener).run()


def _documents(folder: str, exclude: list[str], out: str, chunker: Chunker, listener: Listener) -> list[list[str]]:
    found = _survey(folder, exclude)
    if folder in found.unreachable:
        raise HsearchError(f"{folder}: {found.unreachable[folder]}")
    paths = sorted(path for path in found.found if not is_under(path, out))
    random.Random(0).shuffle(paths)
    skipped = Counter[str](skip.reason for skip in found.skipped.values())
    total = min(limits.TRAINING_CHARACTERS, sum(found.found[path].size for path in paths))
    documents, done = [], 0
    for path in paths:
        if done >= limits.TRAINING_CHARACTERS:
            skipped["past the limit"] += 1
            continue
        try:
            documents.append(chunks := _read(path, path == folder, chunker, limits.TRAINING_CHARACTERS - done))
            listener.progress("reading", done := done + sum(map(len, chunks)), total, "")
        except Skip as skip:
            skipped[skip.reason] += 1
        except OSError:
            skipped["unreadable"] += 1
    reasons = ", ".join(f"{number:,} {reason}" for reason, number in skipped.most_common())
    most = ", which is the most that training takes" if done >= limits.TRAINING_CHARACTERS else ""
    listener.say(f"read {limits.size(done)} of text{most}" + (f"; files left out: {reasons}" if skipped else ""))
    return documents


def _survey(folder: str, exclude: list[str]) -> Survey:
    """Weights can give text away, so what the user keeps out of the default index stays out of them too."""
    home = Home()
    saved = (Selection.from_json(read_json(index / "selection.json")) for index in home.index_folders())
    indexed = next(saved, Selection())
    (own := Selection(forgotten=indexed.forgotten.copy())).add(folder)
    if folder in own.folders:
        own.folders[folder].exclude = exclude
    found, theirs = (survey(selection, [folder], str(home.path)) for selection in (own, indexed))
    kept_out = {path: skip for path, skip in theirs.skipped.items() if skip.reason == "excluded" and path != folder}
    found.found = {path: stamp for path, stamp in found.found.items() if kept_out.keys().isdisjoint(upwards(path))}
    found.skipped |= kept_out
    return found


def _read(path: str, named: bool, chunker: Chunker, room: int) -> list[str]:
    stream, chunks = ChunkStream(chunker, Resume()), []
    with Source(path) as source:
        source.admit(named)
        source.find_encoding()
        for block in source.blocks():
            chunks += stream.feed(block)
            if (room := room - len(block.text)) <= 0:
                break
    return [chunk.text for chunk in (*chunks, *stream.open_chunks())]


def _cut(chunker: Chunker, text: str) -> list[str]:
    ends = [cut.end for cut in chunker.cut(text, len(text))]
    return [chunk for start, end in zip([0, *ends], ends, strict=False) if (chunk := text[start:end].strip())]
