"""The close reader on a CUDA device, through transformers."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel

from .checkpoint import load_strictly, quiet_libraries
from .close_reader import CloseReader
from .fallback import GpuFirst
from .protocol import TokenReader, TokenVectors
from .recurrent.ids import Ids


class CloseReaderOnGpu:
    """A `TokenReader` that moves to the CPU if the GPU fails."""

    def __init__(self, folder: Path, cache: Path | None = None) -> None:
        def load(device: str) -> TokenReader:
            return CloseReader(folder, cache) if device == "cpu" else TorchReader(folder, device)

        self.placed = GpuFirst(load, "cuda")

    def read_tokens(self, texts: Sequence[str]) -> list[TokenVectors]:
        return self.placed.run(lambda reader: reader.read_tokens(texts))


class TorchReader(Ids):
    def __init__(self, folder: Path, device: str) -> None:
        super().__init__(folder)
        quiet_libraries()
        self._model = load_strictly(AutoModel, folder, add_pooling_layer=False, dtype=torch.float32).to(device)

    @torch.inference_mode()
    def read_tokens(self, texts: Sequence[str]) -> list[TokenVectors]:
        runs = self.ids_of([[text] for text in texts])
        rows = [torch.tensor(ids) for [ids] in runs]
        device = self._model.device
        ids = pad_sequence(rows, batch_first=True, padding_value=self._model.config.pad_token_id).to(device)
        is_a_token = pad_sequence([torch.ones_like(row) for row in rows], batch_first=True).to(device)
        states = self._model(input_ids=ids, attention_mask=is_a_token)[0]
        return self._token_vectors_by_text(states[is_a_token.bool()].cpu().numpy(), runs, texts)
