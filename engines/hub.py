"""Gets a model's files from the hub, or from its cache when the hub can't be reached."""

import json
import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import TypeVar

import huggingface_hub as hub
from huggingface_hub import errors
from huggingface_hub.file_download import repo_folder_name
from huggingface_hub.utils.tqdm import disable_progress_bars

from .spec import EngineError, NoModel

Say = Callable[[str], None]
T = TypeVar("T")

# Other runtimes' copies of the weights, which can be several times the model's own size.
_NOT_FOR_TORCH = ["onnx/*", "openvino/*", "coreml/*", "*.onnx", "*.h5", "*.msgpack", "*.ot", "*.gguf", "*.tflite"]
_TOKENIZERS = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model")
_REFUSALS = (401, 403, 404, 429)  # The hub may answer differently to someone who is logged in.


def quiet_hub() -> None:
    # A program that uses our API may have imported the library before our package set its variable.
    hub.constants.HF_HUB_DISABLE_TELEMETRY = True
    disable_progress_bars()
    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)


def fetch(model: str, revision: str, files: Collection[str], say: Say) -> Path:
    """Return the folder that holds these files of a commit. Once they are cached, this makes no request.

    Files that the cache lacks are downloaded from the Hugging Face hub, and NoModel is raised if that fails.
    """
    paths = _cached_files(model, revision, files)
    missing = sorted(set(files) - paths.keys())
    if missing and not is_offline():
        say(f"downloading {model}, once")
    for name in missing:
        try:
            paths[name] = Path(_ask(partial(hub.hf_hub_download, model, name, revision=revision)))
        except Exception as error:  # The hub raises its HTTP client's errors as well as its own.
            raise NoModel(f"can't download {model}: {_advice(model, error)}") from error
    return _folder_of(paths)


def _folder_of(paths: dict[str, Path]) -> Path:
    """Climb from any one of a commit's cached files, which are given by name, to the commit's folder."""
    name, path = next(iter(paths.items()))
    return path.parents[name.count("/")]


def cached_folder(model: str, revision: str, files: Collection[str]) -> Path | None:
    """Return the folder that holds these files of a commit, or None if some have yet to be downloaded."""
    paths = _cached_files(model, revision, files)
    return _folder_of(paths) if len(paths) == len(files) else None


def is_offline() -> bool:
    return bool(hub.constants.HF_HUB_OFFLINE)


def _cached_files(model: str, revision: str, files: Collection[str]) -> dict[str, Path]:
    """Find those of the files that are cached. Even for one of them, hf_hub_download can make a request."""
    cached = {name: hub.try_to_load_from_cache(model, name, revision=revision) for name in files}
    return {name: Path(path) for name, path in cached.items() if isinstance(path, str)}


def newest(model: str) -> tuple[str, tuple[str, ...]]:
    """Return the latest commit and the files that it needs. Without the hub, take the latest that is cached whole.

    Raise NoModel if the hub can't be asked and no cached commit is whole.
    """
    try:
        commit = str(_ask(partial(hub.model_info, model)).sha)
        needed = _needed(_ask(partial(hub.list_repo_files, model, revision=commit)))
    except Exception as error:
        snapshots = sorted(_cache_of(model).glob("snapshots/*"), key=lambda folder: -folder.stat().st_mtime)
        for folder in snapshots:
            if not _lacking(model, folder):
                return folder.name, _needed(files_in(folder))
        partly = f"; the cached copy lacks {_lacking(model, snapshots[0])}" if snapshots else ""
        raise NoModel(f"can't download {model}: {_advice(model, error)}{partly}") from error
    # The hub's cache doesn't say which of a commit's files it lacks, so leave that for a day without the hub.
    listing = _listing(model, commit)
    listing.parent.mkdir(parents=True, exist_ok=True)
    listing.write_text(json.dumps(needed))
    return commit, needed


def files_in(folder: Path) -> list[str]:
    """List the files under a folder by their relative paths, leaving out hidden ones and Python's caches."""
    files = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return [str(file) for file in files if not any(part.startswith((".", "__pycache__")) for part in file.parts)]


