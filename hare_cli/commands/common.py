"""Options that several commands share, and the way they all reach an operation."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Annotated, NamedTuple, Self, TypeVar

import typer
from msgspec.structs import replace

from hare_cli.api import Hsearch
from hare_cli.engines.spec import ConsentNeeded, Device, EngineName
from hare_cli.screen.progress import Bar
from hare_cli.screen.terminal import Colouring, colour, safe, say
from hare_cli.types import Event, Hit, Match, Note, Progress

Shown = TypeVar("Shown", Hit, Match)

_ENGINE = "Engine"
_OUTPUT = "Output"

Json = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
NoDaemon = Annotated[bool, typer.Option("--no-daemon", help="Work in this process, not in the resident one.")]
Engine = Annotated[
    EngineName | None,
    typer.Option(help="The encoder. Each has its own index; the default is the last built.", rich_help_panel=_ENGINE),
]
Model = Annotated[
    str | None,
    typer.Option(metavar="ID_OR_FOLDER", help="The engine's weights, on the hub or on disk.", rich_help_panel=_ENGINE),
]
Dims = Annotated[
    int | None,
    typer.Option(metavar="64|128|256|768", help="Shorten HARE's Matryoshka vectors.", rich_help_panel=_ENGINE),
]
DeviceOption = Annotated[Device, typer.Option("--device", help="Where the encoder runs.", rich_help_panel=_ENGINE)]
Trust = Annotated[
    bool, typer.Option("--trust-remote-code", help="Agree to run the model's own code.", rich_help_panel=_ENGINE)
]
IncludeSecrets = Annotated[
    bool | None, typer.Option(help="Index the named files as they are, keys and passwords too. Remembered for each.")
]
IgnoreCase = Annotated[
    bool, typer.Option("--ignore-case", "-i", help="Let --regex ignore case. Words and phrases always do.")
]
Color = Annotated[
    Colouring,
    typer.Option(
        "--color",
        metavar="WHEN",
        callback=colour,
        help="auto, never, or always (also called ansi).",
        rich_help_panel=_OUTPUT,
    ),
]
After = Annotated[
    int | None,
    typer.Option("--after-context", "-A", metavar="N", min=0, help="As -C, but only after.", rich_help_panel=_OUTPUT),
]
Before = Annotated[
    int | None,
    typer.Option("--before-context", "-B", metavar="N", min=0, help="As -C, but only before.", rich_help_panel=_OUTPUT),
]


class ContextLines(NamedTuple):
    """How many lines to show on each side of a hit or a match."""

    before: int
    after: int

    @classmethod
    def of(cls, both: int | None, before: int | None, after: int | None) -> Self:
        """Combine the options -C, -B and -A. Each of the last two overrides the first on its side."""
        default = both or 0
        return cls(default if before is None else before, default if after is None else after)

    def trimmed(self, shown: Shown) -> Shown:
        """Drop the lines that weren't asked for, since the API gives the same number on both sides."""
        before = shown.before
        if before:
            before = before[max(0, len(before) - self.before) :]
        after = shown.after
        if after:
            after = after[: self.after]
        return replace(shown, before=before, after=after)


def options_in(panel: str) -> Callable[..., object]:
    """Return a version of `typer.Option` whose options --help lists under this heading."""
    return partial(typer.Option, rich_help_panel=panel)


def was_typed(context: typer.Context, parameter: str) -> bool:
    """Say whether an option was on the command line, and didn't come from a default or the settings file."""
    source = context.get_parameter_source(parameter)
    return source is not None and source.name == "COMMANDLINE"


def is_resident(context: typer.Context, no_daemon: bool) -> bool:
    """Say whether to use the resident process: --no-daemon was given neither before nor after the command."""
    return not (no_daemon or context.find_root().params["no_daemon"])


@contextmanager
def opened(
    context: typer.Context,
    no_daemon: bool,
    engine: EngineName | None = None,
    model: str | None = None,
    dims: int | None = None,
    device: Device = "auto",
    trust: bool = False,
    on_event: Callable[[Event], None] = lambda event: None,
    shows_progress: bool = True,
) -> Iterator[Hsearch]:
    """Provide an Hsearch for a command's `with` block, which shows progress and notes, and asks for any consent."""
    bar = Bar()

    def listen(event: Event) -> None:
        """Show progress on the bar. For any other event hide the bar, and print a note or pass the event on."""
        if isinstance(event, Progress):
            if shows_progress:
                bar.show(event.phase, event.done, event.total, event.unit)
            return
        bar.hide()
        if isinstance(event, Note):
            say(event.text)
        else:
            on_event(event)

    try:
        yield Hsearch(
            resident=is_resident(context, no_daemon),
            engine=engine,
            model=model,
            dims=dims,
            device=device,
            trust_remote_code=trust or _agrees,
            on_event=listen,
        )
    finally:
        bar.hide()


def _agrees(needed: ConsentNeeded) -> bool:
    """Ask the user whether a model's code may run. With no terminal to ask on, the answer is no."""
    question = f"{safe(needed.model)} (at {needed.identity[:12]}) brings its publisher's code. Run it?"
    return sys.stdin.isatty() and sys.stderr.isatty() and typer.confirm(question, err=True)
