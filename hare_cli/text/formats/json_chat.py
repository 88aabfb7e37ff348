"""Reads the chats that Slack, Discord, Telegram and Facebook export as JSON.

A message becomes `[2026-02-03 09:00:00 UTC] Sender: words`, on the line that has its text, and its other lines become
blank. What lies between messages is read as any JSON is.

Its files' names and any other words follow its text. An embed's or an attachment's field reads `name: value`. Its ids,
reactions and avatars are found only by `--lines`, which gives no line but that one of a message with a secret, since
the others may repeat it. A Slack user whom no `user_profile` in the file's first 64 KB names goes by an id, and
Discord's package of your own data names no sender.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any, NamedTuple

from ..secrets.masks import has_a_hint, mask, mask_field
from ..secrets.values import MASK
from .json_text import DECODER, as_one_line, unescaped
from .results import Layout, ReadLines, Sent, Within


class _Export(NamedTuple):
    """How one program writes a message. A key with dots is a path."""

    signs: tuple[str, ...]  # the keys that each message has
    times: tuple[str, ...]  # the keys that may have its time, the best first
    senders: tuple[str, ...]  # likewise
    text: str
    has_entities: bool = False  # It writes &, < and > as HTML does.


_SLACK_SENDERS = ("user_profile.real_name", "user_profile.display_name", "user_profile.name", "username", "user_name")
_EXPORTS = [
    _Export(("ts", "type", "text"), ("ts",), (*_SLACK_SENDERS, "bot_profile.name", "user"), "text", has_entities=True),
    # These two are Discord's: from DiscordChatExporter or the API, and from the package of a user's own data.
    _Export(
        ("timestamp", "author", "content", "attachments"),
        ("timestamp",),
        ("author.nickname", "author.global_name", "author.name", "author.username"),
        "content",
    ),
    _Export(("ID", "Timestamp", "Contents"), ("Timestamp",), (), "Contents"),
    # These two are Telegram's: what a person wrote, and an event such as a call.
    _Export(("type", "from", "text"), ("date_unixtime", "date"), ("from",), "text"),
    _Export(("type", "actor", "text"), ("date_unixtime", "date"), ("actor",), "text"),
    _Export(("sender_name", "timestamp_ms"), ("timestamp_ms",), ("sender_name",), "content"),
]
# These repeat a message's text, or describe people and not what they said.
_LEFT_OUT = frozenset(
    "text_entities user_profile bot_profile author mentions reactions inlineEmojis Timestamp from actor".split()  # noqa: SIM905
)
# Any other string is kept if it has several words, and these are kept even if they have one.
_TELLING = frozenset(
    "text title name fileName filename file file_name photo uri href link value question Attachments".split()  # noqa: SIM905
)
_LABELS = ("name", "title")  # In an embed, an attachment or one of their fields, these name one of the next.
_LABELLED = ("value", "description", "text")
_IN_PIECES = re.compile(r'"text"\s*:\s*\[|"text_entities"|"rich_text"')
_PIECE = re.compile(r'"text"\s*:\s*"((?:[^"\\]|\\.)*+)"')
_NOT_INCLUDED = "(File not included."  # Telegram writes this in place of a file's name.
_ELEMENT = re.compile(r'(?:\A|[\[,])\s*+(?=\{\s*+")')
_COMMA = re.compile(r"[ \t]*,?")
_SAYS_NOTHING = re.compile(r"^(?:[][{}, \t]++$|[ \t]+)", re.MULTILINE)  # a line of brackets, or an indentation
_MOST_STRINGS = 2000  # of a message are looked for in the words before them, which takes quadratic time.
_MOST_FAILURES = 100  # objects that don't parse in a block, each of which costs a pass over it
_MOST_PASSES = 8  # over a block, in objects that hold its messages or aren't messages
_STAMP = re.compile(r"\[(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)( UTC)?\] ([^:\n]{0,200}):")
_FIRST_MESSAGE_KEY = re.compile(
    r'"ts"\s*:\s*"\d{9,10}\.\d+"|"timestamp(?:Edited|_ms)"|"edited_timestamp"|"(?:from|actor)_id"|"date_unixtime"'
    r'|"Contents"|"messages"',
)
# The start of a whole Telegram account, or of a large group on Facebook, may have no message yet.
_PREAMBLE = re.compile(
    r'\s*\{\s*(?:"about"\s*:\s*"Here is the data you requested|"participants"\s*:\s*\[\s*\{\s*"name"\s*:[^{}:]*\}'
    r'(?:\s*,\s*\{\s*"name"\s*:[^{}:]*\}){50})'
)
_OPENING_IN_AN_ACCOUNT = "     {"  # of a message, in the export of a whole Telegram account
_NO_OPENING = "\0{"  # No line starts so, and so the file is read in the largest blocks.
_MILLISECONDS = 1e11  # A time above this is in milliseconds.


class _Message(NamedTuple):
    start: int
    end: int
    fields: dict[str, Any]
    export: _Export
    time: datetime


def is_a_chat(path: str, head: str) -> bool:
    """Say whether the start of a JSON file is that of an exported chat."""
    if _PREAMBLE.match(head):
        return True
    if not _FIRST_MESSAGE_KEY.search(head):
        return False
    # Slack's first message can be too long to end within the head.
    is_slack = head.lstrip().startswith("[") and '"client_msg_id"' in head and '"ts"' in head
    return is_slack or any(message.start for message in _messages_in(head))


def layout_of(pieces: Iterable[str]) -> Layout:
    """Find how a message's first line starts, and the names of Slack's users, which only some messages give."""
    head = next(iter(pieces), "")
    messages = list(_messages_in(head))
    names = {
        _first_of(each.fields, ["user"]): _first_of(each.fields, _SLACK_SENDERS)
        for each in messages
        if "user_profile" in each.fields
    }
    return Layout(opening=_opening_in(head, messages), names=tuple(pair for pair in names.items() if all(pair)))


def _opening_in(head: str, messages: Sequence[_Message]) -> str:
    """Return the indented brace that opens each message, or "" if each has one line. No block may end in a message."""
    if messages:
        if "\n" not in head[messages[0].start : messages[0].end]:
            return ""
        before = head[: messages[0].start].rpartition("\n")[2]
        return before + "{" if before.isspace() else _NO_OPENING
    if element := re.match(r"\s*\[\n([ \t]+\{)\n", head):
        return element[1]
    if "\n" not in head:
        return ""
    return _OPENING_IN_AN_ACCOUNT if '\n "about"' in head else _NO_OPENING


def lines(text: str, within: Within) -> ReadLines:
    """Reduce each message to its time, its sender and its words."""
    names = dict(within.layout.names)
    pieces = []
    done = 0
    messages = list(_messages_in(text))
    said = [_line_of(message, names, within.masked) for message in messages]
    if within.masked and len(messages) > text.count("\n"):  # They share lines, and one may announce the next's secret.
        said = mask("\n".join(said))[0].split("\n")
    for message, line in zip(messages, said, strict=True):
        pieces.append(_as_any_json(text[done : message.start], within.masked) or " ")
        written = text[message.start : message.end]
        before = _lines_before_the_text(written, message.export.text)
        pieces += ["\n" * before, line, "\n" * (written.count("\n") - before)]
        comma = _COMMA.match(text, message.end)
        done = comma.end() if comma else message.end
    pieces.append(_as_any_json(text[done:], within.masked))
    return ReadLines(_SAYS_NOTHING.sub("", "".join(pieces)), reshaped=True)


def _as_any_json(text: str, masked: bool) -> str:
    """Read what is no whole message. In a broken one, a secret may be in a piece of its own, so its pieces go."""
    in_pieces = _IN_PIECES.search(text) if masked else None
    if in_pieces and has_a_hint(text):
        text = text[: in_pieces.start()] + MASK + "\n" * text.count("\n", in_pieces.start())
    return unescaped(text, masked)


def lines_with_secrets(written: str, indexed: Sequence[str]) -> set[int]:
    """Return the indexes of all the lines of each message that has a secret, since any may repeat it.

    `indexed` is what `lines` gave for the `written` text, masked and split. What lies between two counts as a message.
    """
    found: set[int] = set()
    edges = [edge for message in _messages_in(written) for edge in (message.start, message.end)]
    has_a_mask = [MASK in line for line in indexed]
    first = 0
    for start, end in pairwise([0, *edges, len(written)]):
        last = first + written.count("\n", start, end)
        if any(has_a_mask[first : last + 1]) or _has_a_secret_in_pieces(written[start:end]):
            found.update(range(first, last + 1))
        first = last
    return found


def _has_a_secret_in_pieces(written: str) -> bool:
    """Say whether a message's pieces hide a secret. Those of a quoted message may be its only copy."""
    whole = unescaped(" ".join(_PIECE.findall(written)), masked=False).replace("\n", " ")
    return bool(whole) and mask(whole)[0] != whole


