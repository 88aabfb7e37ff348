"""Options that several commands share, and the way they all reach an operation."""

import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from hare_cli.engines.spec import ConsentNeeded, Device, EngineName
from hare_cli.errors import HsearchError
from hare_cli.home import Home
from hare_cli.job import Message
from hare_cli.resident.client import Client
from hare_cli.screen.progress import Bar
from hare_cli.screen.terminal import safe, say

_ENGINE = "Engine"

Json = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
NoDaemon = Annotated[bool, typer.Option("--no-daemon", help="Work in this process, not in the resident one.")]
Engine = Annotated[
    EngineName | None,
    typer.Option(help="The encoder. Each has its own index; the default is the last built.", rich_help_panel=_ENGINE),
]
Model = Annotated[
    str | None,
    typer.Option(metavar="ID_OR_FOLDER", help="The engine's weights, on the hub or on disk.", rich_help_panel=_ENGINE),
]
Dims = Annotated[
    int | None,
    typer.Option(metavar="64|128|256|768", help="Shorten HARE's Matryoshka vectors.", rich_help_panel=_ENGINE),
]
DeviceOption = Annotated[Device, typer.Option("--device", help="Where the encoder runs.", rich_help_panel=_ENGINE)]
Trust = Annotated[
    bool, typer.Option("--trust-remote-code", help="Agree to run the model's own code.", rich_help_panel=_ENGINE)
]


def client_of(context: typer.Context, no_daemon: bool) -> Client:
    resident = not (no_daemon or context.find_root().params["no_daemon"])
    return Client(Home(), context.obj, resident)


def choice_of(engine: EngineName | None, model: str | None, dims: int | None, device: Device = "auto") -> Message:
    return {"engine": engine, "model": model_of(model), "dims": dims, "device": device}


def model_of(name: str | None) -> str | None:
    """A hub id as it is, and a folder as an absolute path."""
    if name and (os.path.isdir(name := os.path.expanduser(name)) or name.startswith((".", "/"))):
        return os.path.realpath(name)
    return name


def real(path: Path) -> str:
    return os.path.realpath(path)


def existing(path: Path) -> str:
    try:
        path.stat()
    except OSError as error:
        raise HsearchError(f"{path}: {error.strerror}") from error
    return real(path)


def run(
    client: Client,
    operation: str,
    arguments: Message,
    on_event: Callable[[Message], None] = lambda event: None,
    trust: bool = False,
    finish: threading.Event | None = None,
) -> Message:
    """Call an operation, showing its progress and notes, and asking for consent if its model needs that."""
    bar = Bar()

    def listen(event: Message) -> None:
        if event["event"] == "progress":
            bar.show(event["phase"], event["done"], event["total"])
            return
        bar.hide()
        if event["event"] == "note":
            say(event["text"])
        else:
            on_event(event)

    try:
        try:
            return client.call(operation, arguments, listen, finish)
        except ConsentNeeded as needed:
            if operation not in ("index", "tail") or not (trust or _agrees(needed)):
                raise
            arguments["choice"]["trust"] = needed.identity
            return client.call(operation, arguments, listen, finish)
    finally:
        bar.hide()


def _agrees(needed: ConsentNeeded) -> bool:
    question = f"{safe(needed.model)} (at {needed.identity[:12]}) brings its publisher's code. Run it?"
    return sys.stdin.isatty() and sys.stderr.isatty() and typer.confirm(question, err=True)
