from pathlib import Path
from typing import Annotated

import typer

from hare_cli.errors import HsearchError
from hare_cli.job import Message
from hare_cli.screen import reports
from hare_cli.screen.terminal import say, write_json

from . import common


def index(
    context: typer.Context,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Folders or files. With none, all that are known.", readable=False),
    ] = None,
    watch: Annotated[
        bool, typer.Option("--watch", "-w", help="Keep running, and index changes as they happen.")
    ] = False,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="Leave these out. Remembered for the folder; --exclude '' clears the list."),
    ] = None,
    hidden: Annotated[
        bool | None, typer.Option(help="Include names that start with a dot. Remembered for the folder.")
    ] = None,
    json: common.Json = False,
    engine: common.Engine = None,
    model: common.Model = None,
    dims: common.Dims = None,
    device: common.DeviceOption = "auto",
    trust: common.Trust = False,
    no_daemon: common.NoDaemon = False,
) -> None:
    """Add folders and files to the index, and bring it up to date."""
    client, named = common.client_of(context, no_daemon), [common.existing(path) for path in paths or []]
    if not named and not client.home.index_folders():
        raise HsearchError("nothing to index yet: name a folder, as in `hsearch index ~/docs`")

    def show(summary: Message, in_full: bool = True) -> None:
        if json:
            write_json(summary)
        for line in reports.indexed(summary, in_full) if not json or summary["unreachable"] else ():
            say(line)

    def on_event(event: Message) -> None:
        if event.pop("event") == "indexed":
            show(event, first := event.pop("first"))
            if first:
                say("watching for changes; Ctrl-C stops")

    choice = common.choice_of(engine, model, dims, device)
    arguments = {"paths": named, "watch": watch, "hidden": hidden, "exclude": exclude or None, "choice": choice}
    show(common.run(client, "index", arguments, on_event, trust))
