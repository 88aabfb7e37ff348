"""Reads Rich Text with striprtf. That drops notes, margins and text boxes, so they are first moved into the body."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from striprtf.striprtf import rtf_to_text

from hare_cli.files.encoding import decode
from hare_cli.files.skip import Skip

from . import embedded, rtf_objects
from .flow import LINE, PARAGRAPH, Flow
from .headings import Divider
from .results import Given, Member, Part

_TOKEN = re.compile(
    r"(?P<aside>\{\s*(?:\\\*\s*)?\\(?:footnote|annotation|shptxt|dptxbxtext|(?:header|footer)[lrf]?)(?![a-z]))"
    r"|(?P<unwanted>\{\s*(?:\\\*\s*)?\\(?P<kind>shprslt|nonshppict|pict|objdata|ftnsepc?|aftnsepc?)(?![a-z]))"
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
    kind: str | None = None  # of a group that holds no text, such as "pict"


def parts(data: bytes, given: Given) -> Iterator[Part | Member]:
    """Yield an RTF document's sections, with its notes, margins and text boxes after the body, then its objects."""
    source, objects = _with_asides_last(data.decode("latin-1"))
    source = _STRAY_STAR.sub(lambda found: found[1] or "", source)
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
    yield from embedded.checked(rtf_objects.members(objects))


def _with_raw_bytes_decoded(source: str) -> str:
    """Decode any bytes outside ASCII. The standard wants them escaped, but some writers leave them raw."""
    page = re.search(r"\\ansicpg(\d+)", source[:500])
    return decode(source.encode("latin-1"), page and f"cp{page[1]}") if not source.isascii() else source


def _with_asides_last(source: str) -> tuple[str, list[tuple[str, str]]]:
    """Move the notes, margins and text boxes to the end of the body, as paragraphs.

    Pictures and objects are taken out, and returned too, each as its kind and its source. The copy of each picture
    and text box that is there for older readers is dropped.
    `source` is RTF, in which braces nest groups. An aside is a group that is moved. Raise Skip if the outermost
    brace never closes.
    """
    body: list[str] = []
    asides: list[list[str]] = []
    objects: list[_RtfGroup] = []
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
            inner = _RtfGroup(depth, [], is_wanted=group.is_wanted and bool(token["aside"]), kind=token["kind"])
            open_groups.append(inner)
            if inner.is_wanted:
                asides.append(inner.pieces)
            elif group.is_wanted and inner.kind in ("pict", "objdata"):
                objects.append(inner)
        elif token["open"]:
            depth += 1
            group.pieces.append(token[0])
        elif token["close"]:
            depth -= 1
            if depth == 0:
                distinct = dict.fromkeys("".join(pieces) for pieces in asides)
                text = "".join([*body, *(rf"\par\par{{{aside}}}" for aside in distinct), "}"])
                return text, [(found.kind or "", "".join(found.pieces)) for found in objects]
            if depth < group.depth:
                open_groups.pop()
            else:
                group.pieces.append(token[0])
        elif not token["binary"]:
            group.pieces.append(token[0])
        elif group.kind:
            group.pieces.append(" " + source[token.end() : position].encode("latin-1").hex())
    raise Skip("damaged", "it is cut short")
