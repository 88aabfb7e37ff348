"""The weights of the features, which benchmarks/fit.py and fit_close.py fit. Each file in fitted/ holds one set."""

from functools import cache, cached_property
from importlib.resources import files

import msgspec

from hare_cli.types import Mode

from .forest import Forest, StoredForest

_MEANING_LAST = {"no_words": -1.0, "meaning": 0.01}


class FittedWeights(msgspec.Struct, frozen=True, omit_defaults=True, dict=True):
    ranking: dict[str, float]
    answering: dict[str, float]  # A hit is weak if these give less than `least`.
    least: float
    # These are for a search whose best candidates the index's engine has read token by token, and for one in which the
    # close reader has read some too. They take the results of the weights above as features.
    own_reading: "FittedWeights | None" = None
    close_reading: "FittedWeights | None" = None
    trees: StoredForest | None = None  # They correct the sum of `ranking`.

    @cached_property
    def forest(self) -> Forest | None:
        return Forest(self.trees) if self.trees else None


def weights_for(engine: str, mode: Mode, model_can_read: bool) -> FittedWeights:
    """Choose a query's weights. If the model can't read the query, meaning only breaks ties between keyword hits."""
    if mode == "keyword":
        return keyword_weights()
    if mode == "hybrid" and not model_can_read:
        return msgspec.structs.replace(keyword_weights(), ranking=keyword_weights().ranking | _MEANING_LAST)
    return _fitted(f"{engine}-{mode}")


def keyword_weights() -> FittedWeights:
    return _fitted("keyword")


@cache
def _fitted(name: str) -> FittedWeights:
    return msgspec.json.decode((files(__package__) / "fitted" / f"{name}.json").read_bytes(), type=FittedWeights)
