"""From an engine's name to a running engine."""

from functools import partial

import torch

from . import checkpoint
from .fallback import Fallback
from .protocol import Engine
from .spec import Device, EngineError, Spec


def load(spec: Spec, device: Device, say: checkpoint.Say) -> Engine:
    checkpoint.quiet_libraries()
    place = checkpoint.pick_device(device).type
    if (spec.engine, device, place) == ("hare-mini", "auto", "mps"):  # Its scan has no kernel there.
        place = "cpu"
    if spec.dims is not None and spec.engine != "hare":
        raise EngineError(f"--dims is for the hare engine: {spec.engine} was not trained for shortened vectors")
    if spec.dims not in (None, 64, 128, 256, 768):
        raise EngineError(f"--dims {spec.dims}: HARE was trained for 64, 128, 256 and 768")
    load_on = partial(_load_on, spec, say)
    return Fallback(load_on, place, say) if device == "auto" and place != "cpu" else load_on(place)


def _load_on(spec: Spec, say: checkpoint.Say, device: str) -> Engine:
    place = torch.device(device)
    try:
        if spec.engine == "hare":
            from .hare import Hare

            return Hare(spec, place, say)
        if spec.engine == "hrm":
            from .hrm import Hrm

            return Hrm(spec, place, say)
        if spec.engine == "transformer":
            from .transformer import Transformer

            return Transformer(spec, place, say)
        from .hare_mini import HareMini

        return HareMini(spec, place, say)
    except EngineError:
        raise
    except Exception as error:  # A checkpoint can be wrong in any way, and may run code of its own.
        reason = " ".join(str(error).split())[:300]
        raise EngineError(f"can't load {spec.model or spec.engine}: {type(error).__name__}: {reason}") from error
