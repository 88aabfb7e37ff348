"""Encodes passages. Prose is read on from its file's state; a log's passage is the mean of its templates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hare_cli.engines.protocol import Encoded, Run
from hare_cli.engines.runner import Embedder
from hare_cli.text.passages import Passage


class Stretch(NamedTuple):
    """Consecutive passages of one file."""

    passages: Sequence[Passage]
    state: bytes | None
    before: str


def encode(embedder: Embedder, stretches: Sequence[Stretch]) -> list[Encoded]:
    """No state reaches from one member or section into the next, nor into a log's passage or past it.

    So each template is encoded once, wherever it occurs.
    """
    groups = [_groups(stretch.passages) for stretch in stretches]
    runs = [
        Run(texts) if n else Run(texts, stretch.state, stretch.before)
        for stretch, own in zip(stretches, groups, strict=True)
        for n, (texts, templates) in enumerate(own)
        if not templates
    ]
    prose = iter(embedder.runner.run(embedder.engine.encode, runs) if runs else ())
    results = []
    for own in groups:
        parts = [_of_logs(embedder, templates) if templates else next(prose) for _, templates in own]
        vectors = np.concatenate([part.vectors for part in parts])
        leans = np.concatenate([part.all_leans() for part in parts])
        results.append(Encoded(vectors, parts[-1].state, sum(part.tokens for part in parts), leans))
    return results


class _Group(NamedTuple):
    """Passages that the encoder reads one after the other; or else, a log's."""

    texts: list[str]
    templates: list[tuple[str, ...]]


def _groups(passages: Sequence[Passage]) -> list[_Group]:
    groups, before = list[_Group](), None
    for passage in passages:
        templates = passage.templates
        if (kind := (bool(templates), passage.is_generated, passage.member, passage.preface)) != before:
            groups.append(_Group([], []))
        groups[-1].templates.append(templates) if templates else groups[-1].texts.append(passage.encoded)
        before = kind
    return groups


def _of_logs(embedder: Embedder, passages: Sequence[Sequence[str]]) -> Encoded:
    known, tokens = embedder.vectors_of([template for templates in passages for template in templates])
    sums = np.array([sum(known[template] for template in templates) for templates in passages])
    return Encoded(sums / np.linalg.norm(sums, axis=1, keepdims=True), None, tokens)
