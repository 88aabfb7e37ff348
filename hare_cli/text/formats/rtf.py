"""Reads Rich Text with striprtf. That drops notes, margins and text boxes, so they are first moved into the body."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from striprtf.striprtf import rtf_to_text

from hare_cli.files.encoding import decode
from hare_cli.files.skip import Skip

from .flow import LINE, PARAGRAPH, Flow
from .headings import Divider
from .results import Given, Part

_TOKEN = re.compile(
    r"(?P<aside>\{\s*(?:\\\*\s*)?\\(?:footnote|annotation|shptxt|dptxbxtext|(?:header|footer)[lrf]?)(?![a-z]))"
    r"|(?P<unwanted>\{\s*(?:\\\*\s*)?\\(?:shprslt|nonshppict|pict|objdata|ftnsepc?|aftnsepc?)(?![a-z]))"
    r"|\\bin(?P<binary>\d+) ?|\\[\\{}]|(?P<open>\{)|(?P<close>\})"
)
# \* marks a group that may be passed over only at the group's start. Elsewhere it stands before a style.
_STRAY_STAR = re.compile(r"(\\\\|(?<!\\)\{\s*\\\*)|\\\*")
_OUTLINE = re.compile(r"\\outlinelevel([0-8])(?!\d) ?")
_FIRST_MARK = 0xF8F0  # A character of private use carries each heading's level through the conversion.
_MARK = re.compile(f"[{chr(_FIRST_MARK)}-{chr(_FIRST_MARK + 8)}]")
_PLAIN = str.maketrans({"\u00a0": " ", "\u2011": "-", "\u00ad": None})


class _RtfGroup(NamedTuple):
    """The body, or a group in braces that is taken out of it."""

    depth: int
    pieces: list[str]  # of its source
    is_wanted: bool


def parts(data: bytes, given: Given) -> Iterator[Part]:
    """Yield the sections of an RTF document, with its notes, margins and text boxes after the body."""
    source = _STRAY_STAR.sub(lambda found: found[1] or "", _with_asides_last(data.decode("latin-1")))
    # A heading's level becomes a private-use character, which survives the conversion and is read back below.
    source = _OUTLINE.sub(lambda found: chr(_FIRST_MARK + int(found[1])), _with_raw_bytes_decoded(source))
    # Characters past U+FFFF are written as two halves.
    text = rtf_to_text(source, errors="replace").encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    flow = Flow()
    for line in text.translate(_PLAIN).split("\n"):
        flow.open_heading()
        words = _MARK.sub("", line)
        if line.endswith("|"):  # striprtf ends each cell of a table in this way.
            words = words.replace("|", " | ").rstrip(" |")
        flow.write(words)
        marks = _MARK.findall(line)
        if marks:
            flow.close_heading(ord(marks[-1]) - _FIRST_MARK + 1)
        flow.leave(LINE if line.strip() else PARAGRAPH)
    yield from Divider().parts(flow.text, flow.headings)


def _with_raw_bytes_decoded(source: str) -> str:
    """Decode any bytes outside ASCII. The standard wants them escaped, but some writers leave them raw."""
    page = re.search(r"\\ansicpg(\d+)", source[:500])
    return decode(source.encode("latin-1"), page and f"cp{page[1]}") if not source.isascii() else source


def _with_asides_last(source: str) -> str:
    """Move the notes, margins and text boxes to the end of the body, as paragraphs.

    Pictures are dropped, and so is the copy of each text box that is there for older readers.
    `source` is RTF, in which braces nest groups. An aside is a group that is moved. Raise Skip if the outermost
    brace never closes.
    """
    body: list[str] = []
    asides: list[list[str]] = []
    open_groups = [_RtfGroup(0, body, is_wanted=True)]
    depth = 0
    position = 0
    while token := _TOKEN.search(source, position):
        group = open_groups[-1]
        group.pieces.append(source[position : token.start()])
        # \binN is followed by N raw bytes, which are passed over.
        position = token.end() + int(token["binary"] or 0)
        if token["aside"] or token["unwanted"]:
            depth += 1
            inner = _RtfGroup(depth, [], is_wanted=group.is_wanted and bool(token["aside"]))
            open_groups.append(inner)
            if inner.is_wanted:
                asides.append(inner.pieces)
        elif token["open"]:
            depth += 1
            group.pieces.append(token[0])
        elif token["close"]:
            depth -= 1
            if depth == 0:
                distinct = dict.fromkeys("".join(pieces) for pieces in asides)
                return "".join([*body, *(rf"\par\par{{{aside}}}" for aside in distinct), "}"])
            if depth < group.depth:
                open_groups.pop()
            else:
                group.pieces.append(token[0])
        elif not token["binary"]:
            group.pieces.append(token[0])
    raise Skip("damaged", "it is cut short")
