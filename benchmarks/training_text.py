"""Unpacks the text that the shipped pooling was trained on, as a folder for `hsearch train`."""

import argparse
import random
from pathlib import Path

from common import json_lines

# Megabytes, by the start of a file's name. Speech, where context matters most, gets over a third.
MIX = {
    "podcasts": 6.5,
    "switchboard": 0.4,
    "speeches": 0.5,
    "fiction": 3,
    "wikipedia": 2,
    "openstax": 1.5,
    "medquad": 1,
    "reviews": 0.5,
    "docs": 0.35,
    "markdown": 0.3,
    "legal": 0.2,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="see docs/model-card.md")
    parser.add_argument("out", type=Path, help="a new folder")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True)
    for path in sorted(arguments.corpus.glob("*.jsonl.xz")):
        name, documents = path.name.split(".")[0], list(json_lines(path))
        random.Random(0).shuffle(documents)
        room = MIX[name.split("_")[0]] * 1e6
        for n, document in enumerate(documents):
            text = f"{document['title']}\n{document['text']}"[:30_000]
            if (room := room - (arguments.out / f"{name}-{n}.txt").write_text(text, "utf-8")) < 0:
                break
