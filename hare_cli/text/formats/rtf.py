"""Rich Text, by striprtf. It drops notes, margins and text boxes, so those are first moved to the end of the body."""

import re
from collections.abc import Iterator

from striprtf.striprtf import rtf_to_text

from hare_cli.files.encoding import decode
from hare_cli.files.skip import Skip

from .flow import LINE, Flow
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


def parts(data: bytes, given: Given) -> Iterator[Part]:
    source = _STRAY_STAR.sub(lambda found: found[1] or "", _with_asides_last(data.decode("latin-1")))
    source = _OUTLINE.sub(lambda found: chr(_FIRST_MARK + int(found[1])), _with_raw_bytes_decoded(source))
    # Characters past U+FFFF are written as two halves.
    text = rtf_to_text(source, errors="replace").encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    flow = Flow()
    for line in text.translate(_PLAIN).split("\n"):
        flow.open_heading()
        flow.write(_MARK.sub("", line).replace("|", " | ").rstrip(" |") if line.endswith("|") else _MARK.sub("", line))
        if marks := _MARK.findall(line):
            flow.close_heading(ord(marks[-1]) - _FIRST_MARK + 1)
        flow.leave(LINE if line.strip() else LINE * 2)
    yield from Divider().parts(flow.text, flow.headings)


def _with_raw_bytes_decoded(source: str) -> str:
    """The standard wants them escaped, and some writers don't."""
    page = re.search(r"\\ansicpg(\d+)", source[:500])
    return decode(source.encode("latin-1"), page and f"cp{page[1]}") if not source.isascii() else source


def _with_asides_last(source: str) -> str:
    """Also without pictures, and without the copy of each text box that is there for older readers."""
    body, asides, depth, at = list[str](), list[list[str]](), 0, 0
    groups = [(0, body, True)]  # that are open: the depth of each, its pieces, and whether it is wanted
    while token := _TOKEN.search(source, at):
        began, pieces, is_wanted = groups[-1]
        pieces.append(source[at : token.start()])
        at = token.end() + int(token["binary"] or 0)
        depth += bool(token["aside"] or token["unwanted"] or token["open"]) - bool(token["close"])
        if token["close"] and not depth:
            return "".join([*body, *(rf"\par\par{{{aside}}}" for aside in dict.fromkeys(map("".join, asides))), "}"])
        if token["aside"] or token["unwanted"]:
            groups.append((depth, [], is_wanted and bool(token["aside"])))
            asides += [groups[-1][1]] if groups[-1][2] else []
        elif token["close"] and depth < began:
            groups.pop()
        elif not token["binary"]:
            pieces.append(token[0])
    raise Skip("damaged", "it is cut short")
