from functools import partial
from typing import Annotated

import typer

from hare_cli.errors import HsearchError
from hare_cli.screen import reports
from hare_cli.screen.terminal import say, say_to, write_json
from hare_cli.types import Summary

from . import common


def index(
    context: typer.Context,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Folders or files. With none, all that are known."),
    ] = None,
    watch: Annotated[
        bool,
        typer.Option("--watch", "-w", help="Keep running: index changes as they happen, and run the saved alerts."),
    ] = False,
    exclude: Annotated[
        list[str] | None,
        typer.Option(
            metavar="GLOB", help="Leave these out too. Remembered for the folder; --exclude '' clears its list."
        ),
    ] = None,
    hidden: Annotated[
        bool | None, typer.Option(help="Include names that start with a dot. Remembered for the folder.")
    ] = None,
    pictures: Annotated[
        bool | None,
        typer.Option(help="Also find pictures by what they show, with a model of 813 MB. Remembered for the folder."),
    ] = None,
    ray: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Send text, sound and pictures to your Ray cluster, to run the models."),
    ] = None,
    log: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write messages there, with their times. The last 2 MB are kept.")
    ] = None,
    include_secrets: common.IncludeSecrets = None,
    json: common.Json = False,
    engine: common.Engine = None,
    model: common.Model = None,
    dims: common.Dims = None,
    device: common.DeviceOption = "auto",
    trust: common.Trust = False,
    no_daemon: common.NoDaemon = False,
) -> None:
    """Add folders and files to the index, and bring it up to date."""
    if watch and ray is not None:
        raise HsearchError("--ray is for one run: index with it first, and then watch without it")
    if log:
        say_to(log)

    def show(summary: Summary, in_full: bool = True) -> None:
        """Print an indexing run's summary as JSON or in words. Folders that are out of reach bring the words too."""
        if json:
            write_json(summary)
        if not json or summary.unreachable:
            for line in reports.indexed(summary, in_full):
                say(line)

    with common.opened(context, no_daemon, engine, model, dims, device, trust) as hsearch:
        if watch:
            from .watching import keep_watching

            start = partial(
                hsearch.watch,
                *paths or (),
                exclude=exclude or (),
                hidden=hidden,
                pictures=pictures,
                include_secrets=include_secrets,
            )
            keep_watching(hsearch, start, bool(paths), show, json)
            return
        summary = hsearch.index(
            *paths or (),
            exclude=exclude or (),
            hidden=hidden,
            pictures=pictures,
            include_secrets=include_secrets,
            ray=ray,
        )
    show(summary)
