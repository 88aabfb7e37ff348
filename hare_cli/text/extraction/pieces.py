"""Turns what a reader gives into whole, masked lines."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from ..blocks import Block, normalise
from ..chats import from_offset, messages_within, moved
from ..formats.results import Envelope, Part, Place, Sent
from ..generated import without_base64
from ..secrets.masks import mask
from ..secrets.values import MASK, Carry

_LONGEST_PART = 1 << 18  # characters, of a member that is text


def valid(text: str) -> str:
    """Replace any halves of surrogate pairs, which are no characters."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def finished(parts: Iterable[Part], masked: bool) -> Iterator[Part]:
    """Normalise the parts of one document, end each with a line end, and take out secrets and base64."""
    headings = _HeadingMasker(masked)
    secret: Carry | None = None  # A key can run on from one part into the next.
    for part in parts:
        raw = normalise(valid(part.text)).strip("\n") + "\n"
        text = raw
        if masked:
            text, secret = mask(raw, secret)
        place = headings.tidied(part.place, raw, text)
        yield Part(without_base64(text, False)[0], place)


def parts_of_text(blocks: Iterable[Block]) -> Iterator[Part]:
    """Divide a member's text, which is masked already, into a part for each section, or several for a long one.

    A member is a file inside an archive or a message, and its blocks are runs of lines. Each part has its text, its
    place, which holds its section's headings, and the number of its first line.
    """
    text = ""  # all that isn't yet in a part
    line = 1  # on which it starts
    place = Place()  # of the section in which it starts
    messages: list[Sent] = []  # those of `text`, in a chat. A chat has no sections.
    for block in blocks:
        block_start = len(text)
        text += block.text
        messages += moved(block.messages, block_start)
        if not block.start.offset and block.start.outline:
            place = block.start.outline.place
        taken = 0
        for section in block.sections:
            # A section may start in an earlier block, and then `section.start` is negative.
            end = max(0, block_start + section.start)
            yield Part(text[taken:end], place, line)
            line += text.count("\n", taken, end)
            place = section.place
            taken = max(taken, end)
        if len(text) > _LONGEST_PART:
            yield Part(text[taken:], replace(place, messages=messages_within(messages, 0, text)), line)
            messages = from_offset(messages, len(text))
            line += text.count("\n", taken)
            taken = len(text)
        text = text[taken:]
    yield Part(text, replace(place, messages=messages_within(messages, 0, text)), line)


class _HeadingMasker:
    """Masks a document's headings. They are stored and shown apart from its text, and must not reveal its secrets."""

    def __init__(self, masked: bool) -> None:
        self._masked = masked
        self._known: dict[str, str] = {}

    def tidied(self, place: Place, raw: str, text: str) -> Place:
        """Normalise and mask the place's headings, labels and envelope.

        `raw` and `text` are the part that has this place, before and after masking.
        """

        def tidy(heading: str) -> str:
            if heading not in self._known:
                self._known[heading] = self._mask(normalise(valid(heading)), raw, text)
            return self._known[heading]

        mail = place.mail
        if mail:
            tags = tuple(map(tidy, mail.tags))
            mail = Envelope(tidy(mail.subject), tidy(mail.sender), mail.date, tidy(mail.recipients), tags)
        if place.printed_page:
            place = replace(place, printed_page=tidy(place.printed_page))
        headings = tuple(map(tidy, place.headings))
        labels = tuple(map(tidy, place.labels))
        return replace(place, headings=headings, labels=labels, tags=tuple(map(tidy, place.tags)), mail=mail)

    def _mask(self, heading: str, raw: str, text: str) -> str:
        """Mask a heading. If masking the part took it out there, the words around it have shown it to be a secret."""
        if heading and raw != text and " ".join(raw.split()).count(heading) > " ".join(text.split()).count(heading):
            return MASK
        return mask(heading)[0] if self._masked else heading
