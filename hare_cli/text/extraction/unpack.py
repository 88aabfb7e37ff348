"""Reads one file in the worker. Each member goes to the reader that it would have as a file, and so on down."""

import io
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import IO, Any

from msgspec.structs import replace

from hare_cli.files.compression import THE_REST, damage_in, decompressed, expands_past
from hare_cli.files.encoding import HEAD_BYTES
from hare_cli.files.members import Marker, MemberRules
from hare_cli.files.opened import OpenFile
from hare_cli.files.skip import Refusal, Skip
from hare_cli.system import limits

from ..blocks import Mark, normalise
from ..formats import BY_NAME, ENTRY_TYPES, Format, extension, format_of
from ..formats.mail_flags import why_flagged
from ..formats.results import Envelope, Given, IgnoreFile, Member, Origin, Part, Place
from ..formats.sniff import sniff
from ..names import file_stem
from ..plain_text import PlainText, check_head, refuse_secrets
from ..secrets.masks import mask_name
from .failures import refusal_for
from .messages import (
    UNOPENED_PICTURE,
    WAITS_FOR_OCR,
    DependsOnRules,
    MemberBegins,
    Message,
    Order,
    Piece,
    Scanned,
    SkippedMember,
    Working,
    refuse_if_replaced,
)
from .pages import DocumentPages
from .pieces import finished, parts_of_text, valid
from .scans import PageLookup
from .steps import Delegate

IN_MEMORY = 16 << 20
STEP_BYTES = 1 << 20
# A member that is left out for any other reason is found by its name.
_KEPT_OUT = ("secret", "hidden", "ignored", "excluded", "link", "special", "deleted", "program-made")


class _Overflow(Skip):
    """No more of the file is read, however deep in it this is met."""


@dataclass
class _Content:
    path: str
    stream: IO[bytes]
    size: int
    charset: str | None = None  # if the message that it came in says so


