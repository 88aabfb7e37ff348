"""Reads zip and tar archives. Members are read as streams, and nothing is written under their names."""

import io
import stat
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO, Any, Self

from hare_cli.files.compression import ERRORS, expands_past
from hare_cli.files.encoding import decode, decode_lines, encoding_of
from hare_cli.files.ignore import IGNORE_FILES
from hare_cli.files.members import Marker
from hare_cli.files.recognise import MARKERS, is_known_by_its_start
from hare_cli.files.skip import Skip
from hare_cli.files.tree import START_BYTES
from hare_cli.system import limits

from .results import IgnoreFile, Member, Origin

if sys.version_info >= (3, 14):
    import tarfile
    import zipfile
else:  # These are the same modules, with zstd added.
    from backports.zstd import tarfile, zipfile

_LONGEST_IGNORE_FILE = 1 << 20
_IS_ENCRYPTED = 0x1  # This and the next are flags of a zip's member.
_IS_UTF8 = 0x800
_DEFLATE64 = 9


def members(stream: IO[bytes], size: int, start: Origin) -> Iterator[Member | IgnoreFile | Marker]:
    """Yield the archive's ignore files and markers, and then its members from `start` on.

    A marker is a file, such as CACHEDIR.TAG, which shows that a program made its folder. The archive is read twice,
    since an ignore file or a marker can come after what it keeps out.
    """
    list_members = lister_of(stream, size)
    count = 0
    with suppress(Skip, tarfile.TarError, *ERRORS):  # The second time through tells of it.
        for count, member in enumerate(list_members(), 1):
            if count > limits.MEMBERS:
                break
            with suppress(Skip, zipfile.BadZipFile):
                yield from _ignore_rules_from(member)
    if count > limits.MEMBERS:
        raise too_many()
    for number, member in enumerate(list_members()):
        if number >= start.number:
            yield member._replace(origin=Origin(0, number))


def lister_of(stream: IO[bytes], size: int) -> Callable[[], Iterator[Member]]:
    """Return a function that goes through the archive's members, from its start each time that it is called."""
    stream.seek(0)
    start = stream.read(tarfile.BLOCKSIZE)
    is_a_zip = start.startswith(b"PK") and not _is_a_tar_header(start)
    return _Zip(stream, size).members if is_a_zip else partial(_tar_members, stream, size)


def _is_a_tar_header(block: bytes) -> bool:
    """Say whether a block has a tar's checksum. A tar starts with its first name, which can look like any signature."""
    try:
        tarfile.TarInfo.frombuf(block, "utf-8", "replace")
    except tarfile.HeaderError:
        return False
    return True


def _ignore_rules_from(member: Member) -> Iterator[IgnoreFile | Marker]:
    """Yield the member as a marker or an ignore file if it is one, since those say which other members to leave out.

    A member is a file in the archive. A marker, such as CACHEDIR.TAG, shows that a program made its folder. Some are
    known by their name alone, and others come with their first bytes, which must confirm it.
    """
    names = member.name.split("/")
    if not MARKERS.isdisjoint(names):
        yield Marker(member.name, b"")
    if is_known_by_its_start(names[-1]):
        with member.open() as file:
            yield Marker(member.name, file.read(START_BYTES))
    if names[-1] in IGNORE_FILES and member.size <= _LONGEST_IGNORE_FILE:
        with member.open() as file:
            yield IgnoreFile(member.name, file.read())


def too_many() -> Skip:
    return Skip("too large", f"it has over {limits.MEMBERS:,} members")


def _entries_in_zip64(stream: IO[bytes], size: int) -> int:
    """Return the number of entries that a Zip64's end record states, or 0 if the zip has no such record."""
    stream.seek(max(0, size - 100))
    end_record = stream.read().partition(b"PK\6\6")[2]
    return struct.unpack_from("<28xQ", end_record)[0] if len(end_record) > 36 else 0


