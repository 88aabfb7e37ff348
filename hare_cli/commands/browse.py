import os
import sys
from typing import Annotated, Any

import typer

from hare_cli.api import Hsearch
from hare_cli.screen.terminal import safe
from hare_cli.types import Like

from . import common, searching


def browse(
    context: typer.Context,
    text: Annotated[str | None, typer.Argument(metavar="[QUERY]", help="What to start with.")] = None,
    paths: searching.Paths = None,
    prints: Annotated[bool, typer.Option("--print", help="Enter prints the hit's path, and exits.")] = False,
    like: searching.LikeOption = None,
    per_file: searching.PerFile = 3,
    mode: searching.ModeOption = "hybrid",
    glob: searching.Globs = None,
    types: searching.Types = None,
    since: searching.Since = None,
    until: searching.Until = None,
    engine: common.Engine = None,
    model: common.Model = None,
    dims: common.Dims = None,
    device: common.DeviceOption = "auto",
    no_daemon: common.NoDaemon = False,
) -> None:
    """Search as you type, beside a preview of each hit."""
    from hare_cli.browse.app import Browser
    from hare_cli.browse.asking import Asking
    from hare_cli.browse.tty import on_the_terminal

    def connect(**more: Any) -> Hsearch:
        resident = common.is_resident(context, no_daemon)
        return Hsearch(resident=resident, engine=engine, model=model, dims=dims, device=device, **more)

    if text and os.path.isdir(text) and ("/" in text or text in (".", "..")):  # as in `hsearch browse ~/docs`
        paths = [text, *(paths or ())]
        text = None
    hsearch = connect()
    hsearch.home.require_index()
    wanted, within = searching.subject_of(hsearch, text, paths or [], like)
    asking = Asking(
        text="" if isinstance(wanted, Like) else wanted or "",
        like=wanted if isinstance(wanted, Like) else None,
        paths=tuple(within),
        mode=mode,
        per_file=per_file,
        globs=tuple(glob or ()),
        types=tuple(types or ()),
        since=since,
        until=until,
    )
    with on_the_terminal():
        browser = Browser(connect, asking, picks=prints)
        chosen = browser.run()
    if chosen:  # The path is written byte for byte, since a program is to open it.
        shown = safe(chosen) if sys.stdout.isatty() else chosen
        sys.stdout.buffer.write(os.fsencode(shown) + b"\n")
    raise typer.Exit(2 if browser.return_code else browser.status)
