"""Writes a world's mail and notes to a folder, and says where each thing is."""

import mailbox
import mimetypes
import os
import textwrap
import time
from datetime import datetime, timedelta
from email.encoders import encode_base64
from email.header import Header
from email.mime.base import MIMEBase
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.utils import format_datetime, formataddr
from pathlib import Path

from .attachments import WRITERS
from .people import ME
from .things import Place


def places(world):
    """Return the place of each message, attachment and note."""
    found = {note: Place(note.path) for note in world.notes}
    for path, mails in _mailboxes(world).items():
        for number, mail in enumerate(mails, 1):
            found[mail] = Place(path, f"message {number}")
            if mail.file:
                found[mail.file] = Place(path, f"message {number}/{mail.file.name}")
    for mail in world.mails:
        if mail.saved_as:
            found[mail] = Place(mail.saved_as)
            if mail.file:
                found[mail.file] = Place(mail.saved_as, mail.file.name)
    return found


def write(world, folder):
    numbers = {mail: number for number, mail in enumerate(world.mails, 1)}
    for path, mails in _mailboxes(world).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        box = mailbox.mbox(folder / path)
        for mail in mails:
            separator = f"From {mail.sender.address} {_sent_at(mail, numbers[mail]).ctime()}\n"
            box.add(separator.encode() + _message_bytes(mail, numbers))
        box.close()
    for mail in world.mails:
        if mail.saved_as:
            _save(folder / mail.saved_as, _message_bytes(mail, numbers), world.calendar.days_ago(1).day)
    for note in world.notes:
        _save(folder / note.path, _note_text(note).encode(), note.modified)


def _mailboxes(world):
    kept = [mail for mail in world.mails if not mail.saved_as]
    return {
        "Mailbox/Inbox.mbox": [mail for mail in kept if mail.sender != ME],
        "Mailbox/Sent.mbox": [mail for mail in kept if mail.sender == ME],
    }


def set_modified(path, day):
    noon = time.mktime(day.timetuple()) + 12 * 3600
    os.utime(path, (noon, noon))


def _save(path, data, modified):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    set_modified(path, modified)


def _note_text(note):
    fields = []
    if str(note.day) not in note.path:
        fields.append(f"date: {note.day}")
    if note.tags:
        fields.append(f"tags: [{', '.join(note.tags)}]")
    front_matter = ["---", *fields, "---"] if fields else []
    return "\n".join([*front_matter, note.text, ""])


def _sent_at(mail, number):
    """A time in office hours, which rises through the mailbox so that a reply follows its message."""
    midnight = datetime(mail.day.year, mail.day.month, mail.day.day)
    return (midnight + timedelta(hours=9, seconds=number * 13)).astimezone()


def _body_text(mail):
    signature = f"{mail.sender.name}\n{mail.sender.signature}" if mail.sender.signature else mail.sender.name
    text = f"Hi {mail.to[0].first_name},\n\n{mail.body}\n\n{signature}\n"
    if mail.replies_to:
        quoted = textwrap.indent(_body_text(mail.replies_to), "> ", lambda line: True)
        text += f"\nOn {mail.replies_to.day:%d %b %Y}, {mail.replies_to.sender.name} wrote:\n{quoted}"
    return text


def _addresses(*people):
    return ", ".join(formataddr((person.name, person.address)) for person in people)


def _message_bytes(mail, numbers):
    number = numbers[mail]
    message = MIMEText(_body_text(mail))
    if mail.file:
        content_type = mimetypes.guess_type(mail.file.name)[0] or "application/octet-stream"
        part = MIMEBase(*content_type.split("/"))
        # The reference makes each file's bytes its own, so that lookalikes aren't copies.
        part.set_payload(WRITERS[Path(mail.file.name).suffix](mail.file.texts, f"Ref R{number + 50000}"))
        encode_base64(part)
        part.add_header("Content-Disposition", "attachment", filename=mail.file.name)
        message = MIMEMultipart(boundary=f"part-{number}", _subparts=[message, part])
    message["From"] = _addresses(mail.sender)
    message["To"] = _addresses(*mail.to)
    if mail.cc:
        message["Cc"] = _addresses(*mail.cc)
    message["Subject"] = mail.subject if mail.subject.isascii() else Header(mail.subject, "utf-8")
    message["Date"] = format_datetime(_sent_at(mail, number))
    message["Message-ID"] = f"<{number}@mail.example.org>"
    if mail.replies_to in numbers:
        message["In-Reply-To"] = f"<{numbers[mail.replies_to]}@mail.example.org>"
    return message.as_bytes()