class _Zip:
    def __init__(self, stream: IO[bytes], size: int) -> None:
        """Open a zip, and guess the encoding of its file names. Raise Skip if it is damaged or has too many entries."""
        # Even listing so many would take long. Twice the limit is allowed, since some entries are folders.
        if _entries_in_zip64(stream, size) > 2 * limits.MEMBERS:
            raise too_many()
        try:
            self._zip = zipfile.ZipFile(stream)
        except zipfile.BadZipFile as error:
            raise Skip("damaged", "it is cut short" if "not a zip" in str(error) else str(error)) from error
        # zipfile decodes a name that isn't marked as UTF-8 as cp437, so encoding it again gives back its bytes.
        unmarked = (info.orig_filename for info in self._zip.filelist if not info.flag_bits & _IS_UTF8)
        names = [name.encode("cp437", "replace") for name in unmarked if not name.isascii()]
        # Windows writes names in its old code page, and the standard's own is the likeliest if chardet can't say.
        self._codec = encoding_of(b"\n".join(names[:1000]) + b"\n", otherwise="cp437")

    def members(self) -> Iterator[Member]:
        """Yield each file in the zip.

        A name that isn't marked as UTF-8 is decoded with the code page that was guessed.
        """
        for info in self._zip.filelist:
            name = info.filename
            if not info.flag_bits & _IS_UTF8 and name == info.orig_filename and not name.isascii():
                name = decode_lines(name.encode("cp437"), self._codec, is_all=True)[0]
            name = name.replace("\\", "/")
            if not name.endswith("/"):
                yield Member(name, info.file_size, partial(self._open, info))

    def _open(self, info: Any) -> IO[bytes]:
        """Open a member of the zip. Raise Skip if it is a link, is encrypted, or uses an unknown compression."""
        if stat.S_ISLNK(info.external_attr >> 16):
            raise Skip("link", "links are not followed")
        if info.flag_bits & _IS_ENCRYPTED:
            raise Skip("encrypted", "it needs a password")
        try:
            return self._zip.open(info)
        except NotImplementedError as error:
            method = "Deflate64" if info.compress_type == _DEFLATE64 else f"number {info.compress_type}"
            raise Skip("unreadable", f"hsearch can't expand its kind of compression ({method})") from error


class _StrictInfo(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: Any) -> Self:
        """Read a header, and raise Skip if it is bad. tarfile would take any bad one but the first for the end."""
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if not archive.offset or "end of file" in str(error) or "empty" in str(error):
                raise
            raise Skip("damaged", "it is cut short" if "truncated" in str(error) else f"it has a {error}") from error


def _tar_members(stream: IO[bytes], size: int) -> Iterator[Member]:
    """Yield each member of a tar that isn't a folder. Raise Skip if the tar is damaged or expands too far."""
    stream.seek(0)
    mode: Any = "r:" if _is_a_tar_header(stream.read(tarfile.BLOCKSIZE)) else "r:*"  # The second may be compressed.
    stream.seek(0)
    options: dict[str, Any] = {"tarinfo": _StrictInfo, "encoding": "utf-8", "stream": True}  # It then keeps no list.
    try:
        archive = tarfile.open(mode=mode, fileobj=stream, **options)
    except tarfile.ReadError as error:
        raise Skip("damaged", "it is not what its name says, or is cut short") from error
    limit = limits.expanded(size, limits.CONTAINER_BYTES)
    while info := archive.next():
        if archive.offset > limit:  # Even passing over a member takes expanding it.
            raise expands_past(limit)
        if not info.isdir():
            name = decode(info.name.encode(errors="surrogateescape"))
            yield Member(name, info.size, partial(_open_in_tar, archive, info))


def _open_in_tar(archive: Any, info: Any) -> IO[bytes]:
    """Open a file in a tar. Raise Skip if it is a link, or a special file such as a device."""
    if info.issym() or info.islnk():
        raise Skip("link", "links are not followed")
    if not info.isreg():
        raise Skip("special", "it is not a regular file")
    return archive.extractfile(info) or io.BytesIO()
