import sys
from typing import Annotated

import typer

from hare_cli.screen.terminal import safe_text

from . import common


def read(
    context: typer.Context,
    file: Annotated[str, typer.Argument(metavar="FILE", help="Any file, indexed or not, or a kept pipe's name.")],
    vtt: Annotated[bool, typer.Option("--vtt", help="Print a recording as WebVTT subtitles, with its times.")] = False,
    include_secrets: Annotated[bool, typer.Option("--include-secrets", help="Don't mask keys and passwords.")] = False,
    no_daemon: common.NoDaemon = False,
) -> None:
    """Print a file's text as search sees it: a document's, a scan's or a recording's."""
    with common.opened(context, no_daemon) as hsearch:
        pieces = hsearch.subtitles if vtt else hsearch.text
        for piece in pieces(file, include_secrets=include_secrets):
            if sys.stdout.isatty():
                piece = "\n".join(safe_text(line.expandtabs()) for line in piece.split("\n"))
            sys.stdout.write(piece)
