"""Turns an engine's spec into a running engine."""

from functools import partial

from .fallback import Fallback, has_cuda_driver
from .hub import Say, quiet_hub
from .models import MODELS
from .protocol import Engine
from .spec import Device, EngineError, NoModel, Spec


def load(spec: Spec, device: Device, say: Say) -> Engine:
    """Load the engine that `spec` names, after checking its --dims.

    With the device "auto", an engine on a GPU is wrapped so that it moves to the CPU if the GPU fails.
    """
    quiet_hub()
    place = _place_for(spec, device)
    if spec.dims is not None and spec.engine != "hare":
        raise EngineError(f"--dims is for the hare engine: {spec.engine} was not trained for shortened vectors")
    if spec.dims not in (None, 64, 128, 256, 768):
        raise EngineError(f"--dims {spec.dims}: HARE was trained for 64, 128, 256 and 768")
    load_on = partial(_load_on, spec, say)
    return Fallback(load_on, place, say) if device == "auto" and place != "cpu" else load_on(place)


def _place_for(spec: Spec, device: Device) -> str:
    """Choose the device. Our own engines import PyTorch to look for one only if there is a CUDA driver.

    So they pass over Apple's GPU, where the scan has no kernel.
    """
    is_ours = MODELS[spec.engine].is_shipped
    if device == "cpu" or (device == "auto" and is_ours and not has_cuda_driver()):
        return "cpu"
    from .checkpoint import pick_device

    return pick_device(device).type


def _load_on(spec: Spec, say: Say, device: str) -> Engine:
    """Build the spec's engine on this device, importing only what that engine needs.

    An EngineError passes through, and any other failure is raised as NoModel.
    """
    try:
        if MODELS[spec.engine].is_shipped:
            from .recurrent.engine import Recurrent

            return Recurrent(spec, device, say)
        import torch

        from .checkpoint import quiet_libraries

        quiet_libraries()
        place = torch.device(device)
        if spec.engine == "hare":
            from .hare import Hare

            return Hare(spec, place, say)
        if spec.engine == "hrm":
            from .hrm import Hrm

            return Hrm(spec, place, say)
        from .transformer import Transformer

        return Transformer(spec, place, say)
    except EngineError:
        raise
    except Exception as error:  # A checkpoint can be wrong in any way, and may run code of its own.
        reason = " ".join(str(error).split())[:300]
        raise NoModel(f"can't load {spec.model or spec.engine}: {type(error).__name__}: {reason}") from error
