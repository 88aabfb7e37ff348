"""Reads the text of an HTML page. Lexbor parses it as a browser does."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from hare_cli.files.encoding import decode

from .flow import CELL, LINE, PARAGRAPH, SPACE, Flow
from .headings import Divider, Heading
from .results import Given, Part

_NOT_CONTENT = {"script", "style", "template", "svg", "nav", "iframe", "noembed", "noframes"}
_GAPS = {
    **dict.fromkeys(["p", "pre", "blockquote", "table", "ul", "ol", "dl", "title", "section", "article"], PARAGRAPH),
    **dict.fromkeys(["h1", "h2", "h3", "h4", "h5", "h6", "header", "footer", "aside", "figure", "form"], PARAGRAPH),
    **dict.fromkeys(["br", "div", "li", "tr", "dt", "dd", "hr", "option", "summary", "caption", "address"], LINE),
    **dict.fromkeys(["main", "center", "details", "fieldset", "legend", "figcaption", "textarea", "xmp"], LINE),
    **dict.fromkeys(["td", "th", "label", "button", "rt"], SPACE),
}
_LEVELS = {"title": 0, "h1": 1, "h2": 2, "h3": 3, "h4": 4, "h5": 5, "h6": 6}
# XHTML closes any element in this way. To an HTML parser, all that follows one of these would be inside it.
_CLOSED_AT_ONCE = re.compile(
    r"""(?i)<(title|script|style|textarea|iframe|template|nav|h[1-6]|pre)\b(?:[^<>"']|"[^<"]*"|'[^<']*')*/>"""
)
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)


def parts(data: bytes, given: Given) -> Iterator[Part]:
    yield from Divider().parts(*text_of(decode(data, given.charset), given.extension == "xhtml", given.masked))


def text_of(page: str, is_xml: bool = False, masked: bool = True) -> tuple[str, list[Heading]]:
    """Return a page's text and its headings. Its title is the heading of level 0.

    `is_xml` says that the page is XHTML, whose CDATA is text. If `masked`, the cells under a table heading such as
    "Password" are hidden.
    """
    if is_xml:
        page = _CDATA.sub(lambda found: found[1].replace("&", "&amp;").replace("<", "&lt;"), page)
    flow = Flow(masked)
    preformatted = 0
    for node, is_start in _walk(LexborHTMLParser(_CLOSED_AT_ONCE.sub("", page)).root):
        tag = node.tag or ""
        if tag == "-text":
            _write(flow, node.text_content or "", bool(preformatted))
            continue
        if tag in _LEVELS and is_start:
            flow.open_heading()
        elif tag in _LEVELS:
            flow.close_heading(_LEVELS[tag])
        if tag == "pre":
            preformatted += 1 if is_start else -1
        flow.leave(_GAPS.get(tag, ""))
        _follow_table(flow, node, is_start)
    return flow.text, flow.headings


def without_title(text: str, headings: list[Heading]) -> tuple[str, list[Heading]]:
    """Return the text and the headings of a page that is one of many in a document, and so has no title to show."""
    if not headings or headings[0].level != 0:
        return text, headings
    start = headings[0].end
    return text[start:], [found._replace(start=found.start - start, end=found.end - start) for found in headings[1:]]


def _follow_table(flow: Flow, element: LexborNode, is_start: bool) -> None:
    """Tell the flow's grid if this element starts or ends a table or a cell, or ends a row.

    The flow collects the page's text. Its grid tracks the current column, so that cells under a heading such as
    "Password" can be masked, and needs no report of a row's start. A label is a row's first cell with such a name.
    """
    grid = flow.grid
    if element.tag == "table" and is_start:
        grid.open_table()
    elif element.tag == "table":
        grid.close_table()
    elif element.tag == "tr" and not is_start:
        grid.close_row()
    elif element.tag in ("td", "th") and is_start:
        grid.open_cell(element.attributes.get("colspan"), element.attributes.get("rowspan"))
    elif element.tag in ("td", "th"):
        if grid.is_in_a_label:  # A mere space would not show that the next cell is its value.
            flow.leave(CELL)
        grid.close_cell()


def _write(flow: Flow, text: str, is_preformatted: bool) -> None:
    """Append a text node to the flow. Unless it is preformatted, collapse its white space as a browser does."""
    if is_preformatted:
        flow.write(text)
    elif text:
        if text[0].isspace():
            flow.leave(SPACE)
        flow.write(" ".join(text.split()))
        if text[-1].isspace():
            flow.leave(SPACE)


def _walk(root: LexborNode | None) -> Iterator[tuple[LexborNode, bool]]:
    """Yield each element at its start (True) and at its end (False), and each text once.

    This doesn't recurse, since unclosed tags can nest far deeper than Python allows.
    """
    pending = [(root, True)] if root else []
    while pending:
        node, is_start = pending.pop()
        if not is_start or node.tag == "-text":
            yield node, is_start
        elif node.is_element_node and _is_content(node):
            yield node, True
            pending.append((node, False))
            pending += [(child, True) for child in reversed(list(node.iter(include_text=True)))]


def _is_content(element: LexborNode) -> bool:
    """Say whether an element belongs to the page's text, and isn't a script, a style or navigation."""
    if element.tag in _NOT_CONTENT:
        return False
    attributes = element.attributes
    return attributes.get("role") != "navigation" and attributes.get("class") != "headerlink"
