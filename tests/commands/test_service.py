"""The service, with a script in place of the service manager."""

import os
import plistlib
import shlex
import shutil
import subprocess
import sys

import pytest
from support import BATTERY, GARDEN, append, wait_for, write

from hare_cli.commands.service import service as service_command
from hare_cli.errors import HsearchError
from hare_cli.operations.courtesy import Usage, rest_after
from hare_cli.system import service
from hare_cli.system.service import Launchd, Systemd


@pytest.fixture
def asked(tmp_path, monkeypatch):
    """What systemd was asked, line by line. It answers with the file `answer`, and fails if there is none."""
    script = f'#!/bin/sh\necho "$@" >> {tmp_path}/asked\ncat {tmp_path}/answer\n'
    write(tmp_path / "bin" / "systemctl", script).chmod(0o755)
    write(tmp_path / "answer", "running\n")
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    return lambda: (tmp_path / "asked").read_text().splitlines()


def test_what_is_installed_runs_without_the_users_environment(app, cli, docs, home, tmp_path, asked):
    unit = tmp_path / "xdg/systemd/user/hsearch.service"
    assert "no index yet" in cli.fails("service", "install")
    assert "isn't installed" in cli.run("service", "status", status=1).stderr
    app.index(write(docs / "a", BATTERY).parent)
    cli.run("service", "install", env=os.environ | {"HSEARCH_REWRITE_KEY": "zqkey", "HF_TOKEN": "zqkey"})
    assert asked()[-2:] == ["--user enable hsearch.service", "--user restart hsearch.service"]
    assert "zqkey" not in unit.read_text()
    settings = [line.split("=", 1) for line in unit.read_text().splitlines() if "=" in line]
    environment = dict(shlex.split(value)[0].split("=", 1) for key, value in settings if key == "Environment")
    command = shlex.split(dict(settings)["ExecStart"])
    with subprocess.Popen(command, env=environment | {"HOME": os.path.expanduser("~")}, cwd="/") as process:
        try:
            log = home / "service.log"
            wait_for(lambda: log.exists() and "watching" in log.read_text())
            append(docs / "a", GARDEN)
            wait_for(lambda: app.keyword("tulip"))
            assert "watching for changes" in cli.run("service", "status").stdout
        finally:
            process.terminate()
    assert process.returncode == 130
    write(tmp_path / "answer", "dead\n")
    assert "stopped" in cli.run("service", "status", status=1).stdout
    assert "service will start another" in cli.run("stop").stderr
    cli.run("service", "uninstall")
    assert ("--user disable --now hsearch.service" in asked(), unit.exists()) == (True, False)


def test_with_no_manager_nothing_is_written(app, cli, docs, tmp_path, asked):
    app.index(write(docs / "a", BATTERY))
    (tmp_path / "answer").unlink()
    assert "hsearch index --watch" in cli.fails("service", "install")
    assert not (tmp_path / "xdg").exists()


def test_awkward_paths_in_a_unit(tmp_path, asked):
    program = write(tmp_path / "my 100% $HOME" / "hsearch", "#!/bin/sh\n")
    program.chmod(0o755)
    systemd = Systemd()
    systemd.install([str(program), '/a "$b"\n\\'], {"HSEARCH_HOME": "/c %h $d"}, tmp_path / "log")
    lines = systemd.path.read_text().splitlines()
    assert f'ExecStart="{tmp_path}/my 100%% $HOME/hsearch" "/a \\x22$$b\\x22\\x0a\\x5c"' in lines
    assert 'Environment="HSEARCH_HOME=/c %%h $d"' in lines
    if shutil.which("systemd-analyze"):
        subprocess.run(["systemd-analyze", "verify", systemd.path], check=True)


LAUNCHCTL = """#!/bin/sh
# The file `loaded` stands for the job. After a bootout, it outlasts as many looks as `lingering` has lines.
cd "$HOME"
case $1 in
  bootstrap) [ ! -e loaded ] && touch loaded ;;
  bootout) [ -e loaded ] && cp lingering leaving ;;
  print)
    if [ -s leaving ]; then
      rest=$(sed 1d leaving)
      printf %s "$rest" > leaving
    elif [ -e leaving ]; then
      rm leaving loaded
    fi
    [ -e loaded ] && echo "state = running" ;;
esac
"""


@pytest.fixture
def launchd(tmp_path, monkeypatch):
    write(tmp_path / "bin" / "launchctl", LAUNCHCTL).chmod(0o755)
    write(tmp_path / "lingering", "look\n" * 3)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path))
    return Launchd()


def test_a_launch_agent(launchd, tmp_path):
    assert launchd.state() == "stopped"
    launchd.install(["/a <b>/hsearch", "index", "--watch"], {"HF_HOME": "/c&d"}, tmp_path / "log")
    agent = plistlib.loads((tmp_path / "Library/LaunchAgents/local.hsearch.plist").read_bytes())
    assert agent["ProgramArguments"] == ["/a <b>/hsearch", "index", "--watch"]
    assert agent["EnvironmentVariables"] == {"HF_HOME": "/c&d"}
    assert launchd.state() == "running"
    launchd.uninstall()
    assert not (tmp_path / "loaded").exists()
    assert not launchd.path.exists()


def test_installing_again_waits_for_the_old_agent_to_go(launchd, tmp_path):
    launchd.install(["/old/hsearch"], {}, tmp_path / "log")
    launchd.install(["/new/hsearch"], {}, tmp_path / "log")
    assert plistlib.loads(launchd.path.read_bytes())["ProgramArguments"] == ["/new/hsearch"]
    assert launchd.state() == "running"


def test_an_agent_that_never_goes_is_reported_and_keeps_its_file(launchd, tmp_path, monkeypatch):
    monkeypatch.setattr(service, "_UNLOAD_SECONDS", 0.2)
    write(tmp_path / "lingering", "look\n" * 1000)
    launchd.install(["/old/hsearch"], {}, tmp_path / "log")
    with pytest.raises(HsearchError, match="hasn't stopped the service"):
        launchd.uninstall()
    assert launchd.path.exists()


def test_on_a_mac_install_names_the_program_to_allow(launchd, home, monkeypatch, capsys):
    write(home / "indexes" / "any" / "index.json", "{}")
    monkeypatch.setattr(service, "manager", Launchd)
    service_command("install")
    assert f"Full Disk Access, add {os.path.realpath(sys.executable)}," in capsys.readouterr().err


@pytest.mark.parametrize(
    ("cores", "ours", "others", "share"),
    [
        (2, 1.9, 0.1, 1),
        (8, 7.0, 0.6, 1),
        (2, 1.3, 0.7, 0.69),
        (2, 1.0, 1.0, 0.3),
        (8, 4.0, 4.0, 0.25),
        (2, 0.05, 1.9, 1),
    ],
)
def test_a_watch_rests_only_when_it_is_in_the_way(cores, ours, others, share):
    rest = rest_after(Usage(5, 5, 5), Usage(6, 5 + ours, 5 + ours + others), cores)
    assert 1 / (1 + rest) == pytest.approx(share, abs=0.01)
