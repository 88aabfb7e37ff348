"""Writes format-1.tar.xz: a small home, made by the released commit itself.

    git worktree add /tmp/released 57bd4e0
    PYTHONPATH=/tmp/released:/tmp/released/tests python -P tests/data/make_format_1.py

The secrets in it are made up.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from checkpoints import tiny_base, tiny_hare
from support import BATTERY, GARDEN, INVOICE, prose, write

ROOT = Path("/tmp/hsearch-format-1")
KEY = "".join(f"MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQCzq{n:02}Kx7Lm2Pw9\n" for n in range(25))


def hsearch(*arguments, **options):
    subprocess.run([sys.executable, "-P", "-m", "hare_cli", *map(str, arguments)], check=True, cwd=ROOT, **options)


shutil.rmtree(ROOT, ignore_errors=True)
os.environ |= {"HSEARCH_HOME": str(ROOT / "home"), "HSEARCH_CONFIG": os.devnull}
for name, text in {
    "docs/long.txt": prose(0, 120),
    "docs/battery.md": BATTERY + "Fixed in v3.11.7, by getUserName.\n",
    "docs/.notes": "A hidden walrus.\n",
    "docs/draft.tmp": "An excluded narwhal.\n",
    "docs/private/diary.txt": "A forgotten badger.\n",
    "docs/page.html": f"<p>{INVOICE}",
    "docs/talk.srt": "1\n01:02:03,500 --> 01:02:05,000\nAn otter speaks.\n",
    "docs/photo.jpg": b"\xff\xd8\xff\xe0\0\x10JFIF\0\0\0",
    "docs/passwords.txt": "bank zqsecretone1\n",
    "docs/app.log": json.dumps({"msg": "the heron logged in", "password": "zqsecrettwo2"}) + "\n",
    "usb/garden.txt": GARDEN,
    "usb/runbook.md": f"{prose(1, 120)}-----BEGIN PRIVATE KEY-----\n{KEY}-----END PRIVATE KEY-----\n"
    "The puffin is at postgres://app:zqsecretthree3@db/app\n",
    "loose/named.txt": "A named pelican.\n",
    "loose/.env": "TOKEN=zqsecretfour4\n",
    "small/a.txt": GARDEN,
    **{f"corpus/{n}.txt": prose(n, 50) for n in range(12)},
}.items():
    write(ROOT / name, text)

hsearch("index", "docs", "--hidden", "--exclude", "*.tmp")
hsearch("index", "usb", "loose/named.txt", "loose/.env")
hsearch("forget", "docs/private")
hsearch("tail", "-", "--name", "standup", input=b"The stork spoke first.\npassword=zqsecretfive5\n")
hsearch("index", "small", "--engine", "transformer", "--model", "intfloat/e5-small-v2")
hsearch("index", "small", "--engine", "hare", "--model", tiny_hare(ROOT / "tiny-hare"), "--trust-remote-code")
hsearch("index", "--engine", "hare-mini")
hsearch("train", "corpus", "--out", "trained", "--base", tiny_base(ROOT / "base"), "--steps", 2)
hsearch("stop")
for name in ("corpus", "base", "home/resident.log", "tiny-hare/__pycache__"):
    subprocess.run(["rm", "-rf", ROOT / name], check=True)
with tarfile.open(Path(__file__).with_name("format-1.tar.xz"), "w:xz") as archive:
    archive.add(ROOT, ".")
