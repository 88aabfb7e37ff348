"""SigLIP, which gives a picture and a description of it vectors that lie close together.

Pictures go through transformers, in a worker. A query can't wait for PyTorch to load, so its half of the model is
written out here in NumPy. That holds one layer's weights at a time, and keeps none between queries.
"""

import json
import string
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer

from .fallback import GpuFirst, cuda_or_cpu
from .models import SIGHT
from .protocol import Vectors
from .spec import Device

_SIDE = 224  # pixels
_TEXT_TOKENS = 64  # It was trained on texts that are padded to just this length.
_END = 1  # the token that ends a text, and pads it
_EPSILON = 1e-6
_NO_PUNCTUATION = str.maketrans(string.punctuation, " " * len(string.punctuation), "'")


def sight_folder(say: Callable[[str], None]) -> str:
    """Return the folder of the model's files, after downloading them if need be. Raise NoModel if that fails."""
    from .hub import fetch

    return str(fetch(*SIGHT, say))


def as_it_is_seen(picture: Any) -> Any:
    """Shrink a PIL image to the square that the model takes."""
    from PIL import Image

    return picture.convert("RGB").resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)


def picture_vector(folder: str, picture: Any, device: Device = "cpu") -> Vectors:
    """Return the vector of a PIL image, which has length 1."""
    import torch

    pixels = np.asarray(as_it_is_seen(picture), np.float32)
    batch = torch.from_numpy(pixels / 127.5 - 1).permute(2, 0, 1)[None]  # [1, colour, row, column]
    with torch.inference_mode():
        output = vision_model(folder, device).run(lambda model: model(pixel_values=batch.to(model.device)))
        return _of_length_1(output.pooler_output[0].cpu().numpy())


@lru_cache(maxsize=2)
def vision_model(folder: str, device: Device) -> GpuFirst[Any]:
    return GpuFirst(partial(_load_vision_model, folder), cuda_or_cpu(device))


def _load_vision_model(folder: str, device: str) -> Any:
    from transformers import SiglipVisionModel

    from .hub import loading

    with loading(SIGHT.source, Path(folder)):
        loaded: Any = SiglipVisionModel.from_pretrained(folder, output_loading_info=True)
        model, report = loaded
        if report["missing_keys"]:  # They would be set at random.
            raise ValueError("some of its weights are missing")
    return model.eval().to(device)


@lru_cache(maxsize=64)
def description_vector(folder: str, text: str) -> Vectors:
    """Return the vector of an English description, which has length 1."""
    from .hub import loading

    with loading(SIGHT.source, Path(folder)), safe_open(f"{folder}/model.safetensors", "numpy") as weights:
        plain = " ".join(text.lower().translate(_NO_PUNCTUATION).split())
        ids = _tokenizer(folder).encode(plain, add_special_tokens=False).ids[: _TEXT_TOKENS - 1]
        config = json.loads(Path(folder, "config.json").read_bytes())["text_config"]
        tower = _TextTower(weights, config.get("num_attention_heads", 12), config.get("num_hidden_layers", 12))
        return _of_length_1(tower.encode(ids + [_END] * (_TEXT_TOKENS - len(ids))))


@lru_cache(maxsize=1)
def _tokenizer(folder: str) -> Tokenizer:
    tokenizer: Tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.no_padding()
    return tokenizer


class _TextTower:
    """A transformer that normalises before each step, attends both ways, and reads its answer off the last token."""

    def __init__(self, weights: Any, heads: int, layers: int) -> None:
        self._weights = weights
        self._heads = heads
        self._layers = layers

    def encode(self, ids: list[int]) -> Vectors:
        table = self._weights.get_slice("text_model.embeddings.token_embedding.weight")
        x = np.concatenate([table[token : token + 1] for token in ids])  # [token, width]
        x += self._weight("embeddings.position_embedding.weight")
        for number in range(self._layers):
            layer = f"encoder.layers.{number}"
            x += self._attend(f"{layer}.self_attn", self._normalise(f"{layer}.layer_norm1", x))
            inner = self._linear(f"{layer}.mlp.fc1", self._normalise(f"{layer}.layer_norm2", x))
            x += self._linear(f"{layer}.mlp.fc2", _gelu(inner))
        return self._linear("head", self._normalise("final_layer_norm", x[-1]))

    def _attend(self, name: str, x: Vectors) -> Vectors:
        query, key, value = (
            self._linear(f"{name}.{part}_proj", x).reshape(len(x), self._heads, -1).swapaxes(0, 1) for part in "qkv"
        )  # each [head, token, width of a head]
        scores = query @ key.swapaxes(1, 2) * query.shape[2] ** -0.5
        shares = np.exp(scores - scores.max(2, keepdims=True))
        mixed = shares @ value / shares.sum(2, keepdims=True)
        return self._linear(f"{name}.out_proj", mixed.swapaxes(0, 1).reshape(x.shape))

    def _normalise(self, name: str, x: Vectors) -> Vectors:
        standard = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + _EPSILON)
        return np.asarray(standard * self._weight(f"{name}.weight") + self._weight(f"{name}.bias"))

    def _linear(self, name: str, x: Vectors) -> Vectors:
        return x @ self._weight(f"{name}.weight").T + self._weight(f"{name}.bias")

    def _weight(self, name: str) -> Vectors:
        return np.asarray(self._weights.get_tensor(f"text_model.{name}"))


def _gelu(x: Vectors) -> Vectors:
    return np.asarray(0.5 * x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x * x * x))))


def _of_length_1(vector: Vectors) -> Vectors:
    return np.asarray(vector / np.linalg.norm(vector), np.float32)
