"""What counts as a good cosine. The levels are calibrated on hare-mini: see docs/quality.md."""

from functools import cache

import numpy as np

from hare_cli.engines.protocol import Engine, Run
from hare_cli.index.index import Index
from hare_cli.index.model import Models
from hare_cli.job import Job

LINE_MATCH = 0.40  # a line matches a standing query
PASSAGE_MATCH = 0.30  # a passage is about the query, even without its words
_WORDS_MATCH = 0.6  # or it has this share of the query's words

_UNRELATED = (
    ("how long should bread dough rise", "The committee postponed the vote until the spring."),
    ("why is the server slow", "She planted tulips along the garden wall."),
    ("train times on Sunday", "Copper conducts heat better than glass does."),
    ("who won the final", "Rinse the filter and leave it to dry overnight."),
)


def level(index: Index, calibrated: float, job: Job) -> float:
    """The same level for any engine. Some give any two texts 0.7, so the scale starts where unrelated ones lie."""
    floor = 0.0 if index.manifest.spec.engine == "hare-mini" else _floor(index.models, index.engine(job))
    return floor + calibrated * (1 - floor)


@cache
def _floor(models: Models, engine: Engine) -> float:
    queries = models.run(engine.encode_queries, [query for query, _ in _UNRELATED])
    passages = np.concatenate(
        [encoded.vectors for encoded in models.run(engine.encode, [Run([text]) for _, text in _UNRELATED])]
    )
    return max(0.0, float((queries @ passages.T).mean()))


def is_convincing(cosine: float | None, needed: float, share_of_words: float, gibberish: bool) -> bool:
    # Nonsense breaks into odd word pieces, and so lands near any passage that is full of them.
    return share_of_words >= _WORDS_MATCH or (cosine is not None and cosine >= needed and not gibberish)
