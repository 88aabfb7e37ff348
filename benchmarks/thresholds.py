"""How often a search says "nothing matched well", of queries that have an answer and of some that have none."""

import itertools
import random
import string
from functools import cache

import beir
import common
import numpy as np
from common import report
from labelled import Labelled


@cache
def sets_in(data, work):
    return [Labelled(beir.read(data / name).half("tuning"), work) for name in ("xquad-en", "fairytaleqa", "qmsum")]


def weak(data, work):
    rng, sets = random.Random(0), sets_in(data, work)
    words = ("".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 9))) for _ in itertools.count())
    gibberish = [" ".join(itertools.islice(words, rng.randint(1, 4))) for _ in range(100)]
    foreign = [query["text"] for query in common.json_lines(data / "scifact" / "queries.jsonl")][:100]
    for labelled in sets:
        kinds = {
            "its own queries": list(labelled.set.queries.values())[:100],
            "scifact's": foreign,
            "gibberish": gibberish,
        }
        shares = {kind: np.mean([labelled.ask(text).weak for text in texts]) for kind, texts in kinds.items()}
        report(f"{labelled.set.name}, called weak", *(f"{kind} {share:.0%}" for kind, share in shares.items()))


if __name__ == "__main__":
    common.main(__doc__, [weak], "holds xquad-en, fairytaleqa, qmsum and scifact: see docs/quality.md")
