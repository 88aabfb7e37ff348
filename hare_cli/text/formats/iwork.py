"""Opens a document of Pages, Keynote or Numbers, in any of the forms that they have been saved in.

Today's format and that of iWork '09 are both read, as one file or as a bundle, which is a folder. A `.key` is Keynote's
only if its first bytes say so. Templates and master slides are left out, and pictures are neither read nor counted.
Pages' headings are its Title and Heading styles, and it records no page numbers. In files since 2013, a table's number
has its currency, decimal places, commas, percent sign or exponent, with English marks. Dates, fractions, custom formats
and the cells of iWork '09 give their stored values. In Pages and Keynote, an empty cell keeps its bar: `Total | |
$7,920`. A table that can't all be read is counted as `damaged`.

A bundle's hit names the file that holds its text, as in `Talk.key/Index.zip`, and its other files are counted as
`program-made`. `--open` opens the bundle, and `--save` writes it as one zip of that name. A document that someone has
unzipped gives the text in each of its `.iwa` files, with no slides, sheets or rows.
"""

import io
import re

from hare_cli.files.compression import damage_in, decompressed, expands_past
from hare_cli.files.skip import Skip
from hare_cli.system import limits

from . import iwa_document, iwork_xml
from .iwa import Objects
from .iwork_content import Canvas
from .package import Package, parse_text_as_xml
from .xml_signs import is_of_iwork

_INDEX = re.compile(r"(?:[^/]+/)?index\.(?:zip|(?:xml|apxl)(?:\.gz)?)")  # A zipped bundle has its folder above this.
_HISTORY = "operationstorage.iwa"  # A shared document keeps its edits here, in another format.
_CIPHER_BLOCK = 16  # bytes. An encrypted file is whole blocks, and a few bytes more.
_CIPHER_EXCESS = 4
_LOCK_FILES = (".iwph", ".iwpv2")
_LOCKED_METHODS = (0x636B, 0x636C)  # iWork '09 gives these in place of the zip's methods of compression.


def canvases(data: bytes) -> list[Canvas]:
    """Return the slides or the sheets of a document, or one canvas for the whole of a Pages document.

    `data` is a whole document, or the file in a bundle that has its text. Raise Skip if it is locked or damaged.
    """
    limit = limits.expanded(len(data), limits.PACKAGE_BYTES)
    if is_one_file(data):
        return _of_one_file(_objects_in([data], limit))
    for _ in range(2):  # A zipped bundle has another zip inside.
        if not data.startswith(b"PK"):
            return iwork_xml.canvases(parse_text_as_xml(data))
        package = Package(data)
        names = [name for name in package.names() if not name.startswith("__macosx/")]
        if any(name.endswith(_LOCK_FILES) for name in names) or package.uses_any_of(_LOCKED_METHODS):
            raise Skip("encrypted", "it needs a password")
        files = [package.read(name) for name in names if name.endswith(".iwa") and not name.endswith(_HISTORY)]
        if files:
            return iwa_document.canvases(_objects_in(files, limit))
        data = _index_in(package, names, limit)
    raise Skip("damaged", "it has no main part")


def is_one_file(data: bytes) -> bool:
    """Say whether this is a lone .iwa file, which can't tell which slide or sheet it belongs to."""
    return not data.startswith(b"PK\3\4") and not is_of_iwork(data)


def _objects_in(files: list[bytes], limit: int) -> Objects:
    """Decode some .iwa files. A bundle's mark of a password lies beside them, so their lengths have to show it."""
    if any(file[:1] != b"\0" for file in files) and all(len(file) % _CIPHER_BLOCK == _CIPHER_EXCESS for file in files):
        raise Skip("encrypted", "it needs a password")
    return Objects(files, limit)


def _of_one_file(objects: Objects) -> list[Canvas]:
    """Return the text of one .iwa file, in a document that someone has unzipped."""
    items = [item for item in iwa_document.loose_items(objects) if item[0].strip()]
    if not items:
        raise Skip("program-made", "it is a part of an iWork document that holds no text")
    return [Canvas("", items)]


def _index_in(package: Package, names: list[str], limit: int) -> bytes:
    """Return the XML, or the inner zip, that holds a document's text."""
    name = min(filter(_INDEX.fullmatch, names), key=len, default=None)
    if name is None:
        raise Skip("damaged", "it has no main part")
    stream = decompressed(name, io.BytesIO(package.read(name)))
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise expands_past(limit)
    damage = damage_in(stream)
    if damage:
        raise Skip("damaged", damage)
    return data
