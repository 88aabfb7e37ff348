"""A short seeded run of each target in targets.py, and the inputs on which long runs have found faults."""

import random

import pytest
from targets import TARGETS, seeds_of

_RUNS = 150
_AWKWARD = [b"\0" * 20, b"\r", b"\n", b'"', b"\\u", b"\\ud800", b"\xff\xfe", b"\xc3", b"9" * 30, b"{", b"=?", b"\x1b["]


def mutated(rng, seeds):
    data = rng.choice(seeds)
    for _ in range(rng.randint(1, 4)):
        start = rng.randint(0, len(data))
        end = start + rng.choice([0, 1, 8, len(data)])
        other = rng.choice(seeds)
        pieces = [b"", rng.randbytes(2), rng.choice(_AWKWARD), other[rng.randint(0, len(other)) :], data[start:end] * 3]
        data = data[:start] + rng.choice(pieces) + data[end:]
    return data


@pytest.mark.parametrize("name", TARGETS)
def test_no_input_breaks_a_parser(name):
    rng = random.Random(name)
    target = TARGETS[name]
    seeds = seeds_of(target)
    for data in [*seeds, *(mutated(rng, seeds) for _ in range(_RUNS))]:
        try:
            target(data)
        except Exception as error:
            error.add_note(f"The input was {data!r}")
            raise
