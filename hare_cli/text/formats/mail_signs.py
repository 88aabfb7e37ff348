"""Knows mail by its first bytes, and the line at which each message of an mbox starts."""

import re

_LINE_END = rb"(?:\r?\n|\r)"
_ANY_HEADER = rb"[!-9;-~]{1,80}:"
# Nearly every header that a message can start with is one of these, or has a hyphen in its name.
_FIRST_HEADER = rb"(?i:received|from|to|cc|date|subject|sender|status|references|path|fcc|\w{1,30}-[\w-]{1,50}):"
_TWO_HEADERS = _FIRST_HEADER + rb"[^\r\n]{0,1000}" + _LINE_END + rb"(?:[ \t]|" + _ANY_HEADER + rb")"
# Some of Thunderbird's exporters write a line of their own, and keep the old one under it.
_KEPT_SEPARATORS = rb"(?:>From [^\r\n]{0,400}" + _LINE_END + rb"){0,3}"
_STANDARD = rb"[^\r\n]{0,300}?[A-Z][a-z]{2} [A-Z][a-z]{2} +\d\d? +\d\d?:\d\d[^\r\n]{0,60}"  # Mon Jan  5 10:00:00 2026
_WITH_ANY_TIME = rb"[^\r\n]{0,300}?\d:\d\d[^\r\n]{0,60}"
_SENDER = rb"(?:-|MAILER-DAEMON|[^\s@]{1,100}@\S{1,100})? {0,3}"  # Thunderbird and Netscape can write no more.
_ANY_DATE = rb"(?:[^\s\d]{2,12} {1,2}){0,2}\d{1,4}[-./, ]{1,2}(?:[^\s/-]{1,12}[-./ ])?\d{2,4}[^\r\n]{0,20}"
# Prose too can have a date after "From ", so after any other sender it must be the standard one: Mon Mar 02 2026.
_WITHOUT_A_TIME = rb"%b(?:(?<!From )%b)?|\S{1,200} {1,3}(?:[A-Z][a-z]{2} {1,2}){2}\d\d? \d{4}[^\r\n]{0,20}" % (
    _SENDER,
    _ANY_DATE,
)

# This follows the "From " that starts each message of an mbox. Not every writer escapes a body's "From ", so a header
# must come next. After any line but the standard one, it must be the first of two.
AFTER_FROM = rb"(?:%b|(?:%b|%b)%b)" % (
    _STANDARD + _LINE_END + _KEPT_SEPARATORS + _ANY_HEADER,
    _WITH_ANY_TIME,
    _WITHOUT_A_TIME,
    _LINE_END + _KEPT_SEPARATORS + _TWO_HEADERS,
)
LONGEST_SEPARATOR = 3000  # bytes, with the headers that confirm it

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_SEPARATOR = re.compile(rb"From " + AFTER_FROM)
_HEADER = re.compile(rb"([!-9;-~]+):")
_ONLY_IN_MAIL = frozenset(
    b"from received message-id return-path mime-version content-transfer-encoding delivered-to in-reply-to "
    b"dkim-signature authentication-results received-spf x-mozilla-status".split()
)
_ALSO_IN_MEMOS = frozenset((b"to", b"date", b"subject"))
_ADDRESS = re.compile(rb"\w@\w")
# A Maildir's programs end a name with the message's flags, and an MH folder numbers its files.
_IN_A_MAIL_FOLDER = re.compile(r"(?:\A|/)(?:(?:cur|new|tmp)/[^/]+|\d+\.?)\Z|[:;!]2,[A-Za-z]*\Z")
_DELIVERED = re.compile(r"(?:\A|/)(?:cur|new|tmp)/\d{9,}[._][^/]+\Z")


def starts_a_mailbox(head: bytes) -> bool:
    return bool(_SEPARATOR.match(head.removeprefix(_BYTE_ORDER_MARK).lstrip(b"\r\n")))


def has_a_mail_header(head: bytes) -> bool:
    """Say whether a file starts with headers, of which one is mail's. That is enough if its name suggests mail."""
    return not _ONLY_IN_MAIL.isdisjoint(_headers_in(head))


def starts_a_message(head: bytes) -> bool:
    """Say whether a file's first headers leave no doubt that it is a message. A typed memo has no sender's address."""
    headers = _headers_in(head)
    if len(_ONLY_IN_MAIL.intersection(headers)) >= 3:
        return True
    is_no_memo = b"message-id" in headers or bool(_ADDRESS.search(headers.get(b"from", b"")))
    return is_no_memo and len(headers.keys() & (_ONLY_IN_MAIL | _ALSO_IN_MEMOS)) >= 4


def is_in_a_mail_folder(path: str) -> bool:
    """Say whether a path could be that of a message in a Maildir or an MH folder."""
    return bool(_IN_A_MAIL_FOLDER.search(path))


def is_named_by_a_maildir(path: str) -> bool:
    """Say whether a path is as a Maildir makes them. It ends in a host's name, which can pass for any extension."""
    return bool(_DELIVERED.search(path))


def _headers_in(head: bytes) -> dict[bytes, bytes]:
    """Return the first line of each header that a file starts with, by the header's name in lower case."""
    head = head.removeprefix(_BYTE_ORDER_MARK)
    if not _HEADER.match(head):
        return {}
    lines = re.split(rb"\n\r?\n|\r\r(?!\n)", head, maxsplit=1)[0].splitlines()
    return {name[1].lower(): line for line in lines if (name := _HEADER.match(line))}
