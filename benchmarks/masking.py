"""How often ordinary text is masked by mistake, and what masking costs."""

import os
import tarfile
import time
from collections import Counter
from contextlib import suppress

import common
from common import json_lines, report
from indexing import until_searchable

from hare_cli.files.secret_names import has_secret_name
from hare_cli.text.secrets.masks import mask, mask_name
from hare_cli.text.secrets.whole_files import holds_only_secrets


def mistakes(data, work):
    """Count each masked line as a mistake, though some are a manual's example of a password. SHOW=1 prints them.

    The folder may be the corpus, or may hold collections of files, each as `docs.tar.xz`.
    """
    totals = Counter()
    for path in sorted([*data.glob("*.jsonl.xz"), *data.rglob("docs.tar.xz")]):
        counts = Counter()
        for name, text in named_texts(path):
            counts.update(mistakes_in(name, text))
        totals.update(counts)
        if counts["masked"] or counts["skipped"] or counts["renamed"]:
            report_mistakes(path.relative_to(data), counts)
    report_mistakes("In all", totals)


def named_texts(path):
    """Give each document's name and text. The corpus has no names, and files that aren't UTF-8 are left out."""
    if path.name.endswith(".jsonl.xz"):
        yield from (("a.txt", document["text"]) for document in json_lines(path))
        return
    with tarfile.open(path) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            with suppress(UnicodeDecodeError):
                yield member.name, archive.extractfile(member).read().decode().replace("\r\n", "\n")


def mistakes_in(name, text):
    lines = text.split("\n")
    changed = [pair for pair in zip(lines, mask(text)[0].split("\n"), strict=True) if pair[0] != pair[1]]
    counts = Counter(documents=1, lines=len(lines), masked=len(changed))
    if has_secret_name(name) or holds_only_secrets(name, text[:8192], len(text) <= 8192):
        counts["skipped"] = 1
        show(f"skipped: {name}")
    if mask_name(name) != name:
        counts["renamed"] = 1
        show(f"masked name: {name}")
    for before, after in changed:
        at = next(n for n, (old, new) in enumerate(zip(before + "\n", after, strict=False)) if old != new)
        show(f"{before[max(0, at - 60) : at]}▶{before[at : at + 50]}")
    return counts


def show(text):
    if os.environ.get("SHOW"):
        print(f"    {text}")


def report_mistakes(what, counts):
    report(
        what,
        f"{counts['masked']:,} of {counts['lines']:,} lines masked",
        f"{counts['skipped']:,} of {counts['documents']:,} documents skipped",
        f"{counts['renamed']:,} names masked",
    )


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
