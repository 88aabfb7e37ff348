"""Reads a text into passages as indexing does, but with no index and no model."""

import io
from types import SimpleNamespace

from hare_cli.files.encoding import HEAD_BYTES
from hare_cli.text.cutter import Cutter, RoughTokenizer
from hare_cli.text.formats.sniff import sniff
from hare_cli.text.passages import PassageStream, Resume
from hare_cli.text.plain_text import PlainText


def passages_in(name, content):
    return read_in_steps(name, content, 1 << 30)


def read_in_steps(name, content, step):
    """The passages of a file that grows by `step` bytes at a time, and is read on from where it can be resumed."""
    data = content.encode() if isinstance(content, str) else content
    head = data[:HEAD_BYTES]
    text = PlainText(SimpleNamespace(path=name, stream=io.BytesIO(data), size=len(data)), head, sniff(name, head), True)
    cutter = Cutter(RoughTokenizer())
    closed = []
    resume = Resume()
    for size in [*range(step, len(data), step), len(data)]:
        stream = PassageStream(cutter, resume)
        closed += [passage for block in text.blocks(resume.mark, size) for passage in stream.feed(block)]
        resume = stream.resume
    return closed + stream.open_passages()
