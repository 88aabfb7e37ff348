"""A text file's encoding, as a function of its bytes alone, however they arrived.

Several programs can write to one log, so a line that is UTF-8 is always read as that. The file's encoding is for the
other lines: the one that it declares, or else the one that chardet gives for them.
"""

import codecs
import re
from collections.abc import Callable
from contextlib import suppress
from typing import IO

import chardet
import webencodings

HEAD_BYTES = 8192
UTF8 = "utf-8"
_SAMPLE_BYTES, _BLOCK_BYTES = 4096, 1 << 16

_WIDE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
# Given every encoding that it knows, chardet takes short Western texts for ones that nobody saves in.
_NARROW = """cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp874 iso8859-2 iso8859-5 iso8859-7 koi8-r koi8-u
    cp850 cp866 mac-roman""".split()  # noqa: SIM905
_CJK = ["cp932", "euc_jp", "euc_jis_2004", "gb18030", "big5", "big5hkscs", "cp949"]
_LEAST_CONFIDENCE = 0.1  # A lone £ or © gives less, and any encoding.
BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_NOT_NUL, _LF = re.compile(rb"[^\0]"), re.compile(rb"\n")
_HOLE = re.compile(rb"(?:\0{4}){4,}")  # in fours, so that what follows stays in step in UTF-16 and UTF-32
_SHORT_HOLES = 2
_CONTROL = re.compile(r"[\x01-\x06\x0e-\x19\x1c-\x1f]")
_TERMINAL_CODES = b"\x07\x08\x0b\x0c\x1b\0"  # common in logs, and enough for chardet to call one binary
_REDRAWN = re.compile(rb"\x1b\[2K|\r\x1b\[0?K|\x1b\[0?K\r[^\n]|\A\r[^\r]*\d%")  # erasing a line, or a progress bar
# As XML, HTML, CSS, Python and Emacs declare it.
_DECLARED = re.compile(
    rb"""(?i)(?:\A\s*<\?xml[^>]*\bencoding\s*=|<meta\s[^>]*\bcharset\s*=|\A@charset|\A(?:.*\n)?\W.*\bcoding[:=])"""
    rb"""\s*["']?([\w.:-]+)"""
)


def decode(data: bytes, declared: str | None = None) -> str:
    """All of a text. `declared` is a charset that was given apart from it, as in a mail's header."""
    if codec := wide_encoding(data[:HEAD_BYTES]):
        return data.decode(codec, "replace").removeprefix("\ufeff")
    if data.isascii():  # ISO-2022-JP is written in ASCII's bytes.
        return data.decode(_codec_named(declared) or UTF8, "replace")
    start = _end_of_lines(data[: _first_error(data)])
    codec = encoding_of(data[start : start + _BLOCK_BYTES] + b"\n", declared or declared_in(data[:HEAD_BYTES]))
    return decode_lines(data, codec, is_all=True)[0].removeprefix("\ufeff")


def decode_lines(data: bytes, codec: str, is_all: bool = False) -> tuple[str, int]:
    """Also gives how many bytes that took: unless it `is_all`, the last character may be cut short."""
    if codec != UTF8 and not is_wide(codec):
        lines = data.splitlines(keepends=True) or [b""]
        last, length = _decoded(lines[-1], _codec_of(lines[-1], codec), is_all)
        whole = [line.decode(_codec_of(line, codec), "replace") for line in lines[:-1]]
        return "".join(whole) + last, len(data) - len(lines[-1]) + length
    return _decoded(data, codec, is_all)


def may_be_read_otherwise(unended: bytes, codec: str) -> bool:
    """Whether more bytes on this line could change the encoding of all of it."""
    return codec != UTF8 and not is_wide(codec) and not unended.isascii() and is_utf8(unended)


def _codec_of(line: bytes, codec: str) -> str:
    """A word or two of Chinese can pass for UTF-8's two-byte characters, but not for its longer ones."""
    if line.isascii():
        return UTF8
    is_proved = is_utf8(line) and not line.decode(UTF8, "ignore").isascii()  # and not only by half a character
    return UTF8 if is_proved and (codec not in _CJK or max(line) >= 0xE0) else codec


def _decoded(data: bytes, codec: str, is_all: bool) -> tuple[str, int]:
    decoder = codecs.getincrementaldecoder(codec)("replace")
    return decoder.decode(data, is_all), len(data) - len(decoder.getstate()[0])


def is_wide(codec: str) -> bool:
    return codec in _WIDE


def is_utf8(data: bytes) -> bool:
    """It may end inside a character."""
    return _first_error(data) == len(data)


def wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, by a name that can start on any line, if it is one of those."""
    if not head.startswith(BOMS) and (b"\0" not in head or _has_only_holes(head)):
        return None
    head = _HOLE.sub(b"", head)
    if not head:
        return None
    found = chardet.detect(head, max_bytes=len(head), compat_names=False, include_encodings=[*_WIDE, "cp1252"])
    if (name := found["encoding"]) in ("utf-16", "utf-32"):
        return f"{name}-le" if head.startswith(codecs.BOM_UTF16_LE) else f"{name}-be"
    return name if name in _WIDE else None


def is_binary(head: bytes, wide: str | None) -> bool:
    if wide:
        return "\0" in _HOLE.sub(b"", head).decode(wide, "replace").rstrip("\0")
    return b"\0" in head and not _has_only_holes(head)


def _has_only_holes(head: bytes) -> bool:
    """Whether it is lines of text, but for the few runs of NULs that power cuts leave in a log."""
    runs = re.findall(rb"\0+", head)
    is_sparse = sum(len(run) < 16 for run in runs) <= _SHORT_HOLES
    text = head.replace(b"\0", b"").decode("latin-1")
    return is_sparse and "\n" in text and len(text) > 8 * len(runs) and not _CONTROL.search(text)


def declared_in(head: bytes) -> str | None:
    return found[1].decode() if (found := _DECLARED.search(head)) else None


def encoding_of(sample: bytes, declared: str | None = None, otherwise: str = "cp1252") -> str:
    """That of the lines in it that aren't UTF-8."""
    lines = [line for line in sample.translate(None, _TERMINAL_CODES).splitlines(keepends=True) if not is_utf8(line)]
    sample = b"".join(lines)
    stray = len(sample) - len(kept := sample.decode(UTF8, "ignore").encode())
    if len(kept) - len(kept.decode("ascii", "ignore")) >= 2 * stray:  # They are UTF-8 too, but for a stray byte.
        return UTF8
    if codec := _codec_named(declared):
        return codec
    sample = sample[max(0, _first_error(sample) - 256) :][:_SAMPLE_BYTES]
    found = chardet.detect(sample, max_bytes=len(sample), compat_names=False, include_encodings=_NARROW + _CJK)
    return found["encoding"] if found["encoding"] and found["confidence"] >= _LEAST_CONFIDENCE else otherwise


def _codec_named(label: str | None) -> str | None:
    """As a browser takes it, so Latin-1 is Windows-1252. A text that needs this has proved to be no Unicode."""
    if "ascii" in (label or "").lower():  # which is what a mailer says when it doesn't know
        return None
    with suppress(LookupError, ValueError):
        web = webencodings.lookup(label or "")
        name = codecs.lookup(web.codec_info.name if web else label or "").name
        b"a".decode(name)  # Python has codecs that are not for text.
        name = {"shift_jis": "cp932", "euc_kr": "cp949", "gbk": "gb18030"}.get(name, name)
        return name if not name.startswith("utf") and b"<a>\n".decode(name) == "<a>\n" else None
    return None


def read_head(file: IO[bytes], size: int) -> bytes:
    """The first bytes, past any hole: a log that is truncated under its writer begins with one."""
    hole = _find(file, 0, size, _NOT_NUL, lambda block: not block.strip(b"\0"))
    start = hole if 16 <= hole < size else 0
    file.seek(start)
    return file.read(min(HEAD_BYTES, size - start))


def utf8_length(file: IO[bytes], known: int, size: int) -> int:
    """Where the first line starts that isn't UTF-8, or that isn't ended, given that this is `known` or later."""
    at = file.seek(known)
    decoder = codecs.getincrementaldecoder(UTF8)()
    while block := file.read(min(_BLOCK_BYTES, size - at)):
        try:
            decoder.decode(block)
        except UnicodeDecodeError as error:
            end = _end_of_lines(block[: max(0, error.start - len(error.object) + len(block))])
            return at + end if end else known
        known = at + end if (end := _end_of_lines(block)) else known
        at += len(block)
    return known


def sample_from(file: IO[bytes], start: int, size: int) -> bytes:
    """The lines from there on, to well past the first byte that isn't UTF-8."""
    file.seek(start)
    sample, decoder = b"", codecs.getincrementaldecoder(UTF8)()
    while block := file.read(min(_BLOCK_BYTES, size - start)):
        start, sample = start + len(block), sample[-_BLOCK_BYTES:] + block
        try:
            decoder.decode(block)
        except UnicodeDecodeError:
            return sample + file.read(min(_BLOCK_BYTES, size - start))
    return b""


def ends_lines_with_cr(file: IO[bytes], size: int) -> bool:
    """Says whether lines end as on old Macs. Beside any LF, or in a line that is being redrawn, a CR ends no line."""
    file.seek(0)
    head = file.read(min(HEAD_BYTES, size))
    has_cr = b"\r" in head.rstrip(b"\r\0") and not _REDRAWN.search(head)
    return has_cr and _find(file, 0, size, _LF, lambda block: b"\n" not in block) == size


def _first_error(data: bytes) -> int:
    try:
        codecs.utf_8_decode(data, "strict", False)
    except UnicodeDecodeError as error:
        return error.start
    return len(data)


def _end_of_lines(data: bytes) -> int:
    return max(data.rfind(b"\n"), data.rfind(b"\r")) + 1


def _find(file: IO[bytes], at: int, size: int, pattern: re.Pattern[bytes], lacks: Callable[[bytes], bool]) -> int:
    file.seek(at)
    while block := file.read(min(_BLOCK_BYTES, size - at)):
        if not lacks(block) and (found := pattern.search(block)):
            return at + found.start()
        at += len(block)
    return size
