"""Puts the screen on the terminal, wherever the standard streams lead."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from hare_cli.errors import HsearchError


@contextmanager
def on_the_terminal() -> Iterator[None]:
    """As in `vim "$(hsearch browse --print)"`, where stdout is a pipe. Textual asks it for the screen's size."""
    with ExitStack() as stack:
        if redirected := [number for number in (0, 1, 2) if not os.isatty(number)]:
            name = next((os.ttyname(number) for number in (2, 0, 1) if number not in redirected), "/dev/tty")
            try:
                stack.callback(os.close, terminal := os.open(name, os.O_RDWR | os.O_NOCTTY))
            except OSError as error:
                raise HsearchError("browse needs a terminal: in a script, use `hsearch query`") from error
            for number in redirected:
                stack.callback(os.close, saved := os.dup(number))
                stack.callback(os.dup2, saved, number)
                os.dup2(terminal, number)
        stack.callback(sys.stdout.flush)
        yield
