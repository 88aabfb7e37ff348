"""How often ordinary text is masked by mistake, and what masking costs."""

import os
import time

import common
from common import json_lines, report
from indexing import until_searchable

from hare_cli.text.secrets.masks import mask
from hare_cli.text.secrets.whole_files import holds_only_secrets


def mistakes(data, work):
    """Every masked line counts as a mistake, though some are a manual's example of a password. SHOW=1 prints them."""
    totals = [0, 0, 0, 0]
    for path in sorted(data.glob("*.jsonl.xz")):
        counts = [0, 0, 0, 0]
        for text in (document["text"] for document in json_lines(path)):
            pairs = list(zip(text.split("\n"), mask(text)[0].split("\n"), strict=True))
            changed = [pair for pair in pairs if pair[0] != pair[1]]
            skipped = holds_only_secrets("a.txt", text[:8192], len(text) <= 8192)
            counts = [a + b for a, b in zip(counts, (len(changed), len(pairs), skipped, 1), strict=True)]
            for before, after in changed if os.environ.get("SHOW") else ():
                at = next(n for n, (a, b) in enumerate(zip(before + "\n", after, strict=False)) if a != b)
                print(f"    {before[max(0, at - 50) : at]}▶{before[at : at + 50]}")
        totals = [a + b for a, b in zip(totals, counts, strict=True)]
        if counts[0] or counts[2]:
            report(path.name, "{:,} of {:,} lines masked; {:,} of {:,} documents skipped".format(*counts))
    report("In all", "{:,} of {:,} lines masked; {:,} of {:,} documents skipped".format(*totals))


def speed(data, work):
    """Masking by itself, against all that it takes until the same text is searchable by keyword."""
    logs = {
        "with a token on each line": "12:00:01 GET /items/{0}?access_token=a9F{0:08x}Qz7Lm2Pw 200 the end\n",
        "that says password on each line": "12:00 sshd[{0}]: Failed password for root from 10.0.0.7 on the gateway\n",
    }
    kinds = {"100 MB of the corpus": list(common.documents(data, 100))}
    kinds |= {f"A 20 MB log {what}": ["".join(map(line.format, range(250_000)))] for what, line in logs.items()}
    for what, texts in kinds.items():
        start = time.process_time()
        for text in texts:
            mask(text)
            holds_only_secrets("a.txt", text[:8192], len(text) <= 8192)
        masking = time.process_time() - start
        whole = until_searchable(work, common.write_files(work / "masking", texts), what)
        report("    of which masking", f"{masking:.1f} s", f"{masking / whole:.0%}")


if __name__ == "__main__":
    common.main(__doc__, [mistakes, speed])
