"""Writes the command reference and the completion scripts from the app. A test fails if they drift."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import typer

from hare_cli.app import app
from hare_cli.commands.describe import commands_of

ROOT = Path(__file__).parent.parent
COMPLETIONS = {"bash": "hsearch.bash", "zsh": "_hsearch", "fish": "hsearch.fish"}


def _row(option):
    default = f" Default: {option.default}." if option.value and option.default else ""
    return f"- `{' '.join(filter(None, [', '.join(option.flags), option.value]))}`: {option.help}{default}"


def reference():
    """An option that several commands share is explained once, at the end."""
    commands = commands_of(typer.main.get_command(app))
    uses = Counter(_row(option) for command in commands for option in command.options)
    meanings = Counter(row.split()[1] for row, count in uses.items() if count > 1)
    uses = {row: count if meanings[row.split()[1]] == 1 else 1 for row, count in uses.items()}  # Some have two.
    yield "# Commands\n\n<!-- Made by docs/generate.py. -->\n"
    yield "`hsearch COMMAND --help` adds examples."
    yield "[Scripting](scripting.md) has the exit statuses and the JSON fields.\n"
    for command in commands:
        usage = " ".join(["hsearch", command.name, *(argument.value for argument in command.arguments)])
        yield f"## {command.name}\n\n`{usage}`\n\n{command.help}\n"
        rows = [f"- `{argument.value}`: {argument.help}" for argument in command.arguments]
        rows += [_row(option) for option in command.options if uses[_row(option)] == 1]
        shared = [
            f"`{max(option.flags[:2], key=_is_a_long_name)}`" for option in command.options if uses[_row(option)] > 1
        ]
        if shared:
            rows.append(f"- [Shared](#shared-options): {', '.join(shared)}")
        if rows:
            yield "\n".join([*rows, ""])
    yield "## Shared options\n"
    yield from (row for row, count in uses.items() if count > 1)
    yield ""


def _is_a_long_name(flag):
    return flag.startswith("--")


def generated():
    files = {ROOT / "docs" / "commands.md": "\n".join(reference())}
    for shell, name in COMPLETIONS.items():
        command = [sys.executable, "-m", "hare_cli", "completions", shell]
        files[ROOT / "completions" / name] = subprocess.check_output(command, text=True)
    return files


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
