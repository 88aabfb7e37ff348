"""Carries out one step on a cluster's worker, with the functions that a local run uses.

A worker has no index and none of the user's files. It keeps its models loaded between steps.
"""

import importlib.util
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from msgspec import Struct

from hare_cli import __version__
from hare_cli.engines.embedder import Embedder, EncodeStep
from hare_cli.engines.identity import hash_files
from hare_cli.engines.models import SIGHT, WHISPERS
from hare_cli.engines.runner import Runner
from hare_cli.engines.spec import EngineError, Spec
from hare_cli.text.extraction.steps import HearStep, LookStep, ReadStep, Recognised

if TYPE_CHECKING:
    from PIL import Image


class Refused(NamedTuple):
    """This machine would give another result than the user's own, or can't give one."""

    node: str  # Ray's id for the machine
    address: str
    why: str


class _NotDrawn(Exception):
    """OCR has asked for a drawing that its step lacks. The argument is the side."""


def weights_for(step: Struct) -> str:
    """Name the version of hsearch and the weights that this installation would use for a step."""
    match step:
        case EncodeStep():
            weights = step.weights  # `_embedder_for` compares these with the ones that it loads.
        case ReadStep():
            weights = _weights_of_ocr()
        case LookStep():
            weights = SIGHT.revision
        case HearStep():
            weights = WHISPERS[step.whisper].revision
    return f"hsearch {__version__} with the weights {weights[:30]}"


def carry_out(step: Struct, weights: str) -> Any:
    """Return a step's result, or `Refused`. `weights` is what `weights_for` gave on the user's machine."""
    try:
        if weights_for(step) != weights:
            raise EngineError(f"it has {weights_for(step)}, and this machine {weights}")
        return _result_of(step)
    except (EngineError, ImportError) as error:
        import ray

        return Refused(ray.get_runtime_context().get_node_id(), ray.util.get_node_ip_address(), str(error))


def _result_of(step: Struct) -> Any:
    match step:
        case EncodeStep():
            return _embedder_for(step.spec, step.weights).encode(step.runs)
        case ReadStep():
            return _read(step)
        case LookStep():
            from hare_cli.engines.sight import picture_vector

            return picture_vector(_sight_folder(), step.pixels.as_image()).tolist()
        case HearStep():
            from hare_cli.engines.speech.conversion import whisper_folder
            from hare_cli.engines.speech.whisper import loaded_whisper

            whisper = loaded_whisper(whisper_folder(step.whisper, _say_nothing, lambda: None), "cpu")
            voice = np.frombuffer(step.voice, np.int16)
            return whisper.run(lambda model: model.hear(voice, step.language_so_far, step.may_be_sung))


def _read(step: ReadStep) -> Recognised:
    from hare_cli.text.extraction.ocr import read

    def drawing(side: int) -> "Image.Image":
        if side not in step.drawings:
            raise _NotDrawn(side)
        return step.drawings[side].as_image()

    try:
        return read(drawing, step.sort)
    except _NotDrawn as missing:
        return Recognised("", wanted_side=missing.args[0])


@lru_cache(maxsize=1)
def _embedder_for(spec: Spec, weights: str) -> Embedder:
    runner = Runner()
    if runner.engine(spec, "cpu", _say_nothing).weights != weights:
        raise EngineError(f"its {spec.model or spec.engine} has other weights than the index was built with")
    return Embedder(runner, spec, weights, "cpu", _say_nothing, before_loading=lambda: None)


@cache
def _sight_folder() -> str:
    from hare_cli.engines.sight import sight_folder

    return sight_folder(_say_nothing)


@cache
def _weights_of_ocr() -> str:
    package = importlib.util.find_spec("rapidocr")  # Importing it would take a second.
    assert package and package.origin
    return hash_files(sorted(Path(package.origin).parent.glob("models/PP-OCRv6_*_small.onnx")))


def _say_nothing(note: str) -> None:
    pass
