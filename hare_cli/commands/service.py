from typing import Annotated, Literal

import typer

from hare_cli.home import Home
from hare_cli.screen import reports
from hare_cli.screen.terminal import say, write

from .launching import own_command, own_places

_LOG_LINES = 5


def service(
    action: Annotated[
        Literal["install", "uninstall", "status"],
        typer.Argument(metavar="install|uninstall|status", help="What to do."),
    ],
) -> None:
    """Keep the index up to date from each login on, with systemd or launchd."""
    from hare_cli.service import manager

    home, own = Home(), manager()
    log = home.path / "service.log"
    if action == "install":
        home.require_index()
        own.install([*own_command(), "index", "--watch", "--log", str(log)], own_places(), log)
        say(f"installed {own.path} and started it. It keeps every indexed folder up to date, and logs to {log}")
    elif not own.path.exists():
        say("the service isn't installed" + ": run `hsearch service install`" * (action == "status"))
        raise typer.Exit(int(action == "status"))
    elif action == "uninstall":
        own.uninstall()
        say(f"stopped the service, and removed {own.path}. The index is kept")
    else:
        state = own.state()
        latest = log.read_text(errors="replace").splitlines()[-_LOG_LINES:] if log.exists() else []
        write(reports.service(state, str(own.path), str(log), latest))
        raise typer.Exit(int(state != "running"))
