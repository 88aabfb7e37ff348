"""Encodes passages. Prose is read on from its file's state; a log's passage is the mean of its templates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hare_cli.engines.embedder import Embedder
from hare_cli.engines.protocol import Encoded, Run
from hare_cli.system.delegation import Cluster
from hare_cli.text.passages import Passage


class Stretch(NamedTuple):
    """Consecutive passages of one file, with the state and the text that come before them."""

    passages: Sequence[Passage]
    state: bytes | None
    before: str
    goes_on: bool  # whether the state after them is wanted


class _PassageGroup(NamedTuple):
    """Consecutive passages that are encoded in the same way. Just one of the two lists is filled."""

    texts: list[str]  # of prose, which the encoder reads one passage after the other
    templates: list[tuple[str, ...]]  # of each of a log's passages


def encode(embedder: Embedder, stretches: Sequence[Stretch], cluster: Cluster | None = None) -> list[Encoded]:
    """Give each stretch's vectors and final state. They depend on nothing but the stretch and the weights.

    No state reaches from one member or section into the next, nor into a log's passage or past it. So each template is
    encoded once, wherever it occurs.

    A stretch is consecutive passages of one file, with the encoder's state before them. A template is a log entry's
    text without the values that vary.
    """
    grouped = [_group(stretch.passages) for stretch in stretches]
    runs: list[Run] = []
    for stretch, groups in zip(stretches, grouped, strict=True):
        for group in groups:
            if group.texts:
                state, before = (stretch.state, stretch.before) if group is groups[0] else (None, "")
                goes_on = stretch.goes_on and group is groups[-1]
                runs.append(Run(group.texts, state, before, goes_on, with_windows=True))
    prose = iter(embedder.encode(runs, cluster))
    results = []
    for groups in grouped:
        parts = [next(prose) if group.texts else _encode_log(embedder, group.templates) for group in groups]
        sets = [vectors for part in parts for vectors in part.sets]
        results.append(Encoded(sets, parts[-1].state, sum(part.tokens for part in parts)))
    return results


def _group(passages: Sequence[Passage]) -> list[_PassageGroup]:
    """Split passages wherever the encoder's state starts afresh.

    That is at each new archive member or section, and between prose, generated text and logs. A group of a log's
    passages holds their templates, which are its entries without the values that vary. Any other holds the texts to
    encode.
    """
    groups: list[_PassageGroup] = []
    previous_kind = None
    for passage in passages:
        templates = passage.templates
        kind = (bool(templates), passage.is_generated, passage.member, passage.preface)
        if kind != previous_kind:
            groups.append(_PassageGroup([], []))
        if templates:
            groups[-1].templates.append(templates)
        else:
            groups[-1].texts.append(passage.encoded)
        previous_kind = kind
    return groups


def _encode_log(embedder: Embedder, passages: Sequence[Sequence[str]]) -> Encoded:
    """Give each passage the normalised sum of its templates' vectors."""
    known, tokens = embedder.vectors_of([template for templates in passages for template in templates])
    sums = np.array([sum(known[template] for template in templates) for templates in passages])
    return Encoded.of_single_vectors(sums / np.linalg.norm(sums, axis=1, keepdims=True), None, tokens)
