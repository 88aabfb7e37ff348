"""Times each command, API call, MCP tool and key of `browse`, on folders of 0.2, 10 and 100 MB.

The resident process is running. A time is the median of three, after one run that isn't counted, and a query is new
each time. Calls that go through a whole log or rewrite the index are timed once, at their first run.
"""

import argparse
import asyncio
import itertools
import lzma
import os
import statistics
import subprocess
import threading
from pathlib import Path

import common
import mcp
from browse import drawn_by, screen
from sized_homes import MEGABYTES, built

from hare_cli.api import Like, StreamingEncoder

_RUNS = 3
_KEYS = {  # Each is followed by the key that undoes it.
    "a letter": ("e", "\x7f"),
    "Down, Up": ("\x1b[B", "\x1b[A"),
    "Page Down, Page Up": ("\x1b[6~", "\x1b[5~"),
    "Ctrl-O": ("\x0f", "\x1b"),
    "Ctrl-L": ("\x0c", "\x1b"),
    "Ctrl-Y": ("\x19", ""),
    "Ctrl-T": ("\x14", "\x1b"),
    "Ctrl-F": ("\x06", "\x1b"),
    "Ctrl-D": ("\x04", "\x1b"),
    "Ctrl-R": ("\x12", "\x12\x12\x12"),
    "Ctrl-G": ("\x07", "\x1b"),
    "Enter": ("\r", ""),
    "Ctrl-U, to the list of files": ("\x15", "history of the"),
}


class Inputs:
    """What the calls are made on. Whatever they change is in `scratch`, which is indexed beside the folder."""

    def __init__(self, place, data, work):
        self.place = place
        self.scratch = common.emptied(work / "scratch")
        self.elsewhere = common.emptied(work / "elsewhere")
        with lzma.open(data / "queries.txt.xz", "rt") as lines:
            queries = [line.strip().replace('"', "") for line in itertools.islice(lines, 333, None, 211)]
        self._queries = itertools.cycle(queries)
        self._numbers = itertools.count()

    def query(self):
        return next(self._queries)

    def name(self):
        return f"n{next(self._numbers)}"

    def new_note(self):
        path = self.scratch / f"{self.name()}.txt"
        path.write_text(f"{self.query()}\n")
        return path

    def grown_log(self):
        with (self.scratch / "live.log").open("a") as log:
            log.write(f"2026-01-05 18:06:00 ERROR order {self.name()} was lost\n")
        return self.scratch / "live.log"


def median(call, prepare=lambda: None):
    """`call` is given what `prepare` returns, if that is anything. Only `call` is timed."""
    times = []
    for _ in range(1 + _RUNS):
        prepared = prepare()
        times.append(common.seconds(call) if prepared is None else common.seconds(call, prepared))
    return statistics.median(times[1:])


