"""The weights of the features, which benchmarks/fit.py and fit_close.py fit."""

from functools import cache
from importlib.resources import files

import msgspec

from hare_cli.types import Mode

_MEANING_LAST = {"no_words": -1.0, "meaning": 0.01}


class FittedWeights(msgspec.Struct, frozen=True):
    ranking: dict[str, float]
    answering: dict[str, float]  # A hit is weak if these give less than `least`.
    least: float
    # After a close reading, these weights replace those above. They take the results of those as features.
    close_reading: "FittedWeights | None" = None


def weights_for(engine: str, mode: Mode, model_can_read: bool) -> FittedWeights:
    """Choose a query's weights. If the model can't read the query, meaning only breaks ties between keyword hits."""
    if mode == "keyword":
        return keyword_weights()
    if mode == "hybrid" and not model_can_read:
        return msgspec.structs.replace(keyword_weights(), ranking=keyword_weights().ranking | _MEANING_LAST)
    return _all_weights()[f"{engine} {mode}"]


def keyword_weights() -> FittedWeights:
    return _all_weights()["keyword"]


@cache
def _all_weights() -> dict[str, FittedWeights]:
    return msgspec.json.decode((files(__package__) / "weights.json").read_bytes(), type=dict[str, FittedWeights])
