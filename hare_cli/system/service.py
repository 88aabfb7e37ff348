"""Has the system's service manager run a command for this user, from each login on."""

import os
import plistlib
import re
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from hare_cli.errors import HsearchError

from .disk import write_atomically

_RESTART_SECONDS = 10
_UNLOAD_SECONDS = 30.0  # launchd gives a job up to 20 seconds to end, and then kills it.


class Systemd:
    _NAME = "hsearch.service"

    def __init__(self) -> None:
        self.path = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user", self._NAME)

    def install(self, command: Sequence[str], variables: Mapping[str, str], log: Path) -> None:
        """Write a user unit that runs the command with these variables, then enable and start it.

        `log` isn't needed.
        """
        # In a program's own path systemd expands no variables, so a dollar sign there stays single.
        words = [command[0], *(word.replace("$", "$$") for word in command[1:])]
        lines = [
            "# Written by `hsearch service install`.",
            "[Unit]",
            "Description=Keep the hsearch index up to date",
            "",
            "[Service]",
            f"ExecStart={' '.join(map(self._quoted, words))}",
            *(f"Environment={self._quoted(f'{name}={value}')}" for name, value in variables.items()),
            "Restart=always",
            f"RestartSec={_RESTART_SECONDS}",
            "SuccessExitStatus=130",
            "",
            "[Install]",
            "WantedBy=default.target",
        ]
        self._systemctl("show-environment")  # Nothing is written where nothing would run it.
        _write(self.path, "\n".join([*lines, ""]).encode())
        self._systemctl("daemon-reload")
        self._systemctl("enable", self._NAME)
        self._systemctl("restart", self._NAME)

    def uninstall(self) -> None:
        self._systemctl("disable", "--now", self._NAME)
        self.path.unlink()
        self._systemctl("daemon-reload")

    def state(self) -> str:
        """Return the service's state in words, such as "running" or "stopped"."""
        said = self._systemctl("show", "--property=SubState", "--value", self._NAME).strip()
        return {"dead": "stopped", "auto-restart": "failed, and about to try again"}.get(said, said)

    def advice(self) -> str | None:
        """Return no advice, since a user's unit can already read whatever the user can."""
        return None

    @staticmethod
    def _quoted(word: str) -> str:
        """Quote a word for a unit file, and escape the characters and the stray bytes that systemd would misread."""

        def escape(found: re.Match[str]) -> str:
            return "".join(f"\\x{byte:02x}" for byte in os.fsencode(found[0]))

        return '"' + re.sub('["\\\\\x00-\x1f\udc80-\udcff]', escape, word).replace("%", "%%") + '"'

    @staticmethod
    def _systemctl(*arguments: str) -> str:
        return _run("systemctl", "--user", *arguments)


class Launchd:
    _LABEL = "local.hsearch"

    def __init__(self) -> None:
        self.path = Path.home() / f"Library/LaunchAgents/{self._LABEL}.plist"
        self._domain = f"gui/{os.getuid()}"
        self._job = f"{self._domain}/{self._LABEL}"

    def install(self, command: Sequence[str], variables: Mapping[str, str], log: Path) -> None:
        """Write a launch agent that runs the command with these variables, and start it in place of any earlier one."""
        agent = {
            "Label": self._LABEL,
            "ProgramArguments": list(command),
            "EnvironmentVariables": dict(variables),
            "RunAtLoad": True,
            "KeepAlive": True,
            "ThrottleInterval": _RESTART_SECONDS,
            "StandardErrorPath": str(log),  # systemd has its journal for a failure to start.
        }
        self._unload()
        _write(self.path, plistlib.dumps(agent))
        _run("launchctl", "enable", self._job)
        _run("launchctl", "bootstrap", self._domain, str(self.path))

    def uninstall(self) -> None:
        self._unload()
        self.path.unlink()

    def state(self) -> str:
        description = self._describe()
        return "running" if description and "state = running" in description else "stopped"

    def advice(self) -> str | None:
        """Return advice on giving the service Full Disk Access, which macOS grants to Python itself."""
        return (
            "macOS doesn't give a service the access that your terminal has to Documents, Desktop, Downloads, "
            "iCloud Drive and Mail. To keep those up to date, open System Settings > Privacy & Security > "
            f"Full Disk Access, add {os.path.realpath(sys.executable)}, and run `hsearch service install` again. "
            "Other programs that run on that Python get the same access"
        )

    def _describe(self) -> str | None:
        """Return what launchd says of the job, or None if the job isn't loaded."""
        try:
            return _run("launchctl", "print", self._job)
        except HsearchError:
            return None

    def _unload(self) -> None:
        """Stop the job and wait until it has gone: `bootout` returns early, and `bootstrap` fails until then."""
        with suppress(HsearchError):  # It may not be loaded.
            _run("launchctl", "bootout", self._job)
        deadline = time.monotonic() + _UNLOAD_SECONDS
        while self._describe() is not None:
            if time.monotonic() > deadline:
                raise HsearchError(
                    f"launchd hasn't stopped the service after {_UNLOAD_SECONDS:.0f} s: "
                    f"see `launchctl print {self._job}`, and try again"
                )
            time.sleep(0.1)


def manager() -> Systemd | Launchd:
    return Launchd() if sys.platform == "darwin" else Systemd()


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, data)
    path.chmod(0o644)


def _run(*command: str) -> str:
    """Run a service manager's command and return its output, or raise HsearchError if it fails."""
    otherwise = "Without a service manager, have your session run `hsearch index --watch`"
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise HsearchError(f"can't run {command[0]}: {error.strerror}. {otherwise}") from error
    if done.returncode:
        raise HsearchError(f"`{' '.join(command)}` failed: {' '.join(done.stderr.split()).rstrip('.')}. {otherwise}")
    return done.stdout
