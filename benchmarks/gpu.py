"""Checks and times the Triton scan and the whole encoder on a CUDA device.

Install flash-linear-attention (`pip install fla-core`) to have its kernels as peers.
"""

import math
import operator
import shutil
import time
from functools import partial
from importlib.util import find_spec
from itertools import accumulate, pairwise, product
from pathlib import Path

import common
import numpy as np
import torch
import torch.nn.functional as F
from common import report
from PIL import Image
from sentence_transformers import SentenceTransformer
from transformers import ModernBertConfig, ModernBertModel

from hare_cli.api import Hsearch
from hare_cli.engines.close_reader import CloseReader
from hare_cli.engines.close_reader_on_gpu import CloseReaderOnGpu, TorchReader
from hare_cli.engines.hub import fetch
from hare_cli.engines.load import load
from hare_cli.engines.models import CLOSE_READER
from hare_cli.engines.protocol import Run
from hare_cli.engines.recurrent.bodies import ModernBert
from hare_cli.engines.recurrent.config import Config
from hare_cli.engines.recurrent.encoder import Encoder
from hare_cli.engines.recurrent.packing import Packing
from hare_cli.engines.sight import picture_vector, sight_folder, vision_model
from hare_cli.engines.spec import Spec
from hare_cli.engines.training.batches import TrainingText
from hare_cli.engines.training.recipe import STEPS, Recipe
from hare_cli.engines.training.surgery import student_for
from hare_cli.engines.training.trainer import Trainer
from hare_cli.engines.training.workplace import Workplace
from hare_cli.kernels import dispatch, gpu, reference
from hare_cli.kernels.arrays.rwkv import MAX_RATE, MIN_RATE
from hare_cli.text.cutter import Cutter
from hare_cli.text.extraction.pool import dismiss_heavy_worker

