"""Ways to drive hsearch, in this process and as a command, and text to feed it."""

import ctypes
import json
import os
import queue
import random
import shutil
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import lancedb
import msgspec
import numpy as np

from hare_cli.api import Hsearch
from hare_cli.engines.protocol import WHOLE, WINDOWS
from hare_cli.engines.spec import EngineChoice
from hare_cli.errors import Cancelled
from hare_cli.files.git import git_environment
from hare_cli.ingest.changes import find_changes
from hare_cli.ingest.queue import TaskQueue
from hare_cli.ingest.reading import Reader
from hare_cli.ingest.refresh import take_in
from hare_cli.operations.calls import ForgetCall, IndexCall, QueryCall, ReadCall, StatusCall, TailCall
from hare_cli.operations.library import Library
from hare_cli.operations.perform import perform
from hare_cli.screen.as_json import as_json
from hare_cli.system.home import Home
from hare_cli.system.job import Job, PathsNamed
from hare_cli.system.settings import Settings, settings_path
from hare_cli.types import Request

DATA = Path(__file__).parent / "data"
ROOT = Path(__file__).parent.parent

BATTERY = "We agreed to switch the backlight off after five seconds, so that the remote's battery lasts a month.\n"
GARDEN = "Plant the tulip bulbs in October, and water the roses only at dawn.\n"
INVOICE = "The invoice for the kitchen extension is due on the first of March.\n"

_WORDS = (
    "river market window teacher signal harbour copper winter letter engine forest museum ticket ladder pepper valley "
    "carries follows opens measures paints repairs counts visits hides builds quiet narrow bright early heavy café"
)


def prose(seed, lines):
    rng, words = random.Random(seed), _WORDS.split()
    sentences = (" ".join(rng.choices(words, k=rng.randint(5, 18))).capitalize() for _ in range(lines))
    return "".join(sentence + rng.choice([".\n", ".\n", ",\n", ".\n\n"]) for sentence in sentences)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def append(path, content):
    with path.open("ab") as file:
        file.write(content.encode() if isinstance(content, str) else content)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


def names(hits):
    return [os.path.basename(hit["path"]) for hit in hits]


def why(hit):
    """The values of its features."""
    return {part["feature"]: part["value"] for part in hit["why"]}


def traces(folder, *words):
    """Those of the words that are in any file under the folder."""
    data = b""
    for path in Path(folder).rglob("*"):
        with suppress(OSError):
            data += path.read_bytes()
    return {word for word in words if word.encode() in data}


def stored(home, *words):
    """The same for a home's indexes, whose tables may be compressed: so every version of each is read as well."""
    found = traces(Path(home, "indexes"), *words)
    for folder in Path(home).glob("indexes/*/table"):
        table = lancedb.connect(folder).open_table("chunks")
        for version in table.list_versions():
            table.checkout(version["version"])
            rows = str(table.search().select(["text", "terms", "place"]).limit(None).to_arrow().to_pydict())
            found |= {word for word in words if word in rows}
    return found


_CALLS = {"index": IndexCall, "tail": TailCall, "read": ReadCall, "status": StatusCall, "forget": ForgetCall}


def listening(events):
    """A job whose events are added to the list, as the JSON objects that a script would see."""

    def hear(event):
        if not isinstance(event, PathsNamed):
            events.append({"event": type(event).__name__.lower(), **as_json(event)})

    return Job(hear)


