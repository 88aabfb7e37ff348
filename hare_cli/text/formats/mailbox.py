"""Reads an mbox a message at a time. The standard library's reader would first go through all of the file.

A message starts at a `From ` line that headers follow. That line may lack its time, or be bare, as Thunderbird writes
it. A mail program that changes a flag inside an mbox, or compacts it, has it read again from its start, but nothing is
encoded again.
"""

import io
import re
from collections.abc import Iterator
from functools import partial
from typing import IO

from hare_cli.system import limits

from .mail_signs import AFTER_FROM, LONGEST_SEPARATOR
from .results import Member, Origin

_BLOCK_BYTES = 1 << 20
_NEXT = re.compile(rb"From (?<=[\r\n]From )" + AFTER_FROM)  # A search for plain bytes is quick.
_ESCAPED = re.compile(rb">(?<=[\r\n]>)(>*From )")
_SEPARATOR_LINES = re.compile(rb"(?:\xef\xbb\xbf)?[\r\n]*(?:>?From [^\r\n]*(\r\n|\r|\n))+")


def members(stream: IO[bytes], size: int, start: Origin) -> Iterator[Member]:
    """Yield each message of an mbox from `start` on, with the escaping of its ">From " lines undone."""
    for number, (offset, length, data) in enumerate(_messages(stream, start.offset, size), start.number):
        message = partial(io.BytesIO, _ESCAPED.sub(rb"\1", data))
        yield Member(f"message {number + 1}", length, message, Origin(offset, number), is_a_message=True)


def without_separator(data: bytes) -> bytes:
    """Take off what an mbox puts around a message: the "From " line before it, and the empty line after it."""
    separator = _SEPARATOR_LINES.match(data)
    if not separator:
        return data
    message = data[separator.end() :]
    line_end = separator[1]
    ends_with_an_empty_line = message.endswith((line_end * 2, b"\n" + line_end))
    return message.removesuffix(line_end) if ends_with_an_empty_line else message


def _messages(stream: IO[bytes], offset: int, size: int) -> Iterator[tuple[int, int, bytes]]:
    """Yield each message's offset, length and bytes. Of one that is over the limit, only the last bytes are given."""
    position = stream.seek(offset)
    buffer = bytearray()  # what has been read of the message at `offset`, and of any after it
    searched = 0  # No separator starts in this many bytes of `buffer`.
    dropped = 0  # This many bytes of the message came before `buffer`.
    while block := stream.read(min(_BLOCK_BYTES, size - position)):
        position += len(block)
        buffer += block
        while separator := _NEXT.search(buffer, searched):
            end = separator.start()
            # A byte-order mark or blank lines before the first separator are no message.
            if dropped or buffer[:end].strip(b"\xef\xbb\xbf\r\n"):
                yield offset, dropped + end, bytes(buffer[:end])
            del buffer[:end]
            offset += dropped + end
            searched = 0
            dropped = 0
        # A separator may lie across two reads, so the end of the buffer is searched again.
        searched = max(0, len(buffer) - LONGEST_SEPARATOR)
        if dropped + searched > limits.DOCUMENT_BYTES:
            del buffer[:searched]
            dropped += searched
            searched = 0
    if buffer:
        yield offset, dropped + len(buffer), bytes(buffer)