TOKENS = 32768
HEADS = 12
CUDA = torch.device("cuda")
_SHAPES = list(product((32, 64), (1, TOKENS // 256)))  # the size of a head, and the number of sequences


def _timed(function, *arguments, runs=10, **options):
    def run():
        function(*arguments, **options)
        torch.cuda.synchronize()

    run()
    return common.median_seconds(runs, run)


def _steps(tokens, size, dtype):
    r, k, v, p = torch.randn(4, tokens, HEADS, size, device=CUDA)
    p = F.normalize(p, dim=-1)
    steps = reference.Steps(*(t.to(dtype) for t in (r, r, k, v, p, p * torch.rand_like(r))))
    return steps._replace(w=torch.exp(-0.6 * torch.rand_like(r)))


def _with_gradients(scan, inputs, bounds, reverse):
    inputs = [tensor.detach().requires_grad_() for tensor in inputs]
    *steps, state = inputs
    y, final = scan(reference.Steps(*steps), bounds, state, reverse)
    return y, final, *torch.autograd.grad(y.mean(2).sum() + final.mean(2).sum(), inputs)


def check(data, work):
    bounds = [0, *accumulate([700, 1, 256, 0, 257])]
    for size in (32, 64):
        steps = _steps(bounds[-1], size, torch.float32)
        state = torch.randn(5, HEADS, size, size, device=CUDA)
        for reverse in (False, True):
            exact = _with_gradients(reference.scan, [t.double() for t in (*steps, state)], bounds, reverse)
            found = _with_gradients(dispatch.scan, [*steps, state], bounds, reverse)
            torch.testing.assert_close(found, exact, atol=2e-3, rtol=1e-4, check_dtype=False)
    report(torch.cuda.get_device_name(), "the scan and its gradients match the float64 reference")


def _relative_error(found, exact):
    return float((found.double() - exact).norm() / exact.double().norm())


def precision(data, work):
    """Steps in float16 are compared with the float64 reference, over the range of decays that our layer gives."""
    tokens = 4099
    state = torch.randn(1, HEADS, 32, 32, device=CUDA)
    random = _steps(tokens, 32, torch.float16)
    slowest = torch.full_like(random.w, math.exp(-MIN_RATE))
    cases = {
        "random steps": random,
        "the fastest decay": random._replace(w=torch.full_like(random.w, math.exp(-MIN_RATE - MAX_RATE))),
        "the slowest decay": random._replace(w=slowest),
        "one token repeated": reference.Steps(*(step[:1].expand_as(step) for step in random._replace(w=slowest))),
    }
    for name, steps in cases.items():
        exact = reference.scan(reference.Steps(*(step.double() for step in steps)), [0, tokens], state.double())
        y_error, state_error = map(_relative_error, gpu.scan(steps, [0, tokens], state), exact)
        report(f"Relative error in float16, {name}", f"output {y_error:.1e}", f"final state {state_error:.1e}")


def _peers(steps, sequences):
    """Give flash-linear-attention's ways to run these steps, by name. Converting its inputs is not timed."""
    from fla.ops.rwkv7 import chunk_rwkv7, fused_mul_recurrent_rwkv7, fused_recurrent_rwkv7

    r, w, k, v, p, q = (step.unflatten(0, (sequences, -1)) for step in steps)
    shared = r, w.log().to(r.dtype), k, v
    state = torch.zeros(sequences, HEADS, r.shape[-1], r.shape[-1], device=CUDA)
    options = {"scale": 1.0, "initial_state": state, "output_final_state": True}
    chunked = partial(chunk_rwkv7, *shared, -p, q, **options)
    return {
        "chunks of 16": partial(chunked, chunk_size=16, safe_gate=True),
        "chunks of 32": partial(chunked, chunk_size=32, lower_bound=-0.61),
        "chunks of 64": partial(chunked, chunk_size=64, lower_bound=-0.61),
        "recurrent": partial(fused_recurrent_rwkv7, *shared, -p, q, **options),
        "fused recurrent": partial(fused_mul_recurrent_rwkv7, *shared, p, (q / p).nan_to_num(), **options),
    }


@torch.inference_mode()
def scan(data, work, shapes=_SHAPES):
    for size, sequences in shapes:
        steps = _steps(TOKENS, size, torch.bfloat16)
        bounds = list(range(0, TOKENS + 1, TOKENS // sequences))
        state = torch.zeros(sequences, HEADS, size, size, device=CUDA)
        ours = _timed(gpu.scan, steps, bounds, state, runs=50)
        figures = [f"{ours * 1e3:.2f} ms"]
        if find_spec("fla"):
            y, _ = gpu.scan(steps, bounds, state)
            times = {}
            for name, peer in _peers(steps, sequences).items():
                assert _relative_error(peer()[0].flatten(0, 1), y) < 0.05, f"{name} computes something else"
                times[name] = _timed(peer, runs=50)
            figures += [f"{name} {took * 1e3:.2f} ms" for name, took in times.items()]
            figures.append(f"{min(times.values()) / ours:.2f} x the speed of flash-linear-attention's best")
        report(f"Scan, heads of {size}, {sequences} x {TOKENS // sequences} tokens", *figures)


def _passages(engine, text):
    ends = [cut.end for cut in Cutter(engine).cut(text, len(text))]
    return [text[start:end] for start, end in pairwise([0, *ends])]


def _least_cosine(found, expected):
    return f"{(found * expected).sum(1).min():.5f}"


def vectors(data, work):
    """The GPU's vectors are compared with the CPU's, also where one device resumes from the other's state."""
    for name in ("hare-mini", "hare-small"):
        on_cpu = load(Spec(name), "cpu", print)
        on_gpu = load(Spec(name), "auto", print)
        passages = _passages(on_cpu, "".join(common.documents(data, 0.1, longest=5000)) + ". " * 3000)
        half = len(passages) // 2
        expected = on_cpu.encode([Run(passages)])[0].vectors
        unbroken = on_gpu.encode([Run(passages)])[0].vectors
        figures = [f"GPU and CPU {_least_cosine(unbroken, expected)}"]
        for first, second in ((on_gpu, on_gpu), (on_cpu, on_gpu), (on_gpu, on_cpu)):
            [before] = first.encode([Run(passages[:half])])
            [after] = second.encode([Run(passages[half:], before.state)])
            whole = unbroken if second is on_gpu else expected
            figures.append(
                f"resumed from {first.device} on {second.device} {_least_cosine(after.vectors, whole[half:])}"
            )
        assert on_gpu.device == "cuda", "the engine fell back to the CPU"
        report(f"{name}, least cosine of {len(passages)} passages", *figures)


def encoder(data, work):
    engine = load(Spec(), "cuda", print)
    passages = _passages(engine, "".join(common.documents(data, 2)))
    step = engine.batch_tokens // 190
    peer = SentenceTransformer(common.MINILM, device="cuda").half()
    ours = _timed(lambda: [engine.encode([Run(passages[n : n + step])]) for n in range(0, len(passages), step)])
    theirs = _timed(peer.encode, passages, batch_size=128)
    rate = sum(engine.count_tokens(passages)) / ours
    report("hare-mini", f"{rate:.0f} tokens/s", f"{theirs / ours:.2f} x sentence-transformers in half precision")


class _Listener:
    """Prints the result of each stage of training."""

    say = staticmethod(print)

    def progress(self, phase, done, total, unit):
        pass

    def stage(self, result):
        report("Training", *(f"{name} {value}" for name, value in result.items()))


def training(data, work):
    """Every stage of the default recipe is run, for a tenth of its steps."""
    recipe = Recipe(steps={stage: steps // 10 for stage, steps in STEPS.items()})
    student = student_for(recipe, print)
    student.encoder.to(CUDA)
    text = TrainingText([_passages(student.packer, text) for text in common.documents(data, 1, longest=20000)], [])
    place = Workplace(common.emptied(work / "trained"), recipe)
    with place.claimed():
        took = common.seconds(Trainer(student, text, recipe, place, "cuda", _Listener()).run)
    report("Training, all stages", f"{took:.0f} s")


@torch.inference_mode()
def large(data, work):
    """Random weights in a ModernBERT with HARE's recurrent layers."""
    body = ModernBert(ModernBertModel(ModernBertConfig()).eval())
    model = Encoder(body, Config("", "", body.local_layers(), 64, 64, None)).to(CUDA, torch.float16)
    packing = Packing([[[1] * 256] * (TOKENS // 256)], CUDA)
    took = _timed(model, packing, model.zero_state(packing))
    report("At HARE's size, one file", f"{TOKENS / took:.0f} tokens/s")


def _report_both(what, agreement, on_cpu, on_gpu):
    cpu, gpu = _timed(on_cpu, runs=3), _timed(on_gpu, runs=3)
    report(what, agreement, f"{gpu * 1e3:.0f} ms", f"{cpu / gpu:.1f} x the speed of this machine's CPU")


def close_reading(data, work):
    folder = fetch(*CLOSE_READER, print)
    texts = common.sentences(data, 12)
    on_cpu, on_gpu = CloseReader(folder), CloseReaderOnGpu(folder)
    found, expected = (np.concatenate([each.vectors for each in one.read_tokens(texts)]) for one in (on_gpu, on_cpu))
    assert isinstance(on_gpu.placed.model, TorchReader), "the close reader fell back to the CPU"
    agreement = f"least cosine {_least_cosine(found, expected)}"
    _report_both("Close reading, 12 texts", agreement, *(partial(one.read_tokens, texts) for one in (on_cpu, on_gpu)))


def sight(data, work):
    folder, picture = sight_folder(print), Image.effect_mandelbrot((600, 400), (-2, -1, 1, 1), 40)
    on_cpu, on_gpu = (partial(picture_vector, folder, picture, device) for device in ("cpu", "auto"))
    agreement = f"cosine {on_cpu() @ on_gpu():.5f}"
    assert vision_model(folder, "auto").model.device.type == "cuda", "SigLIP fell back to the CPU"
    _report_both("SigLIP, a picture", agreement, on_cpu, on_gpu)


def _recordings(work, name):
    return shutil.copytree(Path(__file__).parent.parent / "tests" / "data" / "speech", work / name)


def hearing(data, work):
    """Whisper runs in hsearch's worker, as it does for a user. The first recording, which loads it, isn't timed."""
    heard, seconds = {}, {}
    for device in ("cpu", "auto"):
        first, *rest = sorted(_recordings(work, f"speech-{device}").iterdir())
        client = Hsearch(work / f"home-{device}", resident=False, device=device)
        list(client.text(first))
        start = time.perf_counter()
        heard[device] = ["".join(client.text(path)) for path in rest]
        seconds[device] = time.perf_counter() - start
        dismiss_heavy_worker()
    same = sum(map(operator.eq, heard["cpu"], heard["auto"]))
    speed = f"{seconds['cpu'] / seconds['auto']:.1f} x the speed of this machine's CPU"
    report("Whisper, 4 sentences", f"{same} the same as on the CPU", f"{seconds['auto'] * 1e3:.0f} ms", speed)


def whole(data, work):
    """The commands, from end to end, with the resident process running."""
    folder = common.write_files(work / "documents", common.documents(data, 5))
    for device in ("cpu", "auto"):
        with common.using(common.emptied(work / "home")):
            common.hsearch("index", common.write_files(work / "warm", ["Warm up. " * 500]), "--device", device)
            indexing = common.seconds(common.hsearch, "index", folder, "--device", device)
            queries = [["query", text, "--rerank", "--all", "--device", device] for text in common.sentences(data, 6)]
            times = [common.seconds(common.hsearch, *query) for query in queries]
        report(f"--device {device}", f"5 MB in {indexing:.1f} s", f"a close search in {np.median(times[1:]):.2f} s")


if __name__ == "__main__":
    if not torch.cuda.is_available():
        raise SystemExit("this benchmark needs a CUDA device")
    common.main(
        __doc__, [check, precision, scan, vectors, encoder, training, large, close_reading, sight, hearing, whole]
    )
