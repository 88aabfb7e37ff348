"""HRM-Embed, by its card's recipe: the mean of z_h, made bidirectional through token_type_ids."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer

from . import checkpoint
from .checkpoint import is_fast_at_bfloat16
from .protocol import TokenVectors, Vectors
from .spec import EngineError, Spec
from .stateless import ModelOutput, Stateless

_MAX_LENGTH = 512


class Hrm(Stateless):
    def __init__(self, spec: Spec, device: torch.device, say: checkpoint.Say) -> None:
        """Load an HRM-Embed model, and check that it reads in both directions. Any code of its own needs consent."""
        found = checkpoint.find(spec, say)
        has_code = found.has_code()
        if has_code:
            found.require_consent()
        dtype = torch.bfloat16 if is_fast_at_bfloat16(device) else torch.float32
        model = checkpoint.load_strictly(
            AutoModelForCausalLM, found.folder, ("lm_head.",), trust_remote_code=has_code, dtype=dtype
        )
        self._model = model.model.to(device)  # without the language-model head
        self.device = device.type
        # The tokenizer.
        self._words = AutoTokenizer.from_pretrained(found.folder, trust_remote_code=has_code, local_files_only=True)
        self._words.pad_token = self._words.pad_token or self._words.eos_token
        self._words.padding_side = "right"  # Padding on the left would be attended to.
        super().__init__(self._words, _MAX_LENGTH)
        self.spec = found.spec
        self.weights = found.identity
        self.width = model.config.hidden_size
        self.batch_tokens = 256 if device.type == "cpu" else 4096
        # In bfloat16 rounding depends on a text's neighbours in the batch, and so on how the file arrived.
        self._batch = 32 if dtype == torch.float32 else 1

        states, _ = self._states(["the cat sat", "the cat ran"])
        if torch.equal(states[0, 0], states[1, 0]):  # Only the last words differ, and the first token must see that.
            raise EngineError(f"{found.name} ignores token_type_ids and reads only left to right: is prefix_lm off?")

    def encode_queries(self, texts: Sequence[str]) -> Vectors:
        return np.array([output.vector for output in self._read_passages([""] * len(texts), texts)])

    def query_tokens(self, text: str) -> TokenVectors:
        return self.read_tokens([text])[0]

    def _read_passages(self, lead_ins: Sequence[str], texts: Sequence[str]) -> list[ModelOutput]:
        whole_texts = [lead_in + text for lead_in, text in zip(lead_ins, texts, strict=True)]
        outputs = []
        for first in range(0, len(texts), self._batch):
            states, real = self._states(whole_texts[first : first + self._batch])
            vectors = F.normalize((states * real[..., None]).sum(1), dim=-1).cpu().numpy()
            for number, (vector, hidden) in enumerate(zip(vectors, states.cpu().numpy(), strict=True), first):
                tokens = self._token_vectors(hidden, whole_texts[number], len(lead_ins[number]))
                outputs.append(ModelOutput(vector, tokens))
        return outputs

    @torch.inference_mode()
    def _states(self, texts: list[str]) -> tuple[Tensor, Tensor]:
        """Return z_h, which is [text, token, width], and a [text, token] mask of the tokens that aren't padding."""
        batch = self._words(texts, truncation=True, max_length=_MAX_LENGTH, padding=True, return_tensors="pt")
        ids = batch["input_ids"].to(self.device)
        real = batch["attention_mask"].to(self.device)
        positions = torch.arange(ids.shape[1], device=self.device).expand_as(ids)
        # The publisher's class returns a tuple and transformers' own an object: [0] suits both.
        return self._model(ids, position_ids=positions, use_cache=False, token_type_ids=real)[0].float(), real
