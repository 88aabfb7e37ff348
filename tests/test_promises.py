"""Random histories and kills, each against a fresh build. docs/architecture.md has the command for a long run."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
from unittest.mock import Mock

import pytest
from files_of import mbox, message, text_of
from sounds import sound, unfinished_wav, wav
from support import (
    App,
    append,
    assert_same_index,
    prose,
    released_home_built_afresh,
    stored,
    unpack_released_home,
    write,
)

from hare_cli.files.identity import stamp_of
from hare_cli.system.settings import Settings


def _lines(rng):
    return prose(rng.random(), rng.choice([1, 4, 30])).replace("\n\n", "\n").splitlines()


def _log(rng):
    level = ["INFO", "WARN", "ERROR"]
    return "".join(f"2026-01-05 12:00:{rng.randrange(60):02} {rng.choice(level)} {line[:40]}\n" for line in _lines(rng))


def _cue(rng, line):
    return f"1\n00:{rng.randrange(60):02}:01,000 --> 00:59:02,000\n{line}\n\n"


# More bytes for a file of each kind.
KINDS = {
    "txt": lambda rng: prose(rng.random(), rng.choice([1, 5, 60])).encode(),
    "crlf.txt": lambda rng: "\r\n".join([*_lines(rng), ""]).encode("cp1252"),
    "wide.txt": lambda rng: "\n".join([*_lines(rng), "🐘 雨\n"]).encode("utf-16"),
    "md": lambda rng: f"{'#' * rng.randint(1, 3)} {_lines(rng)[0][:20]}\n\n{prose(rng.random(), 12)}".encode(),
    "py": lambda rng: "".join(f"def f{n}():\n    return {line!r}\n\n" for n, line in enumerate(_lines(rng))).encode(),
    "log": lambda rng: (_log(rng) + f"token=zq{rng.getrandbits(96):x}\n" * (rng.random() < 0.3)).encode(),
    "csv": lambda rng: "".join(f'{line.split()[0]},{n},"{line}"\n' for n, line in enumerate(_lines(rng))).encode(),
    "jsonl": lambda rng: "".join(json.dumps({"who": "Ana", "text": line}) + "\n" for line in _lines(rng)).encode(),
    "srt": lambda rng: "".join(_cue(rng, line) for line in _lines(rng)).encode(),
    "mbox": lambda rng: mbox(message(_lines(rng)[0][:30], prose(rng.random(), 8))),
}


def change(rng, docs, kind):
    """One thing that can happen to a file. Cuts fall anywhere, even inside a character."""
    path, other = (docs / f"{name}.{kind}" for name in rng.sample("ab", 2))
    data, new = path.read_bytes() if path.exists() else b"", KINDS[kind](rng)
    at = rng.randint(0, len(data))
    action = rng.choice(["append"] * 4 + ["edit", "edit", "truncate", "rename", "copy", "delete"])
    if action == "append" or not data:
        append(path, new[: rng.randint(1, len(new))] if rng.random() < 0.5 else new)
    elif action == "edit":
        write(path, data[:at] + new[:90] + data[at + rng.choice([0, 90, 900]) :])
    elif action == "truncate":
        os.truncate(path, at)
    elif action == "delete":
        path.unlink()
    else:
        (os.replace if action == "rename" else shutil.copy)(path, other)


def assert_no_stale_hit(app):
    """Each hit's text is in its file now, and there are hits if an unchanged file has an indexed match."""
    hits = app.keyword("river market window", limit=30, per_file=30)
    for hit in hits:
        lines = text_of(hit["path"]).split("\n")[hit["start_line"] - 1 : hit["end_line"]]
        assert hit["text"] in "\n".join(lines)
    snapshot = app.current.snapshot()
    unchanged = {record.doc for record in snapshot.files.all() if record.stamp == stamp_of(record.path)}
    if any(row.key.doc in unchanged and " river " in row.passage.text for row in snapshot.all_rows()):
        assert hits


def test_the_check_for_stale_hits_can_fail(app, docs, monkeypatch):
    write(docs / "a.txt", "The river is wide.\n")
    app.index(docs)
    assert_no_stale_hit(app)
    [hit] = app.keyword("river")
    for wrong in ([], [hit | {"text": "The river was narrow."}]):
        monkeypatch.setattr(app, "keyword", Mock(return_value=wrong))
        with pytest.raises(AssertionError):
            assert_no_stale_hit(app)


def assert_as_if_fresh(app, fresh, docs):
    assert_same_index(app.snapshot(), fresh(docs, choice={"engine": app.current.manifest.spec.engine}))


def test_a_history_ends_as_a_fresh_build_does(app, fresh, docs, history):
    rng, kind = random.Random(history), list(KINDS)[history % len(KINDS)]
    app.index(docs, choice={"engine": "hare-small" if history % 7 == 6 else "hare-mini"})
    for _ in range(12):
        change(rng, docs, kind)
        if rng.random() < 0.2:
            assert_no_stale_hit(app)
        if rng.random() < 0.3:
            app.restart()
        if rng.random() < 0.4:
            app.index(docs)
        elif rng.random() < 0.5:
            app.read_text(docs)  # the text, with its vectors left waiting
    app.index(docs)
    assert_as_if_fresh(app, fresh, docs)


