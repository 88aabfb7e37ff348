"""The text of an HTML page. xberg drops forms and asides, and repeats text where end tags are left out."""

import re
from collections.abc import Iterator

import lxml.etree
import lxml.html

from hare_cli.files.encoding import encoding_of

from .headings import Divider, Heading
from .results import Part

_NOT_CONTENT = "//script | //style | //template | //svg | //nav | //*[@role='navigation'] | //a[@class='headerlink']"
_BREAKS = {
    **dict.fromkeys(["p", "pre", "blockquote", "table", "ul", "ol", "dl", "title", "section", "article"], "\n\n"),
    **dict.fromkeys(["h1", "h2", "h3", "h4", "h5", "h6", "header", "footer", "aside", "figure", "form"], "\n\n"),
    **dict.fromkeys(["br", "div", "li", "tr", "dt", "dd", "hr", "option", "summary", "caption", "address"], "\n"),
    **dict.fromkeys(["td", "th", "label", "button"], " "),
}
_LEVELS = {"title": 0, "h1": 1, "h2": 2, "h3": 3, "h4": 4, "h5": 5, "h6": 6}


def parts(data: bytes, extension: str) -> Iterator[Part]:
    yield from Divider().parts(*text_of(data))


def text_of(page: bytes) -> tuple[str, list[Heading]]:
    source = page.decode(encoding_of(page), "replace").removeprefix("\ufeff")
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    tree = lxml.html.document_fromstring(source.encode(), parser)
    for element in tree.xpath(_NOT_CONTENT):
        element.drop_tree()
    pieces, headings = list[str](), list[Heading]()
    gap, preformatted, length = "", 0, 0
    opened = 0, 0  # the length, and the number of pieces, where the last heading began
    for event, element in lxml.etree.iterwalk(tree, ("start", "end")):
        if element.tag in _LEVELS and event == "start":
            opened = length, len(pieces)
        elif element.tag in _LEVELS and length > opened[0]:
            headings.append(Heading(opened[0], length, _LEVELS[element.tag], "".join(pieces[opened[1] :])))
            opened = length, len(pieces)
        preformatted += (element.tag == "pre") * (1 if event == "start" else -1)
        gap = max(gap, _BREAKS.get(element.tag, ""), key=lambda space: (space.count("\n"), len(space)))
        text = (element.text if event == "start" else element.tail) or ""
        if not preformatted:
            text = re.sub(r"\s+", " ", text)
            gap = gap or " " * text.startswith(" ")
        if words := text if preformatted else text.strip():
            pieces += [gap, words]
            length += len(gap) + len(words)
            gap = " " * (text != text.rstrip() and not preformatted)
    return "".join(pieces), headings
