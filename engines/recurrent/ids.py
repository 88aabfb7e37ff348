"""Passages as the token ids that an encoder reads."""

import json
from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer

from ..protocol import PASSAGE_TOKENS, TokenVectors, Vectors
from ..spec import EngineError
from ..tokens import Tokens
from .config import Runs


class Ids(Tokens):
    def __init__(self, base: Path) -> None:
        """Load the tokenizer of the base model in this folder, which must put a special token at each end of a text."""
        longest = json.loads((base / "config.json").read_bytes()).get("max_position_embeddings", PASSAGE_TOKENS)
        super().__init__(Tokenizer.from_file(str(base / "tokenizer.json")), min(longest, PASSAGE_TOKENS))
        ends = self._tokenizer.encode("").ids
        if len(ends) != 2:
            raise EngineError("the base's tokenizer must put one special token at each end of a text")
        self._open, self._close = ends  # the ids of those two, such as [CLS] and [SEP]

    def ids_of(self, runs: Sequence[Sequence[str]]) -> Runs:
        """Tokenize each passage, cut it to the most that fits, and put the special tokens at its ends."""
        texts = [text for run in runs for text in run]
        tokens = iter(self._tokenizer.encode_batch_fast(texts, add_special_tokens=False))
        return [[[self._open, *next(tokens).ids[: self.most_tokens], self._close] for _ in run] for run in runs]

    def _token_vectors_by_text(self, states: Vectors, runs: Runs, texts: Sequence[str]) -> list[TokenVectors]:
        """Share out the token states, [token, width], of texts that were each read as a run of their own."""
        by_text = []
        start = 0
        for [ids], text in zip(runs, texts, strict=True):
            end = start + len(ids)
            # The last state is the closing token's, even where the text was cut short.
            by_text.append(self._token_vectors(states[start : end - 1], text, 0))
            start = end
        return by_text
