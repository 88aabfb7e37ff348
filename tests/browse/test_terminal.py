"""The screen in a real pseudo-terminal, under a shell."""

import fcntl
import os
import pty
import select
import shlex
import struct
import subprocess
import termios
from contextlib import contextmanager, suppress

from support import BATTERY, GARDEN, wait_for, write


@contextmanager
def terminal(script, cwd):
    """Yields a function that types, and then waits for some output."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 30, 100, 0, 0))
    shown = bytearray()

    def has_shown(text):
        with suppress(OSError):
            while select.select([ours], [], [], 0)[0]:
                shown.extend(os.read(ours, 1 << 16))
        return text.encode() in shown

    def exchange(keys, awaited):
        shown.clear()
        os.write(ours, keys.encode())
        wait_for(lambda: has_shown(awaited))
        return shown.decode(errors="replace")

    environment = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")}
    options = {"cwd": cwd, "env": environment | {"TERM": "xterm-256color"}, "preexec_fn": lambda: os.login_tty(theirs)}
    with subprocess.Popen(["sh", "-c", script], **options) as process:
        try:
            yield exchange
        finally:
            os.close(ours)
            process.kill()
    os.close(theirs)


def test_print_open_and_quit(app, cli, docs):
    write(docs / "-a b.md", BATTERY + "\x1b]0;title\x07\n")
    write(docs / "garden.txt", GARDEN)
    app.index(docs)
    browse = shlex.join(cli.command("browse"))
    script = f"""
        picked="$({browse} --print 2>/dev/null </dev/null)"; echo "<$picked> $?"; read line
        picked="$({browse} --print tulip)"; echo "<$picked> $?"; read line
        picked="$({browse} --print tulip)"; echo "<$picked> $?"; read line
        EDITOR='printf [%s]' {browse} tulip .; echo "ended $?"; read line
    """
    with terminal(script, docs) as exchange:
        assert "─" * 100 in exchange("", "2 files")
        assert "\x1b]0;title" not in exchange("backli", "\\x1b]0;title")
        exchange("\r", f"<{docs}/-a b.md> 0")
        exchange("\n", "October")
        exchange("\x1b", "<> 1")
        exchange("\n", "October")
        exchange("\x15backx\x7flight\r", f"<{docs}/-a b.md> 0")
        exchange("\n", "October")
        shown = exchange("\r", f"[+1][{docs}/garden.txt]")
        if "October" not in shown.partition("[+1]")[2]:
            exchange("", "October")
        exchange("\x03", "ended 130")


def test_it_says_what_is_wrong_before_it_draws(app, cli, docs):
    assert "no index yet" in cli.fails("browse")
    app.index(write(docs / "a", GARDEN))
    assert "needs a terminal" in cli.fails("browse", stdin=subprocess.DEVNULL, start_new_session=True)
    assert 'hsearch browse "two words"' in cli.fails("browse", "two", "words")
    assert "give an age" in cli.fails("browse", "--since", "lately")
