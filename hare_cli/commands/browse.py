import os
import sys
from typing import Annotated, Any

import typer

from hare_cli.api import Hsearch
from hare_cli.screen.terminal import safe
from hare_cli.types import Like

from . import common, searching

_QUERY_AND_KEYS = (
    "What to start with. Then Enter opens, Ctrl-O shows all of a file's hits, Ctrl-Y copies the path, "
    "Ctrl-G lists all the keys, and Esc quits."
)


def browse(
    context: typer.Context,
    text: Annotated[str | None, typer.Argument(metavar="[QUERY]", help=_QUERY_AND_KEYS)] = None,
    paths: searching.Paths = None,
    prints: Annotated[
        bool, typer.Option("--print", help="Enter prints the path, and exits. Tab selects several.")
    ] = False,
    null: Annotated[bool, typer.Option("--null", "-0", help="As --print, and end each path with NUL.")] = False,
    regex: searching.Regex = None,
    ignore_case: common.IgnoreCase = False,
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
    """Search as you type, by words or by letters of a name, beside a preview."""
    from hare_cli.browse.app import Browser
    from hare_cli.browse.asking import Asking
    from hare_cli.browse.tty import on_the_terminal
    from hare_cli.queries.patterns import checked_regex

    def connect(**more: Any) -> Hsearch:
        resident = common.is_resident(context, no_daemon)
        return Hsearch(resident=resident, engine=engine, model=model, dims=dims, device=device, **more)

    if text and os.path.isdir(text) and ("/" in text or text in (".", "..")):  # as in `hsearch browse ~/docs`
        paths = [text, *(paths or ())]
        text = None
    if regex is not None:
        checked_regex(regex, ignore_case)  # The screen has no way to mend a bad one.
    hsearch = connect()
    hsearch.home.require_index()
    wanted, within = searching.subject_of(hsearch, text, paths or [], like)
    asking = Asking(
        text="" if isinstance(wanted, Like) else wanted or "",
        like=wanted if isinstance(wanted, Like) else None,
        regex=regex,
        ignore_case=ignore_case,
        paths=tuple(within),
        mode=mode,
        per_file=per_file,
        globs=tuple(glob or ()),
        types=tuple(types or ()),
        since=since,
        until=until,
    )
    with on_the_terminal():
        browser = Browser(connect, asking, picks=prints or null)
        chosen = browser.run()
    for path in chosen or ():  # A path is written byte for byte, since a program is to open it.
        shown = safe(path) if sys.stdout.isatty() else path
        sys.stdout.buffer.write(os.fsencode(shown) + (b"\0" if null else b"\n"))
    raise typer.Exit(2 if browser.return_code else browser.status)
