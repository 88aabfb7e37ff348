"""Unwraps OLE objects, and finds them and the pictures in the binary files of Word, Excel and PowerPoint."""

import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress

import olefile

from hare_cli.files.compression import expands_past
from hare_cli.files.encoding import decode
from hare_cli.files.skip import Skip
from hare_cli.system import limits

from .compound import Folder, written
from .package import Package
from .results import OLE, Member, member_of, refused_member

OTHER_OBJECT = Skip("binary", "it is an equation, a control or another program's object")
_BROKEN = Skip("damaged", "it is an object that can't be unwrapped")

# An object that has one of these streams is a document of that kind.
_DOCUMENT_STREAMS = {
    "WordDocument": "doc",
    "Workbook": "xls",
    "Book": "xls",
    "PowerPoint Document": "ppt",
    "EncryptedPackage": "docx",
    "__properties_version1.0": "msg",
}
_WRAPPING_STREAMS = ("package", "package_stream", "contents", "embeddedodf")  # Each holds a whole file.
_MAIN_FOLDERS = {"word": "docx", "xl": "xlsx", "ppt": "pptx"}
_OPENDOCUMENT_KINDS = {"text": "odt", "spreadsheet": "ods", "presentation": "odp", "graphics": "odg", "chart": "odc"}
# Each picture's record has its kind twice, then its length. It has one checksum if its first bit is clear, or two.
_PICTURE_RECORD = re.compile(
    rb"(?P<jpg>[\xa0\xb0]\x46[\x1d\x2a]|[\x20\x30]\x6e[\x1d\x2a])\xf0|(?P<png>[\x00\x10]\x6e\x1e)\xf0"
    rb"|(?P<tif>[\x40\x50]\x6e\x29)\xf0|(?P<bmp>[\x80\x90]\x7a\x1f)\xf0|(?P<emf>[\x40\x50]\x3d\x1a)\xf0"
    rb"|(?P<wmf>[\x60\x70]\x21\x1b)\xf0|(?P<pict>[\x20\x30]\x54\x1c)\xf0"
)
_RECORD_HEADER = 8  # bytes
_CHECKSUM = 16  # bytes
_SLIDES_OBJECT = 0x1011  # These are types of record.
_SHEETS_PICTURES = 0xEB
_CONTINUATION = 0x3C
_END_OF_PART = 0x0A


class Inflater:
    """Decompresses the objects of one file, as far as a file of its size may expand."""

    def __init__(self, size: int) -> None:
        self._limit = limits.expanded(size, limits.PACKAGE_BYTES)
        self._room = self._limit

    def object_in(self, stem: str, data: bytes) -> Member:
        """Return the file that a compressed object holds. The object's size comes first, and isn't relied on."""
        try:
            expanded = zlib.decompressobj().decompress(data[4:], self._room + 1)
        except zlib.error:
            return refused_member(stem, _BROKEN)
        self._room -= len(expanded)
        if self._room < 0:
            raise expands_past(self._limit)
        return object_in(stem, expanded)


def object_in(stem: str, data: bytes) -> Member:
    """Return the file that an embedded object holds. It is called after `stem`, unless it has a name of its own."""
    if not data.startswith(OLE):
        return _file_by_content(stem, data)
    try:
        with olefile.OleFileIO(data) as file:
            return _object_of(stem, streams_in(file, file.root), data)
    except (OSError, ValueError, struct.error):
        return refused_member(stem, _BROKEN)


def packaged_file(stem: str, data: bytes) -> Member:
    """Return a file that was dragged into a document. It follows its name, its path and the length of each."""
    found = re.match(rb"\x02\0([^\0]*)\0([^\0]*)\0..(.)\0(....)", data, re.DOTALL)
    if not found:  # Paint and other programs keep their own bytes in the same place.
        return _file_by_content(stem, data)
    label, path, kind, path_length = found.groups()
    names = [re.split(r"[\\/]", decode(written_name))[-1] for written_name in (label, path)]
    name = next((name for name in names if "." in name), names[0]) or stem
    if kind != b"\x03":
        return refused_member(name, Skip("link", "it only refers to a file"))
    start = found.end() + int.from_bytes(path_length, "little") + 4
    end = start + int.from_bytes(data[start - 4 : start], "little")
    if end > len(data):
        return refused_member(name, Skip("damaged", "it is cut short"))
    return member_of(_unicode_name(data[end:]) or name, data[start:end])


def opendocument_extension(media_type: str) -> str | None:
    return _OPENDOCUMENT_KINDS.get(media_type.strip().removeprefix("application/vnd.oasis.opendocument."))


def streams_in(file: olefile.OleFileIO, folder: olefile.olefile.OleDirectoryEntry, *path: str) -> Folder:
    """Return all that one of a compound file's folders holds. `path` is that folder's."""
    return {
        entry.name: file.openstream([*path, entry.name]).read()
        if entry.entry_type == olefile.STGTY_STREAM
        else streams_in(file, entry, *path, entry.name)
        for entry in folder.kids
    }


