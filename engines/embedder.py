"""An index's engine as one operation uses it: loaded when first needed, and checked against the index's weights."""

import threading
import unicodedata
from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache, partial
from itertools import accumulate, chain
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import Struct

from hare_cli.system.delegation import Cluster

from .models import MODELS
from .protocol import Encoded, Engine, Run, TokenReader, TokenVectors, Vectors
from .runner import Runner, Say
from .spec import Device, EngineError, NoModel, Spec

_TEMPLATE_TOKENS = 24  # about how long a template is
_REMEMBERED_TEMPLATES = 20_000
_REMEMBERED_TEXTS = 100  # for each model, with the vectors of their tokens
_TEXTS_AT_ONCE = 12  # Between these, another query can use the models' thread.
_BATCHES_IN_A_STEP = 4  # A step on a cluster must be long beside its journey.
_REMEMBERING = threading.Lock()
# No query here has anything to do with any of the passages.
_UNRELATED = (
    ("how long should bread dough rise", "The committee postponed the vote until the spring."),
    ("why is the server slow", "She planted tulips along the garden wall."),
    ("train times on Sunday", "Copper conducts heat better than glass does."),
    ("who won the final", "Rinse the filter and leave it to dry overnight."),
)


# For each model that is loaded, the texts that it has read lately, the oldest first.
_remembered_tokens: WeakKeyDictionary[TokenReader, OrderedDict[str, TokenVectors]] = WeakKeyDictionary()


class EncodeStep(Struct, frozen=True):
    """Has a cluster's worker encode some runs. Its result is a list of `Encoded`."""

    spec: Spec
    weights: str
    runs: Sequence[Run]