def run(*arguments):
    done = subprocess.run([common.HSEARCH, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr  # 1 says that nothing was found.


def commands(client, given):
    place = given.place
    fixed = {
        "index, with nothing changed": ["index"],
        "query --like": ["query", "--like", place.note],
        "query --lines, a phrase": ["query", '"the following year"', "--lines"],
        "query --lines --regex": ["query", "--regex", r"\b[A-Z]{3}-\d{4}\b", "--lines"],
        "query --regex": ["query", "--regex", r"\b[A-Z]{3}-\d{4}\b"],
        "query, by sender and time": ["query", "the report Anna sent last March"],
        "query, of a log": ["query", "the connection failed", place.log],
        "list -n 20": ["list", "-n", 20],
        "list, of everything": ["list"],
        "list from:anna": ["list", "from:anna"],
        "read, a note": ["read", place.note],
        "read, the mailbox": ["read", place.folder / "inbox.mbox"],
        "read --vtt": ["read", place.folder / "memo.opus", "--vtt"],
        "events": ["events", place.log],
        "events --timeline": ["events", place.log, "--timeline", "-n", 50],
        "alert list": ["alert", "list"],
        "alert history": ["alert", "history"],
        "status": ["status"],
        "status PATH": ["status", place.note],
        "service status": ["service", "status"],
        "mcp --print-config": ["mcp", "--print-config"],
        "completions": ["completions", "zsh"],
    }
    yield "query", median(lambda: run("query", given.query()))
    yield "query --no-rerank", median(lambda: run("query", given.query(), "--no-rerank"))
    yield "query --mode keyword", median(lambda: run("query", given.query(), "--mode", "keyword"))
    yield "query --save", median(lambda: run("query", "from:anna report", "-n", 1, "--save", given.elsewhere))
    for name, arguments in fixed.items():
        yield name, median(lambda arguments=arguments: run(*arguments))
    yield "tail -q, a field", common.seconds(run, "tail", place.log, "-q", "level>=error")
    yield "tail -q, in words", common.seconds(run, "tail", place.log, "-q", "the connection failed")
    yield "index, with a new note", median(lambda _: run("index"), given.new_note)
    yield "query, with a new note", median(lambda _: run("query", given.query(), "--no-rerank"), given.new_note)
    yield "tail, with a new line", median(lambda log: run("tail", log), given.grown_log)
    yield "alert add", median(lambda: run("alert", "add", given.name(), place.log, "-q", "E4711"))
    yield "alert remove", median(lambda name: run("alert", "remove", name), lambda: client.alerts()[0].alert.name)
    _indexed_note(client, given).write_text("Other words.\n")
    yield "index, with a rewritten note", common.seconds(run, "index")
    yield "forget", common.seconds(run, "forget", _indexed_note(client, given))
    steps = ["--from", "hare-mini", "--steps", 1]
    yield "train, a step a stage", common.seconds(run, "train", place.folder, "--out", given.elsewhere / "a", *steps)
    yield "stop", median(lambda _: run("stop"), client.status)
    yield "query, with no resident process", median(lambda _: run("query", given.query(), "--no-rerank"), client.stop)


def _indexed_note(client, given):
    client.index(note := given.new_note())
    return note


def api(client, given):
    place = given.place
    hits = client.search("the history of the city").hits
    attachment = client.items(query="name:report-3.txt").items[0]
    calls = {
        "search": lambda: client.search(given.query()),
        "search, typing": lambda: client.search(given.query()[:14], typing=True, fresh=False, rerank=False),
        "search, Like": lambda: client.search(Like(str(place.note))),
        "items": lambda: client.items(limit=100),
        "items, by name": lambda: client.items(query="rprt1", by_name=True, limit=100),
        "items_of": lambda: client.items_of(hits),
        "lines": lambda: list(client.lines('"the following year"')),
        "events": lambda: client.events(place.log),
        "timeline": lambda: client.timeline(place.log, limit=50),
        "pulse": client.pulse,
        "around": lambda: client.around(hits[0]),
        "facets": client.facets,
        "locate": lambda: client.locate(place.note),
        "read": lambda: client.read(place.note),
        "read, a message": lambda: client.read(place.folder / "inbox.mbox", member="message 3"),
        "text": lambda: list(client.text(place.log)),
        "subtitles": lambda: list(client.subtitles(place.folder / "memo.opus")),
        "thumbnail": lambda: client.thumbnail(place.folder / "picture.jpg", 80, 60),
        "save": lambda: client.save(attachment, given.elsewhere),
        "save_all": lambda: client.save_all(hits, given.elsewhere),
        "openable": lambda: client.openable(attachment),
        "links": lambda: client.links([hit.location for hit in hits]),
        "index, with nothing changed": client.index,
        "status": client.status,
        "status_of": lambda: client.status_of(place.note),
        "watch, until it has caught up": lambda: _first_of(client.watch()),
        "follow, until its first match": lambda: _first_of(
            client.follow(place.log, queries='"error"', from_start=True)
        ),
        "keep and tail, a note": lambda: _kept(client, place.note),
        "add_alert": lambda: client.add_alert(given.name(), given.scratch, queries="level>=error"),
        "alerts": client.alerts,
        "StreamingEncoder, a note": lambda: StreamingEncoder().feed(place.note.read_text()),
    }
    for name, call in calls.items():
        yield name, median(call)
    yield "tail", median(client.tail, given.grown_log)
    yield "run_alerts, until a firing", median(lambda _: _run_until_a_firing(client), given.grown_log)
    yield "alert_history", median(client.alert_history)
    yield "mark_wrong", common.seconds(client.mark_wrong, client.alert_history()[0].id)
    yield "remove_alert", median(client.remove_alert, lambda: client.alerts()[0].alert.name)
    yield "filter, the log", common.seconds(_filtered, client, place.log)
    yield "forget", common.seconds(client.forget, _indexed_note(client, given))


def _first_of(running):
    with running:
        next(running)


def _filtered(client, path):
    with path.open("rb") as source:
        list(client.filter(source, queries="E4711"))


def _kept(client, path):
    with path.open("rb") as source:
        client.tail(client.keep("kept", source))


def _run_until_a_firing(client):
    fired = threading.Event()
    with client.run_alerts(lambda alert, firing: fired.set()):
        assert fired.wait(60)


def tools(client, given):
    calls = {
        "search": lambda: {"query": given.query()},
        "lines": lambda: {"query": '"the following year"'},
        "list": lambda: {"query": "from:anna"},
        "read": lambda: {"path": str(given.place.note)},
        "events": lambda: {"paths": [str(given.place.log)]},
        "status": dict,
    }
    server = mcp.StdioServerParameters(command=common.HSEARCH, args=["mcp"], env=dict(os.environ))

    async def time_them():
        clock = asyncio.get_running_loop().time
        rows = []
        async with mcp.Client(server) as session:
            for name, arguments in calls.items():
                times = []
                for _ in range(1 + _RUNS):
                    start = clock()
                    result = await session.call_tool(name, arguments())
                    times.append(clock() - start)
                    assert not result.is_error, result.content
                rows.append((name, statistics.median(times[1:])))
        return rows

    return asyncio.run(time_them())


def keys(client, given):
    """A key is timed until the screen stops changing. The close reading that follows a pause is turned off."""
    (given.elsewhere / "config.toml").write_text("close-reading = false")
    environment = {**os.environ, "HSEARCH_CONFIG": str(given.elsewhere / "config.toml"), "VISUAL": "true"}
    client.stop()
    subprocess.run([common.HSEARCH, "query", "warm up", "--all"], env=environment, check=True, capture_output=True)
    with screen(environment=environment) as terminal:
        yield "opening", drawn_by(terminal, 2.5)
        os.write(terminal, b"history of the")
        drawn_by(terminal, 1.5)
        for name, (key, undoing) in _KEYS.items():
            times = []
            for _ in range(_RUNS):
                os.write(terminal, key.encode())
                times.append(drawn_by(terminal, 0.45))
                os.write(terminal, undoing.encode())
                drawn_by(terminal, 0.45 if undoing else 0)
            yield name, statistics.median(times)
    client.stop()


def main():
    groups = {group.__name__: group for group in (commands, api, tools, keys)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"{common.CORPUS_HELP}, logs_mixed.jsonl.xz and queries.txt.xz")
    parser.add_argument("--groups", nargs="+", choices=groups, default=list(groups))
    parser.add_argument("--sizes", nargs="+", choices=MEGABYTES, default=list(MEGABYTES))
    parser.add_argument("--work", type=Path, help="keep the indexes here between runs")
    arguments = parser.parse_args()
    table = {}
    with common.work_folder(arguments.work) as work:
        for size in arguments.sizes:
            given = Inputs(built(size, arguments.data, work), arguments.data, work)
            with common.using(given.place.home) as client:
                client.index(given.scratch)
                for group in arguments.groups:
                    for name, seconds in groups[group](client, given):
                        table.setdefault((group, name), []).append(seconds)
                        common.report(f"{size}, {group}, {name}", f"{seconds * 1e3:.0f} ms")
    print(f"\n| Milliseconds | | {' | '.join(arguments.sizes)} |")
    for (group, name), times in table.items():
        print(f"| {group} | {name} | {' | '.join(f'{seconds * 1e3:,.0f}' for seconds in times)} |")


if __name__ == "__main__":
    main()
