"""Checks and times the Triton scan and the whole encoder on a CUDA device.

Install flash-linear-attention (`pip install fla-core`) to have its kernels as peers.
"""

from importlib.util import find_spec
from itertools import accumulate

import common
import torch
import torch.nn.functional as F
from common import report
from sentence_transformers import SentenceTransformer
from transformers import ModernBertConfig, ModernBertModel

from hare_cli.engines.load import load
from hare_cli.engines.protocol import Run
from hare_cli.engines.recurrent.bodies import ModernBert
from hare_cli.engines.recurrent.config import Config
from hare_cli.engines.recurrent.encoder import Encoder
from hare_cli.engines.recurrent.packing import Packing
from hare_cli.engines.spec import Spec
from hare_cli.kernels import dispatch, gpu, reference
from hare_cli.text.cutter import Cutter

TOKENS = 32768
HEADS = 12
CUDA = torch.device("cuda")


def _timed(function, *arguments, **options):
    def run():
        function(*arguments, **options)
        torch.cuda.synchronize()

    run()
    return common.median_seconds(10, run)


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


def scan(data, work):
    for size in (32, 64):
        for sequences in (1, TOKENS // 256):
            steps = _steps(TOKENS, size, torch.bfloat16)
            bounds = list(range(0, TOKENS + 1, TOKENS // sequences))
            state = torch.zeros(sequences, HEADS, size, size, device=CUDA)
            ours = _timed(gpu.scan, steps, bounds, state)
            figures = [f"{ours * 1e3:.2f} ms"]
            if find_spec("fla"):
                from fla.ops.rwkv7 import chunk_rwkv7, fused_recurrent_rwkv7

                r, w, k, v, p, q = (step.view(sequences, -1, HEADS, size) for step in steps)
                inputs = r, w.log().to(r.dtype), k, v, -p, q
                kernels = (chunk_rwkv7, fused_recurrent_rwkv7)
                theirs = min(
                    _timed(kernel, *inputs, initial_state=state, output_final_state=True) for kernel in kernels
                )
                figures.append(f"{theirs / ours:.2f} x the speed of flash-linear-attention's best")
            report(f"Scan, heads of {size}, {sequences} x {TOKENS // sequences} tokens", *figures)


def encoder(data, work):
    engine = load(Spec(), "cuda", print)
    text = "".join(common.documents(data, 2))
    ends = [cut.end for cut in Cutter(engine).cut(text, len(text))]
    passages = [text[a:b] for a, b in zip([0, *ends], ends, strict=False)]
    step = engine.batch_tokens // 190
    peer = SentenceTransformer(common.MINILM, device="cuda").half()
    ours = _timed(lambda: [engine.encode([Run(passages[n : n + step])]) for n in range(0, len(passages), step)])
    theirs = _timed(peer.encode, passages, batch_size=128)
    rate = sum(engine.count_tokens(passages)) / ours
    report("hare-mini", f"{rate:.0f} tokens/s", f"{theirs / ours:.2f} x sentence-transformers in half precision")


@torch.inference_mode()
def large(data, work):
    """Random weights in a ModernBERT with HARE's recurrent layers."""
    body = ModernBert(ModernBertModel(ModernBertConfig()).eval())
    model = Encoder(body, Config("", "", body.local_layers(), 64, 64, None)).to(CUDA, torch.float16)
    packing = Packing([[[1] * 256] * (TOKENS // 256)], CUDA)
    took = _timed(model, packing, model.zero_state(packing))
    report("At HARE's size, one file", f"{TOKENS / took:.0f} tokens/s")


if __name__ == "__main__":
    if not torch.cuda.is_available():
        raise SystemExit("this benchmark needs a CUDA device")
    common.main(__doc__, [check, scan, encoder, large])
