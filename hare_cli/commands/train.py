import os
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from hare_cli.engines.spec import Device
from hare_cli.engines.training.recipe import AFTER_SURGERY, BASE, STEPS, Recipe
from hare_cli.errors import HsearchError
from hare_cli.screen.progress import Bar
from hare_cli.screen.terminal import nearby, say, write_json

from . import common

_MODEL = "ID_OR_FOLDER"
_DEFAULT_STEPS = " ".join(f"{stage}={steps}" for stage, steps in STEPS.items())


def train(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="The text to learn from.", readable=False)],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="A new folder for the weights. A run that was stopped resumes there.")
    ],
    base: Annotated[
        str | None, typer.Option(metavar=_MODEL, help="A BERT or ModernBERT to make recurrent. MiniLM by default.")
    ] = None,
    layers: Annotated[
        str | None, typer.Option(metavar="N,N...", help="Those to replace, from 0. The base's local ones by default.")
    ] = None,
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="hare-mini|DIR", help="Go on from trained weights, in place of --base."),
    ] = None,
    teacher: Annotated[
        str | None, typer.Option(metavar=_MODEL, help="The embedder to imitate. The base itself by default.")
    ] = None,
    pairs: Annotated[
        Path | None, typer.Option(metavar="FILE", help='JSON Lines, each with a "query" and a "passage".')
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
    from hare_cli.engines.recurrent.config import CONFIG, SHIPPED
    from hare_cli.files.pairs import read_pairs

    if start and (base or layers):
        raise HsearchError("--from brings its own base and layers: leave out --base and --layers")
    origin = start and str(SHIPPED if start == "hare-mini" else common.real(Path(start)))
    if origin and not os.path.isfile(f"{origin}/{CONFIG}"):
        raise HsearchError(f"--from {start}: give hare-mini, or a folder that `hsearch train` has finished")
    counts = _steps(steps or [], dict.fromkeys(AFTER_SURGERY, 0) if start else {})
    recipe = Recipe(
        common.model_of(base) or BASE, _layers(layers), origin, common.model_of(teacher), counts, batch, seed
    )
    text, out = common.existing(folder), Path(common.real(out))
    given = read_pairs(common.existing(pairs)) if pairs else []

    from hare_cli import training

    screen = _Screen(json)
    try:
        training.train(text, [glob for glob in exclude or [] if glob], given, out, recipe, device, screen)
    except KeyboardInterrupt:
        screen.say("interrupted; the same command resumes it")
        raise typer.Exit(130) from None
    finally:
        screen.bar.hide()
    say(f"done. Use it with: hsearch index --engine hare-mini --model {shlex.quote(nearby(str(out)))}")


def _steps(words: list[str], skipped: dict[str, int]) -> dict[str, int]:
    counts = STEPS | skipped
    for word in words:
        stage, _, number = word.rpartition("=")
        if not number.isdecimal() or len(number) > 9 or stage not in ("", *STEPS):
            raise HsearchError(f"--steps {word}: give a number, or STAGE=N with one of {', '.join(STEPS)}")
        counts |= dict.fromkeys([stage] if stage else STEPS.keys() - skipped.keys(), int(number))
    return counts


def _layers(words: str | None) -> list[int] | None:
    try:
        return None if words is None else sorted({int(word) for word in words.split(",")})
    except ValueError:
        raise HsearchError(f"--layers {words}: give numbers with commas between, as in 1,2") from None


class _Screen:
    def __init__(self, json: bool) -> None:
        self.bar, self._json = Bar(), json

    def say(self, text: str) -> None:
        self.bar.hide()
        say(text)

    def progress(self, phase: str, done: int, total: int, unit: str) -> None:
        self.bar.show(phase, done, total, unit)

    def stage(self, result: dict[str, Any]) -> None:
        self.bar.hide()
        if self._json:
            write_json(result)
            return
        loss = "loss {first_loss:.3f} to {last_loss:.3f}; ".format(**result) if "steps" in result else ""
        say("{stage}: {0}held out, nDCG@10 {ndcg:.1f}, teacher's cosine {teacher_cosine:.3f}".format(loss, **result))
