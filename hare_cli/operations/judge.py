"""The models' part in standing queries. It keeps nothing for its caller, so any process can answer the next call."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from hare_cli.engines.protocol import Encoded, Engine, Run, Vectors
from hare_cli.engines.runner import Runner
from hare_cli.engines.spec import EngineError
from hare_cli.system.job import Job

from .calls import CompareCall, Compared, EntailCall, Entailed, TextRun
from .library import Library

_PAIRS_AT_ONCE = 8


def compare(library: Library, call: CompareCall, job: Job) -> Compared:
    embedder, runner = library.any_embedder(call.choice, job), library.runner
    engine = embedder.engine
    tag = engine.weights.encode() + b"\0"  # After an upgrade, a state may be of other weights.
    states = [own.state.removeprefix(tag) if own.state and own.state.startswith(tag) else None for own in call.readings]
    runs = [Run(own.texts, state, goes_on=own.goes_on) for own, state in zip(call.readings, states, strict=True)]
    with runner.for_an_alert(sum(len(run.texts) for run in runs)):
        wanted = _vectors_of(call.queries, call.examples, engine, runner)
        encoded = (
            runner.run(engine.encode, runs)
            if runs and engine.stateful
            else [_apart(run, engine, runner) for run in runs]
        )
    return Compared(
        cosines=[(own.vectors @ wanted.T).tolist() for own in encoded],
        states=[_kept(own.state, tag, reading) for own, reading in zip(encoded, call.readings, strict=True)],
        unrelated=embedder.cosine_at(0),
        fitted_on=embedder.calibration.fitted_on,
        readable=[embedder.can_read(query) for query in call.queries],
    )


def entail(library: Library, call: EntailCall, job: Job) -> Entailed:
    runner = library.runner
    try:
        judge = runner.judge(job.say, job.before_loading)
    except EngineError as error:
        return Entailed([], str(error))
    odds: dict[tuple[str, str], float] = {}
    by_length = sorted(set(call.pairs), key=lambda pair: (sum(map(len, pair)), pair))
    with runner.for_an_alert(len(by_length)):
        for part in (by_length[start : start + _PAIRS_AT_ONCE] for start in range(0, len(by_length), _PAIRS_AT_ONCE)):
            job.check()
            odds.update(zip(part, runner.run(judge.log_odds, part), strict=True))
    return Entailed([odds[pair] for pair in call.pairs])


def _apart(run: Run, engine: Engine, runner: Runner) -> Encoded:
    """An engine with no state would mix each sentence with the one before, half and half."""
    encoded = runner.run(engine.encode, [Run([text]) for text in run.texts])
    return Encoded(np.concatenate([own.vectors for own in encoded]), None, 0)


def _kept(state: bytes | None, tag: bytes, reading: TextRun) -> bytes | None:
    return tag + state if state and reading.goes_on else None


@lru_cache(maxsize=64)
def _vectors_of(queries: Sequence[str], examples: Sequence[str], engine: Engine, runner: Runner) -> Vectors:
    of_queries = [runner.run(engine.encode_queries, queries)] if queries else []
    of_examples = runner.run(engine.encode, [Run([text]) for text in examples]) if examples else []
    return np.concatenate([*of_queries, *(own.vectors for own in of_examples)])
