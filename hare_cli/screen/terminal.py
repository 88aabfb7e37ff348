"""Writing to the terminal. Files' text and names reach neither its controls nor Rich's markup."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from hare_cli.errors import is_disk_full
from hare_cli.system.terminal_codes import COLOUR

from .as_json import as_json

# Control characters, the marks that reorder text, and the surrogates that stand for bytes which aren't UTF-8.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LOG_BYTES = 10**6
_COLOURS = re.compile(rf"{COLOUR}|\x1b\[[0-9:;]*K")


class Span(NamedTuple):
    text: str  # already made safe
    style: str = ""
    link: str | None = None  # a path
    page: int | None = None  # of the PDF that the link leads to


Line = list[Span]
Colouring = Literal["auto", "always", "ansi", "never"]


class _Output:
    colouring: Colouring = "auto"
    log: Callable[[str], None] | None = None


_output = _Output()


def safe(text: str, keep_bytes: bool = False) -> str:
    """Escape whatever a terminal would obey. With `keep_bytes`, bytes that aren't UTF-8 are left as they are."""

    def escape(found: re.Match[str]) -> str:
        if "\udc80" <= found[0] <= "\udcff":
            return found[0] if keep_bytes else f"\\x{ord(found[0]) - 0xDC00:x}"
        return ascii(found[0])[1:-1]

    return _UNSAFE.sub(escape, text)


def safe_text(text: str) -> str:
    """Make a line of a file safe. A log's own colours are dropped, since they are only noise once escaped."""
    return safe(_COLOURS.sub("", text).replace("\t", " ").replace("\r", " "))


def nearby(path: str) -> str:
    """Make the path relative if it is under the working folder."""
    try:
        return path.removeprefix(os.getcwd() + "/")
    except OSError:
        return path


def homely(path: str) -> str:
    """Shorten a path for a person to read: make it relative, or else start it with ~, where that can be done."""
    path = nearby(path)
    home = os.path.expanduser("~")
    if home != "/" and (path + "/").startswith(home + "/"):
        return "~" + path.removeprefix(home)
    return path


def count(number: int, noun: str) -> str:
    """Write a number with its noun, such as "1 file" or "1,200 files"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def colour(when: Colouring) -> Colouring:
    """Set when output is coloured from now on. It is --color's callback, so it gives the value back."""
    _output.colouring = when
    return when


def is_styled() -> bool:
    """Say whether to colour the output: as --color says, or else if it goes to a terminal that allows colour."""
    if _output.colouring != "auto":
        return _output.colouring != "never"
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def shows_links() -> bool:
    """Say whether the output has links. Linux's console and Apple's Terminal are known not to show them."""
    is_unable = os.environ.get("TERM") == "linux" or os.environ.get("TERM_PROGRAM") == "Apple_Terminal"
    return is_styled() and sys.stdout.isatty() and not is_unable


def file_url(path: str, page: int | None = None) -> str:
    """Return the address of a file, or of one page of a PDF."""
    from urllib.parse import quote

    return f"file://{quote(os.fsencode(path))}" + (f"#page={page}" if page else "")


def write(lines: Iterable[Line]) -> None:
    """Print lines of spans on stdout, in colour if that is wanted, and flush them."""
    if is_styled():
        _write_styled(lines)
    else:
        sys.stdout.writelines("".join(span.text for span in line) + "\n" for line in lines)
    sys.stdout.flush()


def _write_styled(lines: Iterable[Line]) -> None:
    """Print lines in colour with Rich. In a terminal, a span with a path becomes a link to that file."""
    from rich.console import Console
    from rich.style import Style
    from rich.text import Text

    has_links = shows_links()

    def styled(span: Span) -> tuple[str, Style]:
        link = file_url(span.link, span.page) if span.link and has_links else None
        return span.text, Style.parse(span.style or "none") + Style(link=link)

    texts = [Text.assemble(*map(styled, line)) for line in lines]
    if texts:
        console = Console(soft_wrap=True, force_terminal=True, no_color=False, color_system="standard")
        console.print(Text("\n").join(texts))


def write_json(record: object, **more: object) -> None:
    print(json.dumps(as_json(record) | more), flush=True)


def write_named(path: str, rest: Line | None, null: bool) -> None:
    """Print a path for a script, byte for byte, and then the rest of its line if there is any.

    With `null`, a NUL follows the path. Control characters in the path are escaped, unless a NUL ends it and it goes to
    no terminal.
    """
    if _output.colouring in ("always", "ansi") and not null:
        line = [Span(safe(path), "magenta")]
        if rest is not None:
            line += [Span(":"), *rest]
        write([line])
        return
    is_piped = not sys.stdout.isatty()
    text = path if null and is_piped else safe(path, keep_bytes=is_piped)
    if rest is None:
        text += "\0" if null else "\n"
    else:
        text += "\0" if null else ":"
        text += "".join(span.text for span in rest) + "\n"
    sys.stdout.buffer.write(os.fsencode(text))


def say(text: str) -> None:
    """Print a message for the user on stderr, or write it to the log if one is set."""
    if _output.log:
        _output.log(safe(text))
        return
    try:
        print(f"hsearch: {safe(text)}", file=sys.stderr, flush=True)
    except OSError as error:
        if not is_disk_full(error):  # A message that can't be written must not end the work that it is about.
            raise


def is_logging() -> bool:
    """Say whether messages go to a log, as the service's do."""
    return _output.log is not None


def say_to(path: str) -> None:
    """Send messages to this log from now on. A full log moves to PATH.1."""
    import logging.handlers

    handler = logging.handlers.RotatingFileHandler(path, maxBytes=_LOG_BYTES, backupCount=1, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logger = logging.Logger("hsearch")
    logger.addHandler(handler)
    _output.log = logger.info
