from pathlib import Path
from typing import Annotated

import typer

from hare_cli.screen import reports
from hare_cli.screen.terminal import count, nearby, say, write, write_json

from . import common


def status(
    context: typer.Context,
    path: Annotated[
        Path | None, typer.Argument(metavar="[PATH]", help="Show its progress, or why it was skipped.", readable=False)
    ] = None,
    json: common.Json = False,
    engine: common.Engine = None,
    model: common.Model = None,
    dims: common.Dims = None,
    no_daemon: common.NoDaemon = False,
) -> None:
    """Show what is indexed, what waits and what was skipped."""
    client = common.client_of(context, no_daemon)
    client.home.require_index()
    arguments = {"path": path and common.real(path), "choice": common.choice_of(engine, model, dims)}
    answer = common.run(client, "status", arguments)
    if path and answer["state"] == "not indexed":
        common.existing(path)
    write_json(answer) if json else write(reports.of_path(answer) if path else reports.overview(answer))


def forget(
    context: typer.Context,
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help="A file or folder, or a kept pipe's name.", readable=False)
    ],
    no_daemon: common.NoDaemon = False,
) -> None:
    """Erase a path from every index and cache, and keep it out until it is named again."""
    client = common.client_of(context, no_daemon)
    if not path.exists() and len(path.parts) == 1 and (client.home.streams / path).is_file():
        path = client.home.streams / path
    else:
        client.home.require_index()
    answer = common.run(client, "forget", {"path": common.real(path)})
    deleted = ", and deleted the pipe's text" if answer["streams"] else ""
    say(f"forgot {nearby(common.real(path))} ({count(answer['files'], 'file')}){deleted}")


def stop(context: typer.Context) -> None:
    """End the resident process. The next command starts another."""
    say("stopped" if common.client_of(context, False).stop() else "no resident process is running")