class App:
    """The operations, in this process, on models that all tests share. Their results come as JSON objects.

    Unless the settings say otherwise, a query takes nothing in, and so shows what the index holds. Nor is it read
    closely, which takes time: the tests of searching turn that on.
    """

    def __init__(self, home, models, settings=None):
        self.home, self.models, self.settings = (
            Home(home),
            models,
            settings or Settings(fresh_seconds=0, close_reading=False),
        )
        self.events = []
        self.restart()

    def restart(self):
        self.library = Library(self.home, self.settings)
        self.library.runner = self.models

    def call(self, operation, job=None, choice=None, **arguments):
        if operation == "index":
            arguments |= {"settings_file": str(settings_path()), "git_environment": git_environment()}
        if operation == "query":
            call = QueryCall(request=msgspec.convert(arguments, Request), settings_file=str(settings_path()))
        else:
            call = msgspec.convert(arguments, _CALLS[operation])
        call = msgspec.structs.replace(call, choice=EngineChoice(**choice or {}))
        return json.loads(json.dumps(as_json(perform(self.library, call, job or listening(self.events)))))

    def forget(self, path):
        return self.call("forget", path=str(path))

    def index(self, *paths, **options):
        return self.call("index", paths=[str(path) for path in paths], **options)

    def tail(self, *paths, **options):
        return self.call("tail", files={str(path): str(path) for path in paths}, **options)

    def answer(self, text, **options):
        return self.call("query", text=text, **options)

    def query(self, text, **options):
        return self.answer(text, **options)["hits"]

    def keyword(self, text, **options):
        return self.query(text, mode="keyword", **options)

    def status(self, path=None):
        return self.call("status", path=path and str(path))

    @property
    def notes(self):
        return [event["text"] for event in self.events if event["event"] == "note"]

    @property
    def current(self):
        return self.library.find(EngineChoice(), Job())

    @property
    def embedder(self):
        return self.library.embedder(self.current, EngineChoice(), Job())

    def read_text(self, path, job=None, reader=None):
        """Leaves the vectors waiting."""
        job = job or Job()
        changes = find_changes(self.current, [str(path)], job, urgent=False, embedder=self.embedder)
        return take_in(self.current, reader or Reader.using(self.embedder, job), changes, job, urgent=False)

    def filler(self, path):
        return TaskQueue(self.current, self.embedder, Job(), [str(path)])

    def files(self):
        return sorted(record.path for record in self.current.files.all() if not record.skipped)

    def snapshot(self):
        """Every passage in the table, whether or not a file still owns it."""
        files, rows = self.current.read(lambda snapshot: (snapshot.files, snapshot.all_rows()))
        paths = {record.doc: record.path for record in files.all()}
        entries = [((paths.get(row.key.doc, "orphan"), row.key.number), row.passage, row.vectors) for row in rows]
        return sorted(entries, key=lambda entry: entry[0])

    def api(self, events=None):
        """The public API, on this home and these models."""
        job = listening(self.events if events is None else events)
        hsearch = Hsearch(self.home.path, resident=False, on_event=job.emit)
        hsearch._client._library = self.library
        return hsearch

    def best(self, *paths, **options):
        return [as_json(match) for match in self.api().tail(*paths, **options).matches]

    def filtered(self, text, *queries, **options):
        """The matches in a text that comes down a pipe."""
        with tempfile.TemporaryFile() as file:
            file.write(text.encode() if isinstance(text, str) else text)
            file.seek(0)
            return [as_json(match) for match in self.api().filter(file, queries=queries, **options)]

    @contextmanager
    def following(self, *paths, **options):
        """Yields the events of a watch that has started. At the block's end it takes in what is there, and ends."""
        events = []
        with self.api(events).follow(*paths, **options) as running, ThreadPoolExecutor(1) as thread:
            done = thread.submit(list, running)
            try:
                wait_for(lambda: done.done() or any(event["event"] == "started" for event in events))
                if done.done():
                    done.result()
                yield events
                running.finish()
                done.result(120)
            finally:
                running.close()

    @contextmanager
    def running(self, operation, ready, **arguments):
        """An operation on a thread, from its `ready` event until the block ends. Yields its events."""
        events, failures = [], []
        job = listening(events)

        def run():
            try:
                with suppress(Cancelled):
                    self.call(operation, job, **arguments)
            except BaseException as error:
                failures.append(error)

        thread = threading.Thread(target=run)
        thread.start()
        try:
            wait_for(lambda: failures or any(event["event"] == ready for event in events))
            if not failures:
                yield events
        finally:
            job.cancelled.set()
            thread.join()
            if failures:
                raise failures[0]


def cosine(a, b):
    a, b = np.asarray(a, np.float64), np.asarray(b, np.float64)
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def same_vectors(one, other):
    """Say whether each vector of either set has its like in the other."""
    if one.keys() != other.keys():
        return False
    if WINDOWS in one:  # Rounding can flip the signs of the dimensions that are close to 0.
        if one[WINDOWS].shape != other[WINDOWS].shape:
            return False
        if np.unpackbits(one[WINDOWS] ^ other[WINDOWS], axis=1).mean(1).max() > 0.07:
            return False
    if WHOLE in one:
        cosines = np.array([[cosine(a, b) for b in other[WHOLE]] for a in one[WHOLE]])
        return min(*cosines.max(0), *cosines.max(1)) >= 0.999
    return True


