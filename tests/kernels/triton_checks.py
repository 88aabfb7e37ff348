"""Run by test_triton.py in a process of its own, since Triton reads TRITON_INTERPRET on import."""

import sys
from itertools import accumulate, product

import torch
import triton
from test_scan import autograd, exact, random_steps

from hare_cli.kernels import cpu, gpu, gpu_backward, reference
from hare_cli.kernels.reference import Steps

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def scan(steps, bounds, state, reverse=False):
    y, final = gpu.scan(Steps(*(step.to(DEVICE) for step in steps)), bounds, state.to(DEVICE), reverse)
    return y.float().cpu(), final.cpu()


def agreement():
    gpu.SEGMENT = 20  # The interpreter is slow, and short segments take the same paths.
    for size, lengths, reverse in product([32, 64], [[1, 20, 3], [43, 0, 17, 2]], [False, True]):
        steps = random_steps(sum(lengths), 2, size)
        bounds = [0, *accumulate(lengths)]
        state = torch.randn(len(lengths), 2, size, size)
        untouched = state.clone()
        expected = exact(steps, bounds, state, reverse)
        torch.testing.assert_close(scan(steps, bounds, state, reverse), expected, atol=2e-4, rtol=1e-4)
        assert torch.equal(state, untouched)

    steps = random_steps(20, 1, 32)
    zero = torch.zeros(1, 1, 32, 32)
    halves = Steps(*(step if step is steps.w else step.half() for step in steps))
    torch.testing.assert_close(scan(halves, [0, 20], zero), exact(halves, [0, 20], zero, False), atol=1e-3, rtol=2e-3)

    repeated = Steps(*(step[:1].expand(40, -1, -1) for step in steps._replace(w=torch.ones_like(steps.w), q=steps.p)))
    torch.testing.assert_close(
        scan(repeated, [0, 40], zero), exact(repeated, [0, 40], zero, False), atol=2e-3, rtol=1e-4
    )

    # A state saved by either kernel resumes on the other.
    for first, second in ((cpu.scan, scan), (scan, cpu.scan)):
        _, state = first(Steps(*(step[:11] for step in steps)), [0, 11], zero)
        _, final = second(Steps(*(step[11:] for step in steps)), [0, 9], state)
        torch.testing.assert_close(final, exact(steps, [0, 20], zero, False)[1], atol=2e-4, rtol=1e-4)


def gradients():
    for size, reverse in product([32, 64], [False, True]):
        steps = random_steps(11, 2, size)
        bounds = [0, 7, 7, 8, 11]
        state, dfinal = torch.randn(2, 4, 2, size, size)
        dy = torch.randn_like(steps.r)
        expected = autograd(reference.scan, steps, bounds, state, reverse, dy, dfinal, torch.float64)
        *steps, state, dy, dfinal = (tensor.to(DEVICE) for tensor in (*steps, state, dy, dfinal))
        found = gpu_backward.gradients(Steps(*steps), bounds, state, reverse, dy, dfinal)
        torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-4, check_device=False)


def compilation():
    def build(kernel, capability, warps, pointers, **constants):
        signature = {
            name: "constexpr" if name in constants else pointers.get(name, "*fp32") for name in kernel.arg_names
        }
        target = triton.backends.compiler.GPUTarget("cuda", capability, 32)
        built = triton.compile(triton.compiler.ASTSource(kernel, signature, constants), target, {"num_warps": warps})
        assert f"sm_{capability}" in built.asm["ptx"]
        assert built.asm["cubin"]

    for capability, size in [(80, 64), (90, 32)]:
        shape = {"heads": 12, "size": size, "rows": gpu.ROWS}
        build(gpu.chain_segments, capability, 4, {"segment_bounds": "*i64"}, **shape)
        for reverse in (False, True):
            kinds = {"bounds": "*i64", "sequences": "i32"}
            build(gpu_backward.walk_back, capability, 1, kinds, **shape, reverse=reverse)
        for reverse, summarise in [(True, False), (False, True)]:
            pointers = {"segments": "*i64", **dict.fromkeys("rkvpqy", "*fp16")}
            constants = {"heads": 12, "size": size, "chunk": gpu.CHUNK, "precision": "tf32"}
            warps = gpu.warps_for(size, summarise)
            build(gpu.run_segments, capability, warps, pointers, **constants, reverse=reverse, summarise=summarise)


if __name__ == "__main__":
    {"agreement": agreement, "gradients": gradients, "compilation": compilation}[sys.argv[1]]()
