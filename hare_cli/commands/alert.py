import sys
import time
from typing import Annotated, Literal

import typer

from hare_cli.api import Hsearch, Standing
from hare_cli.errors import HsearchError
from hare_cli.screen.terminal import count, safe_text, say, write, write_json
from hare_cli.types import AlertStatus

from . import common, matching

Action = Literal["add", "list", "remove", "history", "wrong"]

_ON_A_TERMINAL = 30  # firings, unless -n is given
_START_SECONDS = 0.6  # A watch that is running takes up a new alert within this time.
_HOW_TO_RUN = "start `hsearch index --watch`, or have it start at each login with `hsearch service install`"
_USES = {
    "add": "add NAME PATH... -q TEXT",
    "list": "list",
    "remove": "remove NAME...",
    "history": "history [NAME]",
    "wrong": "wrong ID...",
}
_FOR_ANY_ACTION = ("action", "words", "json", "color", "no_daemon")

_option = common.options_in("When it fires")


def alert(
    context: typer.Context,
    action: Annotated[Action, typer.Argument(metavar="add|list|remove|history|wrong", help="What to do.")],
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME] [PATH]...",
            help="The alert's name and, for add, its files, folders or quoted globs. For wrong, a match's id.",
        ),
    ] = None,
    queries: Annotated[
        list[str] | None, matching.option("--query", "-q", metavar="TEXT", help="Fire for each record that means this.")
    ] = None,
    like: matching.Like = None,
    unlike: matching.Unlike = None,
    mode: matching.ModeOption = "hybrid",
    judge: matching.JudgeOption = "local",
    threshold: matching.Threshold = None,
    lines: matching.Context = 0,
    from_start: Annotated[bool, matching.option("--from-start", help="First match what is already there.")] = False,
    include_secrets: Annotated[
        bool, matching.option("--include-secrets", help="Give the command its text unmasked.")
    ] = False,
    at_least: Annotated[
        str | None, _option(metavar="N/SPAN", help="Fire only for a rate, such as 5/1m, and once in each span at most.")
    ] = None,
    silent: Annotated[
        str | None, _option(metavar="SPAN", help="Fire when nothing has matched, or been written, for so long: 10m.")
    ] = None,
    command: Annotated[
        str | None, _option("--exec", metavar="COMMAND", help="Run this, with the text on stdin and in $HSEARCH_TEXT.")
    ] = None,
    notify: Annotated[bool, _option("--notify", help="Show a desktop notification.")] = False,
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", metavar="N", min=1, help="For history: only the latest N.")
    ] = None,
    color: common.Color = "auto",
    json: common.Json = False,
    no_daemon: common.NoDaemon = False,
) -> None:
    """Save standing queries, which `index --watch` and the service then run across stops and restarts."""
    words = words or []
    _check_use(context, action, words)
    with common.opened(context, no_daemon) as hsearch:
        if action == "add":
            options = Standing(
                queries=queries or (),
                like=like or (),
                unlike=unlike or (),
                threshold=threshold,
                mode=mode,
                judge=judge,
                context=lines,
            )
            added = hsearch.add_alert(
                words[0],
                *words[1:],
                command=command,
                notify=notify,
                at_least=at_least,
                silent=silent,
                from_start=from_start,
                include_secrets=include_secrets,
                **options,
            )
            _tell_of(added, hsearch, json)
        elif action == "list":
            _list(hsearch, json)
        elif action == "history":
            _show_history(hsearch, words[0] if words else None, limit, json)
        elif action == "remove":
            for name in words:
                hsearch.remove_alert(name)
                say(f"removed the alert {name}, and its history")
        else:
            for firing in map(hsearch.mark_wrong, words):
                say(
                    f"{firing.alert} will no longer fire for this event: {safe_text(firing.text.splitlines()[0])[:200]}"
                )


def _check_use(context: typer.Context, action: Action, words: list[str]) -> None:
    """Refuse arguments and options that the action doesn't take."""
    least, most = {"add": (2, None), "list": (0, 0), "history": (0, 1)}.get(action, (1, None))
    if len(words) < least or (most is not None and len(words) > most):
        raise HsearchError(f"use it as: hsearch alert {_USES[action]}")
    for parameter in context.command.params:
        name = parameter.name or ""
        is_for_it = name in _FOR_ANY_ACTION or action == ("history" if name == "limit" else "add")
        if not is_for_it and common.was_typed(context, name):
            raise HsearchError(f"`alert {action}` doesn't take {max(parameter.opts, key=len)}")


def _tell_of(added: AlertStatus, hsearch: Hsearch, in_json: bool) -> None:
    """Say what a new alert follows, and whether anything runs it."""
    from hare_cli.system.notifications import can_notify, notifier

    deadline = time.monotonic() + _START_SECONDS
    while not added.running and time.monotonic() < deadline:
        time.sleep(0.05)
        added = next((status for status in hsearch.alerts() if status.alert.name == added.alert.name), added)
    if in_json:
        write_json(added)
    files = count(added.files, "file") if added.files else "no file as yet"
    say(f"saved the alert {added.alert.name}, which follows {files}")
    if not added.running:
        say(f"nothing runs it yet: {_HOW_TO_RUN}. It will then check all that is written from now on")
    if added.alert.notify and not can_notify():
        say(f"notifications need {notifier()}, which isn't installed")


def _list(hsearch: Hsearch, in_json: bool) -> None:
    from hare_cli.screen import alerts as screen

    statuses = hsearch.alerts()
    for status in statuses:
        if in_json:
            write_json(status)
        else:
            write(screen.status(status))
    if not statuses:
        say(f"there are no saved alerts: hsearch alert {_USES['add']}")
    elif not all(status.running for status in statuses):
        say(f"to run them, {_HOW_TO_RUN}")


def _show_history(hsearch: Hsearch, name: str | None, limit: int | None, in_json: bool) -> None:
    from hare_cli.screen import alerts as screen

    firings = hsearch.alert_history(name)
    if limit is None and sys.stdout.isatty() and not in_json:
        limit = _ON_A_TERMINAL
    shown = firings[-limit:] if limit else firings
    if len(shown) < len(firings):
        say(f"{len(firings) - len(shown):,} earlier ones aren't shown; -n shows more")
    for firing in shown:
        if in_json:
            write_json(firing)
        else:
            write(screen.firing(firing))
    if not firings:
        say("nothing has fired yet")
        raise typer.Exit(1)
