"""What is known about one query before anything is retrieved. Every stage reads it, and none changes it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TypeVar

from msgspec.structs import replace

from hare_cli.engines.embedder import Embedder
from hare_cli.engines.models import unreadable
from hare_cli.engines.protocol import TokenVectors, Vectors
from hare_cli.logs.templates import Template
from hare_cli.queries.literal import LiteralQuery
from hare_cli.queries.patterns import LinePattern, pattern_of_regex
from hare_cli.queries.syntax import blanked, has_wanted_text
from hare_cli.store.logs.cache import LogCache
from hare_cli.store.rows import Key
from hare_cli.store.snapshot import Filter, Snapshot
from hare_cli.system.job import Job
from hare_cli.types import Request

from .check import SurroundingsOf
from .exact import TextFilter
from .logs.scope import LogScope
from .narrowing import Among, narrow
from .question import Example, Question, understand
from .remembered.preferences import Preferences
from .scope import Scope
from .weights import FittedWeights, weights_for

RERANKED = 20  # candidates, in the semantic and keyword modes
_LONGEST_READ_QUERY = 40  # tokens. A longer query sums up a whole text, and no excerpt could cover it.

# It gives the log odds that each kind of event is what the query asks for.
JudgeEvents = Callable[[LiteralQuery, Sequence[Template]], list[float]]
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
    logs: LogScope
    lists_records: bool  # the query has nothing but conditions on logs' fields
    is_ranked: bool  # It has words or an example. Otherwise whatever passes is given in a set order.
    preferences: Preferences | None
    is_among_the_best: bool  # It keeps to the items that fit those preferences best.
    judge_events: JudgeEvents | None
    hidden_files: frozenset[int]  # these give no hits
    hidden_passages: frozenset[Key]
    vector: Vectors | None  # the query's; None in keyword mode
    tokens: TokenVectors | None  # the query's, in a hybrid search for words that the model can read
    unrelated: float  # the cosine that the engine gives unrelated texts; 0 in keyword mode
    model_can_read: bool  # the query is in a script that the model knows
    weights: FittedWeights
    may_read_closely: bool  # the first ranking decides whether it does

    @property
    def lists_items(self) -> bool:
        """Say whether each hit stands for a whole file, message or attachment."""
        return not self.is_ranked and not self.question.regex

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
    log_cache: LogCache | None = None,
    judge_events: JudgeEvents | None = None,
    preferences: Preferences | None = None,
    among_the_best: bool = False,
) -> SearchContext:
    """Parse and encode a query, work out which files it may draw on, and return all that the search's stages read.

    A `meaning` is encoded in place of the query's text. An `example` is a file or a passage to find others like. It
    stands in for both the query's words and its vector, and is itself hidden from the hits, as are `hidden_files`.
    `preferences` give points to the items that fit them, and the search may be only `among_the_best` of those.
    """
    among = Among(preferences.best, preferences.period) if preferences and among_the_best else None
    narrowed = narrow(snapshot, request, log_cache or LogCache(), job, among)
    scope, logs, conditions, field_conditions, lists_records = narrowed
    # If the conditions on fields are all that is asked, they are also the text to find in files that are no logs.
    taken = conditions if lists_records else [*conditions, *field_conditions]
    is_ranked = bool(example) or has_wanted_text(blanked(request.text, taken)) or not (taken or request.regex or among)
    if not is_ranked:
        request = replace(request, mode="keyword", rerank=False)
    engine = embedder.engine if request.mode != "keyword" else None
    if example:
        question = example.question()
    else:
        question = understand(request, taken, snapshot, engine.count_tokens if engine else None)
    if request.regex:
        question.regex = pattern_of_regex(request.regex)
        scope = _with_the_regex(scope, question.regex, snapshot)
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
    may_gain = not (question.is_exact or example or question.is_gibberish)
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
        text_filter=TextFilter(question, logs.docs if question.left_out else ()),
        scope=scope,
        logs=logs,
        lists_records=lists_records,
        is_ranked=is_ranked,
        preferences=preferences,
        is_among_the_best=among is not None,
        judge_events=judge_events,
        hidden_files=frozenset(hidden),
        hidden_passages=frozenset(example.keys if example else ()),
        vector=vector,
        tokens=tokens,
        unrelated=embedder.cosine_at(0) if engine else 0.0,
        model_can_read=model_can_read,
        weights=weights,
        may_read_closely=tokens is not None and is_wanted,
    )


def _with_the_regex(scope: Scope, regex: LinePattern, snapshot: Snapshot) -> Scope:
    """Narrow a scope to its passages that have a match. The store's own filters have another syntax."""
    keys = snapshot.keys_matching(regex.source, Filter(docs=scope.listed, some=scope.listed_members))
    return scope.within(
        ((key.doc, range(key.number, key.number + 1)) for key in keys if scope.allows_key(key)), snapshot
    )
