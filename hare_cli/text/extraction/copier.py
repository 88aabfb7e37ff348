"""Copies one member out of a file, in the worker. It goes straight down to that member, and reads no others."""

import io
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from typing import IO, Any, NamedTuple

from hare_cli.files.compression import damage_in, decompressed, expands_past, is_compressed
from hare_cli.files.opened import OpenFile
from hare_cli.files.skip import Skip
from hare_cli.system import limits

from ..formats import BY_NAME, Format, extension
from ..formats.results import Given, Member, Origin, Place
from ..secrets.masks import mask_name
from .messages import Content, CopyOrder, Message, Working
from .unpack import IN_MEMORY, STEP_BYTES, ReportingStream, name_within, recognised


class _Holder(NamedTuple):
    """The file, or a member on the way to the one that is wanted, open and decompressed."""

    name: str | None  # as a member
    format: Format
    stream: IO[bytes]
    size: int  # It has no more bytes than this.


class Copier:
    def __init__(self, order: CopyOrder, send: Callable[[Message], None]) -> None:
        """Prepare to find the bytes that `order` asks for. `send` passes them to the main process."""
        self._order = order
        self._send = send
        self._open = ExitStack()  # A member can be read only while all that hold it are open.
        self._room = 0  # bytes that may still be expanded

    def run(self) -> None:
        """Send the bytes, or raise if they can't all be had."""
        order = self._order
        with self._open:
            holder = self._open_the_file()
            if order.place.member is not None:
                name, member = self._descend(holder)
                packed = self._open.enter_context(member.open())
                if order.form == "stored":
                    self._send_blocks(self._blocks(packed))
                    return
                holder = self._spooled(member, name, packed)
            if order.form == "message":
                self._send_blocks(self._blocks(io.BytesIO(self._in_standard_form(holder))))
            else:
                self._send_blocks(self._blocks(holder.stream))

    def _open_the_file(self) -> _Holder:
        order = self._order
        file = self._open.enter_context(OpenFile(order.path))
        if file.stamp.inode != order.inode:
            raise Skip("unreadable", "it was replaced while it was read")
        self._room = limits.expanded(file.stamp.size, limits.CONTAINER_BYTES)
        format = BY_NAME[order.format]
        packed = io.BufferedReader(ReportingStream(file.rewind_to_raw(), lambda: self._send(Working())))
        if format.name == "archive" or not is_compressed(order.path):
            return _Holder(None, format, packed, file.stamp.size)
        return _Holder(None, format, decompressed(order.path, packed), self._room)

    def _descend(self, holder: _Holder) -> tuple[str, Member]:
        """Follow the route from the file down to the member that has the wanted name. Return that name and member.

        An inner archive has no route of its own. It comes with that of one of its members, and is met on the way.
        """
        wanted = self._order.place
        steps = [Origin(number=number) for number in wanted.route]
        if wanted.origin:
            steps.insert(0, wanted.origin)
        for step in steps:
            member = next(self._members_from(step, holder), None)
            if member is None:
                break
            name = name_within(Place(holder.name), member.name)
            if self._order.masked:
                name = mask_name(name)
            if name == wanted.member:
                return name, member
            holder = self._spooled(member, name, self._open.enter_context(member.open()))
        raise Skip("unreadable", "there is no such member where the index has it")

    def _members_from(self, start: Origin, holder: _Holder) -> Iterator[Member]:
        """Give the members of a container or a document, from the one at `start` on."""
        module = holder.format.module
        found: Iterable[Any] = ()
        to_pass = start.number
        if holder.format.name == "archive":
            found = module.lister_of(holder.stream, holder.size)()
        elif holder.format.name == "mailbox" and start.offset:  # Reading can begin at the very message.
            found = module.members(holder.stream, holder.size, start)
            to_pass = 0
        elif holder.format.kind == "container":
            found = module.members(holder.stream, holder.size, Origin())
        elif holder.format.kind == "document":
            found = list(module.parts(self._document(holder), self._given(holder)))
        return islice((member for member in found if isinstance(member, Member)), to_pass, None)

    def _spooled(self, member: Member, name: str, packed: IO[bytes]) -> _Holder:
        """Decompress a member into a temporary file that has no name, so that a reader can seek in it."""
        format, head, rest = recognised(member, name, packed)
        copy = self._open.enter_context(tempfile.SpooledTemporaryFile(IN_MEMORY))  # noqa: SIM115
        size = 0
        for block in chain([head], self._blocks(rest)):
            size += copy.write(block)
            self._send(Working())
        self._room -= size
        copy.seek(0)
        return _Holder(name, format, copy, size)

    def _in_standard_form(self, holder: _Holder) -> bytes:
        """Return a message or an entry as any program opens it, without what its own has put around it."""
        from ..formats import mail, mailbox, outlook

        data = self._document(holder)
        if holder.format.name == "outlook":
            return outlook.in_standard_form(data, self._given(holder))
        return mailbox.without_separator(mail.without_emlx_wrapping(data))

    def _document(self, holder: _Holder) -> bytes:
        return b"".join(self._blocks(holder.stream, limits.DOCUMENT_BYTES))

    def _given(self, holder: _Holder) -> Given:
        """Return what a document's reader needs. No text is wanted from it, so OCR has read nothing."""
        return Given(extension(holder.name or self._order.path), self._order.masked, lambda *scan, **more: "")

    def _blocks(self, stream: IO[bytes], most: int = limits.CONTAINER_BYTES) -> Iterator[bytes]:
        """Yield the rest of a stream. Raise Skip if it expands too far, or if it breaks off."""
        limit = min(most, self._room)
        size = 0
        while block := stream.read(STEP_BYTES):
            size += len(block)
            if size > limit:
                raise expands_past(limit)
            yield block
        damage = damage_in(stream)
        if damage:
            raise Skip("damaged", damage)

    def _send_blocks(self, blocks: Iterable[bytes]) -> None:
        for block in blocks:
            self._send(Content(block))
