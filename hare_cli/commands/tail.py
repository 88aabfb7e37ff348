import sys
from contextlib import nullcontext
from typing import Annotated, Any

import typer

from hare_cli.api import Pipe, Running, Standing
from hare_cli.errors import HsearchError
from hare_cli.screen import reports
from hare_cli.screen.as_json import as_json
from hare_cli.screen.terminal import say, write_json
from hare_cli.types import Event, Grew, Match, Neighbour, Started, Tailed

from . import common, matching
from .piping import to_its_end

_option = matching.option


def tail(
    context: typer.Context,
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE]...", help="Texts or recordings that grow. With none, or -, a pipe."),
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", "-w", help="Keep following, as tail -F does.")] = False,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Keep a pipe's text as this. Without it, only filter.")
    ] = None,
    queries: Annotated[
        list[str] | None,
        _option(
            "--query",
            "-q",
            metavar="TEXT",
            help="Print each new record or sentence that means this; or, without --watch, the best.",
        ),
    ] = None,
    like: matching.Like = None,
    unlike: matching.Unlike = None,
    mode: matching.ModeOption = "hybrid",
    judge: matching.JudgeOption = "local",
    threshold: matching.Threshold = None,
    limit: Annotated[
        int,
        _option(
            "--limit",
            "-n",
            metavar="N",
            min=1,
            help="How many best matches to give. With --watch or a pipe, stop after so many.",
        ),
    ] = 10,
    lines: matching.Context = 0,
    after: common.After = None,
    before: common.Before = None,
    ignore_case: common.IgnoreCase = False,
    color: common.Color = "auto",
    from_start: Annotated[
        bool, _option("--from-start", help="With --watch, first match what is already there.")
    ] = False,
    from_now: Annotated[
        bool, _option("--from-now", help="With --watch, pass over what was written since this watch last ran.")
    ] = False,
    command: Annotated[
        str | None,
        _option(
            "--exec",
            metavar="COMMAND",
            help="Run this for each match of each query, which it gets on stdin and in $HSEARCH_TEXT.",
        ),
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
    """Index what is new in growing files, and print what in them matches standing queries."""
    from hare_cli.screen.matches import MatchLayout

    from .alerting import Alerting

    has_queries = bool(queries or like)
    if not has_queries:
        for option, value in (("--exec", command), ("--from-start", from_start), ("--unlike", unlike)):
            if value:
                raise HsearchError(f"{option} is for matches: give a query with -q")
    if from_start and from_now:
        raise HsearchError("--from-start and --from-now each say where to start: give one of them")
    files = _checked_sources(files, name, has_queries)
    is_filter = "-" in files and name is None
    is_live = watch or is_filter
    on_a_terminal = sys.stdout.isatty()
    stop_after = limit if is_live and common.was_typed(context, "limit") else None
    around = common.ContextLines.of(lines, before, after)
    options = Standing(
        queries=queries or (),
        like=like or (),
        unlike=unlike or (),
        threshold=threshold,
        mode=mode,
        judge=judge,
        context=max(around),
    )
    names_queries = len(queries or ()) > 1 and (on_a_terminal or not is_filter)
    layout = MatchLayout(with_query=names_queries, is_bare=is_filter)
    folds = is_live and on_a_terminal and not (around.before or around.after)
    alerting = Alerting(json, layout, around, folds, stop_after, command)
    started = False

    def on_event(event: Event) -> None:
        """Show one event: a match, a line of context, the start of following, or a file's growth."""
        nonlocal started
        if isinstance(event, Match):
            alerting.match(event, is_live)
        elif isinstance(event, Neighbour):
            alerting.neighbour(event)
        elif isinstance(event, Started) and watch and not started:
            started = True
            say("following; Ctrl-C stops")
        elif isinstance(event, Grew) and watch and (not has_queries or (event.first and not started)):
            if json and not has_queries:
                write_json(event.file)
            elif not (pipe and event.file.path == str(pipe.path)):  # Its summary comes at its end.
                say(reports.tailed(event.file))

    def run_out(running: Running[Match, Any], may_stop: bool) -> Tailed | None:
        """Drain a running operation, and return its result. If it `may_stop`, return None once enough has matched.

        The matches are dropped here, since it is `on_event` that prints them.
        """
        with running:
            for _ in running:
                if may_stop and alerting.is_done:
                    return None
        result: Tailed | None = running.result
        return result

    shows_progress = not (has_queries and is_live)
    with common.opened(context, no_daemon, engine, model, dims, device, trust, on_event, shows_progress) as hsearch:
        pipe = None if name is None else hsearch.keep(name)
        given: list[str | Pipe] = [file for file in files if file != "-"]
        if pipe:
            given.append(pipe)
        with to_its_end(pipe) if pipe else nullcontext(), alerting:
            if is_filter:
                try:
                    result = run_out(hsearch.filter(include_secrets=bool(include_secrets), **options), may_stop=True)
                except KeyboardInterrupt:  # as quietly as grep
                    raise typer.Exit(130) from None
            elif watch:
                resume = not from_now and stop_after is None  # Whoever gives -n is waiting for the next match.
                following = hsearch.follow(
                    *given, from_start=from_start, resume=resume, include_secrets=include_secrets, **options
                )
                result = run_out(following, may_stop=pipe is None)
            else:
                result = hsearch.tail(*given, limit=limit, include_secrets=include_secrets, **options)
    if result:
        _report(result, in_json=json and not has_queries)
    if alerting.has_lost_output:
        raise typer.Exit(2)
    if has_queries and not alerting.count:
        if not is_filter:
            advice = "--like gives an example to go by" if threshold is None else "a lower --threshold takes more"
            say(f"nothing matched well; {advice}")
        raise typer.Exit(1)


def _checked_sources(files: list[str] | None, name: str | None, has_queries: bool) -> list[str]:
    """Return the files to read, in which "-" is stdin. Raise HsearchError if they don't fit the options.

    Piped text must either be saved in the index under `name`, or be the only source and be filtered by a query.
    """
    if not files and (sys.stdin is None or sys.stdin.isatty() or not (has_queries or name)):
        raise HsearchError("name a file, or pipe text in: `hsearch tail FILE`, or `producer | hsearch tail -q QUERY`")
    files = files or ["-"]
    if name is not None and "-" not in files:
        raise HsearchError("only a pipe has a name: `hsearch tail - --name NAME`")
    if name is None and "-" in files and not (has_queries and len(files) == 1):
        raise HsearchError("a pipe needs a name, unless it alone is filtered with -q: `hsearch tail - --name NAME`")
    return files


def _report(result: Tailed, in_json: bool) -> None:
    """Print what was new in each file, and exit with status 2 if any file was skipped."""
    for file in result.files:
        say(reports.tailed(file))
    if result.more_matches:
        say(f"at least {result.more_matches:,} more matched; -n shows more")
    if in_json:
        write_json(result.summary, files=[as_json(file) for file in result.files])
    if any(file.skipped for file in result.files):
        raise typer.Exit(2)
