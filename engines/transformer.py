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
from .spec import Spec
from .stateless import ModelOutput, Stateless
from .tokens import unit_rows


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

    def query_tokens(self, text: str) -> TokenVectors:
        [features] = self._model.encode_query([text], prompt=self._query_prompt, output_value=None)
        return self._output_of(features, self._query_prompt, text).tokens

    def _read_passages(self, lead_ins: Sequence[str], texts: Sequence[str]) -> list[ModelOutput]:
        whole_texts = [lead_in + text for lead_in, text in zip(lead_ins, texts, strict=True)]
        all_features = self._model.encode_document(whole_texts, prompt=self._passage_prompt, output_value=None)
        return [
            self._output_of(features, self._passage_prompt + lead_in, text)
            for features, lead_in, text in zip(all_features, lead_ins, texts, strict=True)
        ]

    def _output_of(self, features: dict[str, Any], start: str, text: str) -> ModelOutput:
        """Take the vectors from what the model made of `text`, which it read after `start`.

        Some models give no vectors for tokens. The whole text then counts as one token.
        """
        vectors = unit_rows(features["sentence_embedding"].float().cpu().numpy()[np.newaxis])
        if self._body is None:
            return ModelOutput(vectors[0], TokenVectors(vectors, [0]))
        hidden = features["token_embeddings"][features["attention_mask"].bool()].float().cpu().numpy()
        return ModelOutput(vectors[0], self._token_vectors(hidden, start + text, len(start)))
