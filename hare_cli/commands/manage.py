from typing import Annotated

import typer

from hare_cli.api import Erased, Hsearch
from hare_cli.screen import reports
from hare_cli.screen.terminal import count, nearby, say, write, write_json
from hare_cli.types import Note

from . import common


def status(
    context: typer.Context,
    path: Annotated[
        str | None, typer.Argument(metavar="[PATH]", help="Show its progress, or why it was skipped.")
    ] = None,
    color: common.Color = "auto",
    json: common.Json = False,
    engine: common.Engine = None,
    model: common.Model = None,
    dims: common.Dims = None,
    no_daemon: common.NoDaemon = False,
) -> None:
    """Show what is indexed, what waits and what was skipped."""
    with common.opened(context, no_daemon, engine, model, dims) as hsearch:
        answer = hsearch.status() if path is None else hsearch.status_of(path)
    if json:
        write_json(answer)
    else:
        write(reports.status(answer))


def forget(
    context: typer.Context,
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files or folders, or kept pipes' names.")],
    no_daemon: common.NoDaemon = False,
) -> None:
    """Erase paths from every index and cache, and keep them out until they are named again."""
    all_were_known = True
    with common.opened(context, no_daemon) as hsearch:
        for path in paths:
            erased = hsearch.forget(path)
            _report_erased(erased)
            if not (erased.files or erased.was_covered):
                all_were_known = False
    if not all_were_known:
        raise typer.Exit(1)


def _report_erased(erased: Erased) -> None:
    """Tell the user what `forget` did with a path: it erased text, found none, or found the path in no index."""
    if erased.files or erased.pipes:
        # `tail --name` saves piped text in a file of ours.
        deleted = ", and deleted the pipe's text" if erased.pipes else ""
        say(f"forgot {nearby(erased.path)} ({count(erased.files, 'file')}){deleted}")
    elif erased.was_covered:
        say(f"no index held text of {nearby(erased.path)}; it will stay out")
    else:
        say(f"nothing was erased: {nearby(erased.path)} is in no indexed folder. It will stay out of any that you add")


def stop() -> None:
    """End the resident process. The next command starts another."""
    from hare_cli.system.service import manager

    hsearch = Hsearch(on_event=lambda event: say(event.text) if isinstance(event, Note) else None)
    say("stopped" if hsearch.stop() else "no resident process is running")
    if manager().path.exists():
        say("the service will start another: `hsearch service uninstall` ends that")
