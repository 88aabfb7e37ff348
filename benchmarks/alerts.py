"""Standing queries on real logs and meetings, and what it costs to index a log. Everything runs as a user runs it."""

import itertools
import json
import random
import re
import shutil
import subprocess
import threading
import time
from collections import Counter

import common
import numpy as np
from common import HSEARCH, emptied, megabytes_of, report, started, using, wait_to_hear

from hare_cli.logs.records import fields_of

_QUERIES = "the database is failing", "someone is guessing passwords", "NoRouteToHostException"
_ALERT = "2027-01-01 10:00:00,000 ERROR could not connect to the database {}: connection refused, marker {}\n"
_PLACES = "orders billing stock users audit mail search reports archive ledger"


def _lines(path):
    return path.read_text(errors="replace").rstrip("\n").split("\n")


def _matches(*arguments, text=None):
    done = subprocess.run([HSEARCH, *map(str, arguments), "--json"], input=text, capture_output=True, text=True)
    assert done.returncode < 2, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def _endless(data, which="*"):
    """Yields the logs' lines over and over, a hundred of each log in turn, with other numbers each time."""
    logs = [_lines(path) for path in sorted((data / "logs").glob(f"{which}.log"))]
    rng = random.Random(0)
    while True:
        for start, log in itertools.product(range(0, max(map(len, logs)), 100), logs):
            text = "".join(line + "\n" for line in log[start : start + 100])
            yield re.sub(r"(?<![\d.:-])\d{4,6}(?![\d.:-])", lambda _: str(rng.randint(1000, 65000)), text)


def _write_log(path, data, megabytes):
    with path.open("w") as file:
        for text in itertools.takewhile(lambda _: file.tell() < megabytes * 1e6, _endless(data)):
            file.write(text)
    return path


def logs(data, work, *options, taught=False):
    """Scores each query's matches in a log that is sent whole. Lines that differ only in digits are one event."""
    scores = []
    alarms = []
    with using(emptied(work / "home")):
        for query in common.json_lines(data / "logs" / "queries.jsonl"):
            path = data / "logs" / f"{query['system']}.log"
            lines = _lines(path)
            true = set(query["lines"])
            like = ["--like", lines[min(true) - 1]] if taught and true else []
            found = _matches("tail", "-q", query["query"], *like, *options, text=path.read_text(errors="replace"))
            printed = {n for match in found for n in range(match["start_line"], match["end_line"] + 1)}
            wanted = {common.event_of(lines[n - 1]) for n in true}
            got = {common.event_of(lines[n - 1]) for n in printed - set(query["ignore_lines"])}
            if wanted:
                scores.append(2 * len(wanted & got) / (len(wanted) + len(got)))
            else:
                alarms.append(bool(got))
    title = ["Logs", *options]
    if taught:
        title.append("--like")
    caught = f"caught {np.count_nonzero(scores)}/{len(scores)}"
    report(
        " ".join(title),
        f"F1 {np.mean(scores):.2f}",
        caught,
        f"false alarms {sum(alarms)}/{len(alarms)}",
    )


def without_the_judge(data, work):
    logs(data, work, "--judge", "none")


def with_an_example(data, work):
    """Gives each query its first labelled line as an example. That line's event counts as caught."""
    logs(data, work, taught=True)


def meetings(data, work):
    """An item is found if any of its lines is printed. fit_acts.py gives this for meetings that were not fitted on."""
    found = {}
    printed = []
    with using(emptied(work / "home")):
        for query in common.json_lines(data / "meetings" / "queries.jsonl"):
            best = _matches("tail", data / "meetings" / f"{query['system']}.txt", "-q", query["query"], "-n", 20)
            printed.append(len(best))
            lines = {match["line"] for match in best}
            found.setdefault(query["kind"], []).extend(not lines.isdisjoint(item["lines"]) for item in query["items"])
    found["all"] = [is_found for of_a_kind in found.values() for is_found in of_a_kind]
    figures = (f"{kind} {np.mean(items):.2f} of {len(items)}" for kind, items in found.items())
    report("Meetings, recall of items", *figures, f"{np.mean(printed):.1f} lines printed")


