"""Which engine suits a user's languages. A new index takes it; an existing one is only told of it."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice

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

_PLAIN_FILES, _DOCUMENTS = 200, 40  # to sample; a document takes far longer to read
_SAMPLE_CHARACTERS = 20_000_000  # to read, shared among the files of each kind
_PASSAGE, _PASSAGES = 1000, 300  # characters; and how many are judged, unless there are more files than that


def chosen_for(
    library: Library,
    choice: EngineChoice,
    paths: Sequence[str],
    job: Job,
    general: General,
    exclude: Sequence[str] = (),
) -> EngineChoice:
    """The choice itself, unless it leaves the engine open and there is no index yet."""
    if choice.names_one or library.home.index_folders():
        return choice
    selection = Selection(general=general)
    for path in paths:
        selection.add(path)
    for folder in selection.folders:
        selection.exclude(folder, filter(None, exclude))
    share = _in_files(library, survey(selection, paths, library.home, job.check), job).foreign_share
    if share <= FOREIGN_SHARE:
        return choice
    try:
        library.runner.engine(Spec(MULTILINGUAL), choice.device, job.say, before_loading=job.before_loading)
    except EngineError as error:
        job.say(f"{error}. So this index uses {DEFAULT}, which knows only English")
        return choice
    job.say(f"{_amount(share)} isn't English, so this index uses {MULTILINGUAL}, which knows many languages")
    return EngineChoice(MULTILINGUAL, device=choice.device)


def suggest(library: Library, store: Store, choice: EngineChoice, job: Job) -> bool:
    """Not to someone who has named this engine, or has tried the other. Returns whether it did."""
    has_tried = any(other.manifest.spec.engine == MULTILINGUAL for other in library.stores())
    if store.manifest.spec == Spec(DEFAULT) and not (choice.names_one or has_tried):
        with suppress(Damaged):  # It is only advice, and the next `index` repairs the damage.
            if (share := store.read(_in_index).foreign_share) > FOREIGN_SHARE:
                job.say(
                    f"{_amount(share)} isn't English, and {DEFAULT} knows no other language. "
                    f"To switch to a model that does: hsearch index --engine {MULTILINGUAL}"
                )
                return True
    return False


def _amount(share: float) -> str:
    return f"about {round(share * 20) * 5}% of the prose" if share < 0.95 else "the prose"


@lru_cache(maxsize=1)
def _in_index(snapshot: Snapshot) -> Prose:
    prose, rng = Prose(), random.Random(0)
    if records := sorted((record for record in snapshot.files.all() if record.passages), key=lambda own: own.path):
        drawn = rng.choices(records, [record.passages for record in records], k=_PASSAGES)
        keys = [Key(record.doc, rng.randrange(record.passages)) for record in drawn]
        rows = snapshot.rows(set(keys))
        for row in filter(None, map(rows.get, keys)):
            prose.add(row.passage.text, snapshot.files.passages / _PASSAGES)
    return prose


def _in_files(library: Library, found: Survey, job: Job) -> Prose:
    prose = Prose()
    paths = sorted(path for path in found.found if format_of(path).name != "picture")
    random.Random(0).shuffle(paths)
    for is_extracted, most in ((False, _PLAIN_FILES), (True, _DOCUMENTS)):
        kind = [path for path in paths if format_of(path).is_extracted == is_extracted]
        # The largest can be most of the text, so they are always read. Each of the others stands for several.
        largest = set(sorted(kind, key=lambda path: -found.found[path].size)[: most // 4])
        others = [path for path in kind if path not in largest]
        count = min(len(kind), most)
        weights = dict.fromkeys(largest, 1.0)
        weights |= {path: len(others) / (count - len(largest)) for path in others[: count - len(largest)]}
        for path, weight in weights.items():
            job.check()
            with suppress(Skip, OSError):  # Indexing reports these.
                for passage, times in _passages(library, found, path, count):
                    prose.add(passage, weight * times)
    return prose


def _passages(library: Library, found: Survey, path: str, files: int) -> Iterator[tuple[str, float]]:
    """Some from all through the part of a file that is read, each with how many of the file's it stands for."""
    texts, room, unread = list[str](), _SAMPLE_CHARACTERS // files, 1.0
    with open_for_reading(path) as file:
        source = Source(file, access_to(path, (), library.home), Surroundings(around=found.around(path)))
        for block in source.blocks():
            texts.append(block.text)
            if (room := room - len(block.text)) <= 0:
                unread = max(1, file.size / (block.end.offset or _SAMPLE_CHARACTERS // files))
                break
    starts = range(0, len(text := "".join(texts)), _PASSAGE)
    chosen = list(islice(starts, 0, None, max(1, len(starts) // max(3, _PASSAGES // files))))
    return ((text[start : start + _PASSAGE], unread * len(starts) / len(chosen)) for start in chosen)