def _ask(request: Callable[..., T]) -> T:
    """Make a request anonymously, and repeat it with the user's token only if the hub refuses.

    The library would send a saved token every time, and so tell the hub whose account fetches even a public model.
    """
    quiet_hub()
    try:
        return request(token=False)
    except Exception as error:
        is_refused = any(_status_of(cause) in _REFUSALS for cause in _causes(error))
        if not is_refused or hub.constants.HF_HUB_DISABLE_IMPLICIT_TOKEN or not hub.get_token():
            raise
    return request()


def _needed(files: list[str]) -> tuple[str, ...]:
    """Choose the files that PyTorch needs from all those of a commit."""
    unwanted = list(_NOT_FOR_TORCH)
    if any(file.endswith(".safetensors") for file in files):
        unwanted.append("*.bin")
    return tuple(file for file in files if not any(fnmatch(file, pattern) for pattern in unwanted))


def _cache_of(model: str) -> Path:
    return Path(hub.constants.HF_HUB_CACHE, repo_folder_name(repo_id=model, repo_type="model"))


def our_folder_for(model: str) -> Path:
    """Return where hsearch keeps what it makes of a model. That goes when the user deletes the model."""
    return _cache_of(model) / "hsearch"


def _listing(model: str, commit: str) -> Path:
    return our_folder_for(model) / f"{commit}.json"


def _lacking(model: str, folder: Path) -> str | None:
    """Name a file that a cached commit needs and lacks, if there is one.

    Such a commit might load, and run wrongly: without its modules, for one, it would pool by a plain mean.
    """
    try:
        needed: list[str] = json.loads(_listing(model, folder.name).read_bytes())
    except (OSError, ValueError):  # Another program cached it. The cache does record the files that it found absent.
        absent = _cache_of(model) / ".no_exist" / folder.name
        needed = ["config.json", "tokenizer_config.json", "modules.json"]
        if (folder / "modules.json").is_file():
            modules = [module["path"] for module in json.loads((folder / "modules.json").read_bytes())]
            needed += ["sentence_bert_config.json"]
            needed += [f"{path}/config.json" for path in modules if path and "Normalize" not in path]
        needed = [name for name in needed if not (absent / name).exists()]
        for patterns in (("*.safetensors", "*.bin"), _TOKENIZERS):
            if not any(any(folder.glob(pattern)) for pattern in patterns):
                needed.append(patterns[0])
    return next((name for name in needed if not (folder / name).is_file()), None)


def _causes(error: BaseException) -> Iterator[BaseException]:
    """Yield the error and then what caused it, since the library wraps some failures in a general one."""
    cause: BaseException | None = error
    while cause:
        yield cause
        cause = cause.__cause__


def _status_of(error: BaseException) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _advice(model: str, error: BaseException) -> str:
    """Say why a download failed, and what the user can do about it."""
    for cause in _causes(error):
        status = _status_of(cause)
        if isinstance(cause, errors.OfflineModeIsEnabled):
            return "HF_HUB_OFFLINE is set; unset it for one run"
        if isinstance(cause, errors.GatedRepoError):
            return f"it is gated; accept its terms at huggingface.co/{model}, then run `hf auth login`"
        if status == 429:
            return "the hub is limiting your requests; try again in a few minutes, or run `hf auth login`"
        if isinstance(cause, errors.HFValidationError):
            return "that is neither a folder nor a name on the hub, which has the form owner/model"
        if isinstance(cause, errors.RevisionNotFoundError | errors.RemoteEntryNotFoundError):
            return "the hub no longer has the commit or the file that is needed"
        if status in (401, 404):
            return "the hub has no such model; check the name, or if it is private, run `hf auth login`"
        if status:
            return f"the hub answered {status}; " + ("try again later" if status >= 500 else "it refuses this model")
        if isinstance(cause, OSError) and cause.errno and cause.filename:
            return str(cause)
    return "huggingface.co can't be reached; check your connection, and any proxy"


@contextmanager
def loading(model: str, folder: Path) -> Iterator[None]:
    """Turn any failure to load a downloaded model into an EngineError. A cached file can be damaged in any way."""
    try:
        yield
    except Exception as error:
        reason = " ".join(str(error).split())[:200]
        raise EngineError(f"can't load {model}: {reason}; remove {folder.parent.parent}") from error
