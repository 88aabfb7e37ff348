import os
import signal
import subprocess
import sys

import pytest
from support import BATTERY, GARDEN, Cli, names, wait_for, write

from hare_cli.files.pipes import Pipe

# Its output is buffered, so it all comes as it exits.
SLOW_TO_PRINT = """
import signal, sys, time
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGTERM, signal.default_int_handler)
for n in range(41): print("line", n)
try: time.sleep(300)
except KeyboardInterrupt: time.sleep(0.5)
"""


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory):
    """One resident process for this module."""
    home = tmp_path_factory.mktemp("pipes") / "home"
    yield home
    Cli().run("stop", env={**os.environ, "HSEARCH_HOME": str(home)})


@pytest.fixture
def streams(shared_home, monkeypatch):
    monkeypatch.setenv("HSEARCH_HOME", str(shared_home))
    return shared_home / "streams"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_whole_pipeline_loses_nothing(streams, number):
    quiet = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    producer = subprocess.Popen([sys.executable, "-c", SLOW_TO_PRINT], stdout=subprocess.PIPE, env=quiet)
    command = Cli.command("tail", "-", "--name", number.name, "--watch")
    with producer, subprocess.Popen(command, stdin=producer.stdout, stderr=subprocess.PIPE, text=True) as keeper:
        assert any("following" in line for line in keeper.stderr)
        for process in (keeper, producer):
            process.send_signal(number)
        keeper.stderr.read()
    assert keeper.returncode == 130
    assert (streams / number.name).read_text() == "".join(f"line {n}\n" for n in range(41))


def test_a_second_ctrl_c_stops_at_once(streams):
    with Cli().start("tail", "-", "--name", "twice", "--watch") as keeper:
        keeper.said("keeping")
        keeper.send_signal(signal.SIGINT)
        keeper.said("Ctrl-C again")
        keeper.send_signal(signal.SIGINT)
        assert keeper.ended() == 130


def test_a_closed_output_does_not_end_the_pipe(streams):
    reader, writer = os.pipe()
    os.close(reader)
    command = Cli.command("tail", "-", "--name", "closed", "--watch", "-q", "growing flowers")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=writer, stderr=writer, text=True) as keeper:
        print(GARDEN, end="", file=keeper.stdin, flush=True)
        wait_for(lambda: Cli().run("query", "tulip", "--mode", "keyword", status=None).returncode == 0)
        keeper.stdin.write(BATTERY)
    assert (keeper.returncode, (streams / "closed").read_text()) == (0, GARDEN + BATTERY)
    assert names(Cli().json("query", "backlight", "--mode", "keyword")) == ["closed"]


def test_two_pipes_with_one_name_keep_their_lines_whole(app):
    notes = []
    ends = [os.pipe(), os.pipe()]
    pipes = [Pipe(app.home, "x", reader, notes.append) for reader, _ in ends]
    for half in ("the first half, ", "and the second\n"):
        for n, (pipe, (_, writer)) in enumerate(zip(pipes, ends, strict=True)):
            pipe.start()
            os.write(writer, f"{n} {half}".encode())
    for n, (pipe, (_, writer)) in enumerate(zip(pipes, ends, strict=True)):
        os.close(writer)
        pipe.wait()
        assert pipe.path.read_text() == f"{n} the first half, {n} and the second\n"
    assert notes == ["another pipe is being kept as x, so this one is x-2"]


def test_a_live_pipe_whose_file_is_deleted_keeps_what_comes_later(app):
    notes = []
    reader, writer = os.pipe()
    pipe = Pipe(app.home, "x", reader, notes.append)
    pipe.path.unlink()
    os.write(writer, b"later\n")
    os.close(writer)
    pipe.wait()
    assert (pipe.path.read_text(), len(notes)) == ("later\n", 1)


def test_an_early_nul_does_not_make_a_pipe_binary(app, home):
    app.tail(write(home / "streams" / "x", b"a\0b\0\0\1\n" + "A café.\n".encode() + BATTERY.encode()))
    [hit] = app.keyword("backlight")
    assert (hit["line"], "A café." in hit["text"]) == (3, True)
