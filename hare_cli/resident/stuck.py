"""Deals with a resident process that has stopped answering. It is only imported once that has happened."""

import os
import time
from contextlib import suppress

import psutil

from hare_cli.system.home import Home

from . import wire

_GLANCE_SECONDS = 0.25
_DYING_SECONDS = 3.0


def is_computing(home: Home) -> bool:
    """Say whether the resident process is using the processor. If so, it may be slow and not stuck."""
    for process in _processes_of(home):
        with suppress(psutil.Error):
            if process.cpu_percent(_GLANCE_SECONDS) > 0:
                return True
    return False


def kill(home: Home) -> bool:
    """Kill this home's resident process, and say whether there was one and it has gone. Nothing committed is lost."""
    processes = _processes_of(home)
    for process in processes:
        with suppress(psutil.Error):
            process.kill()  # psutil first checks that the id hasn't passed to another process.
    deadline = time.monotonic() + _DYING_SECONDS
    while any(map(_is_alive, processes)):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return bool(processes)


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


def _processes_of(home: Home) -> list[psutil.Process]:
    """Find this user's processes that were started as the resident one of this very home."""
    arguments = wire.server_command(home)[1:]
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.uids().real == os.getuid() and process.cmdline()[1:] == arguments:
                found.append(process)
    return found
