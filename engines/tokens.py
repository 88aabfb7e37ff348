"""Counts and locates tokens, for every engine."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from tokenizers import Tokenizer, pre_tokenizers

from .protocol import PASSAGE_TOKENS, TokenVectors, Vectors


class TokenCounter:
    """Counts tokens as an engine does, without its model. So it can be sent to another process."""

    def __init__(self, tokenizer: Tokenizer, most_tokens: int) -> None:
        self._tokenizer = tokenizer
        self.most_tokens = most_tokens
        # Whether a text's count is the sum of its words' counts.
        self.additive = isinstance(tokenizer.pre_tokenizer, pre_tokenizers.BertPreTokenizer)

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return [len(tokens) for tokens in self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)]


class Tokens(TokenCounter):
    def __init__(self, tokenizer: Any, limit: int, prompt: str = "") -> None:
        """Set up a tokenizer for counting, and work out how many tokens of text fit in a passage.

        `limit` is the longest input that the model takes, and `prompt` is put before each passage.
        """
        # transformers changes a tokenizer's settings as it calls it, from another thread, so one of its own is copied.
        is_ours = isinstance(tokenizer, Tokenizer)
        ours: Tokenizer = tokenizer if is_ours else Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        ours.no_padding()
        ours.no_truncation()
        self._room = limit - len(ours.encode(prompt))  # tokens left after the prompt and the special ones
        super().__init__(ours, min(self._room, PASSAGE_TOKENS - len(ours.encode(""))))
        unknown = getattr(ours.model, "unk_token", None)
        self._unknown = ours.token_to_id(unknown) if unknown else None

    def counter(self) -> TokenCounter:
        return TokenCounter(self._tokenizer, self.most_tokens)

    def _lead_in(self, before: str, text: str, most: int) -> str:
        """Take up to `most` tokens from the end of `before`, and no more than fit in front of `text`."""
        starts = [start for start, _ in self._tokenizer.encode(before, add_special_tokens=False).offsets]
        most = min(most, self._room - self.count_tokens([text])[0])
        if most <= 0:
            return ""
        for start in starts[-most:]:
            lead_in = before[start:] + "\n"
            if self.count_tokens([lead_in + text])[0] <= self._room:  # A word cut short may take more tokens.
                return lead_in
        return ""

    def _token_vectors(self, hidden: Vectors, text: str, start: int) -> TokenVectors:
        """Pick the states of the tokens in text[start:], scaled to length 1. `hidden` has those of all of `text`."""
        encoding = self._tokenizer.encode(text)
        offsets = encoding.offsets[: len(hidden)]
        ids = encoding.ids
        # Special tokens cover no text, and are left out. So are unknown ones, which would all match one another.
        kept = [
            token
            for token, (begin, end) in enumerate(offsets)
            if end > max(begin, start) and ids[token] != self._unknown
        ]
        starts = []
        for token in kept:
            begin, end = offsets[token]
            has_a_space_first = text[begin].isspace() and end > begin + 1  # Some tokenizers join it to the next word.
            starts.append(max(0, (begin + 1 if has_a_space_first else begin) - start))
        return TokenVectors(unit_rows(hidden[kept]), starts)


def unit_rows(rows: Vectors) -> Vectors:
    """Scale each row to length 1."""
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12))