def same_index(one, other):
    if [entry[:2] for entry in one] != [entry[:2] for entry in other]:
        return False
    return all(
        passage.is_generated != bool(vectors) and same_vectors(vectors, other_vectors)
        for (_, passage, vectors), (_, _, other_vectors) in zip(one, other, strict=True)
    )


def assert_same_index(one, other):
    assert [entry[:2] for entry in one] == [entry[:2] for entry in other]  # This shows where they differ.
    assert same_index(one, other)


def unpack_released_home(root, format):
    """A home that a released commit wrote, with its files. Only the paths in it are changed, to where it now is."""
    written_in = f"/tmp/hsearch-format-{format}"
    with tarfile.open(DATA / f"format-{format}.tar.xz") as archive:
        archive.extractall(root, filter="data")
    for folder in (root / "home" / "indexes").iterdir():
        for path in folder.glob("*.json*"):
            path.write_text(path.read_text().replace(written_in, str(root)))
        table = lancedb.connect(folder / "table").open_table("chunks")
        moved = []
        for row in table.search().where("record IS NOT NULL").select(["key", "record"]).limit(None).to_list():
            record = json.loads(row["record"].replace(written_in, str(root)))
            if "name_start" in record:
                record["name_start"] += len(str(root)) - len(written_in)
            row["record"] = json.dumps(record)
            moved.append(row)
        update = table.merge_insert("key").when_matched_update_all()
        update.execute(moved)


def released_home_built_afresh(app, fresh, root):
    """The snapshots of that home's index, and of a new one under the same rules. Both lack its pipe."""
    shutil.rmtree(root / "docs/private")
    expected = fresh(*(root / name for name in ("docs", "usb", "loose/named.txt")), hidden=True, exclude=["*.tmp"])
    left_out = ("standup", "insisted.txt")
    return [entry for entry in app.snapshot() if not entry[0][0].endswith(left_out)], expected


def obey_permissions():
    """For a child process: root, as in a container, would otherwise read any file."""
    if os.geteuid() == 0:
        for capability in (1, 2):  # CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH
            assert ctypes.CDLL(None).prctl(24, capability, 0, 0, 0) == 0  # PR_CAPBSET_DROP


class Cli:
    """The command, as a user runs it."""

    def __init__(self):
        self.started = []

    @staticmethod
    def command(*arguments):
        return [sys.executable, "-P", "-m", "hare_cli", *map(str, arguments)]

    def run(self, *arguments, status=0, **options):
        options = {"capture_output": True, "text": True, "errors": "surrogateescape", "timeout": 180, **options}
        done = subprocess.run(self.command(*arguments), **options)
        assert status in (None, done.returncode), done.stderr
        assert "Traceback" not in str(done.stderr)
        return done

    def json(self, *arguments, **options):
        return [json.loads(line) for line in self.run(*arguments, "--json", **options).stdout.splitlines()]

    def fails(self, *arguments, **options):
        """The one line that it printed."""
        done = self.run(*arguments, status=2, **options)
        assert not done.stdout
        [line] = done.stderr.splitlines()
        return line

    def start(self, *arguments, **options):
        self.started.append(Running(self.command(*arguments), **options))
        return self.started[-1]

    def close(self):
        for running in self.started:
            running.kill()
            running.wait()
        self.run("stop")


class Running(subprocess.Popen):
    def __init__(self, command, **options):
        pipe = subprocess.PIPE
        super().__init__(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True, **options)
        self.lines, self.messages = queue.Queue(), []
        self.readers = [
            threading.Thread(target=lambda: [self.lines.put(line) for line in self.stdout], daemon=True),
            threading.Thread(target=lambda: [self.messages.append(line) for line in self.stderr], daemon=True),
        ]
        for reader in self.readers:
            reader.start()

    def said(self, words):
        return wait_for(lambda: any(words in line for line in self.messages))

    def next_json(self):
        return json.loads(self.lines.get(timeout=60))

    def ended(self):
        status = self.wait(60)
        for reader in self.readers:
            reader.join()
        return status