class Unpacker:
    def __init__(
        self, order: Order, send: Callable[[Message], None], look_up: PageLookup, delegate: Delegate | None = None
    ) -> None:
        """Prepare to extract, in a worker process, the text of the one file that `order` names.

        `send` passes results to the main process, and `look_up` returns what OCR has already read of a page. A
        member is a file inside an archive, a message in a mailbox, or an attachment.
        """
        self._order = order
        self._send = send
        self._look_up = look_up
        self._delegate = delegate  # If there is one, it has a cluster run OCR.
        # The number of the next line in the whole file's extracted text.
        self._line = order.start.line
        # The ignore rules that keep members out, and whether the main process has been told that they matter here.
        self._rules = MemberRules(order.path, order.around)
        self._depends_on_rules = False
        # The member or folder that was last reported as kept out, so that a folder is reported once.
        self._last_kept_out = ""
        self._members = 0
        self._declared = 0  # bytes, by what the members say of themselves
        self._room = 0  # bytes that may still be expanded
        # Once the file is open, this tells how many of its bytes have been read.
        self._position: Callable[[], int] = lambda: 0

    def run(self) -> None:
        """Send the text of the order's file, or raise if the file as a whole can't be read.

        This runs in a worker process, and the order is the main process's request. A container is an archive or a
        mailbox, whose members are read one by one. Any other file is read whole, as a document. If a compressed
        document breaks off, what came before is sent, and the rest is reported as skipped.
        """
        order = self._order
        format = BY_NAME[order.format]
        with OpenFile(order.path) as file:
            refuse_if_replaced(file, order.inode)
            self._renew_allowance(file.stamp.size)
            packed = io.BufferedReader(ReportingStream(file.rewind_to_raw(), lambda: self._send(Working())))
            self._position = packed.tell
            stream = packed if format.name == "archive" else decompressed(order.path, packed)
            if format.kind == "container":
                self._read_container(format, _Content(order.path, stream, order.size), Place(), order.start, 0)
                return
            if order.at_a_glance:
                self._glance_at_picture(format, stream)
                return
            limit = limits.expanded(file.stamp.size, limits.DOCUMENT_BYTES)
            data = stream.read(min(limit, order.size) if stream is packed else limit + 1)
            if len(data) > limit:
                raise expands_past(limit)
            damage = damage_in(stream)
            self._refuse_deleted(format, data)
            self._read_document(format, order.path, data, None, Place(format=format.name), 0)
            if damage:
                self._send(SkippedMember(THE_REST, Refusal("damaged", damage)))

    def _glance_at_picture(self, format: Format, stream: IO[bytes]) -> None:
        """Send what a picture's header says. Reading all of every photograph would hold up the other files."""
        parts, may_have_text = format.module.at_a_glance(stream)
        if may_have_text:
            self._send(Scanned(UNOPENED_PICTURE, is_read=False))
        if not parts:
            raise Skip("no text", WAITS_FOR_OCR)
        self._send_parts(finished(parts, self._order.masked), Place(format=format.name))

    def _renew_allowance(self, size: int) -> None:
        """Start a new allowance, for what a file or a message of this size may expand to."""
        self._members = 0
        self._declared = 0
        self._room = limits.expanded(size, limits.CONTAINER_BYTES)

    def _read_container(self, format: Format, content: _Content, within: Place, start: Origin, depth: int) -> None:
        """Read an archive's or a mailbox's members. If it breaks off midway, the rest counts as left out.

        Members are the files or messages in it. `within` is the container's own place, `start` the member to begin
        at, and `depth` is 0 for the file on the disk. A marker is a file such as CACHEDIR.TAG, which keeps its
        folder out. An allowance limits how far content may expand.
        An error is raised instead if no member was reached, if the machine is at fault so that the file should be
        tried again, or if a nested container exceeds a limit of the whole file.
        """
        is_outermost = depth == 0
        has_begun = start != Origin()
        try:
            for member in format.module.members(content.stream, content.size, start):
                if isinstance(member, IgnoreFile):
                    self._rules.add_ignore_file(name_within(within, member.name), member.data)
                    continue
                if isinstance(member, Marker):
                    self._rules.add_marker(name_within(within, member.name), member.start)
                    continue
                has_begun = True
                if member.format and content.charset:
                    member = member._replace(charset=content.charset)
                if is_outermost:
                    within = Place(origin=replace(member.origin, line=self._line))
                    self._send(MemberBegins(within.origin or start, self._position()))
                    if member.is_a_message:  # Its limits mustn't depend on how many were read before it.
                        self._renew_allowance(member.size)
                route = () if is_outermost else (*within.route, member.origin.number)
                self._read_member(member, replace(within, route=route), depth + 1)
                if is_outermost and self._order.just_one:  # The caller asked for only the member at `start`.
                    return
        except Exception as error:
            refusal = refusal_for(error)
            ends_the_outer_file = isinstance(error, _Overflow) and not is_outermost
            if not has_begun or ends_the_outer_file or refusal.retry_at:
                raise
            self._send(SkippedMember(name_within(within, THE_REST), refusal))

    def _read_member(self, member: Member, within: Place, depth: int) -> None:
        """Read one member, or else say why it is left out.

        A member is a file in an archive, a message or an attachment. `within` is the place of what holds it, but
        with the member's own route, and `depth` is how deeply it is nested. Its text, or the reason, is sent to the
        main process. Raise `_Overflow` if the whole file has too many members or expands too far.
        """
        name = name_within(within, member.name)
        self._members += 1
        self._declared += member.size
        if self._members > limits.MEMBERS:
            raise _Overflow("too large", f"it has over {limits.MEMBERS:,} members")
        if self._declared > limits.CONTAINER_BYTES:
            raise _Overflow("too large", f"it expands past the limit of {limits.size(limits.CONTAINER_BYTES)}")
        # A mailbox's messages and a calendar's entries have only numbers.
        is_named = not (member.is_a_message and member.origin) and not member.format
        if is_named and self._is_kept_out(name):
            return
        name = self._masked_name(name)
        labels = (file_stem(name),) if is_named and member.role == "file" else ()
        place = Place(name, labels=labels, origin=within.origin, route=within.route, mail=within.mail)
        place = replace(place, extension="eml" if member.is_a_message else extension(name))
        place = replace(place, is_inline=member.role == "inline")
        try:
            if depth > limits.NESTING:
                raise Skip("too large", f"it lies over {limits.NESTING} archives or messages deep")
            if name in self._order.failed:
                raise self._order.failed[name].as_skip()
            self._open_and_read(member, name, place, depth)
        except _Overflow as overflow:
            # Only a message of the outermost mailbox has an allowance of its own.
            if depth > 1 or is_named or member.format:
                raise
            self._send(SkippedMember(f"{name}/{THE_REST}", refusal_for(overflow)))
        except Exception as error:
            refusal = refusal_for(error)
            if refusal.retry_at:  # The machine's fault, so the whole file is tried again.
                raise
            if member.format and refusal.reason == "no text":  # An empty event or contact is no loss to report.
                return
            without_advice = refusal.detail.partition("; name it")[0]  # A member can't be named.
            self._send(SkippedMember(name, replace(refusal, detail=without_advice)))
            if refusal.reason not in _KEPT_OUT and member.role == "file":  # Its name stands in for its text.
                unread = replace(place, labels=(), format="plain", unread=refusal.reason, generated=True)
                self._send_part(Part(name.removeprefix(f"{within.member}/")), unread)

    def _masked_name(self, name: str) -> str:
        """Mask a member's name, which is stored and shown like any other text."""
        return mask_name(name) if self._order.masked else name

    def _report_dependence_on_rules(self) -> None:
        if not self._depends_on_rules:
            self._depends_on_rules = True
            self._send(DependsOnRules())

    def _is_kept_out(self, name: str) -> bool:
        """Say whether the rules leave this member out, and if so, report it as skipped.

        A member is a file inside an archive or a message, and the rules are those for ignored, hidden and secret
        files. One with a secret's name is let in if the user asked for this file unmasked.
        """
        self._report_dependence_on_rules()
        why = self._rules.why_not(name)
        if not why:
            return False
        left_out, skip = why
        if skip.reason == "secret" and not self._order.masked:
            return False
        if left_out != self._last_kept_out:  # A folder counts once.
            self._last_kept_out = left_out
            self._send(SkippedMember(self._masked_name(left_out), refusal_for(skip)))
        return True

    def _refuse_deleted(self, format: Format, data: bytes) -> None:
        """Raise Skip for a message that is marked as deleted, unless it or its Trash was named.

        That is, unless the user gave that path to be indexed. Either way, tell the main process that the file's text
        now depends on the rules about what is left out.
        """
        why = why_flagged(data) if format.name == "mail" else None
        if why:
            self._report_dependence_on_rules()
            if not self._order.around.wants_deleted:
                raise Skip.deleted(why)

    def _open_and_read(self, member: Member, name: str, place: Place, depth: int) -> None:
        """Copy a member out, find its format, and send its text.

        A member is a file in an archive, a message or an attachment, and may itself hold others. It is decompressed
        into a temporary file. Raise Skip if it is binary, too large, deleted, empty of text or only secrets. If its
        compressed data breaks off, the rest is reported as skipped.
        """
        # The copy has no name on the disk, and goes when it is closed.
        with member.open() as packed, tempfile.SpooledTemporaryFile(IN_MEMORY) as copy:
            format, head, stream = recognised(member, name, packed)
            if format.kind == "recording":
                raise Skip("binary", "a recording is transcribed only as a file of its own")
            if format.kind == "text":
                check_head(name, head, len(head) < HEAD_BYTES, self._order.masked)
            most = limits.DOCUMENT_BYTES if format.kind == "document" else limits.TEXT_BYTES
            self._refuse_if_too_large(most, member.size)
            size = self._copy(head, stream, copy, most)
            damage = damage_in(stream)
            copy.seek(0)
            content = _Content(name, copy, size, member.charset)
            place = replace(place, format=format.name)
            if format.kind == "container":
                self._read_container(format, content, place, Origin(), depth)
            elif format.kind == "document":
                data = copy.read()
                if member.origin:  # An attachment has no origin, and its flags are those of its sender's mailbox.
                    self._refuse_deleted(format, data)
                self._read_document(format, name, data, member, place, depth)
            else:
                text = PlainText(content, head, format, self._order.masked, charset=member.charset)
                self._send_parts(parts_of_text(text.blocks(Mark(), size)), place)
            if damage:
                self._send(SkippedMember(f"{name}/{THE_REST}", Refusal("damaged", damage)))

    def _copy(self, head: bytes, rest: IO[bytes], copy: IO[bytes], most: int) -> int:
        """Copy a member, and return its size. What is expanded uses up the file's allowance, even if it is refused.

        `head` is what has been read of this archived file, and `rest` the stream of the remainder. The allowance,
        `_room`, is how many more bytes the outer file may expand to. Raise Skip if the copy passes that or `most`.
        `Working` tells the main process that the worker hasn't hung.
        """
        limit = min(most, self._room)
        size = copy.write(head)
        while data := rest.read(STEP_BYTES):
            size += copy.write(data)
            if size > limit:
                self._room = max(0, self._room - size)
                raise expands_past(limit)
            self._send(Working())
        self._room -= size
        return size

    def _refuse_if_too_large(self, most: int, size: int) -> None:
        if size > most:
            raise Skip("too large", f"{limits.size(size)}, over the limit of {limits.size(most)}")
        if size > self._room:
            raise Skip("too large", f"{limits.size(size)}, which is more than a file of this size may expand to")

    def _read_document(
        self, format: Format, path: str, data: bytes, member: Member | None, place: Place, depth: int
    ) -> None:
        """Send a document's masked text, and then read its attachments. Raise Skip if it has neither.

        Also raise Skip if it holds only secrets. Pages that OCR failed on are reported as skipped. `place` says
        where the document, which may be a `member`, lies in the outer file, and `depth` how deeply it is nested there.
        """
        if not data:
            raise Skip("no text", "the file is empty")
        order = self._order
        pages = DocumentPages(order, self._send, self._look_up, self._delegate, place.member)
        self._send(Working(place.member))
        given = Given(extension(path), order.masked, pages.scan)
        if member:
            given = given._replace(charset=member.charset, is_a_file=member.role == "file")
        try:
            found: list[Any] = list(format.module.parts(data, given))
        finally:
            pages.report()
        parts = [part for part in found if isinstance(part, Part) and part.text.strip()]
        members = [member for member in found if isinstance(member, Member)]
        if not parts and all(member.role == "decoration" for member in members):
            raise pages.why_no_text()
        if parts and order.masked:
            first = normalise(parts[0].text)
            name = file_stem(path) if format.name == "keynote" else path  # Its extension is also that of a bare key.
            refuse_secrets(name, first[:HEAD_BYTES], len(parts) == 1 and len(first) <= HEAD_BYTES)
        parts = list(finished(parts, order.masked))
        self._send_parts(parts, place)
        for page, refusal in pages.failures:
            self._send(SkippedMember(name_within(place, page), refusal))
        if parts and parts[0].place.mail:  # Attachments are found by their message's subject, sender and date.
            place = replace(place, mail=parts[0].place.mail)
        for number, inner in enumerate(members):
            self._read_member(inner, replace(place, route=(*place.route, number)), depth + 1)

    def _send_parts(self, parts: Iterable[Part], within: Place) -> None:
        """Send the parts of one member or document, each with its place in the whole file.

        A part is a section or a page, and a member is a file inside an archive or a message. The part's own place,
        with its headings or page, is combined with `within`, the member's.
        """
        for part in parts:
            inner = part.place
            place = replace(
                inner,
                member=within.member,
                format=inner.format or within.format,  # An Outlook file can prove to be a contact or an event.
                extension=inner.extension or within.extension,
                origin=within.origin,
                route=within.route,
                is_inline=within.is_inline,
                labels=tuple(dict.fromkeys((*within.labels, *inner.labels))),
                mail=_envelope_of(inner, within),
            )
            if part.line is not None:
                # This turns a line's number in the member into its number in the whole file's extracted text.
                shift = self._line - part.line
                front_lines = inner.front_lines + shift if inner.front_lines else inner.front_lines
                place = replace(place, shift=shift, front_lines=front_lines)
            self._send_part(part, place)

    def _send_part(self, part: Part, place: Place) -> None:
        if part.text.strip():
            text = part.text if part.text.endswith("\n") else part.text + "\n"
            self._send(Piece(text, place))
            self._line += text.count("\n")


