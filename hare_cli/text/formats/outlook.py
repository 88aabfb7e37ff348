"""Reads Outlook's .msg, which is a file of properties.

They are put together as an ordinary message, contact or calendar entry, and go to the reader of that.
"""

import email.utils
import re
from collections.abc import Iterator
from email.message import EmailMessage, Message

import compressed_rtf

from hare_cli.files.encoding import decode

from . import ENTRY_TYPES, contact, event, mail, outlook_entries, rtf
from .outlook_entries import CATEGORIES, CHANGED, SENDER, SENDERS_ADDRESSES, SUBJECT, recipients_of
from .outlook_storage import ATTACHED_MESSAGE_HEADER_BYTES, BODY_CODE_PAGE, Storage, opened
from .results import Given, Member, Part
from .webpage import text_of

# The numbers of the properties are from Microsoft's [MS-OXPROPS].
_BODY = 0x1000
_HTML = 0x1013
_RTF = 0x1009
_MESSAGE_ID = 0x1035
_SENT = 0x0039
_DELIVERED = 0x0E06
_IS_A_CONTACTS_PICTURE = 0x7FFF
_CONTENT = 0x3701
_CONTENT_ID = 0x3712
_FILE_NAMES = (0x3707, 0x3704, 0x3001)
_ATTACHMENTS = "__attach_version1.0_"
_ROLES = {1: "To", 2: "Cc", 3: "Bcc"}
_LISTED = {"To": 0x0E04, "Cc": 0x0E03}  # names alone, for a message with no list of recipients
_A_CONTENT_ID = re.compile(r"[\w.@$-]{1,200}", re.ASCII).fullmatch


def parts(data: bytes, given: Given) -> Iterator[Part | Member]:
    """Read a .msg file, and return its text followed by its attachments."""
    with opened(data) as storage:
        format = outlook_entries.format_of(storage)
        if format:
            reader = contact.parts if format == "contact" else event.parts
            return reader(_as_entry(storage, given), given._replace(charset=None))
        return mail.parts_of(_as_mime_message(storage, given), given.masked)


def in_standard_form(data: bytes, given: Given) -> bytes:
    """Convert a .msg file to an .eml, a .vcf or an .ics, which any program of that kind opens."""
    with opened(data) as storage:
        return _in_standard_form(storage, given)


def _in_standard_form(storage: Storage, given: Given) -> bytes:
    if outlook_entries.format_of(storage):
        return _as_entry(storage, given)
    return mail.serialised(_as_mime_message(storage, given))


def _as_entry(storage: Storage, given: Given) -> bytes:
    """Write a contact, an appointment or a task, with its notes and its attachments."""
    text, html = _bodies(storage, given)
    notes = text if text.strip() else text_of(html, masked=given.masked)[0]
    attached = [each for each in storage.storages(_ATTACHMENTS) if not each.number(_IS_A_CONTACTS_PICTURE) & 0xFF]
    return outlook_entries.converted(storage, notes, [_as_file(each, given) for each in attached])


def _as_mime_message(storage: Storage, given: Given) -> Message:
    """Build a MIME message from an Outlook message's properties: its headers, its body and its attachments."""
    message = Message()
    message["Subject"] = storage.text(SUBJECT)
    message["From"] = _person(storage.text(SENDER), storage.text(*SENDERS_ADDRESSES))
    recipients = recipients_of(storage)
    for role, name, address in recipients:
        message[_ROLES.get(role, "To")] = _person(name, address)
    if not recipients:
        for header, key in _LISTED.items():
            message[header] = storage.text(key)
    date = storage.time(_SENT, _DELIVERED, CHANGED)
    if date:
        message["Date"] = email.utils.format_datetime(date)
    if storage.text(_MESSAGE_ID):
        message["Message-ID"] = storage.text(_MESSAGE_ID)
    if storage.texts(CATEGORIES):
        message["Keywords"] = ", ".join(storage.texts(CATEGORIES))
    body = _body(storage, given)
    attachments = [_attachment(attached, given) for attached in storage.storages(_ATTACHMENTS)]
    if outlook_entries.is_an_invitation(storage):
        attachments.append(_file_part("invite.ics", outlook_entries.converted(storage, "", [])))
    message.set_type("multipart/mixed")
    message.set_payload([body, *attachments])
    return _with_plain_headers(message)


def _person(name: str, address: str) -> str:
    """Write a name with its address. An address inside an Exchange server is a long path, and is left out."""
    return f"{name} <{address}>".strip() if "@" in address and address != name else name


def _with_plain_headers(message: Message) -> Message:
    """Turn the headers into the raw bytes of UTF-8, as a parser would have left them."""
    headers = message.items()
    for name, _ in headers:
        del message[name]
    for name, value in headers:
        message[name] = " ".join(value.split()).encode(errors="replace").decode("ascii", "surrogateescape")
    message.policy = mail.POLICY
    return message


def _bodies(storage: Storage, given: Given) -> tuple[str, str]:
    """Return the plain body and the HTML one, as far as it has them. Failing both, the RTF one gives the first."""
    text = storage.text(_BODY)
    html = storage.text(_HTML) or decode(storage.binary(_HTML), f"cp{storage.number(BODY_CODE_PAGE)}")
    if not text.strip() and not html:
        packed = storage.binary(_RTF)
        if packed:
            found = rtf.parts(compressed_rtf.decompress(packed), given)
            text = "\n".join(section.text for section in found if isinstance(section, Part))
    return text, html


def _body(storage: Storage, given: Given) -> Message:
    """Make a MIME part of a message's bodies."""
    text, html = _bodies(storage, given)
    content, subtype = (text, "plain") if text.strip() else (html, "html")
    part = EmailMessage()
    part.set_content(content.encode(errors="replace"), "text", subtype, params={"charset": "utf-8"})
    if subtype == "plain" and html:
        part.add_alternative(html.encode(errors="replace"), "text", "html", params={"charset": "utf-8"})
    return part


def _attachment(storage: Storage, given: Given) -> Message:
    """Make a MIME part of an attached message or file."""
    item = _attached_item(storage)
    if item and not outlook_entries.format_of(item):
        part = EmailMessage()
        part.set_type("message/rfc822")
        part.set_payload([_as_mime_message(item, given)])
        return part
    content_id = storage.text(_CONTENT_ID)  # An HTML body names its pictures by this.
    return _file_part(*_as_file(storage, given), f"<{content_id}>" if _A_CONTENT_ID(content_id) else None)


def _attached_item(storage: Storage) -> Storage | None:
    """Return the message, contact or appointment that an attachment is, unless it is a file."""
    return next(iter(storage.storages(f"__substg1.0_{_CONTENT:04X}000D", ATTACHED_MESSAGE_HEADER_BYTES)), None)


def _as_file(storage: Storage, given: Given) -> tuple[str, bytes]:
    """Return an attachment's name and bytes."""
    item = _attached_item(storage)
    if item:
        extension = ENTRY_TYPES.get(outlook_entries.format_of(item) or "", "eml")
        return f"attachment.{extension}", _in_standard_form(item, given)
    return " ".join(storage.text(*_FILE_NAMES).split()) or "attachment", storage.binary(_CONTENT)


def _file_part(name: str, data: bytes, content_id: str | None = None) -> Message:
    part = EmailMessage()
    part.set_content(data, "application", "octet-stream", filename=name, cid=content_id)
    return part
