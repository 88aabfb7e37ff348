"""Compares the PDF reader with poppler's pdftotext on a folder of PDFs: the words, their order, and the CPU time."""

import argparse
import re
import resource
import subprocess
import sys
import time
import unicodedata
from collections import Counter
from pathlib import Path

from hare_cli.text.formats import pdf
from hare_cli.text.formats.results import Given, Part

RUN = 5  # words
LEAST_WORDS = 0.99
LEAST_RUNS = 0.97
MOST_TIME = 2


def words_of(text: str) -> list[str]:
    """Return runs of letters and digits, without case or accents.

    Hyphens inside words are dropped, since pdftotext drops every one that ends a line, even in "third-party".
    """
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold())).replace("\u0131", "i")
    text = re.sub(r"(?<=\w)[-\xad\u2010]\n?(?=\w)", "", text)
    return re.findall(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+", text)


def runs_of(words: list[str]) -> list[tuple[str, ...]]:
    return [tuple(words[start : start + RUN]) for start in range(len(words) - RUN + 1)]


def is_prose(block: str) -> bool:
    """Say whether one of pdftotext's blocks is a column's running text, and no table or formula.

    pdftotext reads many tables downwards, where we keep their rows, and a formula has no one order. So most of the
    block must be plain words of three letters or more, with at least four of them to a line.
    """
    plain = re.findall(r"(?<!\S)[^\W\d_][^\W\dA-Z_]{2,}[.,;:]?(?!\S)|[\u3040-\u9fff]", block)
    lines = block.strip().count("\n") + 1
    return len(plain) >= 4 * lines and 2 * len(plain) >= len(words_of(block))


def read_by_pdftotext(path: Path) -> tuple[str, float]:
    """Return the text, in which a blank line ends each block of a column, and the CPU seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    text = subprocess.run(["pdftotext", "-q", path, "-"], capture_output=True, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return text.decode(errors="replace"), after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def read_by_hsearch(path: Path) -> tuple[str, float]:
    """Return the text, without OCR, and the CPU seconds."""
    start = time.process_time()
    parts = list(pdf.parts(path.read_bytes(), Given("pdf", True, lambda *_: "")))
    return "\n".join(part.text for part in parts if isinstance(part, Part)), time.process_time() - start


def compare(theirs: str, ours: str) -> Counter[str]:
    """Count pdftotext's words and its runs within a block, and how many of each are in our text of the file."""
    our_words = words_of(ours)
    known_words = set(our_words)
    known_runs = set(runs_of(our_words))
    counts: Counter[str] = Counter()
    for block in re.split(r"\n\n|\f", theirs):
        words = words_of(block)
        runs = runs_of(words)
        counts["words"] += len(words)
        counts["words found"] += sum(word in known_words for word in words)
        for kind in ("runs", "runs in prose") if is_prose(block) else ("runs",):
            counts[kind] += len(runs)
            counts[f"{kind} found"] += sum(run in known_runs for run in runs)
    return counts


def share(counts: Counter[str], what: str) -> float:
    return counts[f"{what} found"] / counts[what] if counts[what] else 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--each", action="store_true", help="also give each file's figures")
    arguments = parser.parse_args()
    paths = sorted(path for path in arguments.folder.rglob("*") if path.suffix.lower() == ".pdf")
    if not paths:
        parser.error(f"{arguments.folder} has no PDFs")

    total: Counter[str] = Counter()
    their_seconds = our_seconds = 0.0
    for path in paths:
        theirs, seconds = read_by_pdftotext(path)
        their_seconds += seconds
        ours, seconds = read_by_hsearch(path)
        our_seconds += seconds
        counts = compare(theirs, ours)
        total += counts
        if arguments.each:
            print(
                f"{share(counts, 'words'):7.2%} {share(counts, 'runs in prose'):7.2%} {counts['words']:7} {path.name}"
            )

    ratio = our_seconds / their_seconds
    print(f"{len(paths)} files, {total['words']:,} words")
    print(f"Words found: {share(total, 'words'):.2%}")
    print(f"Runs of {RUN} words, in prose: {share(total, 'runs in prose'):.2%} of {total['runs in prose']:,}")
    print(f"The same with tables, formulas and all else: {share(total, 'runs'):.2%} of {total['runs']:,}")
    print(f"CPU time: {our_seconds:.1f} s, {ratio:.2f} times pdftotext's")
    return (
        0
        if share(total, "words") >= LEAST_WORDS and share(total, "runs in prose") >= LEAST_RUNS and ratio <= MOST_TIME
        else 1
    )


if __name__ == "__main__":
    sys.exit(main())
