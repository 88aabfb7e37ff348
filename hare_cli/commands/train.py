import shlex
from typing import Annotated

import typer

from hare_cli.engines.recurrent.config import engine_for
from hare_cli.engines.spec import Device
from hare_cli.engines.training.recipe import STEPS, Recipe
from hare_cli.errors import HsearchError
from hare_cli.screen.terminal import nearby, say, write_json
from hare_cli.types import Event, Stage

from . import common

_MODEL = "ID_OR_FOLDER"
_DEFAULT_STEPS = " ".join(f"{stage}={steps}" for stage, steps in STEPS.items())


def train(
    context: typer.Context,
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="The text to learn from.")],
    out: Annotated[
        str, typer.Option(metavar="DIR", help="A new folder for the weights. A run that was stopped resumes there.")
    ],
    base: Annotated[
        str | None, typer.Option(metavar=_MODEL, help="A BERT or ModernBERT to make recurrent. MiniLM by default.")
    ] = None,
    layers: Annotated[
        str | None, typer.Option(metavar="N,N...", help="Those to replace, from 0. The base's local ones by default.")
    ] = None,
    start: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="hare-mini|hare-small|DIR", help="Go on from trained weights, in place of --base."
        ),
    ] = None,
    teacher: Annotated[
        str | None, typer.Option(metavar=_MODEL, help="The embedder to imitate. The base itself by default.")
    ] = None,
    pairs: Annotated[
        str | None, typer.Option(metavar="FILE", help='JSON Lines, each with a "query" and a "passage".')
    ] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Leave these out.")] = None,
    steps: Annotated[
        list[str] | None,
        typer.Option(metavar="N|STAGE=N", help=f"For all stages, or for one. The defaults are {_DEFAULT_STEPS}."),
    ] = None,
    batch: Annotated[int, typer.Option(min=2, max=256, help="Passages in a step.")] = Recipe.batch,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="The same seed gives the same weights.")] = 0,
    device: Annotated[Device, typer.Option(help="Where to train.")] = "auto",
    json: common.Json = False,
) -> None:
    """Make a recurrent encoder from a transformer and your own text."""

    def show(stage: Event) -> None:
        if isinstance(stage, Stage) and json:
            write_json(stage)
        elif isinstance(stage, Stage):
            loss = f"loss {stage.first_loss:.3f} to {stage.last_loss:.3f}; " if stage.steps else ""
            say(f"{stage.stage}: {loss}held out, nDCG@10 {stage.ndcg:.1f}, teacher's cosine {stage.teacher_cosine:.3f}")

    try:
        with common.opened(context, True, device=device, on_event=show) as hsearch:
            made = hsearch.train(
                folder,
                out,
                base=base,
                layers=_parse_layers(layers),
                start=start,
                teacher=teacher,
                pairs=pairs,
                exclude=exclude or (),
                steps=_parse_steps(steps or []),
                batch=batch,
                seed=seed,
            )
    except KeyboardInterrupt:
        say("interrupted; the same command resumes it")
        raise typer.Exit(130) from None
    say(f"done. Use it with: hsearch index --engine {engine_for(made)} --model {shlex.quote(nearby(str(made)))}")


def _parse_steps(words: list[str]) -> dict[str, int]:
    """Parse the values of --steps into a count for each stage. A bare number, for all stages, gets the key ""."""
    counts: dict[str, int] = {}
    for word in words:
        stage, _, number = word.rpartition("=")
        if not number.isdecimal() or len(number) > 9:
            raise HsearchError(f"--steps {word}: give a number, or STAGE=N with one of {', '.join(STEPS)}")
        counts.pop(stage, None)  # A later word overrides an earlier.
        counts[stage] = int(number)
    return counts


def _parse_layers(words: str | None) -> list[int] | None:
    try:
        return None if words is None else [int(word) for word in words.split(",")]
    except ValueError:
        raise HsearchError(f"--layers {words}: give numbers with commas between, as in 1,2") from None
