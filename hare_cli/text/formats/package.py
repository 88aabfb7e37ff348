"""Opens a document that is a zip of XML files, as those of Office, OpenDocument and EPUB are."""

import base64
import io
import posixpath
import re
import zipfile
from collections.abc import Container, Iterator
from typing import Any
from urllib.parse import unquote

import lxml.etree

from hare_cli.files.compression import expands_past
from hare_cli.files.encoding import decode
from hare_cli.files.skip import Skip
from hare_cli.system import limits

from .results import OLE
from .xml_signs import office_format_of

Element = Any

_LAST_TAG = r"</(\w+:)?(wordDocument|Workbook|package|document|presentation)>\s*\Z"


def parse_xml(data: bytes, encoding: str | None = None) -> Element:
    parser = lxml.etree.XMLParser(
        encoding=encoding, resolve_entities=False, huge_tree=True, remove_comments=True, remove_pis=True
    )
    return lxml.etree.fromstring(data.lstrip(), parser)


def parse_text_as_xml(data: bytes) -> Element:
    """Parse a file that is one piece of XML, whose declaration may be wrong. Raise Skip if it is damaged."""
    text = decode(data).lstrip("\ufeff")
    try:
        return parse_xml(text.encode(errors="replace"), "utf-8")
    except lxml.etree.XMLSyntaxError as error:
        is_cut_short = error.lineno >= text.count("\n") and not re.search(_LAST_TAG, text[-100:])
        raise Skip("damaged", "it is cut short" if is_cut_short else error.msg) from error


def zip_of(files: dict[str, bytes]) -> bytes:
    """Return a zip of these files, whose bytes depend on nothing else."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return data.getvalue()


def _parts_of_flat(root: Element) -> dict[str, bytes]:
    """Return the parts of an Office file that was saved as one piece of XML, by their names."""
    parts = {}
    for part in root.iterfind("{*}part"):
        content = part.find("{*}xmlData/*")
        data = base64.b64decode(part.findtext("{*}binaryData", "")) if content is None else lxml.etree.tostring(content)
        parts[attribute(part, "name").lstrip("/")] = data
    return parts


def tag_of(element: Element) -> str:
    """Return an element's tag without its namespace, which differs between the editions of each standard."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def attribute(element: Element, name: str) -> str:
    """Return the value of the element's attribute of this name, in any namespace, or "" if it has none."""
    return next((value for key, value in element.items() if key.rpartition("}")[2] == name), "")


def refuse_if_locked(data: bytes) -> None:
    """Raise Skip if it is an encrypted Office file. Office wraps those in its older container, OLE."""
    if data.startswith(OLE) and "EncryptedPackage".encode("utf-16-le") in data:
        raise Skip("encrypted", "it needs a password")


class Package:
    """A zip whose names match in any case. Making one raises Skip if it is encrypted, or expands too far."""

    def __init__(self, data: bytes) -> None:
        """Open a zipped document, such as a .docx. Raise Skip if it is damaged or encrypted, or expands too far."""
        refuse_if_locked(data)
        if office_format_of(data):
            data = zip_of(_parts_of_flat(parse_text_as_xml(data)))
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except zipfile.BadZipFile as error:
            why = "it is cut short" if data.startswith(b"PK") else "it is not what its name says"
            raise Skip("damaged", why) from error
        members = self._zip.infolist()
        limit = limits.expanded(len(data), limits.PACKAGE_BYTES)
        if sum(member.file_size for member in members) > limit:
            raise expands_past(limit)
        self._members = {member.filename.replace("\\", "/").lower(): member for member in members}
        # OpenDocument declares encryption in its manifest. A zip's own is the first bit of a member's flags.
        is_locked = "META-INF/manifest.xml" in self and b"encryption-data" in self.read("META-INF/manifest.xml")
        if is_locked or any(member.flag_bits & 1 for member in members):
            raise Skip("encrypted", "it needs a password")

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._members

    def names(self) -> list[str]:
        """Return the names of its files, in lower case."""
        return list(self._members)

    def inside(self, folder: str) -> list[str]:
        """Return the names of the files under a folder, from there down and in their own case."""
        start = f"{folder.lower()}/"
        return [member.filename[len(start) :] for name, member in self._members.items() if name.startswith(start)]

    def uses_any_of(self, methods: Container[int]) -> bool:
        """Say whether any of its files is compressed by one of these methods."""
        return any(member.compress_type in methods for member in self._members.values())

    def size_of(self, name: str) -> int:
        return self._members[name.lower()].file_size

    def read(self, name: str) -> bytes:
        if name not in self:
            raise Skip("damaged", f"it lacks {name}")
        return self._zip.read(self._members[name.lower()])

    def xml(self, name: str) -> Element:
        return parse_xml(self.read(name))

    def main_part(self) -> str:
        """Return the name of the part of an Office file that refers to the others."""
        found = self.related("", "officeDocument")
        if not found:
            raise Skip("damaged", "it has no main part")
        return next(iter(found.values()))

    def related(self, part: str, *kinds: str) -> dict[str, str]:
        """Map the id of each link from `part` of an Office file to the name of the part that it leads to.

        Only links of these kinds count, such as "slide" or "comments", and only if their target exists.
        """
        return {key: target for key, kind, target in self.links(part) if kind in kinds}

    def links(self, part: str) -> list[tuple[str, str, str]]:
        """Return the id, the kind and the target of each link from `part` whose target exists."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        if listing not in self:
            return []
        links = (
            (link.get("Id", ""), link.get("Type", "").rpartition("/")[2], resolved(part, link.get("Target", "")))
            for link in self.xml(listing)
        )
        return [link for link in links if link[2] in self]


def resolved(part: str, link: str) -> str:
    """Return the name in the package to which a link in that part leads."""
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(part), unquote(link.partition("#")[0]))).lstrip("/")


def drawn_lines(root: Element) -> Iterator[str]:
    """Yield the paragraphs in Office's shapes, SmartArt and charts, with a table's rows on a line each."""
    walk = lxml.etree.iterwalk(root, ("start",))
    for _, element in walk:
        tag = tag_of(element)
        # A Fallback repeats other content, and the other three are read whole below.
        if tag in ("Fallback", "tr", "p", "strCache"):
            walk.skip_subtree()
        if tag == "p":
            runs = (run for run in element.iter("{*}t", "{*}br") if attribute(run.getparent(), "type") != "slidenum")
            yield "".join((run.text or "") if tag_of(run) == "t" else "\n" for run in runs)
        elif tag == "tr":
            yield " | ".join(" ".join(drawn_lines(cell)) for cell in element.iterchildren("{*}tc"))
        elif tag == "strCache":  # This holds a chart's labels.
            yield ", ".join(value.text or "" for value in element.iter("{*}v"))


def lines_of_figures(package: Package, parts: list[str]) -> list[str]:
    """Return the distinct lines of some SmartArt and charts, each of which is a separate part."""
    return [line for part in parts for line in dict.fromkeys(drawn_lines(package.xml(part))) if line.strip()]
