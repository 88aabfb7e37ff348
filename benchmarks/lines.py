"""Compares `query --lines` with ripgrep, line for line and by the clock.

    python benchmarks/lines.py FOLDER [FOLDER...] --work WORK

The folders are copied, and any docs.tar.xz in them is unpacked. Phrases and patterns are made from lines that are drawn
at random. A difference doesn't count if hsearch has masked a secret on that line.
"""

import argparse
import random
import re
import shutil
import statistics
import subprocess
import tarfile
from pathlib import Path

from common import emptied, hsearch, median_seconds, report, using, work_folder

EACH = 100  # phrases, and as many patterns
RARE = 5  # A query is rare if no more lines than this match it.
TIMED = 10
NO_LETTER = r"[^\pL\pN\pM]"
TYPESET_ALIKE = ("[-‐‑–]", "['’‘ʼ]")  # To a phrase, these dashes are one character, and so are these apostrophes.


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--work", type=Path, help="keep the index here between runs")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with work_folder(arguments.work) as work, using(work / "lines-home") as client:
        files = work / "lines"
        if not files.exists():
            copy(arguments.folders, emptied(files))
        client.index(files)
        rng = random.Random(arguments.seed)
        texts = [path.read_text(errors="replace").split("\n") for path in sorted(files.rglob("*")) if path.is_file()]
        lines = [line for text in texts for line in text if len(line.split()) > 3]
        for name, make in (("phrases", phrase_from), ("patterns", pattern_from)):
            queries = [make(rng.choice(lines), rng) for _ in range(EACH)]
            rare = compare(name, queries, client, files)
            time_rare(name, rare[:TIMED], client, files)


def copy(folders, files):
    for folder in folders:
        shutil.copytree(folder, files / folder.name)
    for archive in list(files.rglob("docs.tar.xz")):
        with tarfile.open(archive) as packed:
            packed.extractall(archive.parent, filter="data")
        archive.unlink()


def escaped(text):
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


def some_words(line, rng):
    words = line.split()
    start = rng.randrange(len(words) - 1)
    return words[start : start + rng.randint(1, 4)]


def phrase_from(line, rng):
    """Return a phrase for hsearch, and the pattern that asks ripgrep for the same: whole words, in any case."""
    words = some_words(re.sub('["“”„]', " ", line) + " a b", rng)
    before = f"(?:^|{NO_LETTER})" if words[0][0].isalnum() else ""
    after = f"(?:$|{NO_LETTER})" if words[-1][-1].isalnum() else ""
    between = r"\s+"
    body = between.join(map(escaped, words))
    for alike in TYPESET_ALIKE:
        body = re.sub(alike, alike, body)
    return {"text": f'"{" ".join(words)}"'}, f"(?i){before}{body}{after}"


def pattern_from(line, rng):
    """Return a pattern, for hsearch and for ripgrep. It has no class such as \\w, which RE2 keeps to ASCII."""
    words = [escaped(word) for word in some_words(line, rng)]
    pattern = rng.choice(
        [
            re.sub("[0-9]+", "[0-9]+", " ".join(words)),
            f"{words[0]}.*{words[-1]}",
            f"^{escaped(line[: rng.randint(3, 20)])}",
            f"{escaped(line.rstrip()[-rng.randint(3, 20) :])}$",
            f"(?i){' +'.join(words)}",
            f"({words[0]}|{words[-1]}) [A-Za-z]{{3,6}}[,.:]",
        ]
    )
    return {"text": "", "regex": pattern}, pattern


def ripgrep(pattern, files):
    command = ["rg", "--no-config", "--crlf", "--null", "--line-number", "--regexp", pattern, str(files)]
    output = subprocess.run(command, capture_output=True, check=False).stdout.decode(errors="replace")
    rows = (re.fullmatch(r"(.*?)\0(\d+):(.*?)\r?", row, re.DOTALL) for row in output.split("\n")[:-1])
    return {(row[1], int(row[2])): row[3].removeprefix("\ufeff") for row in rows}


def compare(name, queries, client, files):
    """Print each query on which the two differ, and return the rare ones."""
    agreeing = total = masked = 0
    rare = []
    for query, pattern in queries:
        theirs = ripgrep(pattern, files)
        ours = {(line.location.path, line.location.line): line.text for line in client.lines(**query)}
        differing = [place for place in sorted({*ours, *theirs}) if ours.get(place) != theirs.get(place)]
        wrong = [(path, line) for path, line in differing if not is_masked(client, path, line)]
        total += len(theirs)
        masked += len(differing) - len(wrong)
        if wrong:
            path, line = wrong[0]
            print(f"{query}: {len(wrong)} of {len(theirs)} differ, as {path}:{line}")
            print(f"    ripgrep {theirs.get(wrong[0])!r:.200}\n    hsearch {ours.get(wrong[0])!r:.200}")
        else:
            agreeing += 1
        if 0 < len(theirs) <= RARE:
            rare.append((query, pattern))
    report(name, f"{agreeing} of {len(queries)} agree", f"{total:,} lines", f"{masked:,} differ by a mask")
    return rare


def is_masked(client, path, line):
    return client.status_of(path).state == "indexed" and "[masked]" in client.read(path, line, line).text


def time_rare(name, queries, client, files):
    def median_ms(function):
        return 1000 * statistics.median(median_seconds(3, function, *pair) for pair in queries)

    def arguments_of(query):
        return ["--regex", query["regex"]] if "regex" in query else ["--", query["text"]]

    words = iter([f"{first} {second}" for first in range(99) for second in ("connection lost", "a walk in the rain")])
    figures = {
        "--lines": median_ms(lambda query, _: hsearch("query", "--lines", *arguments_of(query))),
        "a warm query": median_ms(lambda *_: hsearch("query", "--all", f"why was there {next(words)}")),
        "ripgrep": median_ms(lambda _, pattern: ripgrep(pattern, files)),
        "lines() in Python": median_ms(lambda query, _: list(client.lines(**query))),
        "search() in Python": median_ms(lambda *_: client.search(f"why was there {next(words)}")),
    }
    report(f"rare {name}", *(f"{what} {milliseconds:.0f} ms" for what, milliseconds in figures.items()))


if __name__ == "__main__":
    main()
