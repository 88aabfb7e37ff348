"""Writes format-1.tar.xz: a small home, made by the released commit itself.

    git worktree add /tmp/released 57bd4e0
    PYTHONPATH=/tmp/released:/tmp/released/tests:tests/data python -P tests/data/make_format_1.py

The secrets in it are made up.
"""

import json

from frozen_home import FrozenHome
from support import prose

KEY = "".join(f"MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQCzq{n:02}Kx7Lm2Pw9\n" for n in range(25))


FILES = {
    "docs/photo.jpg": b"\xff\xd8\xff\xe0\0\x10JFIF\0\0\0",
    "docs/passwords.txt": "bank zqsecretone1\n",
    "docs/app.log": json.dumps({"msg": "the heron logged in", "password": "zqsecrettwo2"}) + "\n",
    "usb/runbook.md": f"{prose(1, 120)}-----BEGIN PRIVATE KEY-----\n{KEY}-----END PRIVATE KEY-----\n"
    "The puffin is at postgres://app:zqsecretthree3@db/app\n",
    "loose/.env": "TOKEN=zqsecretfour4\n",
}

home = FrozenHome(1, FILES)
home.hsearch("index", "usb", "loose/named.txt", "loose/.env")
home.hsearch("tail", "-", "--name", "standup", input=b"The stork spoke first.\npassword=zqsecretfive5\n")
home.hsearch("index", "small", "--engine", "transformer", "--model", "intfloat/e5-small-v2")
home.freeze()