class Embedder:
    """Loads its engine on first use, so a keyword search, or a walk that finds nothing new, never loads one."""

    def __init__(
        self, runner: Runner, spec: Spec, weights: str, device: Device, say: Say, before_loading: Callable[[], None]
    ) -> None:
        """`weights` identifies the weights that the index's vectors came from."""
        self.runner = runner
        self.calibration = MODELS[spec.engine].calibration
        self.device = device  # as the user chose it, for the other models too
        self._spec = spec
        self._weights = weights
        self._say_once = cache(say)  # A watch tries for a missing model again and again.
        self._load = partial(runner.engine, spec, device, self._say_once, before_loading=before_loading)

    def has_model(self) -> bool:
        """Load the model, if that is possible. If it is not, tell the user why, once."""
        try:
            self.engine  # noqa: B018
        except NoModel as error:
            self._say_once(f"{error}. Meanwhile, text is found by keyword alone")
            return False
        return True

    @cached_property
    def engine(self) -> Engine:
        """Load the engine, and refuse it if its vectors could not be compared with the index's."""
        engine = self._load()
        spec = self._spec
        if engine.weights != self._weights:
            model = f" --model {spec.model}" if spec.model else ""
            raise EngineError(
                f"this index was built with other weights than {spec.model or spec.engine} has now: "
                f"`hsearch index --engine {spec.engine}{model}` builds a new one beside it"
            )
        return engine

    def encode(self, runs: Sequence[Run], cluster: Cluster | None = None) -> list[Encoded]:
        """Encode runs here, or else share them among a cluster's workers. No run depends on another."""
        if not runs:
            return []
        if cluster is None:
            return self.runner.run(self.engine.encode, runs)
        steps = [EncodeStep(self._spec, self._weights, part) for part in _in_parts(runs, cluster.width)]
        return list(chain.from_iterable(cluster.run(steps)))

    def batch_tokens(self, cluster: Cluster | None) -> int:
        """Return how many tokens to give `encode` at once."""
        return self.longest_run(cluster) * (cluster.width if cluster else 1)

    def longest_run(self, cluster: Cluster | None) -> int:
        """Return how many of those may be in one run, which a single worker has to take."""
        return self.engine.batch_tokens * (_BATCHES_IN_A_STEP if cluster else 1)

    def vectors_of(self, templates: Sequence[str]) -> tuple[dict[str, Vectors], int]:
        """Return each template's vector, read with no context, and the number of tokens that had to be encoded.

        Templates that were seen lately are remembered, and cost no tokens.
        """
        engine = self.engine
        remembered = _remembered_templates(engine)
        vectors = {}
        for template in templates:
            vector = remembered.get(template)
            if vector is not None:
                vectors[template] = vector

        new = sorted(set(templates) - vectors.keys())
        batch_size = max(1, engine.batch_tokens // _TEMPLATE_TOKENS)
        tokens = 0
        for start in range(0, len(new), batch_size):
            batch = new[start : start + batch_size]
            results = self.encode([Run([template], goes_on=False) for template in batch])
            for template, encoded in zip(batch, results, strict=True):
                vectors[template] = encoded.vectors[0]
                tokens += encoded.tokens

        if len(remembered) > _REMEMBERED_TEMPLATES:
            remembered.clear()
        remembered.update(vectors)
        return vectors, tokens

    @property
    def reads_tokens_quickly(self) -> bool:
        """Whether a search can afford to have the engine read its best passages again. A large one on a CPU can't."""
        return MODELS[self._spec.engine].is_shipped or self.engine.device != "cpu"

    @cached_property
    def unrelated_tokens_cosine(self) -> float:
        """The cosine between the tokens of unrelated texts. It is 0 for a model that the ranker was fitted on."""
        if self._spec.engine == self.calibration.fitted_on and not self._spec.model:
            return 0.0
        return _unrelated_tokens_cosine(self.runner, self.engine)

    def close_reader(self, must_wait: bool) -> TokenReader | None:
        """Return the model that reads passages closely. Unless `must_wait`, return None while it isn't downloaded."""
        loader = self.runner.close_reader
        return loader.now(self._say_once) if must_wait else loader.if_downloaded(self._say_once)

    def tokens_of(self, reader: TokenReader, texts: Sequence[str], check: Callable[[], None]) -> list[TokenVectors]:
        """Return the vectors of each text's tokens. Texts that `reader` has read lately are not read again.

        `check` is called between batches, and may raise to stop the work.
        """
        with _REMEMBERING:
            remembered = _remembered_tokens.setdefault(reader, OrderedDict())
            tokens = {text: remembered[text] for text in texts if text in remembered}
        new = [text for text in dict.fromkeys(texts) if text not in tokens]
        for start in range(0, len(new), _TEXTS_AT_ONCE):
            check()
            batch = new[start : start + _TEXTS_AT_ONCE]
            tokens.update(zip(batch, self.runner.run(reader.read_tokens, batch), strict=True))
        with _REMEMBERING:
            for text, its_tokens in tokens.items():
                remembered[text] = its_tokens
                remembered.move_to_end(text)
            while len(remembered) > _REMEMBERED_TEXTS:
                remembered.popitem(last=False)
        return [tokens[text] for text in texts]

    def can_read(self, text: str) -> bool:
        """Tell whether the model knows the text's script. A model that the user chose is taken on trust."""
        is_the_users_choice = self._spec.model not in (None, MODELS[self._spec.engine].source)
        if is_the_users_choice or not self.calibration.only_latin:
            return True
        letters = [character for character in text if character.isalpha()]
        if not letters:  # It knows digits and punctuation, but no emoji.
            return not any(unicodedata.category(character) == "So" for character in text)
        latin = [letter for letter in letters if "LATIN" in unicodedata.name(letter, "")]
        return 2 * len(latin) >= len(letters)

    def cosine_at(self, level: float) -> float:
        """Turn a level, which is 0 for unrelated texts and 1 for the same text, into this engine's cosine."""
        unrelated = self.calibration.unrelated
        if unrelated is None or self._spec.model:
            unrelated = _unrelated_cosine(self.runner, self.engine)
        return unrelated + level * (1 - unrelated)


def _in_parts(runs: Sequence[Run], count: int) -> list[list[Run]]:
    """Divide runs, in their order, into at most so many parts with about as much text in each."""
    sizes = [1 + sum(map(len, run.texts)) for run in runs]
    part_size = sum(sizes) / count
    parts: dict[int, list[Run]] = {}
    for run, size, end in zip(runs, sizes, accumulate(sizes), strict=True):
        parts.setdefault(int((end - size / 2) / part_size), []).append(run)
    return list(parts.values())


@lru_cache(maxsize=2)
def _remembered_templates(engine: Engine) -> dict[str, Vectors]:
    """Return the table of templates' vectors that all the users of this engine share."""
    return {}


@cache
def _unrelated_cosine(runner: Runner, engine: Engine) -> float:
    """Measure the mean cosine that the engine gives to queries and passages that have nothing in common."""
    queries = runner.run(engine.encode_queries, [query for query, _ in _UNRELATED])
    results = runner.run(engine.encode, [Run([passage]) for _, passage in _UNRELATED])
    passages = np.concatenate([encoded.vectors for encoded in results])
    return max(0.0, float((queries @ passages.T).mean()))


@cache
def _unrelated_tokens_cosine(runner: Runner, engine: Engine) -> float:
    """Measure the mean cosine between the tokens of queries and of passages that have nothing in common."""
    queries = [runner.run(engine.query_tokens, query).vectors for query, _ in _UNRELATED]
    passages = [tokens.vectors for tokens in runner.run(engine.read_tokens, [passage for _, passage in _UNRELATED])]
    return max(0.0, float((np.concatenate(queries) @ np.concatenate(passages).T).mean()))
