"""Getting a model's files and loading them strictly."""

import hashlib
import json
import logging
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import huggingface_hub as hub
import torch
import transformers

from .spec import ConsentNeeded, Device, EngineError, Spec

Say = Callable[[str], None]

# Other runtimes' copies of the weights, which can be several times the model's own size.
_NOT_FOR_TORCH = ["onnx/*", "openvino/*", "coreml/*", "*.onnx", "*.h5", "*.msgpack", "*.ot", "*.gguf", "*.tflite"]


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    identity: str  # the hub commit, or a hash of a local folder's files
    spec: Spec  # with the commit pinned

    def has_code(self) -> bool:
        """Whether its configuration points transformers or sentence-transformers at code of its own."""
        configs = (self.folder / name for name in ("config.json", "tokenizer_config.json"))
        modules = self.folder / "modules.json"
        kinds = [module["type"] for module in json.loads(modules.read_bytes())] if modules.exists() else []
        return any(path.exists() and "auto_map" in json.loads(path.read_bytes()) for path in configs) or any(
            not kind.startswith("sentence_transformers.") for kind in kinds
        )

    def require_consent(self) -> None:
        if self.spec.trusted != self.identity:
            raise ConsentNeeded(self.name, self.identity)


def quiet_libraries() -> None:
    hub.utils.disable_progress_bars()
    transformers.logging.disable_progress_bar()
    for library in ("huggingface_hub", "transformers", "sentence_transformers"):
        logging.getLogger(library).setLevel(logging.CRITICAL)


def pick_device(device: Device) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if device == "auto":
        return torch.device(next(name for name, found in present.items() if found))
    if not present[device]:
        raise EngineError(f"--device {device}: PyTorch finds no such device here")
    return torch.device(device)


def hash_files(paths: Iterable[Path]) -> str:
    whole = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()


@contextmanager
def _downloading(model: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub raises its HTTP client's errors as well as its own.
        local = isinstance(error, OSError) and error.errno and error.filename
        advice = str(error) if local else "check the name, and that huggingface.co can be reached"
        raise EngineError(f"can't download {model}: {advice}") from error


def fetch(model: str, revision: str, files: Collection[str], say: Say) -> Path:
    """The folder that holds these files of a commit. Once they are cached this makes no request."""
    if not all(isinstance(hub.try_to_load_from_cache(model, name, revision=revision), str) for name in files):
        say(f"downloading {model}, once")
    with _downloading(model):
        paths = {name: Path(hub.hf_hub_download(model, name, revision=revision)) for name in files}
    name, path = paths.popitem()
    return path.parents[name.count("/")]


def find(spec: Spec, default: str, say: Say) -> Checkpoint:
    """Locate or download the model that `spec` names. A pinned, cached commit needs no request."""
    name = spec.model or default
    if Path(name).is_absolute():
        folder = Path(name)
        if not folder.is_dir():
            raise EngineError(f"{folder}: no such model folder")
        files = (path for path in sorted(folder.rglob("*")) if path.is_file())
        own = (p for p in files if not any(part.startswith((".", "__pycache__")) for part in p.relative_to(folder).parts))
        return Checkpoint(name, folder, hash_files(own), spec)
    if spec.revision and isinstance(cached := hub.try_to_load_from_cache(name, "config.json", revision=spec.revision), str):
        return Checkpoint(name, Path(cached).parent, spec.revision, spec)
    with _downloading(name):
        commit = spec.revision or hub.get_hf_file_metadata(hub.hf_hub_url(name, "config.json")).commit_hash
        listed = hub.list_repo_files(name, revision=commit)
    assert commit
    pickles = ["*.bin"] if any(file.endswith(".safetensors") for file in listed) else []
    wanted = hub.utils.filter_repo_objects(listed, ignore_patterns=_NOT_FOR_TORCH + pickles)
    # config.json comes last, so that its presence in the cache means that the rest is there.
    folder = fetch(name, commit, sorted(wanted, key="config.json".__eq__), say)
    return Checkpoint(name, folder, commit, replace(spec, revision=commit))


def load_strictly(loader: Any, folder: Path, may_lack: tuple[str, ...] = (), **options: Any) -> Any:
    """`from_pretrained`, except that a missing weight is an error, where transformers would set it at random."""
    model, report = loader.from_pretrained(folder, output_loading_info=True, local_files_only=True, **options)
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(may_lack)):
        raise EngineError(f"{folder} lacks {len(missing)} of the model's weights, such as {missing[0]}")
    return model.eval().requires_grad_(False)
