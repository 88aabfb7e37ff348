"""Finds a model's files, and loads them strictly."""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from msgspec.structs import replace

from .hub import fetch, files_in, newest, quiet_hub
from .identity import hash_files
from .models import source_of
from .spec import ConsentNeeded, Device, EngineError, NoModel, Spec

Say = Callable[[str], None]


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    identity: str  # the hub commit, or a hash of a local folder's files
    spec: Spec  # with the commit pinned

    def has_code(self) -> bool:
        """Tell whether its configuration points transformers or sentence-transformers at code of its own."""
        for name in ("config.json", "tokenizer_config.json"):
            path = self.folder / name
            if path.exists() and "auto_map" in json.loads(path.read_bytes()):
                return True
        modules = self.folder / "modules.json"
        if not modules.exists():
            return False
        kinds = [module["type"] for module in json.loads(modules.read_bytes())]
        return any(not kind.startswith("sentence_transformers.") for kind in kinds)

    def require_consent(self) -> None:
        if self.spec.trusted != self.identity:
            raise ConsentNeeded(self.name, self.identity)


def quiet_libraries() -> None:
    """Silence the progress bars and logs of the Hugging Face libraries, and turn off the hub's telemetry."""
    quiet_hub()
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    for library in ("transformers", "sentence_transformers"):
        logging.getLogger(library).setLevel(logging.CRITICAL)


def pick_device(device: Device) -> torch.device:
    """Return the device that was asked for, or for "auto" the best one here. Raise EngineError if it is absent."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if device == "auto":
        return torch.device(next(name for name, found in present.items() if found))
    if not present[device]:
        raise EngineError(f"--device {device}: PyTorch finds no such device here")
    return torch.device(device)


def is_fast_at_bfloat16(device: torch.device) -> bool:
    """Tell whether the device has bfloat16 in hardware. Elsewhere it is emulated, and far slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(features.get("amx_bf16") or features.get("avx512_bf16"))


def find(spec: Spec, say: Say) -> Checkpoint:
    """Locate or download the model that `spec` names.

    A local folder is identified by a hash of its files. A model on the hub is identified by its commit, and a spec that
    names no commit is pinned to the latest.
    """
    name = source_of(spec)
    if Path(name).is_absolute():
        if not Path(name).is_dir():
            raise NoModel(f"{name}: no such model folder")
        return Checkpoint(name, Path(name), hash_files(Path(name, file) for file in files_in(Path(name))), spec)
    if not spec.revision:
        commit, files = newest(name)
        spec = replace(spec, revision=commit, files=files)
    assert spec.revision
    return Checkpoint(name, fetch(name, spec.revision, spec.files, say), spec.revision, spec)


def load_strictly(loader: Any, folder: Path | str, may_lack: tuple[str, ...] = (), **options: Any) -> Any:
    """Call `from_pretrained`, but refuse a model that lacks weights, which transformers would set at random.

    Weights whose names start with one of `may_lack` may be missing.
    """
    load = partial(loader.from_pretrained, folder, output_loading_info=True, local_files_only=True, **options)
    loaded = load()
    if isinstance(loaded, tuple):
        model = loaded[0]
        missing = loaded[1]["missing_keys"]
    else:  # A publisher's own loader gives no report. What it sets at random differs between two loads.
        model = loaded
        again = load().state_dict()
        missing = [key for key, value in model.state_dict().items() if not torch.equal(value, again[key])]
    missing = sorted(key for key in missing if not key.startswith(may_lack))
    if missing:
        raise EngineError(f"{folder} lacks {len(missing)} of the model's weights, such as {missing[0]}")
    return model.eval().requires_grad_(False)
