"""Lays out a matching line as grep does."""

from hare_cli.types import MatchingLine

from .hits import place_of
from .passage import marked
from .terminal import Line, Span, safe_text


def after_the_path(line: MatchingLine, with_column: bool) -> Line:
    """Return line:text, or line:column:text. A document's lines are not its file's, so it gets line 1 and its page."""
    at = line.location
    spans = marked(line, 0, len(line.text), _safe_with_tabs)
    if at.extracted:
        place = place_of(at)
        return [Span(("1:1:" if with_column else "1:") + (f"[{place}] " if place else "")), *spans]
    column = len(line.text[: line.marks[0][0]].encode()) + 1 if line.marks else 1
    return [Span(str(at.line), "green"), Span(f":{column}:" if with_column else ":"), *spans]


def _safe_with_tabs(text: str) -> str:
    return "\t".join(map(safe_text, text.split("\t")))
