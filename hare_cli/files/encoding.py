"""Finds a text's encoding from its bytes alone, however they arrived.

Several programs can write to one log, so a line that is UTF-8 is always read as that. The file's encoding is for the
other lines: the one that it declares, or else the one that chardet gives for them.
"""

import codecs
import io
import re
from typing import IO, NamedTuple

import chardet
import webencodings

HEAD_BYTES = 8192
UTF8 = "utf-8"
WINDOW_BYTES = 1 << 16  # Lines that aren't UTF-8 are gathered from this far on each side of the first.
_SAMPLE_BYTES = 4096  # of those lines, for chardet

_WIDE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
# Given every encoding that it knows, chardet takes short Western texts for ones that nobody saves in.
_CJK = ["cp932", "euc_jp", "euc_jis_2004", "gb18030", "big5", "big5hkscs", "cp949"]
_CODE_PAGES = [
    *(f"cp125{digit}" for digit in range(8)),
    *("cp874", "iso8859-2", "iso8859-5", "iso8859-7", "koi8-r", "koi8-u", "cp850", "cp866", "mac-roman"),
    *_CJK,
]
_LEAST_CONFIDENCE = 0.1  # A lone £ or © gives less, and any encoding.
BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# A hole is a run of NULs that a power cut left. It is taken out in fours, so that UTF-16 and UTF-32 stay in step.
_HOLE = re.compile(rb"(?:\0{4}){4,}")
HOLE_BYTES = 16
_MOST_SHORTER_HOLES = 2
_CONTROL = re.compile(r"[\x01-\x06\x0e-\x19\x1c-\x1f]")
_MOST_CONTROLS_IN_TEXT = 0.03  # Random bytes have 0.086.
_MOST_KINDS_OF_CONTROL = 8  # Some logs part their fields with one or two kinds.
_TERMINAL_CODES = b"\x07\x08\x0b\x0c\x1b\0"  # These are common in logs, and chardet would call such a log binary.
# XML, HTML, CSS, Python and Emacs declare an encoding in these ways.
_DECLARED = re.compile(
    rb"""(?i)(?:\A\s*<\?xml[^>]*\bencoding\s*=|<meta\s[^>]*\bcharset\s*=|\A@charset|\A(?:.*\n)?\W.*\bcoding[:=])"""
    rb"""\s*["']?([\w.:-]+)"""
)


class Detected(NamedTuple):
    codec: str
    utf8_bytes: int  # how much of the start is valid UTF-8, and need not be looked at again after an append


def detect(file: IO[bytes], size: int, head: bytes, declared: str | None = None, utf8_bytes: int = 0) -> Detected:
    """Find the encoding of a file that starts with `head`. Its first `utf8_bytes` are known to be UTF-8.

    `declared` is a charset that was given apart from the text, as in a mail's header. Return the codec, and how many
    bytes at the start are valid UTF-8. For UTF-16 and UTF-32 that count is 0. In a file that isn't all UTF-8, the bytes
    around the first invalid one decide the codec.
    """
    wide = wide_encoding(head)
    if wide:
        return Detected(wide, 0)
    utf8_bytes = file.seek(min(utf8_bytes, size))
    unchecked = b""  # the start of a character that the last block ended in, and then the next block
    while block := file.read(min(WINDOW_BYTES, size - utf8_bytes - len(unchecked))):
        unchecked += block
        try:
            _, length = codecs.utf_8_decode(unchecked, "strict", False)
        except UnicodeDecodeError as error:
            utf8_bytes += error.start
            sample = _bytes_around(file, size, utf8_bytes)
            return Detected(encoding_of(sample, declared or _declared_in(head)), utf8_bytes)
        utf8_bytes += length
        unchecked = unchecked[length:]
    return Detected(UTF8, utf8_bytes)


def _bytes_around(file: IO[bytes], size: int, first_error: int) -> bytes:
    start = max(0, first_error - WINDOW_BYTES)
    file.seek(start)
    before = file.read(first_error - start).decode(UTF8, "ignore").encode()  # It may start inside a character.
    return before + file.read(min(WINDOW_BYTES, size - first_error))


