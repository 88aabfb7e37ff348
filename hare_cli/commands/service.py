from typing import Annotated, Literal

import typer

from hare_cli.screen import reports
from hare_cli.screen.terminal import say, write
from hare_cli.system.home import Home

from .launching import launch_command, launch_variables

_LOG_LINES = 5


def service(
    action: Annotated[
        Literal["install", "uninstall", "status"],
        typer.Argument(metavar="install|uninstall|status", help="What to do."),
    ],
) -> None:
    """Keep the index up to date, and the alerts running, from each login on, with systemd or launchd."""
    from hare_cli.system.service import manager

    home = Home()
    system = manager()
    log = home.path / "service.log"
    if action == "install":
        if not home.has_alerts():
            home.require_index()
        system.install([*launch_command(), "index", "--watch", "--log", str(log)], launch_variables(), log)
        say(f"installed {system.path} and started it. It logs to {log}")
        say("it keeps every indexed folder up to date, and runs the saved alerts")
        advice = system.advice()
        if advice:
            say(advice)
    elif action == "uninstall":
        if system.path.exists():
            system.uninstall()
            say(f"stopped the service, and removed {system.path}. The index is kept")
        else:
            say("the service isn't installed")
    elif system.path.exists():
        state = system.state()
        latest = log.read_text(errors="replace").splitlines()[-_LOG_LINES:] if log.exists() else []
        write(reports.service(state, str(system.path), str(log), latest))
        if state != "running":
            raise typer.Exit(1)
    else:
        say("the service isn't installed: run `hsearch service install`")
        raise typer.Exit(1)
