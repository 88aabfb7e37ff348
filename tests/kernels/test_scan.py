import os
import subprocess
import sys
from itertools import accumulate

import pytest
import torch
import torch.nn.functional as F

from hare_cli.kernels import cpu, dispatch, reference
from hare_cli.kernels.reference import Steps


@pytest.fixture(autouse=True)
def two_threads():
    """So that the kernel shares out its work, however many the other tests run on."""
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def random_steps(tokens, heads, size, seed=0):
    torch.manual_seed(seed)
    r, k, v, p = torch.randn(4, tokens, heads, size)
    p = F.normalize(p, dim=-1)
    return Steps(r, torch.exp(-0.6 * torch.rand_like(r) ** 4), k, v, p, p * torch.rand_like(r))


def exact(steps, bounds, state, reverse):
    y, final = reference.scan(Steps(*(step.double() for step in steps)), bounds, state.double(), reverse)
    return y.float(), final.float()


def autograd(scan, steps, bounds, state, reverse, dy, dfinal, dtype=torch.float32):
    *steps, state = inputs = [tensor.detach().to(dtype).requires_grad_() for tensor in (*steps, state)]
    results = scan(Steps(*steps), bounds, state, reverse)
    *dsteps, dstate = (d.float() for d in torch.autograd.grad(results, inputs, (dy.to(dtype), dfinal.to(dtype))))
    return Steps(*dsteps), dstate


def test_the_reference_by_hand():
    steps = Steps(
        *(
            torch.tensor(values).view(2, 1, 1)
            for values in ([1.0, 2], [0.5, 0.5], [2.0, 1], [3.0, 4], [1.0, 1], [0.25, 0.5])
        )
    )
    y, final = reference.scan(steps, [0, 2], torch.full((1, 1, 1, 1), 4.0))
    assert y.flatten().tolist() == [7, 8]  # 4/2 - 4/4 + 6 = 7, then 7/2 - 7/2 + 4 = 4, read twice
    assert final.item() == 4


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(("heads", "size"), [(12, 32), (3, 64), (1, 16)])
@pytest.mark.parametrize("lengths", [[1], [257], [3, 0, 1, 65, 17]])
def test_the_compiled_scan_matches_the_reference(lengths, heads, size, reverse):
    steps = random_steps(sum(lengths), heads, size)
    bounds = [0, *accumulate(lengths)]
    state = torch.randn(len(lengths), heads, size, size)
    untouched = [tensor.clone() for tensor in (*steps, state)]
    torch.testing.assert_close(
        cpu.scan(steps, bounds, state, reverse), exact(steps, bounds, state, reverse), atol=2e-4, rtol=1e-4
    )
    assert all(map(torch.equal, (*steps, state), untouched))


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(("heads", "size"), [(3, 32), (2, 64), (1, 16)])
@pytest.mark.parametrize("lengths", [[1], [130], [3, 0, 1, 33, 17]])
def test_the_compiled_gradients_match_autograd_on_the_reference(lengths, heads, size, reverse):
    steps = random_steps(sum(lengths), heads, size)
    bounds = [0, *accumulate(lengths)]
    state, dfinal = torch.randn(2, len(lengths), heads, size, size)
    case = steps, bounds, state, reverse, torch.randn_like(steps.r), dfinal
    expected = autograd(reference.scan, *case, torch.float64)
    torch.testing.assert_close(autograd(dispatch.scan, *case), expected, atol=2e-3, rtol=1e-4)


def test_a_scan_resumes_from_its_state():
    steps = random_steps(50, 2, 32)
    zero = torch.zeros(1, 2, 32, 32)
    whole, final = cpu.scan(steps, [0, 50], zero)
    first, state = cpu.scan(Steps(*(step[:19] for step in steps)), [0, 19], zero)
    second, state = cpu.scan(Steps(*(step[19:] for step in steps)), [0, 31], state)
    torch.testing.assert_close((torch.cat([first, second]), state), (whole, final))


@pytest.mark.parametrize(("bounds", "states"), [([0, 11], 1), ([1, 10], 1), ([0, 12, 10], 2), ([0, 10], 2)])
def test_shapes_that_would_read_out_of_bounds_are_refused(bounds, states):
    with pytest.raises(ValueError):
        cpu.scan(random_steps(10, 2, 32), bounds, torch.zeros(states, 2, 32, 32))


def test_the_kernel_leaves_torch_the_threads_that_the_user_gave_it():
    script = "import torch; torch.get_num_threads(); import hare_cli.kernels.cpu; print(torch.get_num_threads())"
    environment = {**os.environ, "OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "3"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment) == b"1\n"
