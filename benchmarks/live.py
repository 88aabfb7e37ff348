"""Latency and upkeep while files grow and folders are watched."""

import itertools
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import common
import numpy as np
from common import documents, emptied, hsearch, median_seconds, megabytes_of, report, started, using, wait_to_hear


def _append(path, line):
    with path.open("a") as file:
        print(line, file=file)


def _spread(times):
    return f"median {np.median(times) * 1e3:.0f} ms", f"p99 {np.percentile(times, 99) * 1e3:.0f} ms"


def _cpu_seconds(*pids):
    ticks = sum(int(n) for pid in pids for n in Path(f"/proc/{pid}/stat").read_text().split()[13:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def _until_found(client, word):
    """By keyword, and with every vector done. A correction would have found an earlier word."""
    while not (answer := client.search(word, mode="keyword", limit=1)).hits or answer.waiting or answer.corrections:
        time.sleep(0.02)


def _settled(client, questions):
    """Those of the questions that the default search answers with no close reading."""
    return [question for question in questions if not any(hit.sentence for hit in client.search(question).hits)]


def query(data, work):
    questions = itertools.cycle(line[:50] for line in common.sentences(data, 50))

    def timed(*options):
        return median_seconds(30, lambda: hsearch("query", *options, "--", next(questions)))

    with using(common.ten_megabytes(data, work)[1]) as client:
        hsearch("query", "--rerank", "warm up")
        peer = median_seconds(30, subprocess.run, [sys.executable, "-c", "import typer"])
        warm = timed("--no-rerank")
        passages = client.status().counts.chunks
        report(f"Warm query, {passages:,} chunks", f"{warm * 1e3:.0f} ms", f"{warm / peer:.1f} x import typer")
        closely = timed("--rerank")
        report("Read closely", f"{closely * 1e3:.0f} ms", f"{closely / warm:.2f} x that")
        settled = itertools.cycle(_settled(client, itertools.islice(questions, 50)))
        skipped, unread = (
            median_seconds(30, lambda options=options: hsearch("query", *options, "--", next(settled)))
            for options in ([], ["--no-rerank"])
        )
        report("Needing no close reading", f"{skipped * 1e3:.0f} ms", f"{skipped / unread:.2f} x with --no-rerank")
        with started("index", common.write_files(work / "bulk", (text.upper() for text in documents(data, 2)))):
            while not 0 < (counts := client.status().counts).chunks_waiting < counts.chunks - passages:
                time.sleep(0.5)
            busy = timed("--no-rerank")
        report("During bulk indexing", f"{busy * 1e3:.0f} ms", f"{busy / peer:.1f} x import typer")


def latency(data, work):
    large, home = common.ten_megabytes(data, work)
    small, rng = large.with_name("small.log"), random.Random(0)
    small.write_bytes(large.read_bytes()[:100_000].rpartition(b"\n")[0] + b"\n")
    with using(home) as client:
        hsearch("tail", small)
        for n, (path, name) in enumerate(((small, "0.1 MB"), (large, "10 MB"))):
            printed, found = [], []
            with started("tail", path, "--watch", "-q", "anything", "--threshold", -1, "--json") as process:
                wait_to_hear(process, "following")
                for number, line in enumerate(common.sentences(data, 150)):
                    start, word = (
                        time.perf_counter(),
                        f"marker{'ab'[n]}{''.join(chr(97 + int(d)) for d in str(number))}",
                    )
                    _append(path, f"{line} {word}")
                    while word not in json.loads(process.stdout.readline())["text"]:
                        pass
                    printed.append(time.perf_counter() - start)
                    _until_found(client, word)
                    found.append(time.perf_counter() - start)
                    time.sleep(rng.uniform(0, 0.2))
            report(f"Append to {name} until a standing query prints it", *_spread(printed))
            report(f"Append to {name} until a query finds it, vector and all", *_spread(found))


def streams(data, work):
    folder, lines = emptied(work / "streams"), common.sentences(data, 1200)
    logs = [folder / f"{n}.log" for n in range(50)]
    for n, log in enumerate(logs):
        log.write_text("\n".join(lines[n * 18 : n * 18 + 18]) + "\n")
    with using(emptied(work / "home")) as client:
        hsearch("tail", *logs)
        pid, lags = client.status().resident_pid, []
        with started("tail", *logs, "--watch", "-q", "the database is failing") as process:
            wait_to_hear(process, "following")
            _append(logs[0], "ERROR the database is failing")
            process.stdout.readline()  # The models are loaded only once following has begun.
            start, cpu = time.perf_counter(), _cpu_seconds(pid)
            for n, line in enumerate(lines[900:1100]):
                time.sleep(max(0, start + n / 5 - time.perf_counter()))
                _append(logs[n % 50], f"{line} marker{n}")
                if n % 5 == 4:
                    _until_found(client, f'"marker{n}"')
                    lags.append(time.perf_counter() - start - n / 5)
            load = (_cpu_seconds(pid) - cpu) / (time.perf_counter() - start)
    report("50 streams, a line each every 10 s", f"longest lag {max(lags) * 1e3:.0f} ms", f"{load:.0%} of one core")


def appends(data, work):
    log, memory = emptied(work / "appends") / "app.log", []
    log.touch()

    def measure(client):
        client.search("warm up")
        status = client.status()
        return status.index.disk_bytes, median_seconds(
            50, client.search, "what did we decide about the battery", rerank=False
        )

    with using(emptied(work / "home")) as client, started("tail", log, "--watch", "--json") as process:
        wait_to_hear(process, "following")
        process.stdout.readline()
        for n, line in enumerate(common.sentences(data, 2000), 1):
            _append(log, line)
            process.stdout.readline()  # Each append gets commits of its own.
            if n % 500 == 0:
                memory.append(f"{megabytes_of(client.status().resident_pid, 'VmRSS'):.0f}")
        time.sleep(4)  # Upkeep comes after two quiet seconds.
        grown = measure(client)
    with using(emptied(work / "home")) as client:
        hsearch("tail", log)
        fresh = measure(client)
    ratios = (
        f"{name} {a / b:.2f} x a fresh build's" for name, a, b in zip(("disk", "query time"), grown, fresh, strict=True)
    )
    report("After 2,000 appends", *ratios, f"memory every 500: {', '.join(memory)} MB")


def idle(data, work):
    folder = common.write_files(work / "idle", [""] * 10_000)
    with using(emptied(work / "home")) as client, started("index", folder, "--watch") as process:
        wait_to_hear(process, "watching")
        pids = client.status().resident_pid, process.pid
        time.sleep(5)
        before = _cpu_seconds(*pids)
        time.sleep(65)  # two timed rescans
        report("An idle watch on 10,000 files", f"{(_cpu_seconds(*pids) - before) / 65:.2%} of a core")


def courtesy(data, work):
    """How much slower a job that wants every core runs, while a folder is being encoded."""
    folder, spin = common.write_files(work / "courtesy", documents(data, 3)), "for _ in range(3 * 10**8): pass"

    def job():
        for process in [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(os.cpu_count())]:
            process.wait()

    alone = common.seconds(job)
    for name, flags in {"`index`": [], "a watch": ["--watch"]}.items():
        with using(emptied(work / "home")) as client, started("index", folder, *flags):
            while not (client.home.index_folders() and 0 < (pulse := client.pulse()).waiting < pulse.chunks):
                time.sleep(1)
            report(f"A job on every core, beside {name}", f"{common.seconds(job) / alone:.2f} x its time alone")


if __name__ == "__main__":
    common.main(__doc__, [query, latency, streams, appends, idle, courtesy])
