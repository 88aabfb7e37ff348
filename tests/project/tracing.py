"""Runs a command with no network, and lists what it tried to reach and what it wrote.

strace sees system calls, so native code and child processes can't escape it as they would a patched `socket` module.
"""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field

_SENDING = ["connect", "sendto", "sendmsg", "sendmmsg"]
_OPENING = ["open", "openat", "openat2"]
_CREATING = ["creat", "mkdir", "mkdirat", "mknod", "mknodat", "link", "linkat", "symlink", "symlinkat"]
_CHANGING = ["rename", "renameat", "renameat2", "unlink", "unlinkat", "rmdir", "truncate"]

_CALL = re.compile(r"(?P<name>\w+)\((?P<arguments>.*)\) += (?P<result>-1|\d+|\?)")
_PATH = re.compile(r'(?:<(?P<folder>[^>]*)>, )?"(?P<name>(?:[^"\\]|\\.)*)"')
_ADDRESS = re.compile(r"\{sa_family=AF_(?:INET6?|UNIX), [^}]*\}")
_FOR_WRITING = re.compile(r"O_WRONLY|O_RDWR|O_CREAT|O_TRUNC")


@dataclass
class Trace:
    output: str
    addresses: set[str] = field(default_factory=set)  # as strace prints them, whether or not they were reached
    written: set[str] = field(default_factory=set)
    read: set[str] = field(default_factory=set)


def why_not_possible():
    """Return the reason why this machine can't trace a command, or None if it can."""
    for program in ("unshare", "strace"):
        if not shutil.which(program):
            return f"{program} is not installed"
    trial = subprocess.run([*_tracer(os.devnull), "true"], capture_output=True, text=True)
    return trial.stderr.strip() if trial.returncode else None


def trace(command, folder, environment):
    """Run a command to the end of its last descendant. The logs go into `folder`, which must not exist yet."""
    folder.mkdir()
    traced = [*_tracer(folder / "thread"), *map(str, command)]
    done = subprocess.run(traced, env=environment, cwd="/", capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    found = Trace(done.stdout)
    for log in folder.iterdir():
        for line in log.read_text().splitlines():
            _note(line, found)
    return found


def _tracer(log):
    namespace = ["unshare", "--net"]
    if os.geteuid() != 0:
        namespace.append("--map-root-user")
    # The question mark lets strace pass over a call that this processor lacks.
    calls = ",".join(f"?{name}" for name in _SENDING + _OPENING + _CREATING + _CHANGING)
    return [*namespace, "strace", "-ff", "--seccomp-bpf", "--decode-fds=path", f"--trace={calls}", f"--output={log}"]


def _note(line, found):
    if line.startswith(tuple(_SENDING)):
        found.addresses.update(_ADDRESS.findall(line))
        return
    call = _CALL.match(line)
    if not call or call["result"] == "-1":
        return
    paths = [os.path.join(path["folder"] or "/", path["name"]) for path in _PATH.finditer(call["arguments"])]
    if call["name"].startswith(("link", "symlink")):  # The first path is only pointed at.
        paths = paths[1:]
    if call["name"] in _OPENING and not _FOR_WRITING.search(call["arguments"]):
        found.read.update(paths)
    else:
        found.written.update(map(os.path.normpath, paths))
