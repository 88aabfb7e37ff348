"""Turns what a reader gives into whole, masked lines."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from ..blocks import Block, normalise
from ..formats.results import Envelope, Part, Place
from ..generated import without_base64
from ..secrets.masks import mask
from ..secrets.values import MASK, Carry

_LONGEST_PART = 1 << 18  # characters, of a member that is text


def valid(text: str) -> str:
    """Without halves of surrogate pairs, which are no characters."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def finished(parts: Iterable[Part], masked: bool) -> Iterator[Part]:
    """Those of one document."""
    headings = _Headings(masked)
    secret: Carry | None = None
    for part in parts:
        raw = normalise(valid(part.text)).strip("\n") + "\n"
        text, secret = mask(raw, secret) if masked else (raw, None)
        place = headings.tidied(part.place, raw, text)
        yield Part(without_base64(text, False)[0], place)


def parts_of_text(blocks: Iterable[Block]) -> Iterator[Part]:
    """A member's text, which is masked already: a part for each section, and several for a long one."""
    text, line, place = "", 1, Place()
    for block in blocks:
        begins = len(text)
        text += block.text
        if not block.start.offset and block.start.outline:
            place = block.start.outline.place
        ends = [(max(0, begins + start), own) for start, own in block.sections]
        ends += [(len(text), ends[-1][1] if ends else place)] if len(text) > _LONGEST_PART else []
        taken = 0
        for end, following in ends:
            yield Part(own := text[taken:end], place, line)
            line, place, taken = line + own.count("\n"), following, max(taken, end)
        text = text[taken:]
    yield Part(text, place, line)


class _Headings:
    """A document's headings are stored and shown apart from its text, and must hold nothing that is masked there."""

    def __init__(self, masked: bool) -> None:
        self._masked, self._known = masked, dict[str, str]()

    def tidied(self, place: Place, raw: str, text: str) -> Place:
        """`raw` and `text` are the part before and after masking."""
        mail = place.mail
        for heading in {*place.headings, *place.labels, *((mail.subject, mail.sender) if mail else ())}:
            if heading not in self._known:
                own = normalise(valid(heading))
                is_secret = raw != text and " ".join(raw.split()).count(own) > " ".join(text.split()).count(own)
                self._known[heading] = MASK if own and is_secret else mask(own)[0] if self._masked else own
        tidy = self._known.__getitem__
        mail = mail and Envelope(tidy(mail.subject), tidy(mail.sender), mail.date)
        return replace(
            place, headings=tuple(map(tidy, place.headings)), labels=tuple(map(tidy, place.labels)), mail=mail
        )
