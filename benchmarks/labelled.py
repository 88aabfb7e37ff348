"""A labelled set as a folder that hsearch has indexed, and the nDCG of its answers."""

import copy
import hashlib
import os
import re
import shutil
from collections import defaultdict
from functools import cache, partial
from unittest import mock

import msgspec
import numpy as np

from hare_cli.engines.protocol import Encoded, Run
from hare_cli.engines.runner import Runner
from hare_cli.engines.spec import EngineChoice
from hare_cli.ingest.surroundings import surroundings_of
from hare_cli.operations.calls import IndexCall, QueryCall
from hare_cli.operations.library import Library
from hare_cli.operations.perform import perform
from hare_cli.search import weights
from hare_cli.search.context import prepare
from hare_cli.search.query import Search
from hare_cli.system.home import Home
from hare_cli.system.job import Job
from hare_cli.system.settings import Settings
from hare_cli.types import Request


def left_out_path(work, folder_name, weights_name):
    return work / "left-out" / folder_name / f"{weights_name}.json"


class IndexedFolder:
    def __init__(self, docs, work, engine="hare-mini", model=None, zeroed=False, floats=False, copy_of=None):
        """The index stays in `work`, so a later run encodes nothing unless the text or the weights have changed.

        It starts as a `copy_of` another folder's, if that is given.
        """
        self._all_work = work.parent
        name = f"{engine}-{_digest((model, zeroed))}"
        if floats:
            name += "-float32"
        if copy_of and not (work / name).exists():
            shutil.copytree(copy_of.library.home.path, work / name)
        self.library = Library(Home(work / name), Settings(fresh_seconds=0))
        self.library.runner = _models(zeroed, floats)
        perform(self.library, IndexCall(paths=(str(docs),), choice=EngineChoice(engine, model)), Job())
        store = self.library.find(EngineChoice(), Job())
        self.embedder = self.library.embedder(store, EngineChoice(), Job())
        self.embedder.close_reader(must_wait=True)  # No figure may depend on whether it happens to be downloaded.
        self.snapshot = store.snapshot()
        self._surroundings_of = partial(surroundings_of, store)

    def ask(self, text, **options):
        return perform(self.library, QueryCall(request=Request(text=text, **options)), Job())

    def candidates(self, text, **options):
        """Gives all the candidates of a query's first round, with their features."""
        return self.search(Request(text=text, rerank=False, **options)).first_round()

    def left_out(self):
        """Within this context, searches use the weights that fit.py and fit_close.py fitted without this folder."""

        @cache
        def fitted(name):
            path = left_out_path(self._all_work, self.name, name)
            return (
                msgspec.json.decode(path.read_bytes(), type=weights.FittedWeights) if path.exists() else shipped(name)
            )

        if not left_out_path(self._all_work, self.name, "").parent.exists():
            raise SystemExit(f"{self._all_work} has no weights that were fitted without {self.name}: run fit.py")
        shipped = weights._fitted
        return mock.patch.object(weights, "_fitted", fitted)

    def search(self, request):
        return Search(prepare(self.snapshot, self.embedder, request, Job(), self._surroundings_of))


class Labelled(IndexedFolder):
    def __init__(self, collection, work, **options):
        self.set = collection
        self.name = collection.name
        folder = work / f"{collection.name}-{_digest(collection.texts)}"
        (folder / "text").mkdir(parents=True, exist_ok=True)
        self.doc_at = {}
        for n, (doc, text) in enumerate(collection.texts.items()):
            path = folder / "text" / collection.paths.get(doc, f"{n}.txt")
            self.doc_at[str(path)] = doc
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text.encode())

        super().__init__(folder / "text", folder, **options)
        self.passages = defaultdict(list)
        for row in self.snapshot.all_rows():
            path = self.snapshot.files.of(row.key.doc).path
            self.passages[self.doc_at[path]].append(self.locate(path, row.passage.line, row.passage.text))

    def locate(self, path, line, passage):
        """Places a passage as the labels do, by a document and two offsets into it."""
        text = self.set.texts[self.doc_at[path]]
        start = len(text) - len(text.split("\n", line - 1)[-1])
        start = max(start, text.find(passage, start))
        return self.doc_at[path], start, start + len(passage)

    def overlapping(self, query, doc, start, end):
        return [span for span in self.set.spans[query] if span[0] == doc and span[1] < end and start < span[2]]

    def gain(self, query, place):
        return 1 if self.overlapping(query, *place) else 0

    def file_ndcg(self, query, **options):
        """Gives the nDCG by file at 10, and at 1."""
        grades = self.set.grades[query]
        hits = self.ask(self.words(query), per_file=1, **options).hits
        gains = [grades.get(self.doc_at[hit.location.path], 0) for hit in hits]
        return ndcg(gains, grades.values(), 10), ndcg(gains, grades.values(), 1)

    def passage_ndcg(self, query, **options):
        """Gives the nDCG by passage at 10. A passage counts if it overlaps a labelled span."""
        hits = self.ask(self.words(query), per_file=10, **options).hits
        found = (self.locate(hit.location.path, hit.location.start_line, hit.text) for hit in hits)
        return ndcg([self.gain(query, passage) for passage in found], self.passage_gains(query), 10)

    def passage_gains(self, query):
        every = (passage for doc in {doc for doc, _, _ in self.set.spans[query]} for passage in self.passages[doc])
        return [self.gain(query, passage) for passage in every]

    def words(self, query):
        """To hsearch, quotation marks demand a phrase and a minus leaves out. These sets mean neither."""
        return re.sub(r'["“”„]|(?<!\S)-', " ", self.set.queries[query])


def ndcg(gains, all_gains, depth):
    def total(ranked):
        return sum(gain / np.log2(n + 2) for n, gain in enumerate(ranked[:depth]))

    return 100 * total(gains) / (total(sorted(all_gains, reverse=True)) or 1)


def _digest(value):
    return hashlib.sha256(repr(value).encode()).hexdigest()[:8]


class _Zeroing(Runner):
    """Its engines start every passage from a zero state."""

    def engine(self, *arguments, **options):
        return _zeroed(super().engine(*arguments, **options))


class _InFloats(Runner):
    def engine(self, *arguments, **options):
        with mock.patch.dict(os.environ, HSEARCH_ARITHMETIC="float32"):
            return super().engine(*arguments, **options)


@cache
def _zeroed(engine):
    def encode(runs):
        alone = iter(engine.encode([Run([text], with_windows=run.with_windows) for run in runs for text in run.texts]))
        encoded = []
        for run in runs:
            parts = [next(alone) for _ in run.texts]
            encoded.append(
                Encoded([part.sets[0] for part in parts], parts[-1].state, sum(part.tokens for part in parts))
            )
        return encoded

    zeroed = copy.copy(engine)
    zeroed.encode = encode
    return zeroed


@cache
def _models(zeroed, floats):
    if zeroed:
        return _Zeroing()
    return _InFloats() if floats else Runner()
