"""Encodes chunks. Prose is read on from its file's state; a log's passage is the mean of its templates."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from hare_cli.engines.protocol import Encoded, Run
from hare_cli.engines.runner import Embedder
from hare_cli.text.chunks import Chunk


class Stretch(NamedTuple):
    """Consecutive chunks of one file."""

    chunks: Sequence[Chunk]
    state: bytes | None
    before: str


def encode(embedder: Embedder, stretches: Sequence[Stretch]) -> list[Encoded]:
    """No state reaches into a log's passage, or past it. So each template is encoded once, wherever it occurs."""
    templates = [[chunk.templates for chunk in stretch.chunks] for stretch in stretches]
    runs = []
    for stretch, own in zip(stretches, templates, strict=True):
        for is_a_log, group in groupby(range(len(own)), lambda n: bool(own[n])):  # noqa: B023
            if not is_a_log:
                numbers = list(group)
                texts = [stretch.chunks[n].encoded for n in numbers]
                runs.append(Run(texts) if numbers[0] else Run(texts, stretch.state, stretch.before))
    prose = iter(embedder.runner.run(embedder.engine.encode, runs) if runs else ())
    results = []
    for own in templates:
        parts = [_of_logs(embedder, list(group)) if is_a_log else next(prose) for is_a_log, group in groupby(own, bool)]
        vectors = np.concatenate([part.vectors for part in parts])
        results.append(Encoded(vectors, parts[-1].state, sum(part.tokens for part in parts)))
    return results


def _of_logs(embedder: Embedder, passages: Sequence[Sequence[str]]) -> Encoded:
    known, tokens = embedder.vectors_of([template for templates in passages for template in templates])
    sums = np.array([sum(known[template] for template in templates) for templates in passages])
    return Encoded(sums / np.linalg.norm(sums, axis=1, keepdims=True), None, tokens)
