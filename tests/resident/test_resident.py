import itertools
import os
import signal
import socket
import stat
import subprocess
import sys
from pathlib import Path
from shutil import rmtree

import pytest
from support import BATTERY, GARDEN, App, append, names, prose, wait_for, write

from hare_cli.api import Hsearch
from hare_cli.resident import wire
from hare_cli.system.home import Home
from hare_cli.system.locks import turn


@pytest.fixture
def indexed(app, docs):
    write(docs / "a", BATTERY)
    app.index(docs)


def resident(cli, **options):
    return cli.json("status", **options)[0].get("resident_pid")


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def test_it_starts_on_demand_is_private_and_stops(cli, home, indexed):
    clients = [cli.start("status", "--json") for _ in range(4)]
    [pid] = {client.next_json()["resident_pid"] for client in clients}
    assert stat.S_IMODE(home.stat().st_mode) == 0o700
    assert not wire.address(Home()).stat().st_mode & 0o077
    cli.run("stop")
    wait_for(lambda: not is_running(pid))
    assert "no resident process" in cli.run("stop").stderr
    assert "resident_pid" not in cli.json("status", "--no-daemon")[0]
    assert not wire.address(Home()).exists()


def test_a_stale_socket_and_a_garbled_request(cli, indexed):
    first = resident(cli)
    os.kill(first, signal.SIGKILL)
    second = resident(cli)
    assert second not in (first, None)
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(wire.address(Home())))
        connection.sendall(b"not JSON\n")
        assert b'"error"' in connection.recv(999)
    assert resident(cli) == second


def test_it_exits_when_idle_and_when_its_index_is_removed(cli, home, indexed):
    settings = Path(os.environ["HSEARCH_CONFIG"])
    settings.write_text("idle-minutes = 0.01")
    pid = resident(cli)
    wait_for(lambda: not is_running(pid))
    settings.write_text("")
    pid = resident(cli)
    rmtree(home)
    wait_for(lambda: not is_running(pid))
    assert not home.exists()


def upgraded(version):
    code = f"import hare_cli; hare_cli.__version__ = '{version}'"
    site = write(Path(os.environ["HSEARCH_CONFIG"]).with_name(version) / "sitecustomize.py", code).parent
    return {**os.environ, "PYTHONPATH": os.pathsep.join([str(site), *filter(None, [os.environ.get("PYTHONPATH")])])}


def test_watches_survive_other_environments_new_settings_and_an_upgrade(app, cli, docs, indexed):
    log = write(docs.parent / "live.log", "before\n")
    forgotten = write(docs.parent / "forgotten.log", "x")
    watcher = cli.start("index", docs, "--watch")
    follower = cli.start("tail", log, forgotten, "--watch", "-q", "anything", "--threshold", -1, "--json")
    watcher.said("watching")
    follower.said("following")
    first = resident(cli)
    as_an_mcp_host = {**os.environ, "HF_HUB_DISABLE_TELEMETRY": "1", "OMP_DYNAMIC": "false"}
    Path(os.environ["HSEARCH_CONFIG"]).write_text('idle-minutes = 9\nexclude = "a"')
    assert cli.run("query", "battery", env=as_an_mcp_host, status=None).returncode in (0, 1)
    assert resident(cli, env=as_an_mcp_host) == first
    wait_for(lambda: str(docs / "a") not in app.files())
    cli.run("forget", forgotten)

    append(log, "line one\n")
    assert follower.next_json()["text"] == "line one"
    second = resident(cli, env=upgraded("9"))
    assert second not in (first, None)
    append(log, "line two\n")
    log.rename(f"{log}.1")
    append(log, "line three\n")
    write(docs / "b", GARDEN)
    assert [follower.next_json()["text"] for _ in range(2)] == ["line two", "line three"]
    wait_for(lambda: app.keyword("tulip"))
    assert (is_running(first), is_running(second), str(forgotten) in app.files()) == (False, True, False)

    cli.run("stop")
    assert (watcher.ended(), follower.ended(), follower.lines.empty()) == (2, 2, True)
    wait_for(lambda: not is_running(second))


def test_a_model_is_loaded_in_the_environment_of_the_client_that_needs_it(cli, indexed, tmp_path):
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    assert resident(cli, env=offline)
    assert "no such device" in cli.fails("query", "battery", "--device", "mps" if sys.platform == "linux" else "cuda")
    assert names(cli.json("query", "battery")) == ["a"]


def test_a_very_long_home(cli, models, docs, tmp_path, monkeypatch):
    home = tmp_path / ("long" * 40) / ("home" * 40)
    write(docs / "a", BATTERY)
    App(home, models).index(docs)
    monkeypatch.setenv("HSEARCH_HOME", str(home))
    assert resident(cli) == resident(cli) is not None
    assert "stopped" in cli.run("stop").stderr


def test_where_it_cannot_run_commands_work_in_process(cli, home, indexed):
    (home / "resident.sock").mkdir()
    assert resident(cli) is None
    assert names(cli.json("query", "battery", "--mode", "keyword")) == ["a"]


def test_bulk_work_yields_to_queries_survives_a_crash_and_stops_with_its_client(app, cli, docs, indexed):
    write(docs / "long", prose(0, 20_000))
    log = write(docs.parent / "live.log", "")
    follower = cli.start("tail", log, "--watch", "-q", "growing flowers", "--json")
    indexing = cli.start("index", docs)
    follower.said("following")
    wait_for(lambda: app.status()["chunks_waiting"])
    append(log, GARDEN)
    assert follower.next_json()["line"] == 1
    answer = cli.run("query", "battery", "-l", "-n1")
    assert answer.stdout == f"{docs}/a\n"
    assert "waiting to be encoded" in answer.stderr

    os.kill(resident(cli), signal.SIGKILL)
    append(log, GARDEN)
    assert follower.next_json()["line"] == 2
    waiting = app.status(docs)["chunks_waiting"]
    wait_for(lambda: app.status(docs)["chunks_waiting"] < waiting)

    indexing.send_signal(signal.SIGINT)
    assert indexing.ended() == 130
    # Bulk work that was still going would get the lock between these two turns.
    with turn(app.current.folder / "encode.lock"):
        waiting = app.status(docs)["chunks_waiting"]
    with turn(app.current.folder / "encode.lock"):
        assert app.status(docs)["chunks_waiting"] == waiting > 0
    cli.run("stop")
    assert follower.ended() == 2
    assert follower.lines.empty()
    assert "was stopped" in follower.messages[-1]


def test_a_call_whose_code_changes_under_it_is_answered(cli, docs, monkeypatch):
    write(docs / "a.txt", "The boiler broke.\n")
    cli.run("index", docs)
    signatures = itertools.chain(["from before an upgrade"], itertools.repeat(wire.signature()))
    monkeypatch.setattr(wire, "signature", lambda: next(signatures))
    assert Hsearch().status().counts.files == 1
