"""Makes up queries for unlabelled text.

People ask about a passage in its words if it names its subject, and in words from earlier on if it doesn't. So the
vaguer a passage is, the more its queries borrow.
"""

import math
import random
import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

_WORD = re.compile(r"\w[\w'’-]*")
_OPENINGS = ("what about", "what is", "why did the", "how does the", "who said", "when was the", "notes on the")
_COMMON = 0.1  # A word that is in this share of passages says nothing.
_RICH = 0.35  # This share of passages never borrows.
_LOOK_BACK = 3  # passages


class QueryMaker:
    def __init__(self, passages: Sequence[str]) -> None:
        """Learn from these passages how rare each word is, so that made-up queries can favour the telling ones."""
        counts = Counter(word for passage in passages for word in set(_words(passage)))
        # Words too rare to be anyone's subject get no more credit than the merely rare.
        fewest = len(passages) / 1000
        self._rarity = {
            word: max(0.0, math.log(_COMMON * len(passages) / (count + fewest))) for word, count in counts.items()
        }
        self._densities = sorted(map(self._density, passages))  # each passage's mean rarity, to rank vagueness by

    def vagueness(self, passage: str) -> float:
        """Return the share of all passages that are richer in rare words than this one."""
        return 1 - bisect(self._densities, self._density(passage)) / len(self._densities)

    def make(self, rng: random.Random, passage: str, before: Sequence[str] = ()) -> str:
        """Make up a query that the passage answers. A vague one borrows words from the passages `before` it.

        Otherwise the query is a phrase of the passage, or a few of its rare words. Half of all queries get a question's
        opening.
        """
        if before and rng.random() < (self.vagueness(passage) - _RICH) * 2:
            parts = [self._key_words(rng, " ".join(before[-rng.randint(1, _LOOK_BACK) :]), rng.randint(2, 3))]
            parts.insert(rng.randint(0, 1), self._key_words(rng, passage, rng.randint(1, 2)))
            words = [word for part in parts for word in part]
        elif rng.random() < 0.6:
            words = self._phrase(rng, passage)
        else:
            words = self._key_words(rng, passage, rng.randint(2, 5))
        return " ".join([rng.choice(_OPENINGS), *words] if rng.random() < 0.5 else words)

    def _density(self, passage: str) -> float:
        """Return the mean rarity of the passage's words."""
        return fmean([self._rarity.get(word, 0.0) for word in _words(passage)] or [0.0])

    def _word_weights(self, words: Sequence[str]) -> list[float]:
        """Weigh each word's chance of being drawn by its rarity. Saying a word again adds less and less."""
        counts = Counter(words)
        return [self._rarity.get(word.lower(), 0.0) / math.sqrt(counts[word]) + 1e-6 for word in words]

    def _key_words(self, rng: random.Random, text: str, count: int) -> list[str]:
        """Draw up to `count` distinct words from the text, favouring rare ones."""
        words = _WORD.findall(text) or [text]
        return list(dict.fromkeys(rng.choices(words, self._word_weights(words), k=count)))

    def _phrase(self, rng: random.Random, text: str) -> list[str]:
        """Draw a key word, and return the words around it, with a third of them left out."""
        words = _WORD.findall(text) or [text]
        [at] = rng.choices(range(len(words)), self._word_weights(words))
        around = range(max(0, at - rng.randint(2, 8)), min(len(words), at + rng.randint(3, 9)))
        return [words[n] for n in around if n == at or rng.random() > 1 / 3]


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())