def decode(data: bytes, declared: str | None = None) -> str:
    """Decode a whole text. `declared` is a charset that was given apart from it, as in a mail's header."""
    ended = data + b"\n"  # Otherwise a last byte such as é would pass for the start of a UTF-8 character.
    codec = detect(io.BytesIO(ended), len(ended), data[:HEAD_BYTES], declared).codec
    if codec == UTF8 and data.isascii():  # ISO-2022-JP is written in ASCII's bytes.
        return data.decode(_codec_named(declared) or UTF8, "replace")
    return decode_lines(data, codec, is_all=True)[0].removeprefix("\ufeff")


def decode_lines(data: bytes, codec: str, is_all: bool = False) -> tuple[str, int]:
    """Decode each line as UTF-8 if it is that, or else with `codec`. Return the text and the number of bytes used.

    Unless the data `is_all` there is, a last character that is cut short is left unused. With UTF-8, UTF-16 or UTF-32
    as the codec, all lines are decoded alike.
    """
    text = ""
    last = data
    if _is_a_code_page(codec) and data:
        *lines, last = data.splitlines(keepends=True)
        text = "".join([line.decode(_codec_of(line, codec), "replace") for line in lines])
        codec = _codec_of(last, codec)
    decoder = codecs.getincrementaldecoder(codec)("replace")
    text += decoder.decode(last, is_all)
    unused, _ = decoder.getstate()
    return text, len(data) - len(unused)


def may_be_read_otherwise(unended: bytes, codec: str) -> bool:
    """Say whether more bytes on this line could change the encoding of all of it."""
    return _is_a_code_page(codec) and not unended.isascii() and _is_utf8(unended)


def _codec_of(line: bytes, code_page: str) -> str:
    """Choose between UTF-8 and the file's code page for one line."""
    if line.isascii():
        return UTF8
    if not _is_utf8(line) or line.decode(UTF8, "ignore").isascii():  # Half a character is no sign of UTF-8.
        return code_page
    # A word or two of Chinese can pass for UTF-8's two-byte characters, but not for its longer ones.
    return code_page if code_page in _CJK and max(line) < 0xE0 else UTF8


def _is_a_code_page(codec: str) -> bool:
    return codec != UTF8 and codec not in _WIDE


def _is_utf8(data: bytes) -> bool:
    """Say whether the data is UTF-8. It may end inside a character."""
    return _first_error(data) == len(data)


def wide_encoding(head: bytes) -> str | None:
    """Return the codec of a text in UTF-16 or UTF-32, judged by its first bytes, or else None.

    The codec's name includes the byte order, so that decoding can start at any line. A hole is a long run of NULs, such
    as a power cut leaves in a log, and is no sign of these encodings.
    """
    if not head.startswith(BOMS) and (b"\0" not in head or _has_only_holes(head)):
        return None
    head = _HOLE.sub(b"", head)
    if not head:
        return None
    found = chardet.detect(head, max_bytes=len(head), compat_names=False, include_encodings=[*_WIDE, "cp1252"])
    name = found["encoding"]
    if name in ("utf-16", "utf-32"):
        return f"{name}-le" if head.startswith(codecs.BOM_UTF16_LE) else f"{name}-be"
    return name if name in _WIDE else None


def is_binary(head: bytes, wide: str | None) -> bool:
    """Say whether a file's start has NULs other than holes. `wide` is its codec, if that is UTF-16 or UTF-32.

    A hole is a long run of NULs, such as a power cut leaves in a text file.
    """
    if wide:
        return "\0" in _HOLE.sub(b"", head).decode(wide, "replace").rstrip("\0")
    return b"\0" in head and not _has_only_holes(head)


def is_binary_stream(head: bytes) -> bool:
    """Say whether a pipe's first bytes are certainly no text, as bare samples of sound and compressed data aren't.

    A pipe may be the only copy of its text, so NULs and a few stray bytes don't count. Many kinds of control do.
    """
    controls = _CONTROL.findall(head[:HEAD_BYTES].decode("latin-1"))
    is_dense = len(controls) > _MOST_CONTROLS_IN_TEXT * min(len(head), HEAD_BYTES)
    return is_dense and len(set(controls)) > _MOST_KINDS_OF_CONTROL and not wide_encoding(head[:HEAD_BYTES])


