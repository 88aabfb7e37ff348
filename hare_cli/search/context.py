"""What is known about one query before anything is retrieved. Every stage reads it, and none changes it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TypeVar

from hare_cli.engines.embedder import Embedder
from hare_cli.engines.models import unreadable
from hare_cli.engines.protocol import TokenVectors, Vectors
from hare_cli.store.rows import Key
from hare_cli.store.snapshot import Snapshot
from hare_cli.system.job import Job
from hare_cli.types import Request

from .check import SurroundingsOf
from .exact import TextFilter
from .filters import filter_conditions_in, filters_of
from .question import Example, Question, understand
from .scope import Scope, scope_of
from .weights import FittedWeights, weights_for

RERANKED = 20  # candidates, in the semantic and keyword modes
_LONGEST_READ_QUERY = 40  # tokens. A longer query sums up a whole text, and no excerpt could cover it.

_Cosines = TypeVar("_Cosines", float, Vectors)


@dataclass(frozen=True, kw_only=True)
class SearchContext:
    """The query, the index and the models that one search works with."""

    snapshot: Snapshot
    embedder: Embedder
    request: Request
    job: Job
    surroundings_of: SurroundingsOf
    question: Question
    text_filter: TextFilter
    scope: Scope
    hidden_files: frozenset[int]  # these give no hits
    hidden_passages: frozenset[Key]
    vector: Vectors | None  # the query's; None in keyword mode
    tokens: TokenVectors | None  # the query's, in a hybrid search for words that the model can read
    unrelated: float  # the cosine that the engine gives unrelated texts; 0 in keyword mode
    model_can_read: bool  # the query is in a script that the model knows
    weights: FittedWeights
    may_read_closely: bool  # the first ranking decides whether it does

    @property
    def uses_words(self) -> bool:
        return self.request.mode != "semantic"

    @property
    def uses_meaning(self) -> bool:
        return self.request.mode != "keyword"

    @property
    def reads_with_own_engine(self) -> bool:
        """Say whether a close reading starts with the index's engine. A slow one does so only when it is asked to."""
        return bool(self.request.rerank) or self.embedder.reads_tokens_quickly

    @property
    def reranked(self) -> int:
        """Return how many of the best candidates may be scored again. They are chosen however few will be shown."""
        if self.may_read_closely:
            return self.embedder.calibration.most_read
        return max(RERANKED, self.request.limit) if self.request.rerank and self.request.mode != "hybrid" else 0

    def level(self, cosine: float) -> float:
        """Put a cosine on a scale where unrelated texts get 0, which lets one set of weights suit every engine."""
        return (cosine - self.unrelated) / (1 - self.unrelated)

    def token_level(self, cosine: _Cosines) -> _Cosines:
        """Do the same for cosines between tokens or windows, which have a scale of their own."""
        unrelated = self.embedder.unrelated_tokens_cosine
        return (cosine - unrelated) / (1 - unrelated)


def prepare(
    snapshot: Snapshot,
    embedder: Embedder,
    request: Request,
    job: Job,
    surroundings_of: SurroundingsOf,
    *,
    meaning: str | None = None,
    example: Example | None = None,
    hidden_files: Collection[int] = (),
) -> SearchContext:
    """Parse and encode a query, work out which files it may draw on, and return all that the search's stages read.

    A `meaning` is encoded in place of the query's text. An `example` is a file or a passage to find others like. It
    stands in for both the query's words and its vector, and is itself hidden from the hits, as are `hidden_files`.
    """
    engine = embedder.engine if request.mode != "keyword" else None
    conditions = filter_conditions_in(request.text, snapshot.files)
    if example:
        question = example.question()
    else:
        count_tokens = engine.count_tokens if engine else None
        question = understand(request.text, conditions, snapshot, count_tokens, request.typing)
    question.meaning = meaning or question.meaning

    vector = None
    if example:
        vector = example.vector
    elif engine:
        vector = embedder.runner.run(engine.encode_queries, [question.meaning])[0]

    model_can_read = embedder.can_read(question.meaning)
    tokens = None
    if engine and model_can_read and request.mode == "hybrid" and (request.rerank or not example):
        tokens = embedder.runner.run(engine.query_tokens, question.meaning)
        if not tokens.starts:
            tokens = None
    if engine and not model_can_read:
        job.say(unreadable(request.text or "the example"))

    # A retired record is a rewritten file's earlier version, whose rows are still in the table.
    hidden = {*hidden_files, *(record.doc for record in snapshot.files.retired())}
    if example:
        hidden.update(example.docs)
    weights = weights_for(embedder.calibration.fitted_on, request.mode, model_can_read)
    # A phrase picks its passages by itself, and neither an example nor gibberish has words to look for.
    may_gain = not (question.phrases or example or question.is_gibberish)
    if tokens and len(tokens.starts) > _LONGEST_READ_QUERY:
        may_gain = False
    is_wanted = may_gain if request.rerank is None else request.rerank
    return SearchContext(
        snapshot=snapshot,
        embedder=embedder,
        request=request,
        job=job,
        surroundings_of=surroundings_of,
        question=question,
        text_filter=TextFilter(question),
        scope=scope_of(snapshot.files, filters_of(request, conditions, snapshot.files)),
        hidden_files=frozenset(hidden),
        hidden_passages=frozenset(example.keys if example else ()),
        vector=vector,
        tokens=tokens,
        unrelated=embedder.cosine_at(0) if engine else 0.0,
        model_can_read=model_can_read,
        weights=weights,
        may_read_closely=tokens is not None and is_wanted,
    )
