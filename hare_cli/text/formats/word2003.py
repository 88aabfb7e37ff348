"""Reads the XML of Word 2003. Its body is much like that of a .docx, so it is made into one."""

import base64
from collections.abc import Iterator

import lxml.etree
import olefile

from . import embedded, word
from .ole_objects import Inflater, streams_in
from .package import Element, attribute, parse_text_as_xml, tag_of, zip_of
from .results import Given, Member, Part, member_of


def parts(data: bytes, given: Given) -> Iterator[Part | Member]:
    """Yield a document's sections, then its headers and footers, then its objects and pictures."""
    root = parse_text_as_xml(data)
    members = list(embedded.checked(_members(root, Inflater(len(data)))))
    yield from word.parts(_as_docx(root), given)
    yield from members


def _as_docx(root: Element) -> bytes:
    """Move a document's body, styles and margins into the parts that a .docx has for them."""
    lxml.etree.strip_elements(root, "{*}binData", with_tail=False)
    for element in root.iter("{*}footnote", "{*}endnote", "{*}annotation"):
        if tag_of(element) != "annotation" or attribute(element, "type") == "Word.Comment":
            element.tag = "txbxContent"  # Like a text box, it lies inside its paragraph and is read after it.
    linked = [("styles", styles) for styles in root.iterfind("{*}styles")]
    linked += [("header", margin) for margin in root.iter("{*}hdr", "{*}ftr")]
    files = {
        f"{number}.xml": lxml.etree.tostring(element, with_tail=False) for number, (_, element) in enumerate(linked)
    }
    lxml.etree.strip_elements(root, "{*}hdr", "{*}ftr")
    body = lxml.etree.Element("document")
    body.extend(root.findall("{*}body"))
    files["body.xml"] = lxml.etree.tostring(body)
    files["_rels/.rels"] = _links({"body.xml": "officeDocument"})
    files["_rels/body.xml.rels"] = _links({f"{number}.xml": kind for number, (kind, _) in enumerate(linked)})
    return zip_of(files)


def _links(kinds: dict[str, str]) -> bytes:
    links = (f'<Relationship Id="{part}" Type="{kind}" Target="{part}"/>' for part, kind in kinds.items())
    return f"<Relationships>{''.join(links)}</Relationships>".encode()


def _members(root: Element, inflater: Inflater) -> Iterator[Member]:
    """Yield the pictures, and the objects, which all lie compressed in one compound file."""
    shown = embedded.shown_pictures(root)
    for number, element in enumerate(root.iter("{*}binData"), 1):
        address = attribute(element, "name")
        name = f"image{number}.{address.rpartition('.')[2]}"
        if address in shown:
            yield member_of(name, base64.b64decode(element.text or ""), "unnamed")
        elif address.startswith("wordml:"):
            yield embedded.decoration(name)
    for element in root.iterfind("{*}docOleData/{*}binData"):
        with olefile.OleFileIO(base64.b64decode(element.text or "")) as file:
            for number, stream in enumerate(streams_in(file, file.root).values(), 1):
                if isinstance(stream, bytes):
                    yield inflater.object_in(f"object{number}", stream)
