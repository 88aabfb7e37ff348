"""Writes format-2.tar.xz: a small home, made by the released commit itself.

    git worktree add /tmp/released 283cb91
    PYTHONPATH=/tmp/released:/tmp/released/tests:tests/data python -P tests/data/make_format_2.py

The secrets in it are made up. Each is of a kind that the released commit stored.
"""

import io
import zipfile

from frozen_home import FrozenHome
from PIL import Image, ImageDraw, ImageFont
from support import prose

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


FILES = {
    "docs/keys.md": "# Shortcuts\nlemur ctrl+s\nquit ctrl+q\nopen ctrl+o\n",
    "docs/old.zip": zipped("notes/trip.txt", "The tapir crossed the river.\n"),
    "docs/shot.png": screenshot("The wombat invoice is due", "Card number: 5425233430109903"),
    "usb/runbook.md": f"{prose(1, 40)}The puffin has an account.\n\nPassword: zqsecretkeyone\n",
    "usb/members.csv": "Company,Member no,Password,Notes\nThe heron club,88123,zqsecrettwo,paid\n",
    "usb/tax (password Zqsecret3three).txt": "The marmot paid its taxes.\n",
    "usb/Inbox": MAILBOX,
    "loose/insisted.txt": "The osprey is meant to be found.\nPassword: zqinsistedkey\n",
}

home = FrozenHome(2, FILES)
home.hsearch("index", "usb", "loose/named.txt")
home.hsearch("index", "loose/insisted.txt", "--include-secrets")
home.hsearch("tail", "-", "--name", "standup", input=b"The stork spoke first.\nPassword: zqsecretkeyfive\n")
home.freeze()