def sent_in(text: str, layout: Layout) -> Iterator[Sent]:
    """Yield the start of each message in what `lines` gave, once that is masked."""
    for stamp in _STAMP.finditer(text):
        time = stamp[1] + ("Z" if stamp[2] else "")
        try:
            datetime.fromisoformat(time)
        except ValueError:
            continue
        yield Sent(stamp.start(), stamp.start(3) - stamp.start(), stamp[3], time)


def _messages_in(text: str) -> Iterator[_Message]:
    """Yield the messages that are whole in some JSON, which may start and end anywhere between two."""
    position = 0
    failures = 0
    spare = _MOST_PASSES * len(text)
    while failures < _MOST_FAILURES and spare > 0 and (element := _ELEMENT.search(text, position)):
        start = element.end()
        position = start + 1
        try:
            fields, end = DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            failures += 1
            continue
        export = next((export for export in _EXPORTS if all(key in fields for key in export.signs)), None)
        time = _time_of(fields, export) if export else None
        if export and time:
            yield _Message(start, end, fields, export, time)
            position = end
        else:
            spare -= end - start


def _time_of(fields: dict[str, Any], export: _Export) -> datetime | None:
    written = _first_of(fields, export.times)
    try:
        if re.fullmatch(r"[\d.]+", written):
            number = float(written)
            return datetime.fromtimestamp(number / 1000 if number > _MILLISECONDS else number, UTC)
        time = datetime.fromisoformat(written)
        if time.tzinfo:
            return time.astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        return None
    return time.replace(tzinfo=UTC) if "Timestamp" in export.times else time  # Telegram's is the exporter's own time.


