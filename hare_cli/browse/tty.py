"""Puts the screen on the terminal, wherever the standard streams lead."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from hare_cli.errors import HsearchError


@contextmanager
def on_the_terminal() -> Iterator[None]:
    """Point each redirected standard stream at the terminal while the block runs.

    In `vim "$(hsearch browse --print)"` stdout is a pipe, and Textual asks stdout for the screen's size.
    """
    redirected = [number for number in (0, 1, 2) if not os.isatty(number)]
    with ExitStack() as stack:
        if redirected:
            name = next((os.ttyname(number) for number in (2, 0, 1) if number not in redirected), "/dev/tty")
            try:
                terminal = os.open(name, os.O_RDWR | os.O_NOCTTY)
            except OSError as error:
                raise HsearchError("browse needs a terminal: in a script, use `hsearch query`") from error
            stack.callback(os.close, terminal)
            for number in redirected:
                saved = os.dup(number)
                stack.callback(os.close, saved)
                stack.callback(os.dup2, saved, number)
                os.dup2(terminal, number)
        stack.callback(sys.stdout.flush)
        yield
