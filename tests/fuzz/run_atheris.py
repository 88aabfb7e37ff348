"""Fuzzes one target in targets.py, guided by coverage. Any further arguments are libFuzzer's.

pip install atheris
PYTHONPATH=tests python tests/fuzz/run_atheris.py tables -max_total_time=300
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["hare_cli"]):
    from targets import TARGETS, seeds_of

    from hare_cli.text.formats import BY_NAME

    for name in ("markdown", "code", "log", "jsonl", "table", "srt", "vtt", "mail", "mailbox", "webpage"):
        BY_NAME[name].module  # noqa: B018  (A reader that is imported later would not be instrumented.)

target = TARGETS[sys.argv[1]]
with tempfile.TemporaryDirectory() as corpus:
    for number, seed in enumerate(seeds_of(target)):
        Path(corpus, str(number)).write_bytes(seed)
    atheris.Setup([sys.argv[0], corpus, "-max_len=10000", "-timeout=10", *sys.argv[2:]], target)
    atheris.Fuzz()
