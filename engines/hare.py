"""The published HARE model, run by its publisher's code through the calls that its card shows.

Its card gives no equations, so hsearch runs the publisher's `SpanEncoder`, one passage a call. A span's entry, less its
vectors, is the saved state, and is read back with `weights_only`. On loading, hsearch checks that resuming from disk
gives the vectors that running on does, and refuses if not. HARE isn't known to forget, so an edit or a lost state
encodes the file again from its start. `--dims 64`, `128` or `256` shortens its Matryoshka vectors.
"""

import importlib.util
import io
import pickle
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

from . import checkpoint
from .protocol import PASSAGE_TOKENS, WINDOWS, Encoded, Run, TokenVectors, Vectors
from .spec import EngineError, Spec
from .tokens import Tokens
from .windows import window_codes

_MAX_LENGTH = 512
_TRIAL = (
    "The remote drains its battery in four days, and the supplier can't say why.",
    "Could the backlight be staying on after the last key is pressed?",
    "It is. We will switch it off after five seconds.",
)


class Hare(Tokens):
    stateful = True
    memory: int | None = None

    def __init__(self, spec: Spec, device: torch.device, say: checkpoint.Say) -> None:
        """Load the published HARE model, whose own code the user must have agreed to run.

        Raise EngineError if it is no HARE checkpoint, is narrower than `spec.dims`, or can't resume from a saved state.
        """
        found = checkpoint.find(spec, say)
        if not (found.folder / "streaming.py").exists():
            raise EngineError(f"{found.name} has no streaming.py, so it is not a HARE checkpoint")
        found.require_consent()
        self._model = checkpoint.load_strictly(AutoModel, found.folder, trust_remote_code=True).to(device)
        # The tokenizer.
        self._words = AutoTokenizer.from_pretrained(found.folder, trust_remote_code=True, local_files_only=True)
        self.device = device.type
        self._dims = spec.dims
        # The publisher's class that encodes a text piece by piece.
        self._span_encoder = _span_encoder_class(found.folder)
        self._spans = self._new_spans()
        super().__init__(self._words, _MAX_LENGTH)
        self.spec = found.spec
        self.weights = found.identity
        self.width = int(self.encode_queries(["a"]).shape[1])
        self.batch_tokens = 256 if device.type == "cpu" else 2048
        if spec.dims and self.width < spec.dims:
            raise EngineError(f"--dims {spec.dims}: {found.name} has only {self.width} dimensions")
        self._check_resuming(found.name)

    @torch.no_grad()
    def encode(self, runs: Sequence[Run]) -> list[Encoded]:
        return [self._encode(self._spans, run) for run in runs]

    @torch.no_grad()
    def encode_queries(self, texts: Sequence[str]) -> Vectors:
        return np.stack([self._shortened(self._spans.encode_query(text)) for text in texts])

    @torch.no_grad()
    def query_tokens(self, text: str) -> TokenVectors:
        batch = self._words(text, truncation=True, max_length=_MAX_LENGTH, return_tensors="pt")
        inputs = {name: batch[name].to(self.device) for name in ("input_ids", "attention_mask")}
        hidden = self._model(**inputs).last_hidden_state[0].float().cpu().numpy()
        return self._token_vectors(hidden, text, 0)

    def read_tokens(self, texts: Sequence[str]) -> list[TokenVectors]:
        return [self.query_tokens(text) for text in texts]

    def _new_spans(self) -> Any:
        return self._span_encoder(self._model, self._words, self.device, chunk_size=PASSAGE_TOKENS)

    def _encode(self, spans: Any, run: Run) -> Encoded:
        """Encode a run, which is consecutive passages of one text. Give a vector for each, and the state after them.

        `spans` is the publisher's encoder. It keeps an entry for each text under a key in `span_data`, and that entry
        is our state. The run's saved state is never changed. The publisher's vectors depend on where its pieces end, so
        each call to its code gets one passage.
        """
        entry = run.state and torch.load(io.BytesIO(run.state), map_location=self.device, weights_only=True)
        vectors = []
        for text in run.texts:
            spans.span_data.clear()
            if entry is None:
                spans.encode_span(text, key="after")
            else:
                spans.span_data["before"] = entry
                spans.extend_right(text, "before", "after")
            entry = spans.span_data.pop("after")
            vectors.append(self._shortened(torch.cat(entry["chunk_embs"], dim=0)))
            entry["chunk_embs"] = []  # The next passage's vector must not include this one's pieces.
        spans.span_data.clear()
        state = io.BytesIO()
        torch.save(entry, state)
        encoded = Encoded.of_single_vectors(np.stack(vectors), state.getvalue(), sum(self.count_tokens(run.texts)))
        if run.with_windows:  # The publisher's encoder keeps no token states, so the windows take a second pass.
            for its_set, tokens in zip(encoded.sets, self.read_tokens(run.texts), strict=True):
                its_set[WINDOWS] = window_codes(tokens.vectors, self.width)
        return encoded

    def _shortened(self, rows: Tensor) -> Vectors:
        """Average the rows, keep the first `--dims` dimensions, and scale the result to length 1."""
        return F.normalize(rows.float().reshape(-1, rows.shape[-1]).mean(0)[: self._dims], dim=0).cpu().numpy()

    @torch.no_grad()
    def _check_resuming(self, name: str) -> None:
        """Raise EngineError if the checkpoint gives other vectors after its state is saved and loaded again.

        Three trial sentences are encoded in a row, once in memory and once with a save before the third. The model's
        card doesn't say what the entry that we save for a text holds, so it may not be all of the state.
        """
        spans = self._new_spans()
        spans.encode_span(_TRIAL[0], key="0")
        spans.extend_right(_TRIAL[1], "0", "1")
        earlier = len(spans.span_data["1"]["chunk_embs"])
        spans.extend_right(_TRIAL[2], "1", "2")
        in_memory = self._shortened(torch.cat(spans.span_data["2"]["chunk_embs"][earlier:], dim=0))
        try:
            with tempfile.TemporaryFile() as file:
                file.write(self._encode(self._new_spans(), Run(_TRIAL[:2])).state or b"")
                self._encode(self._new_spans(), Run(["Another file comes between them."]))
                file.seek(0)
                resumed = self._encode(self._new_spans(), Run(_TRIAL[2:], file.read())).vectors[0]
        except Exception as error:
            opaque = isinstance(error, pickle.PickleError)
            reason = "its state holds more than tensors and plain data" if opaque else repr(error)
            raise EngineError(f"{name} can't resume from a saved state: {reason}") from error
        cosine = float(in_memory @ resumed)
        if not cosine >= 0.99999:  # This refuses NaN too.
            raise EngineError(
                f"{name} can't resume from a saved state: it then gives other vectors (cosine {cosine:.5f})"
            )


def _span_encoder_class(folder: Path) -> Any:
    """Import the publisher's class, as `from streaming import SpanEncoder` would in the checkpoint's folder."""
    sys.path.append(str(folder))
    try:
        source = importlib.util.spec_from_file_location(f"hare_streaming_{id(folder)}", folder / "streaming.py")
        assert source and source.loader
        module = importlib.util.module_from_spec(source)
        sys.modules[source.name] = module
        source.loader.exec_module(module)
    finally:
        sys.path.remove(str(folder))
    return module.SpanEncoder