def members_of_binary(data: bytes) -> Iterator[Member]:
    """Yield the objects, and then the pictures, of a .doc, an .xls or a .ppt."""
    with olefile.OleFileIO(data) as file:
        top = streams_in(file, file.root)
    pool = top.get("ObjectPool", {})
    folders = [*(() if isinstance(pool, bytes) else pool.values()), *(top[name] for name in top if name[:3] == "MBD")]
    for number, folder in enumerate(folders, 1):
        if not isinstance(folder, bytes):
            yield _object_of(f"object{number}", folder)
    yield from _objects_of_slides(_stream(top, "PowerPoint Document"), Inflater(len(data)))
    streams = [_stream(top, name) for name in ("Data", "WordDocument", "Pictures")]
    streams.append(_pictures_of_sheets(_stream(top, "Workbook")))
    pictures = dict.fromkeys(picture for stream in streams for picture in _pictures_in(stream))
    for number, (extension, content) in enumerate(pictures, 1):
        yield member_of(f"image{number}.{extension}", content, "unnamed")


def _stream(folder: Folder, name: str) -> bytes:
    found = (content for key, content in folder.items() if key.lower() == name.lower())
    return next((content for content in found if isinstance(content, bytes)), b"")


def _object_of(stem: str, folder: Folder, whole: bytes | None = None) -> Member:
    """Return the file that an object's streams hold. `whole` is the compound file of just those, if there is one."""
    packaged = _stream(folder, "\x01Ole10Native")
    if packaged:
        return packaged_file(stem, packaged[4:])
    for name, extension in _DOCUMENT_STREAMS.items():
        if name in folder:
            return member_of(f"{stem}.{extension}", whole or written(folder), "unnamed")
    return _file_by_content(stem, next(filter(None, (_stream(folder, name) for name in _WRAPPING_STREAMS)), b""))


def _file_by_content(stem: str, data: bytes) -> Member:
    extension = _extension_by_content(data)
    if not extension:
        return refused_member(stem, OTHER_OBJECT)
    return member_of(f"{stem}.{extension}", data, "unnamed")


def _extension_by_content(data: bytes) -> str | None:
    for start, extension in ((b"%PDF-", "pdf"), (b"{\\rtf", "rtf"), (b"BM", "bmp")):
        if data.startswith(start):
            return extension
    if not data.startswith(b"PK"):
        return None
    with suppress(Skip):
        package = Package(data)
        if "mimetype" in package:
            return opendocument_extension(package.read("mimetype").decode("latin-1"))
        return _MAIN_FOLDERS.get(package.main_part().partition("/")[0])
    return "zip"  # The reader of archives will say what is wrong with it.


def _unicode_name(data: bytes) -> str:
    """Return the second of the three texts that newer writers put after a packaged file, each after its length."""
    start = 4 + 2 * int.from_bytes(data[:4], "little") + 4
    name = data[start : start + 2 * int.from_bytes(data[start - 4 : start], "little")].decode("utf-16-le", "replace")
    return name.rpartition("\\")[2] if "." in name else ""


def _objects_of_slides(stream: bytes, inflater: Inflater) -> Iterator[Member]:
    """Yield the objects among a presentation's records. A quick save can leave an object there twice."""
    records: dict[bytes, bool] = {}  # and whether each is compressed
    position = 0
    while position + _RECORD_HEADER <= len(stream):
        instance, kind, length = struct.unpack_from("<HHI", stream, position)
        position += _RECORD_HEADER + length
        if kind == _SLIDES_OBJECT:
            records[stream[position - length : position]] = bool(instance >> 4)
    for number, (record, is_compressed) in enumerate(records.items(), 1):
        stem = f"object{number}"
        yield inflater.object_in(stem, record) if is_compressed else object_in(stem, record)


def _pictures_of_sheets(stream: bytes) -> bytes:
    """Return the record that holds all of a workbook's pictures. It is written in pieces, before the first sheet."""
    pieces: list[bytes] = []
    position = 0
    while position + 4 <= len(stream):
        kind, length = struct.unpack_from("<HH", stream, position)
        position += 4 + length
        if kind == _SHEETS_PICTURES or (pieces and kind == _CONTINUATION):
            pieces.append(stream[position - length : position])
        elif pieces or kind == _END_OF_PART:
            break
    return b"".join(pieces)


def _pictures_in(stream: bytes) -> Iterator[tuple[str, bytes]]:
    """Yield the extension and the bytes of each picture. Its record is known by its header, wherever it lies."""
    position = 0
    while found := _PICTURE_RECORD.search(stream, position):
        position = found.end()
        end = position + 4 + int.from_bytes(stream[position : position + 4], "little")
        checksums = 2 if found[0][0] & 0x10 else 1
        start = found.start() + _RECORD_HEADER + checksums * _CHECKSUM + 1
        if start < end <= len(stream):
            position = end
            extension = found.lastgroup or ""
            yield extension, bitmap_file(stream[start:end]) if extension == "bmp" else stream[start:end]


def bitmap_file(bitmap: bytes) -> bytes:
    """Put a file's header before a bare bitmap. With no offset in it, the pixels are taken to follow the palette."""
    return struct.pack("<2sI8x", b"BM", 14 + len(bitmap)) + bitmap