def _envelope_of(inner: Place, within: Place) -> Envelope | None:
    """Return a part's envelope. An attached entry has its message's, except that an event keeps its own date."""
    if not inner.mail or not within.mail or inner.format not in ENTRY_TYPES:
        return inner.mail or within.mail
    has_a_date = inner.format == "event" and inner.mail.date is not None
    return replace(within.mail, date=inner.mail.date) if has_a_date else within.mail


def recognised(member: Member, name: str, packed: IO[bytes]) -> tuple[Format, bytes, IO[bytes]]:
    """Return an open member's format, its first bytes, and a stream of the rest. Those are decompressed if need be."""
    is_an_archive = format_of(name).name == "archive"
    stream = packed if is_an_archive or member.is_a_message else decompressed(name, packed)
    head = stream.read(HEAD_BYTES)
    known = "mail" if member.is_a_message else member.format
    return BY_NAME[known] if known else sniff(name, head), head, stream


def name_within(within: Place, name: str) -> str:
    """Return a member's whole name. It leads nowhere on the disk, and is only shown and matched."""
    steps = [step for step in normalise(valid(name)).replace("\n", " ").split("/") if step not in ("", ".", "..")]
    return "/".join(filter(None, (within.member, *steps))) or "unnamed"


class ReportingStream(io.RawIOBase):
    """Calls `on_progress` for each megabyte read, so that passing over a large member doesn't look like a hang."""

    def __init__(self, file: IO[bytes], on_progress: Callable[[], None]) -> None:
        self._file = file
        self._on_progress = on_progress
        self._unreported = 0  # bytes

    def readinto(self, buffer: Any) -> int:
        """Read from the file into `buffer`, and report progress after each megabyte or so."""
        count = int(self._file.readinto(buffer))  # type: ignore[attr-defined]
        self._unreported += count
        if self._unreported > STEP_BYTES:
            self._unreported = 0
            self._on_progress()
        return count

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True
