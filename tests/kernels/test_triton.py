import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import torch

pytestmark = pytest.mark.skipif(not find_spec("triton"), reason="Triton has no wheel for this platform")


def check(name, tmp_path, interpret):
    environment = {**os.environ, "TRITON_INTERPRET": str(int(interpret)), "TRITON_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, Path(__file__).with_name("triton_checks.py"), name]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_triton_scan_matches_the_float64_reference(tmp_path):
    check("agreement", tmp_path, interpret=not torch.cuda.is_available())


def test_the_triton_gradients_match_autograd_on_the_reference(tmp_path):
    check("gradients", tmp_path, interpret=not torch.cuda.is_available())


def test_it_compiles_for_ampere_and_hopper(tmp_path):
    check("compilation", tmp_path, interpret=False)
