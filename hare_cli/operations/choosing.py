"""Finds which engine suits a user's languages. A new index takes it; an existing one is only told of it."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from hare_cli.engines.models import DEFAULT, MULTILINGUAL
from hare_cli.engines.spec import EngineChoice, EngineError, Spec
from hare_cli.files.failures import open_for_reading
from hare_cli.files.selection import General, Selection
from hare_cli.files.skip import Skip
from hare_cli.files.walk import Survey, survey
from hare_cli.store.rows import Key
from hare_cli.store.snapshot import Snapshot
from hare_cli.store.store import Store
from hare_cli.store.table import Damaged
from hare_cli.system.job import Job
from hare_cli.text.extraction.messages import Surroundings
from hare_cli.text.formats import format_of
from hare_cli.text.language import FOREIGN_SHARE, Prose
from hare_cli.text.source import Source, access_to

from .library import Library

# These are the numbers of files in a sample. A document takes far longer to read than a plain file.
_PLAIN_FILES = 200
_DOCUMENTS = 40
_SAMPLE_CHARACTERS = 20_000_000  # to read, shared among the files of each kind
_PASSAGE_CHARACTERS = 1000
_SAMPLE_PASSAGES = 300  # More are judged if there are more files than this.


def chosen_for(
    library: Library,
    choice: EngineChoice,
    paths: Sequence[str],
    job: Job,
    general: General,
    exclude: Sequence[str] = (),
) -> EngineChoice:
    """Choose the engine for a first index by the language of its files. A choice that names an engine stands.

    An engine is an embedding model. If enough of a sample of the files isn't English, and the multilingual one loads,
    return that and tell the user. Otherwise, or if there is an index already, return `choice` as it is.
    """
    if choice.names_one or library.home.index_folders():
        return choice
    selection = Selection(general=general)
    for path in paths:
        selection.add(path)
    for folder in selection.folders:
        selection.exclude(folder, filter(None, exclude))
    share = _foreign_share_of_files(library, survey(selection, paths, library.home, job.check), job)
    if share <= FOREIGN_SHARE:
        return choice
    try:
        library.runner.engine(Spec(MULTILINGUAL), choice.device, job.say, before_loading=job.before_loading)
    except EngineError as error:
        job.say(f"{error}. So this index uses {DEFAULT}, which knows only English")
        return choice
    job.say(f"{_share_in_words(share)} isn't English, so this index uses {MULTILINGUAL}, which knows many languages")
    return EngineChoice(MULTILINGUAL, device=choice.device)


def suggest(library: Library, store: Store, choice: EngineChoice, job: Job) -> bool:
    """Suggest the multilingual engine if much of the index isn't English, and return whether that was done.

    Someone who has named the engine, or has already tried the multilingual one, isn't told.
    """
    has_tried = any(other.manifest.spec.engine == MULTILINGUAL for other in library.stores())
    if store.manifest.spec != Spec(DEFAULT) or choice.names_one or has_tried:
        return False
    try:
        share = store.read(_foreign_share_of_index)
    except Damaged:  # This is only advice, and the next `index` repairs the damage.
        return False
    if share <= FOREIGN_SHARE:
        return False
    job.say(
        f"{_share_in_words(share)} isn't English, and {DEFAULT} knows no other language. "
        f"To switch to a model that does: hsearch index --engine {MULTILINGUAL}"
    )
    return True


def _share_in_words(share: float) -> str:
    return f"about {round(share * 20) * 5}% of the prose" if share < 0.95 else "the prose"


@lru_cache(maxsize=1)
def _foreign_share_of_index(snapshot: Snapshot) -> float:
    """Estimate the share of an index's prose that isn't English, from passages that are drawn at random."""
    records = sorted((record for record in snapshot.files.all() if record.passages), key=lambda record: record.path)
    if not records:
        return 0.0
    rng = random.Random(0)
    drawn = rng.choices(records, [record.passages for record in records], k=_SAMPLE_PASSAGES)
    keys = [Key(record.doc, rng.randrange(record.passages)) for record in drawn]
    rows = snapshot.rows(set(keys))
    prose = Prose()
    for key in keys:
        if key in rows:
            prose.add(rows[key].passage.text, snapshot.files.passages / _SAMPLE_PASSAGES)
    return prose.foreign_share


def _foreign_share_of_files(library: Library, found: Survey, job: Job) -> float:
    """Estimate the share of the found files' prose that isn't English, from 0 to 1.

    Plain files and documents, such as PDFs, are sampled apart, since a document is far slower to read. Each passage is
    weighted by how many files and passages it stands for.
    """
    prose = Prose()
    paths = sorted(path for path in found.found if format_of(path).name != "picture")
    random.Random(0).shuffle(paths)
    plain_files = [path for path in paths if not format_of(path).is_extracted]
    documents = [path for path in paths if format_of(path).is_extracted]
    for sample in (_sample_of(plain_files, _PLAIN_FILES, found), _sample_of(documents, _DOCUMENTS, found)):
        for path, file_weight in sample.items():
            job.check()
            with suppress(Skip, OSError):  # Indexing reports these.
                for passage, weight in _sample_passages(library, found, path, len(sample)):
                    prose.add(passage, file_weight * weight)
    return prose.foreign_share


def _sample_of(shuffled_paths: list[str], most: int, found: Survey) -> dict[str, float]:
    """Choose at most `most` files, and return the number of files that each stands for.

    The largest can be most of the text, so they are always chosen, and stand only for themselves.
    """
    largest = sorted(shuffled_paths, key=lambda path: -found.found[path].size)[: most // 4]
    weights = dict.fromkeys(largest, 1.0)
    others = [path for path in shuffled_paths if path not in weights]
    chosen = others[: most - len(largest)]
    for path in chosen:
        weights[path] = len(others) / len(chosen)
    return weights


def _sample_passages(library: Library, found: Survey, path: str, sample_size: int) -> Iterator[tuple[str, float]]:
    """Yield evenly spaced passages from the start of a file, each with the number of passages that it stands for.

    The sample has `sample_size` files, and each gets an equal share of what is read.
    """
    most_characters = _SAMPLE_CHARACTERS // sample_size
    texts = []
    characters = 0
    whole_per_read = 1.0  # how many times longer the file is than what is read of it
    with open_for_reading(path) as file:
        source = Source(file, access_to(path, (), library.home), Surroundings(around=found.around(path)))
        for block in source.blocks():
            texts.append(block.text)
            characters += len(block.text)
            if characters >= most_characters:
                whole_per_read = max(1, file.size / (block.end.offset or most_characters))
                break
    text = "".join(texts)
    starts = range(0, len(text), _PASSAGE_CHARACTERS)
    wanted = max(3, _SAMPLE_PASSAGES // sample_size)
    chosen = starts[:: max(1, len(starts) // wanted)]
    for start in chosen:
        yield text[start : start + _PASSAGE_CHARACTERS], whole_per_read * len(starts) / len(chosen)
