"""Runs the models that judge logs and speech. It keeps nothing for a caller, so any process can take the next."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from hare_cli.alerts.ranking import odds_of, subject_for
from hare_cli.engines.embedder import Embedder
from hare_cli.engines.protocol import Encoded, Engine, Run, Vectors
from hare_cli.engines.runner import Runner
from hare_cli.engines.spec import EngineError
from hare_cli.logs.templates import Template
from hare_cli.queries.literal import LiteralQuery
from hare_cli.system.job import Job
from hare_cli.text.language import is_foreign

from .calls import CompareCall, Compared, EntailCall, Entailed
from .library import Library

if TYPE_CHECKING:
    from hare_cli.engines.entailment import Entailment

_PAIRS_AT_ONCE = 8
_REMEMBERED_PAIRS = 10_000

_remembered_odds: "WeakKeyDictionary[Entailment, dict[tuple[str, str], float]]" = WeakKeyDictionary()


def compare(library: Library, call: CompareCall, job: Job) -> Compared:
    """Return the cosine of each of the call's texts with each of its queries and examples.

    Each of the call's `readings` is a run of consecutive texts, with the recurrent model's state before them. The
    result also has the state after each run that `goes_on`, and the figures by which the caller weighs this model's
    cosines.
    """
    embedder = library.any_embedder(call.choice, job)
    runner = library.runner
    engine = embedder.engine
    tag = engine.weights.encode() + b"\0"  # Each state starts with this, since an upgrade may change the weights.
    runs = [Run(reading.texts, _untagged(reading.state, tag), goes_on=reading.goes_on) for reading in call.readings]
    with runner.for_an_alert(sum(len(run.texts) for run in runs)):
        wanted = _vectors_of(call.queries, call.examples, engine, runner)
        if runs and engine.stateful:
            results = runner.run(engine.encode, runs)
        else:
            results = [_encode_apart(run, engine, runner) for run in runs]
    states = [
        tag + encoded.state if encoded.state and run.goes_on else None
        for run, encoded in zip(runs, results, strict=True)
    ]
    return Compared(
        cosines=[(encoded.vectors @ wanted.T).tolist() for encoded in results],
        states=states,
        unrelated=embedder.cosine_at(0),
        fitted_on=embedder.calibration.fitted_on,
        readable=[embedder.can_read(query) for query in call.queries],
    )


def entail(library: Library, call: EntailCall, job: Job) -> Entailed:
    """Return, for each pair of texts, the log-odds that the second follows from the first.

    The judge is the local entailment model, and takes the pairs in batches of like length. If it can't be loaded, the
    result has no odds, and gives the reason.
    """
    runner = library.runner
    try:
        judge = runner.judge.now(job.say, job.before_loading)
    except EngineError as error:
        return Entailed([], str(error))
    with runner.for_an_alert(len(call.pairs)):
        return Entailed(_entailments(judge, call.pairs, runner, job))


def judge_events(
    embedder: Embedder, rerank: bool | None, job: Job, query: LiteralQuery, templates: Sequence[Template]
) -> list[float]:
    """Return for a search the log odds that each of a log's templates answers its query.

    The judge is left out if `rerank` is False, and waited for if it is True. Otherwise it is used once it is here.
    """
    runner = embedder.runner
    texts = [subject_for(template).encoded for template in templates]
    vectors, _ = embedder.vectors_of(texts)
    [wanted] = _vectors_of((query.meaning,), (), embedder.engine, runner)
    unrelated = embedder.cosine_at(0)
    cosines = [(float(vectors[text] @ wanted) - unrelated) / (1 - unrelated) for text in texts]

    def entail_if_possible(pairs: Sequence[tuple[str, str]]) -> list[float] | None:
        if rerank is False or is_foreign(query.meaning):
            return None
        judge = runner.judge.now(job.say) if rerank else runner.judge.if_downloaded(job.say)
        return _entailments(judge, pairs, runner, job) if judge else None

    return odds_of(query, templates, cosines, embedder.calibration.fitted_on, entail_if_possible)


def _entailments(judge: "Entailment", pairs: Sequence[tuple[str, str]], runner: Runner, job: Job) -> list[float]:
    """Put pairs to the judge in batches of like length. Its recent answers are remembered."""
    remembered = _remembered_odds.setdefault(judge, {})
    odds = {pair: known for pair in pairs if (known := remembered.get(pair)) is not None}
    by_length = sorted(set(pairs) - odds.keys(), key=lambda pair: (sum(map(len, pair)), pair))
    for start in range(0, len(by_length), _PAIRS_AT_ONCE):
        job.check()
        batch = by_length[start : start + _PAIRS_AT_ONCE]
        odds.update(zip(batch, runner.run(judge.log_odds, batch), strict=True))
    if len(remembered) > _REMEMBERED_PAIRS:
        remembered.clear()
    remembered.update(odds)
    return [odds[pair] for pair in pairs]


def _encode_apart(run: Run, engine: Engine, runner: Runner) -> Encoded:
    """Encode each text alone. An engine with no state would mix each sentence with the one before, half and half."""
    results = runner.run(engine.encode, [Run([text]) for text in run.texts])
    return Encoded([encoded.sets[0] for encoded in results], None, 0)


def _untagged(state: bytes | None, tag: bytes) -> bytes | None:
    """Strip the tag from a caller's state. A state that other weights gave is dropped."""
    if state and state.startswith(tag):
        return state.removeprefix(tag)
    return None


@lru_cache(maxsize=64)
def _vectors_of(queries: Sequence[str], examples: Sequence[str], engine: Engine, runner: Runner) -> Vectors:
    """Encode the queries and then the examples. A watch sends the same ones with every call."""
    of_queries = [runner.run(engine.encode_queries, queries)] if queries else []
    of_examples = runner.run(engine.encode, [Run([text]) for text in examples]) if examples else []
    return np.concatenate([*of_queries, *(encoded.vectors for encoded in of_examples)])
