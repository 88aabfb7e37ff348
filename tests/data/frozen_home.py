"""What make_format_1.py and make_format_2.py share. It runs on a released commit's code, and its tests' helpers."""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from checkpoints import tiny_base, tiny_hare
from support import BATTERY, GARDEN, INVOICE, prose, write

_IN_EVERY_HOME = {
    "docs/long.txt": prose(0, 120),
    "docs/battery.md": BATTERY + "Fixed in v3.11.7, by getUserName.\n",
    "docs/.notes": "A hidden walrus.\n",
    "docs/draft.tmp": "An excluded narwhal.\n",
    "docs/private/diary.txt": "A forgotten badger.\n",
    "docs/page.html": f"<p>{INVOICE}",
    "docs/talk.srt": "1\n01:02:03,500 --> 01:02:05,000\nAn otter speaks.\n",
    "usb/garden.txt": GARDEN,
    "loose/named.txt": "A named pelican.\n",
    "small/a.txt": GARDEN,
    **{f"corpus/{number}.txt": prose(number, 50) for number in range(12)},
}


class FrozenHome:
    def __init__(self, format, files):
        """Write the files, beside those that every home has, and index the folder `docs`."""
        self._format = format
        self._root = Path(f"/tmp/hsearch-format-{format}")
        shutil.rmtree(self._root, ignore_errors=True)
        os.environ.update(HSEARCH_HOME=str(self._root / "home"), HSEARCH_CONFIG=os.devnull, ORT_DISABLE_TELEMETRY="1")
        for name, content in (_IN_EVERY_HOME | files).items():
            write(self._root / name, content)
        self.hsearch("index", "docs", "--hidden", "--exclude", "*.tmp")
        self.hsearch("forget", "docs/private")

    def hsearch(self, *arguments, **options):
        command = [sys.executable, "-P", "-m", "hare_cli", *map(str, arguments)]
        subprocess.run(command, check=True, cwd=self._root, **options)

    def freeze(self):
        """Add an index of a HARE checkpoint and a trained folder, and pack it all beside this script."""
        root = self._root
        hare = tiny_hare(root / "tiny-hare")
        self.hsearch("index", "small", "--engine", "hare", "--model", hare, "--trust-remote-code")
        self.hsearch("index", "--engine", "hare-mini")
        self.hsearch("train", "corpus", "--out", "trained", "--base", tiny_base(root / "base"), "--steps", 2)
        self.hsearch("stop")
        for name in ("corpus", "base", "home/resident.log", "tiny-hare/__pycache__"):
            subprocess.run(["rm", "-rf", root / name], check=True)
        with tarfile.open(Path(__file__).with_name(f"format-{self._format}.tar.xz"), "w:xz") as archive:
            archive.add(root, ".")
