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
    """The judge. It runs on the CPU, and must not be shared between threads."""

    def __init__(self, folder: Path) -> None:
        """Load from `folder` a DeBERTa classifier that says whether one text follows from another, for the CPU."""
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(_TOKENS)
        self._tokenizer.enable_padding(pad_to_multiple_of=_STEP)
        model = load_strictly(DebertaV2ForSequenceClassification, folder, dtype=torch.float16)
        dtype = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
        # Half of the weights are the table of words, of which little is ever read. It stays as it is on disk.
        self._words = model.deberta.embeddings.word_embeddings
        model.deberta.embeddings.word_embeddings = None
        self._model = model.to(dtype)
        self._dtype = dtype
        self._distances = model.deberta.encoder.get_rel_embedding()  # the embeddings of relative positions

    @torch.inference_mode()
    def log_odds(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Give for each pair the log odds that its second text follows from its first."""
        encoded = self._tokenizer.encode_batch_fast(list(pairs))
        ids = torch.tensor([pair.ids for pair in encoded])
        mask = torch.tensor([pair.attention_mask for pair in encoded])
        self._keep_distances_up_to(ids.shape[1])
        logits = self._model(inputs_embeds=self._words(ids).to(self._dtype), attention_mask=mask).logits.float()
        odds: list[float] = (logits[:, 0] - logits[:, 1]).tolist()  # Class 0 is "follows", and 1 is "doesn't".
        return odds

    def _keep_distances_up_to(self, length: int) -> None:
        """Hide from the model the embeddings of distances that no two tokens of this batch can have.

        Every layer would project all 512 of them, which for one short pair is most of the work.
        """
        encoder = self._model.deberta.encoder
        middle = len(self._distances) // 2
        encoder.get_rel_embedding = lambda: self._distances[middle - length : middle + length]
        for layer in encoder.layer:
            layer.attention.self.pos_ebd_size = length
