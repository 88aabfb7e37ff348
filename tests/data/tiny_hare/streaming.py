"""A test double with the interface on HARE's card. Its state never fades, so a lost or shared one shows."""

import torch.nn.functional as F


class SpanEncoder:
    def __init__(self, model, tokenizer, device, chunk_size):
        self._model, self._tokenizer, self._chunk_size = model, tokenizer, chunk_size
        self.span_data = {}

    def _mean(self, text):
        ids = self._tokenizer(text, return_tensors="pt")["input_ids"]
        return self._model(ids[:, : self._chunk_size]).last_hidden_state.mean(1)

    def encode_query(self, text):
        return F.normalize(self._mean(text), dim=-1)

    def encode_span(self, text, key):
        self.span_data[key] = {"total": self._mean(text), "chunk_embs": [self.encode_query(text)]}

    def extend_right(self, text, old_key, new_key):
        entry = self.span_data[new_key] = self.span_data.pop(old_key)
        entry["chunk_embs"].append(F.normalize(self._mean(text) + 0.3 * entry["total"], dim=-1))
        entry["total"] = entry["total"].roll(1) + self._mean(text)