def _delays(process):
    """Notes when each marker is printed, and counts all that is."""
    seen = {}
    counts = Counter()

    def read():
        for line in process.stdout:
            counts["matches"] += 1
            marker = re.search(r"marker (\d+)", line)
            if marker:
                seen.setdefault(int(marker[1]), time.perf_counter())  # It is printed again if it also matches later.

    threading.Thread(target=read, daemon=True).start()
    return seen, counts


def _spread(seen, sent):
    delays = [seen[n] - at for n, at in sent.items() if n in seen]
    figures = f"median {np.median(delays) * 1e3:.0f} ms", f"longest {max(delays) * 1e3:.0f} ms"
    return f"{len(delays)} of {len(sent)} alerts", *figures


def flood(data, work, which="Hadoop", rate=10_000, seconds=120):
    """The first 30 s, in which every template is new, are reported apart."""
    log = emptied(work / "flood") / "app.log"
    sent = {}
    memory = []
    pieces = itertools.cycle(list(itertools.islice(_endless(data, which), 3000)))
    queries = [part for query in _QUERIES for part in ("-q", query)]
    with (
        using(emptied(work / "home")) as client,
        log.open("w") as file,
        started("tail", log, "-w", "--json", *queries) as process,
    ):
        wait_to_hear(process, "following")
        seen, counts = _delays(process)
        pid = client.status().resident_pid
        start = time.perf_counter()
        for n in range(seconds * rate // 100):
            time.sleep(max(0, start + n * 100 / rate - time.perf_counter()))
            if n % (rate // 200) == 0:
                file.write(_ALERT.format("orders", n))
                sent[n] = time.perf_counter()
            print(next(pieces), end="", file=file, flush=True)
            if (n + 1) % (rate * seconds // 400) == 0:
                memory.append(f"{megabytes_of(process.pid, 'VmRSS'):.0f} + {megabytes_of(pid, 'VmRSS'):.0f}")
        written = seconds * rate / (time.perf_counter() - start)
        time.sleep(3)
        early = {n: at for n, at in sent.items() if at < start + 30}
        report(f"{written:,.0f} lines a second, {counts['matches']:,} matches, at first", *_spread(seen, early))
        report("From then on", *_spread(seen, {n: at for n, at in sent.items() if n not in early}))
        report("MB of the watch + the resident process, at each quarter", *memory)


def burst(data, work):
    """All eight logs' 900 templates come at 10,000 lines a second, with a code, a field and a failure every 0.1 s."""
    log = emptied(work / "burst") / "app.log"
    markers = {
        "a code": "2027-01-01 10:00:00,000 INFO sync {} got E4711X, marker {}\n",
        "a field": "2027-01-01 10:00:00,000 INFO GET /{} status=507, marker {}\n",
        "a judged query": _ALERT,
    }
    sent = {kind: {} for kind in markers}
    pieces = list(itertools.islice(_endless(data), 400))
    queries = [part for query in (*_QUERIES[:2], "E4711X", "status=507") for part in ("-q", query)]
    with using(emptied(work / "home")), log.open("w") as file:
        _matches("tail", "-q", _QUERIES[0], text=_ALERT.format("", 0))  # This loads the models.
        with started("tail", log, "-w", "--json", *queries) as process:
            wait_to_hear(process, "following")
            seen, _ = _delays(process)
            numbers = itertools.count()
            start = time.perf_counter()
            for n, piece in enumerate(pieces):
                time.sleep(max(0, start + n / 100 - time.perf_counter()))
                for kind, line in markers.items() if n % 10 == 0 else ():
                    number = next(numbers)
                    file.write(line.format("orders", number))
                    sent[kind][number] = time.perf_counter()
                print(piece, end="", file=file, flush=True)
            time.sleep(15)
    for kind, times in sent.items():
        report(f"In a burst of new templates, {kind}", *_spread(seen, times))


def large_log(data, work, megabytes=1000):
    """Times `events` on a day's log of the eight systems' messages. Indexing it takes long, and is kept in --work."""
    log = work / "large" / "app.log"
    if not log.exists():
        _write_a_day(emptied(log.parent) / log.name, data, megabytes)
    with using(work / "large-home") as client:
        report("Indexing it", f"{common.seconds(client.index, log):.0f} s")
        commands = {
            "a warm query": ["query", "NoRouteToHostException"],
            "events --since, the last hour": ["events", log, "--since", "23:00"],
            "events --since, all day": ["events", log, "--since", "2027-01-01"],
            "events --since --new": ["events", log, "--since", "23:00", "--new"],
            "events level>=error": ["events", log, "level>=error"],
            "events --around": ["events", log, "--around", "12:00"],
            "query errors --since": ["query", "errors", "--since", "12:00", "--until", "12:05"],
            "query in words": ["query", "someone logged in successfully"],
            "query level>=error": ["query", "level>=error"],
        }
        for name, arguments in commands.items():
            first = common.seconds(_matches, *arguments)
            report(name, f"{common.median_seconds(5, _matches, *arguments):.2f} s", f"at first {first:.2f} s")


def _write_a_day(path, data, megabytes):
    lines = [line for log in sorted((data / "logs").glob("*.log")) for line in _lines(log)]
    said = [f"{(fields.level or 'info').upper()} {fields.message}\n" for fields in map(fields_of, lines)]
    rng = random.Random(0)
    with path.open("w") as file:
        while (share := file.tell() / (megabytes * 1e6)) < 1:
            clock = time.strftime("%H:%M:%S", time.gmtime(share * 86400))
            start = rng.randrange(len(said))
            text = "".join(
                f"2027-01-01 {clock},{n:03} {message}" for n, message in enumerate(said[start : start + 100])
            )
            file.write(re.sub(r"(?<![\d.:,-])\d{4,6}(?![\d.:-])", lambda _: str(rng.randint(1000, 65000)), text))


def unindexed(data, work):
    """Each alert is of a new template, and so is put to the models, while the log is read and encoded."""
    log = _write_log(emptied(work / "unindexed") / "app.log", data, 100)
    sent = {}
    with using(emptied(work / "home")):
        _matches("tail", "-q", _QUERIES[0], text=_ALERT.format("", 0))
        start = time.perf_counter()
        with started("tail", log, "-w", "-q", _QUERIES[0]) as process:
            wait_to_hear(process, "following")
            ready = time.perf_counter() - start
            seen, _ = _delays(process)
            for n, places in zip(range(40), itertools.permutations(_PLACES.split(), 2), strict=False):
                with log.open("a") as file:
                    file.write(_ALERT.format(" ".join([*places, *["of", "it"] * (n % 7)]), n))
                sent[n] = time.perf_counter()
                time.sleep(1.5)
            report("On 100 MB that is being indexed", f"following after {ready:.1f} s", *_spread(seen, sent))


def encoding(data, work, megabytes=20):
    log = _write_log(emptied(work / "encoding") / "app.log", data, megabytes)
    with using(emptied(work / "home")) as client:
        client.index(shutil.copy(__file__, work / "encoding"))  # loads the model
        start = time.perf_counter()
        tokens = client.index(log).tokens_encoded
        rate = megabytes * 60 / (time.perf_counter() - start)
    report(f"Indexing a {megabytes} MB log", f"{rate:.1f} MB a minute", f"{tokens:,} tokens encoded")


def search(data, work):
    """Searches for each query within its log. A hit is right if its record has a labelled line."""
    folder = emptied(work / "search")
    ranks = []
    events = []
    for path in (data / "logs").glob("*.log"):
        shutil.copy(path, folder)
    with using(emptied(work / "home")) as client:
        client.index(folder)
        for query in filter(lambda query: query["lines"], common.json_lines(data / "logs" / "queries.jsonl")):
            path = folder / f"{query['system']}.log"
            lines = _lines(path)
            true = set(query["lines"])
            hits = [hit.location for hit in client.search(query["query"], path, per_file=10).hits]
            right = [true.intersection(range(at.start_line, at.end_line + 1)) for at in hits]
            ranks.append(next((1 / n for n, labelled in enumerate(right, 1) if labelled), 0))
            events.append(len({common.event_of(lines[at.line - 1]) for at in hits}) / len(hits))
    report(
        f"Searching logs, {len(ranks)} queries",
        f"right record first {ranks.count(1)}, in the first three {sum(rank > 0.3 for rank in ranks)}",
        f"MRR@10 {np.mean(ranks):.2f}",
        f"distinct events among the hits {np.mean(events):.0%}",
    )


if __name__ == "__main__":
    measures = [
        logs,
        without_the_judge,
        with_an_example,
        meetings,
        flood,
        burst,
        unindexed,
        encoding,
        search,
        large_log,
    ]
    common.main(__doc__, measures, "holds logs/ and meetings/: see docs/quality.md")
