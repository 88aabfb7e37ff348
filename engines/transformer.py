"""Any sentence-transformers model, with its own pooling and prompts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from transformers import AutoModel, PreTrainedModel

from . import checkpoint
from .identity import with_prompts
from .models import card_prompts
from .protocol import TokenVectors, Vectors
from .spec import EngineError, Spec
from .stateless import OVERLAP_TOKENS, Stateless


class Transformer(Stateless):
    def __init__(self, spec: Spec, device: torch.device, say: checkpoint.Say) -> None:
        """Load a sentence-transformers model, and check that it has all its weights. Code of its own needs consent.

        The prompts for queries and passages come from its files or, failing that, from what its family is known to
        need.
        """
        found = checkpoint.find(spec, say)
        has_code = found.has_code()
        if has_code:
            found.require_consent()
        self._model: Any = SentenceTransformer(
            str(found.folder),
            device=str(device),
            trust_remote_code=has_code,
            local_files_only=True,
            model_kwargs={"dtype": torch.float32},
        )
        # The library doesn't report missing weights, so ask transformers. Nothing uses BERT's pooler.
        self._body = next((part for part in self._model.modules() if isinstance(part, PreTrainedModel)), None)
        if self._body is not None:
            loader = AutoModel if has_code else type(self._body)
            checkpoint.load_strictly(loader, str(self._body.name_or_path), ("pooler.",), trust_remote_code=has_code)

        prompts = self._model.prompts
        default = prompts.get(self._model.default_prompt_name or "") or ""
        self._query_prompt = prompts.get("query") or default
        self._passage_prompt = prompts.get("document") or prompts.get("passage") or prompts.get("corpus") or default
        if not (self._query_prompt or self._passage_prompt):
            self._query_prompt, self._passage_prompt = card_prompts(found.name) or ("", "")
        super().__init__(self._model.tokenizer, min(self._model.max_seq_length or 512, 8192), self._passage_prompt)
        self.spec = found.spec
        self.weights = with_prompts(found.identity, found.name)
        self.device = device.type
        self.width = int(self.encode_queries(["a"]).shape[1])
        self.batch_tokens = 832 if device.type == "cpu" else 16384

    def encode_queries(self, texts: Sequence[str]) -> Vectors:
        vectors = self._model.encode_query(list(texts), prompt=self._query_prompt, normalize_embeddings=True)
        return np.asarray(vectors, np.float32)

    def _embed_passages(self, texts: list[str]) -> Vectors:
        vectors = self._model.encode_document(texts, prompt=self._passage_prompt, normalize_embeddings=True)
        return np.asarray(vectors, np.float32)

    def query_tokens(self, text: str) -> TokenVectors:
        return self._tokens_after(self._query_prompt, text)

    def passage_tokens(self, text: str, before: str) -> TokenVectors:
        return self._tokens_after(self._passage_prompt + self._lead_in(before, text, OVERLAP_TOKENS), text)

    def _tokens_after(self, start: str, text: str) -> TokenVectors:
        """Give a vector for each token of `text`, which the model reads after `start`."""
        if self._body is None:
            raise EngineError(f"--rerank needs a vector for each token, and {self.spec.model} gives none")
        hidden = self._model.encode(start + text, prompt="", output_value="token_embeddings")
        return self._token_vectors(hidden.float().cpu().numpy(), start + text, len(start))
