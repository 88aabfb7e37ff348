"""`index --ray`, on real Ray. That may call out or be called, so it runs in a network namespace with only loopback."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from files_of import mbox, message, picture, saved
from sounds import sound, wav
from support import App, append, assert_same_index, names, prose, write

from hare_cli.engines.sight import sight_folder
from hare_cli.engines.speech.conversion import whisper_folder
from hare_cli.errors import HsearchError
from hare_cli.system.settings import Settings

# Every process in the namespaces ends with the first one.
ISOLATED = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child", *(["--map-root-user"] if os.geteuid() else [])]
WITH_LOOPBACK = [*ISOLATED, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def test_a_cluster_gives_the_local_index_through_a_death_a_refusal_and_its_own_loss(models, engine, docs, tmp_path):
    if subprocess.run(["env", *WITH_LOOPBACK, "true"], capture_output=True).returncode:
        (pytest.fail if os.environ.get("HSEARCH_TESTS_MUST_TRACE") else pytest.skip)("can't make a network namespace")
    for number in range(6):
        write(docs / f"{number}.txt", prose(number, 40))
    write(docs / "mail.mbox", mbox(*(message(f"Note {number}", prose(number, 8)) for number in range(9))))
    write(docs / "sign.png", saved("PNG", picture("The lease ends in March\ntoken=zq81f0c2a97be4d6513a")))
    write(docs / "a.wav", wav(sound(1, "garden", 1)))
    write(docs / "b.wav", wav(sound("password", 1)))
    write(tmp_path / "long/a.txt", prose(7, 3000))
    append(tmp_path / "config.toml", 'whisper = "tiny"\n')
    whisper_folder("tiny", print, lambda: None)
    sight_folder(print)

    with tempfile.TemporaryDirectory() as short:  # Ray's sockets need a short path.
        command = [*WITH_LOOPBACK, sys.executable, Path(__file__).with_name("on_a_cluster.py"), tmp_path]
        variables = os.environ | {"RAY_TMPDIR": short, "RAY_CLIENT_RECONNECT_GRACE_PERIOD": "0"}
        done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stderr
    said = json.loads(done.stdout)

    def both(name, folder):
        settings = Settings(fresh_seconds=0, close_reading=False, whisper="tiny")
        remote, local = (App(tmp_path / each, models, settings) for each in (name, f"{name}-local"))
        local.index(folder, pictures=True)
        assert_same_index(remote.snapshot(), local.snapshot())
        return remote, local

    assert "Connection refused" in said["nothing listens"]
    assert said["killed"]
    connected, refused = said["whole"]
    assert "using 2 of the processors" in connected
    assert "is refused: its hare-mini has other weights" in refused
    remote, local = both("whole", docs)
    assert [names(remote.keyword(word)) for word in ("lease", "roses")] == [["sign.png"], ["a.wav"]]
    [seen], [expected] = (app.query("photo of a sign", limit=1) for app in (remote, local))
    assert seen["score"] == pytest.approx(expected["score"], abs=1e-3)

    assert "the work goes on here" in said["lost"][-1]
    assert said["added"] == 1
    both("lost", tmp_path / "long")


def test_a_cluster_is_never_started_or_named_in_the_settings(app, cli, docs, tmp_path):
    for address in ("local", "auto", "", "http://head"):
        with pytest.raises(HsearchError, match="give the head's host"):
            app.api().index(docs, ray=address)
    assert "is for one run" in cli.fails("index", docs, "--ray", "head", "--watch")
    write(tmp_path / "config.toml", 'ray = "head"\n')
    assert "ray" in cli.fails("index", docs)
    write(tmp_path / "config.toml", "")