def _has_only_holes(head: bytes) -> bool:
    """Say whether the head is lines of text, but for the few runs of NULs that power cuts leave in a log."""
    runs = re.findall(rb"\0+", head)
    is_sparse = len([run for run in runs if len(run) < HOLE_BYTES]) <= _MOST_SHORTER_HOLES
    text = head.replace(b"\0", b"").decode("latin-1")
    return is_sparse and "\n" in text and len(text) > 8 * len(runs) and not _CONTROL.search(text)


def _declared_in(head: bytes) -> str | None:
    """Return the charset that a file's start declares, if any."""
    found = _DECLARED.search(head)
    return found[1].decode() if found else None


def encoding_of(sample: bytes, declared: str | None = None, otherwise: str = "cp1252") -> str:
    """Return the encoding of the sample's lines that aren't UTF-8: the declared one, or chardet's, or `otherwise`.

    Return UTF-8 if those lines are nearly valid in it. `otherwise` is for when chardet is unsure.
    """
    # Control characters for a terminal, such as ESC, are dropped: chardet would call the text binary.
    lines = sample.translate(None, _TERMINAL_CODES).splitlines(keepends=True)
    sample = b"".join(line for line in lines if not _is_utf8(line))
    valid = sample.decode(UTF8, "ignore").encode()
    stray_bytes = len(sample) - len(valid)
    multibyte_bytes = len(valid) - len(valid.decode("ascii", "ignore"))
    if multibyte_bytes >= 2 * stray_bytes:  # These lines are UTF-8 too, but for a stray byte.
        return UTF8
    codec = _codec_named(declared)
    if codec:
        return codec
    sample = sample[max(0, _first_error(sample) - 256) :][:_SAMPLE_BYTES]
    found = chardet.detect(sample, max_bytes=len(sample), compat_names=False, include_encodings=_CODE_PAGES)
    return found["encoding"] if found["encoding"] and found["confidence"] >= _LEAST_CONFIDENCE else otherwise


def _codec_named(label: str | None) -> str | None:
    """Return the code page that a browser takes the label for, so that Latin-1 is Windows-1252.

    A label for Unicode gives None, since a text that needs this has proved not to be Unicode. So does one that is
    missing, is unknown, says ASCII, or names an encoding that reads ASCII's bytes otherwise.
    """
    if not label or "ascii" in label.lower():  # A mailer says ASCII when it doesn't know.
        return None
    try:
        web = webencodings.lookup(label)
        name = codecs.lookup(web.codec_info.name if web else label).name
        name = {"shift_jis": "cp932", "euc_kr": "cp949", "gbk": "gb18030"}.get(name, name)
        keeps_ascii = b"<a>\n".decode(name) == "<a>\n"
    except (LookupError, ValueError):  # The label is unknown, or names one of Python's codecs that aren't for text.
        return None
    return name if keeps_ascii and not name.startswith("utf") else None


class StreamEncoding:
    """Judges the encoding of bytes that can't be read again, such as a pipe's, from those that have come so far."""

    def __init__(self) -> None:
        self._is_new = True
        self._wide: str | None = None
        self._declared: str | None = None
        self._sample = b""  # the first lines that aren't UTF-8

    def codec_for(self, data: bytes) -> str:
        """Return the codec for the stream's next bytes, which start on a line.

        The first bytes settle whether the stream is UTF-16 or UTF-32 ("wide"), and what charset it declares. Lines that
        aren't UTF-8 are gathered in a sample, so that later guesses have more to go on.
        """
        if self._is_new:
            self._is_new = False
            self._wide = wide_encoding(data[:HEAD_BYTES])
            self._declared = _declared_in(data[:HEAD_BYTES])
        if self._wide or _is_utf8(data):
            return self._wide or UTF8
        codec = encoding_of(self._sample + data[:WINDOW_BYTES], self._declared)
        if len(self._sample) < _SAMPLE_BYTES:
            lines = [line for line in data.splitlines(keepends=True) if not _is_utf8(line)]
            self._sample += b"".join(lines)[:_SAMPLE_BYTES] + b"\n"
        return codec


def _first_error(data: bytes) -> int:
    """Return the offset of the first byte that isn't UTF-8, or else the data's length."""
    try:
        codecs.utf_8_decode(data, "strict", False)
    except UnicodeDecodeError as error:
        return error.start
    return len(data)
