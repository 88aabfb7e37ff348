"""Makes the README's picture: runs hsearch in a terminal on a few sample files, and draws what it printed."""

import io
import os
import pty
import re
import shlex
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.text import Text

WIDTH = 92
FILES = {
    "meetings/remote-control.md": (
        "# Design review\n\nThe prototype drains its battery in four days, and the supplier can't say why.\n"
        "It turns out that the backlight stays on after the last key press.\n"
        "Decided: switch it off after five seconds, which should give us a month.\n"
    ),
    "calls/supplier.srt": (
        "1\n00:12:31,000 --> 00:12:35,000\nThe lithium cells cost forty cents more,\n\n"
        "2\n00:12:35,000 --> 00:12:39,000\nbut they hold their charge twice as long.\n"
    ),
    "garden.txt": "Plant the tulip bulbs in October, and water the roses only at dawn.\n",
    "app.log": (
        "12:00:05 INFO served /index.html in 12 ms\n"
        "12:00:07 ERROR could not connect to the database: connection refused\n"
        "12:00:08 INFO served /about.html in 9 ms\n"
    ),
}
COMMANDS = [
    "hsearch index .",
    'hsearch query "what did we decide about the battery" -n 2',
    'hsearch tail app.log -q "the database is failing"',
]


def shown(command, **options):
    ours, theirs = pty.openpty()
    program = [sys.executable, "-m", "hare_cli", *shlex.split(command)[1:]]
    with subprocess.Popen(program, stdout=theirs, stderr=subprocess.PIPE, **options) as process:
        os.close(theirs)
        output = b""
        with suppress(OSError):
            while more := os.read(ours, 4096):
                output += more
        return (process.stderr.read() + output).decode().replace("\r\n", "\n").rstrip()


def main():
    console = Console(record=True, width=WIDTH, file=io.StringIO())
    with tempfile.TemporaryDirectory() as scratch:
        docs = Path(scratch, "docs")
        for name, text in FILES.items():
            (docs / name).parent.mkdir(parents=True, exist_ok=True)
            (docs / name).write_text(text)
        variables = {"HSEARCH_HOME": f"{scratch}/home", "HSEARCH_CONFIG": os.devnull, "TERM": "xterm-256color"}
        environment = {**os.environ, **variables, "COLUMNS": str(WIDTH)}
        for n, command in enumerate(COMMANDS):
            console.print(Text.assemble("\n" * bool(n), ("$ ", "green"), (command, "bold")))
            console.print(Text.from_ansi(shown(command, cwd=docs, env=environment)))
    picture = re.sub(r"@font-face \{.*?\}", "", console.export_svg(title="hsearch"), flags=re.DOTALL)
    picture = picture.replace("<svg ", '<svg xml:space="preserve" ', 1)
    Path(__file__).with_name("picture.svg").write_text(picture.replace("Fira Code", "DejaVu Sans Mono, Menlo"))


if __name__ == "__main__":
    main()