HEARING = Settings(fresh_seconds=0, close_reading=False, whisper="tiny")


def change_a_recording(rng, docs):
    """As `change`, but a recording that is begun anew gets a header. Long pauses make it several stretches."""
    path, other = (docs / f"{name}.wav" for name in rng.sample("ab", 2))
    new = sound(rng.choice(["battery", "garden", "invoice", "action"]), rng.choice([1, 1, 35]))
    action = rng.choice(["append", "append", "append", "rewrite", "truncate", "rename", "copy", "delete"])
    if action == "rewrite" or not path.exists():
        write(path, unfinished_wav(new))
    elif action == "append":
        append(path, new[: rng.choice([len(new), rng.randrange(len(new))])].tobytes())
    elif action == "truncate":
        os.truncate(path, path.stat().st_size // 4 * 2)
    elif action == "delete":
        path.unlink()
    else:
        (os.replace if action == "rename" else shutil.copy)(path, other)


def test_a_history_of_recordings_ends_as_a_fresh_build_does(home, models, fresh, docs, long_history):
    rng, app = random.Random(long_history), App(home, models, HEARING)
    for _ in range(2):
        for _ in range(4):
            change_a_recording(rng, docs)
        app.restart()
        app.index(docs)
    assert_same_index(app.snapshot(), fresh(docs, settings=HEARING))


# It dies after so many of the steps that change the disk, and a little longer, which lands inside the next.
VICTIM = """
import os, random, signal, sys, threading
from hare_cli.api import Hsearch
from hare_cli.store.table import Table
from hare_cli.text.recordings.transcripts import Draft

rng, left = random.Random(sys.argv[1]), int(sys.argv[2])

def counted(step):
    def run(*arguments, **options):
        global left
        if not (left := left - 1):
            threading.Timer(rng.expovariate(200), os.kill, [os.getpid(), signal.SIGKILL]).start()
        return step(*arguments, **options)
    return run

for owner, names in ((Table, "upsert append delete compact"), (os, "replace rename fsync"), (Draft, "add")):
    for name in names.split():
        setattr(owner, name, counted(getattr(owner, name)))
getattr(Hsearch(resident=False), sys.argv[3])(*sys.argv[4:])
os._exit(0)
"""


def kill_during(rng, home, most_steps, *call):
    """If the work ends before the kill, the home is put back, and the next try is sooner."""
    before = shutil.copytree(home, home.with_name("before"))
    steps = rng.randint(1, most_steps)
    while not (status := subprocess.call([sys.executable, "-P", "-c", VICTIM, str(rng.random()), str(steps), *call])):
        shutil.rmtree(home)
        shutil.copytree(before, home)
        steps = rng.randint(1, max(1, steps - 1))
    assert status == -signal.SIGKILL


def test_a_kill_ends_as_an_unbroken_run_does(app, fresh, docs, home, tmp_path, kill):
    rng, work = random.Random(kill), ["first index", "update", "migration", "forget", "hearing"][kill % 5]
    if work == "hearing":
        append(tmp_path / "config.toml", 'whisper = "tiny"\n')
        app.settings = HEARING
        app.restart()
        app.index(docs)
        write(docs / "memo.wav", wav(sound("garden", 35, "battery", 1)))
        kill_during(rng, home, 12, "index", docs)
        app.restart()
        app.index(docs)
        assert [round(hit["time"]) for hit in app.keyword("roses")] == [0]
        assert_same_index(app.snapshot(), fresh(docs, settings=HEARING))
        return
    if work == "migration":
        unpack_released_home(tmp_path, format=2 - kill // 5 % 2)
        kill_during(rng, home, 120, "index")
        assert [os.path.basename(hit["path"]) for hit in app.keyword("pelican")] == ["named.txt"]
        app.index()
        assert_same_index(*released_home_built_afresh(app, fresh, tmp_path))
        assert not stored(home, "zqsecret", "badger")
        return

    for kind in [*KINDS] * 2:
        change(rng, docs, kind)
    private, _ = write(docs / "private.txt", "The narwhal is a secret.\n"), home.mkdir()
    if work != "first index":
        app.index(docs)
    for kind in KINDS if work == "update" else ():
        change(rng, docs, kind)
    kill_during(rng, home, 40, *(["forget", private] if work == "forget" else ["index", docs]))
    app.restart()
    encoded = set()
    if app.home.index_folders():
        assert_no_stale_hit(app)
        encoded = {(key, passage) for key, passage, vectors in app.snapshot() if vectors}
    if work == "forget":
        app.forget(private)
        assert not stored(home, "narwhal")
        private.unlink()
    redone = app.index(docs)["chunks_encoded"]
    assert_as_if_fresh(app, fresh, docs)
    assert work == "update" or redone <= sum(entry[:2] not in encoded for entry in app.snapshot())
