"""The command line. Nothing heavy is imported from here, so that help is quick and a warm query is too."""

import io
import os
import re
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from itertools import dropwhile
from typing import Annotated

import typer
from typer.exceptions import TyperException

from . import __version__
from .commands import (
    alert,
    browse,
    common,
    completions,
    events,
    index,
    listing,
    manage,
    mcp,
    query,
    read,
    service,
    slips,
    tail,
    train,
)
from .errors import HsearchError, explain
from .screen.terminal import say
from .system.process import prepare_process
from .system.settings import load_settings


def _examples(*lines: str) -> str:
    """Build the "Examples:" text that ends a command's help."""
    return "\n\n".join(["Examples:", *lines])


app = typer.Typer(
    name="hsearch",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog=_examples("hsearch index ~/docs", 'hsearch query "what did we decide about the battery"', "hsearch browse"),
)
_COMMANDS: dict[Callable[..., None], list[str]] = {
    index.index: ["~/docs ~/notes", "~/code --exclude vendor/", "~/Pictures --pictures", "--watch"],
    query.query: [
        '"when the boiler broke"',
        '"retry policy" ~/code --type python --since 2w',
        "--like plan.md:40",
        '"the PDF Anna sent last March" --open',
        "--regex 'INV-[0-9]+' --lines",
    ],
    listing.list_items: ["~/docs --since 2w", "from:anna type:pdf", "from:bank after:2026 type:pdf --save ~/tax"],
    browse.browse: ["", "invoice ~/docs --type pdf", "--print > chosen.txt"],
    read.read: ["report.pdf", "memo.m4a --vtt > memo.vtt"],
    tail.tail: [
        'app.log --watch -q "the database is failing"',
        'meeting.wav --watch -q "action item"',
        "- --name standup --watch < transcript",
    ],
    events.events: ["app.log", "/var/log/nginx --since 18:05 --new", "app.log db.log --around 18:05 'level>=warning'"],
    alert.alert: [
        'add db app.log -q "the database is failing" --notify',
        "add web /var/log/nginx -q 5xx --at-least 5/1m --exec ./page.sh",
        "history db",
        "wrong db-12",
    ],
    manage.status: ["", "~/docs/report.pdf"],
    manage.forget: ["~/docs/private", "standup"],
    service.service: ["install", "status"],
    manage.stop: [""],
    train.train: ["~/docs --out my-model --from hare-mini"],
    mcp.mcp: ["--print-config", "--print-config --glob '!*.log' --limit 5"],
    completions.completions: ["fish > ~/.config/fish/completions/hsearch.fish"],
}
_NAMES = {command: "list" if command is listing.list_items else command.__name__ for command in _COMMANDS}
for command, uses in _COMMANDS.items():
    name = _NAMES[command]
    app.command(name, epilog=_examples(*(f"hsearch {name} {use}".strip() for use in uses)))(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"hsearch {__version__}")
        raise typer.Exit


@app.callback()
def _start(
    context: typer.Context,
    no_daemon: common.NoDaemon = False,
    version: Annotated[
        bool, typer.Option("--version", "-V", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Find things in your own files by meaning, even while they are being written."""
    settings = load_settings()
    if settings.flags:
        from .commands.defaults import defaults_for
        from .commands.describe import commands_of

        context.default_map = defaults_for(commands_of(context.command), settings.flags)


def _arguments() -> list[str]:
    """Return the arguments to parse. `help` stands for --help, and any other word that is no command gets advice."""
    words = sys.argv[1:]
    names = list(_NAMES.values())
    from_command = list(dropwhile(lambda word: word == "--no-daemon", words))
    if not from_command or from_command[0] == "help":
        return [*(word for word in from_command[1:2] if word in names), "--help"]
    if from_command[0] not in names and not from_command[0].startswith("-"):
        raise HsearchError(slips.for_no_command(from_command, names))
    if from_command[0] == "list":  # With a space before it, -type:pdf is no option to the parser.
        return [f" {word}" if re.match(r"-[a-z]{2,}:", word) else word for word in words]
    return words


def _run() -> int:
    """Run the command, and return its exit status."""
    try:
        command = typer.main.get_command(app)
        with command.make_context("hsearch", _arguments()) as context:
            command.invoke(context)
        sys.stdout.flush()
    except typer.Exit as ending:
        return int(ending.exit_code)
    except BrokenPipeError:  # as in `hsearch query ... | head -1`
        return 0
    except (KeyboardInterrupt, typer.Abort):
        say("interrupted; what was indexed is kept")
        return 130
    except TyperException as error:
        problem = " ".join(error.format_message().split())
        advice = slips.for_an_option(problem) if "query" in sys.argv[1:3] else ""
        say(f"{problem} ({advice}see --help)")
        return 2
    except Exception as error:
        if os.environ.get("HSEARCH_DEBUG"):
            raise
        say(explain(error))
        return 2
    return 0


def main() -> None:
    """Run the command line, and end the process with its exit status."""
    prepare_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # A shell starts background jobs with Ctrl-C ignored, and a service manager stops them with SIGTERM.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    status = _run()
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(status)  # Unloading torch takes a second, and a download in progress would hold up Ctrl-C.
