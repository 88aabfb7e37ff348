"""Knows the lines of a stack trace."""

import re

EXCEPTION = re.compile(r"(?:[\w$]+\.)*[\w$]*(?:Error|Exception|Throwable)\b|(?:[a-z_]\w*\.){2,}[A-Z][\w$]*\Z")
_CONTINUES = re.compile(
    r"Traceback \(most recent|Caused by: |Suppressed: |During handling of the above|The above exception was"
    r"|goroutine \d+ \[|created by |(?:[Ss]tack (?:back)?trace|Backtrace|Call Trace):|#\d+ |--- End of |\.\.\. \d+ "
    r"|at \S+ ?\(.*\)\s*$|[\w./-]+\.[\w.()*\[\]]+\(.*\)$|[\])}]+[,;]?\s*$|(?:DETAIL|HINT|CONTEXT|LINE \d+): "
).match
_FRAME = re.compile(
    r"""\s*(?:at |File ["']|from \S+:\d|#\d+ |\d+: |\.\.\. \d+ |[~^]+\s*$|\S+\.go:\d|goroutine \d|created by |--- End"""
    r"|Traceback \(|During handling of|The above exception|[\w./-]+\.[\w.()*\[\]]+\(.*\)\s*$)"
).match


def is_a_frame(line: str) -> bool:
    """Say whether a line is part of a stack trace, and tells where something happened rather than what."""
    return bool(_FRAME(line))


def is_of_a_trace(line: str) -> bool:
    """Say whether a line is part of a stack trace, and so belongs to the record above even if it isn't indented."""
    return bool(_CONTINUES(line))


def names_an_exception(line: str) -> bool:
    """Say whether a line starts with the name of an exception's class."""
    return bool(EXCEPTION.match(line))
