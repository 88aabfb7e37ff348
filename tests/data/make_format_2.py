"""Writes format-2.tar.xz: a small home, made by the released commit itself.

    git worktree add /tmp/released 283cb91
    PYTHONPATH=/tmp/released:/tmp/released/tests python -P tests/data/make_format_2.py

The secrets in it are made up. Each is of a kind that the released commit stored.
"""

import io
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

from checkpoints import tiny_base, tiny_hare
from PIL import Image, ImageDraw, ImageFont
from support import BATTERY, GARDEN, INVOICE, prose, write

ROOT = Path("/tmp/hsearch-format-2")
MAILBOX = """From ana@example.com Mon Jan  5 10:00:00 2026
From: Ana <ana@example.com>
Subject: Minutes
Date: Mon, 5 Jan 2026 10:00:00 +0000
Content-Type: multipart/mixed; boundary=part

--part
Content-Type: text/plain

The ibis took the minutes.
--part
Content-Type: message/rfc822

From: it@example.com
Subject: Your password: Zqsecret6six

The gecko has a new account.
--part--

"""


def hsearch(*arguments, **options):
    subprocess.run([sys.executable, "-P", "-m", "hare_cli", *map(str, arguments)], check=True, cwd=ROOT, **options)


def screenshot(*lines):
    image = Image.new("L", (800, 50 * len(lines) + 40), "white")
    for number, line in enumerate(lines):
        ImageDraw.Draw(image).text((20, 20 + 50 * number), line, font=ImageFont.load_default(32), fill="black")
    data = io.BytesIO()
    image.save(data, "png")
    return data.getvalue()


def zipped(name, text):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(name, text)
    return data.getvalue()


shutil.rmtree(ROOT, ignore_errors=True)
os.environ |= {"HSEARCH_HOME": str(ROOT / "home"), "HSEARCH_CONFIG": os.devnull, "ORT_DISABLE_TELEMETRY": "1"}
for name, content in {
    "docs/long.txt": prose(0, 120),
    "docs/battery.md": BATTERY + "Fixed in v3.11.7, by getUserName.\n",
    "docs/.notes": "A hidden walrus.\n",
    "docs/draft.tmp": "An excluded narwhal.\n",
    "docs/private/diary.txt": "A forgotten badger.\n",
    "docs/page.html": f"<p>{INVOICE}",
    "docs/talk.srt": "1\n01:02:03,500 --> 01:02:05,000\nAn otter speaks.\n",
    "docs/keys.md": "# Shortcuts\nlemur ctrl+s\nquit ctrl+q\nopen ctrl+o\n",
    "docs/old.zip": zipped("notes/trip.txt", "The tapir crossed the river.\n"),
    "docs/shot.png": screenshot("The wombat invoice is due", "Card number: 5425233430109903"),
    "usb/garden.txt": GARDEN,
    "usb/runbook.md": f"{prose(1, 40)}The puffin has an account.\n\nPassword: zqsecretkeyone\n",
    "usb/members.csv": "Company,Member no,Password,Notes\nThe heron club,88123,zqsecrettwo,paid\n",
    "usb/tax (password Zqsecret3three).txt": "The marmot paid its taxes.\n",
    "usb/Inbox": MAILBOX,
    "loose/named.txt": "A named pelican.\n",
    "loose/insisted.txt": "The osprey is meant to be found.\nPassword: zqinsistedkey\n",
    "small/a.txt": GARDEN,
    **{f"corpus/{number}.txt": prose(number, 50) for number in range(12)},
}.items():
    write(ROOT / name, content)

hsearch("index", "docs", "--hidden", "--exclude", "*.tmp")
hsearch("index", "usb", "loose/named.txt")
hsearch("index", "loose/insisted.txt", "--include-secrets")
hsearch("forget", "docs/private")
hsearch("tail", "-", "--name", "standup", input=b"The stork spoke first.\nPassword: zqsecretkeyfive\n")
hsearch("index", "small", "--engine", "hare", "--model", tiny_hare(ROOT / "tiny-hare"), "--trust-remote-code")
hsearch("index", "--engine", "hare-mini")
hsearch("train", "corpus", "--out", "trained", "--base", tiny_base(ROOT / "base"), "--steps", 2)
hsearch("stop")
for name in ("corpus", "base", "home/resident.log", "tiny-hare/__pycache__"):
    subprocess.run(["rm", "-rf", ROOT / name], check=True)
with tarfile.open(Path(__file__).with_name("format-2.tar.xz"), "w:xz") as archive:
    archive.add(ROOT, ".")
