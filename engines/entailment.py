"""A small model that says whether one text follows from another. Standing queries use it as their judge."""

from collections.abc import Sequence
from pathlib import Path

import torch
from tokenizers import Tokenizer
from transformers import DebertaV2ForSequenceClassification

from .checkpoint import load_strictly

_TOKENS = 128  # of a pair. Up to here, each distance between two tokens has an embedding of its own.
_STEP = 8  # Lengths are rounded up to this, since oneDNN keeps a compiled kernel for each that it meets.


class Entailment:
    """It runs on the CPU. Not for sharing between threads."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(_TOKENS)
        self._tokenizer.enable_padding(pad_to_multiple_of=_STEP)
        model = load_strictly(DebertaV2ForSequenceClassification, folder, dtype=torch.float16)
        kind = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
        # Half of the weights are the table of words, of which little is ever read. It stays as it is on disk.
        self._words, model.deberta.embeddings.word_embeddings = model.deberta.embeddings.word_embeddings, None
        self._model, self._kind = model.to(kind), kind
        self._distances = model.deberta.encoder.get_rel_embedding()

    @torch.inference_mode()
    def log_odds(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """That the second of each pair follows from the first."""
        encoded = self._tokenizer.encode_batch_fast(list(pairs))
        ids, mask = (torch.tensor([getattr(one, name) for one in encoded]) for name in ("ids", "attention_mask"))
        self._keep_distances_up_to(ids.shape[1])
        logits = self._model(inputs_embeds=self._words(ids).to(self._kind), attention_mask=mask).logits.float()
        odds: list[float] = (logits[:, 0] - logits[:, 1]).tolist()
        return odds

    def _keep_distances_up_to(self, length: int) -> None:
        """Every layer would project all 512 of their embeddings, which for one short pair is most of the work."""
        encoder, middle = self._model.deberta.encoder, len(self._distances) // 2
        encoder.get_rel_embedding = lambda: self._distances[middle - length : middle + length]
        for layer in encoder.layer:
            layer.attention.self.pos_ebd_size = length