def _first_of(fields: dict[str, Any], paths: Iterable[str]) -> str:
    """Return the first string or number that a message has at any of these paths, or else an empty string."""
    for path in paths:
        value: Any = fields
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        if value and isinstance(value, str | int | float):
            return str(value)
    return ""


def _lines_before_the_text(written: str, key: str) -> int:
    """Count a message's lines before that of its text. What it holds may have the same key, further indented."""
    first_key = re.search(r'\n[ \t]*"', written)
    at = written.find(f'{first_key[0]}{key}"') if first_key else -1
    return written.count("\n", 0, at + 1)


def _line_of(message: _Message, names: Mapping[str, str], masked: bool) -> str:
    """Write a message as one line. After its text come any other words that it has, such as its files' names."""
    fields, export = message.fields, message.export
    sender = _first_of(fields, export.senders)
    sender = names.get(sender, sender)
    said = _text_of(fields.get(export.text))
    for number, (key, value) in enumerate(_strings_in(fields, masked)):
        is_telling = key in _TELLING or " " in value
        is_repeated = value == sender or (number < _MOST_STRINGS and value in said)
        if is_telling and not is_repeated and not value.startswith(_NOT_INCLUDED):
            said += f"\n{value}" if key in _TELLING else f'\n{key}: "{value}"'  # Its key may show it to be a secret.
    if export.has_entities:
        said = said.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    time = message.time.replace(tzinfo=None).isoformat(" ", "seconds") + (" UTC" if message.time.tzinfo else "")
    name = as_one_line(sender, "", masked).replace(":", " ").strip()[:100]
    return f"[{time}] {name}: {as_one_line(said, export.text, masked).strip()}".rstrip()


def _text_of(value: Any) -> str:
    """Return a message's text. Telegram writes one that has links or emphasis as a list of its pieces."""
    pieces = value if isinstance(value, list) else [value]
    texts = [piece.get("text") if isinstance(piece, dict) else piece for piece in pieces]
    return "".join(text for text in texts if isinstance(text, str))


def _strings_in(fields: dict[str, Any], masked: bool) -> Iterator[tuple[str, str]]:
    """Yield in order each string in a message with its key, but for those that are left out."""
    waiting: list[tuple[str, Any]] = [("", fields)]
    while waiting:
        key, value = waiting.pop()
        if isinstance(value, str):
            yield key, value
        elif isinstance(value, list):
            waiting += [(key, item) for item in reversed(value)]
        elif isinstance(value, dict) and value.get("type") != "rich_text":  # That is Slack's copy of the text.
            inner = value if value is fields else _with_its_label(value, masked)
            waiting += [pair for pair in reversed(inner.items()) if pair[0] not in _LEFT_OUT]


def _with_its_label(fields: dict[str, Any], masked: bool) -> dict[str, Any]:
    """Join a label and what it names as one string, `Room: 12`. The label may show the other to be a secret."""
    label, named = (next((key for key in keys if _first_of(fields, [key])), "") for keys in (_LABELS, _LABELLED))
    if not label or not named:
        return fields
    name, value = str(fields[label]), str(fields[named])
    if masked:
        value = mask_field(name.strip(" *_`:"), value)
    others = {key: each for key, each in fields.items() if key not in (label, named, "value")}
    # A name that has a value of its own, as in "Password: hunter22", keeps its line to itself.
    joint = "\n" if ":" in name else ": "
    return {"value": name + joint + value} | others
