"""What the benchmarks share: their arguments, their text, and ways to run hsearch."""

import argparse
import json
import lzma
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from itertools import chain, zip_longest
from pathlib import Path

from hare_cli.api import Hsearch
from hare_cli.types import Progress

HSEARCH = str(Path(sys.executable).with_name("hsearch"))
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
CORPUS_HELP = 'a folder of *.jsonl.xz files of {"text": ...} lines, 100 MB or more in all'


def main(description, measures, data_help=CORPUS_HELP):
    """Run the measures that the command line names, or all of them. Each takes the data and work folders."""
    by_name = {measure.__name__: measure for measure in measures}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help=data_help)
    parser.add_argument("measures", nargs="*", help=f"any of: {', '.join(by_name)}")
    parser.add_argument("--work", type=Path, help="keep slow-to-build indexes here between runs")
    arguments = parser.parse_args()
    with work_folder(arguments.work) as work:
        for name in arguments.measures or by_name:
            by_name[name](arguments.data, work)


@contextmanager
def work_folder(kept):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HSEARCH_CONFIG"] = os.devnull
        work = (kept or Path(scratch)).resolve()
        work.mkdir(parents=True, exist_ok=True)
        yield work


def report(what, *figures):
    print(f"{what}: {'; '.join(figures)}", flush=True)


def json_lines(path):
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def documents(data, megabytes, longest=None, english=True):
    """Texts from each of the corpus's files in turn, up to that many bytes in all. lang_* aren't English."""
    left = int(megabytes * 1e6)
    paths = [path for path in sorted(data.glob("*.jsonl.xz")) if not (english and path.name.startswith("lang_"))]
    for document in filter(None, chain.from_iterable(zip_longest(*map(json_lines, paths)))):
        text = document["text"][:longest].encode()[:left].decode(errors="ignore").rstrip() + "\n"
        yield text
        if (left := left - len(text.encode())) <= 0:
            return
    raise SystemExit(f"{data} has under {megabytes} MB of text")


def sentences(data, count):
    lines = (line.strip() for text in documents(data, 5) for line in text.splitlines())
    return [line for line, _ in zip((line for line in lines if 50 < len(line) < 130), range(count), strict=False)]


def event_of(line):
    """A log's lines that differ only in words with digits count as one event."""
    return tuple(word for word in re.split(r"[\s=,;()\[\]]+", line) if not re.search(r"\d", word))


def emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def write_files(folder, texts):
    emptied(folder)
    for n, text in enumerate(texts):
        (folder / str(n // 100)).mkdir(exist_ok=True)
        (folder / str(n // 100) / f"{n}.txt").write_text(text)
    return folder


@contextmanager
def using(home):
    """A home for the commands in this block, and a client of its resident process."""
    os.environ["HSEARCH_HOME"] = str(home)
    client = Hsearch()
    try:
        yield client
    finally:
        client.stop()


def index_text_alone(folder):
    """Index until all the text is committed and searchable by keyword, and stop as encoding begins."""

    class TextIsIn(Exception):
        pass

    def stop_at_encoding(event):
        if isinstance(event, Progress) and event.phase == "encoding":
            raise TextIsIn

    with suppress(TextIsIn):
        Hsearch(on_event=stop_at_encoding).index(folder)


def hsearch(*arguments):
    return subprocess.run([HSEARCH, *map(str, arguments)], check=True, capture_output=True, text=True).stdout


@contextmanager
def started(*arguments):
    pipe = subprocess.PIPE
    with subprocess.Popen([HSEARCH, *map(str, arguments)], stdout=pipe, stderr=pipe, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.communicate()


def wait_to_hear(process, words):
    if not any(words in line for line in process.stderr):
        raise SystemExit(f"hsearch ended without saying {words!r}")


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def median_seconds(runs, function, *arguments, **options):
    return statistics.median(seconds(function, *arguments, **options) for _ in range(runs))


def megabytes_of(pid, field="VmHWM"):
    """Peak resident memory, or with VmRSS, the present."""
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1000


def ten_megabytes(data, work):
    """A 10 MB file, and a copy of a home in which it is fully encoded. Building that takes minutes, once."""
    path, built = work / "ten" / "transcript.log", work / "ten-home"
    emptied(path.parent)
    path.write_text("".join(documents(data, 10)))
    with using(built) as client:
        if client.index(path).tokens_encoded:
            report("Peak memory, encoding a 10 MB file", f"{megabytes_of(client.status().resident_pid):.0f} MB")
    shutil.rmtree(work / "ten-copy", ignore_errors=True)
    return path, shutil.copytree(built, work / "ten-copy")
