"""Writes the command reference and the completion scripts from the app. A test fails if they drift."""

import subprocess
import sys
from pathlib import Path

import typer

from hare_cli.app import app
from hare_cli.commands.describe import commands_of

ROOT = Path(__file__).parent.parent
COMPLETIONS = {"bash": "hsearch.bash", "zsh": "_hsearch", "fish": "hsearch.fish"}


def reference():
    yield "# Commands\n\n<!-- Made by docs/generate.py. -->\n"
    yield "[Scripting](scripting.md) has the exit statuses and the JSON fields.\n"
    for command in commands_of(typer.main.get_command(app)):
        usage = " ".join(["hsearch", command.name, *(argument.value for argument in command.arguments)])
        yield f"## {command.name}\n\n`{usage}`\n\n{command.help}\n"
        yield "".join(f"    {example}\n" for example in command.examples)
        if command.arguments or command.options:
            yield "| | |\n| --- | --- |"
            rows = [(argument.value, argument.help) for argument in command.arguments]
            for option in command.options:
                default = f" Default: {option.default}." if option.value and option.default else ""
                rows.append((f"{', '.join(option.flags)} {option.value}".strip(), option.help + default))
            yield from ("| `{}` | {} |".format(name.replace("|", r"\|"), text) for name, text in rows)
            yield ""


def generated():
    files = {ROOT / "docs" / "commands.md": "\n".join(reference())}
    for shell, name in COMPLETIONS.items():
        command = [sys.executable, "-m", "hare_cli", "completions", shell]
        files[ROOT / "completions" / name] = subprocess.check_output(command, text=True)
    return files


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
