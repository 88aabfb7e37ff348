"""Groups timed words into the lines of a transcript, and masks their secrets."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from hare_cli.engines.speech.whisper import Word
from hare_cli.logs.speech import sentences

from ..secrets.masks import mask
from .messages import Line

_LONGEST_SECONDS = 6.0  # A hit has the time of its line, so a longer sentence gets several.
_SILENCE_SECONDS = 3.0  # No sentence goes on past a silence of this length.
_COMMAS = (",", ";", ":", "，", "、", "。", "？", "！")


def lines_of(words: Sequence[Word], before: str, masked: bool) -> list[Line]:
    """Make lines of a stretch's words. `before` is the line before them, which may announce a secret."""
    lines = []
    for sentence in _sentences_in(words):
        text = _text_of(sentence)
        safe = masked_after(before, text) if masked else text
        before = text
        parts = list(_parts_of(sentence)) if safe == text else [sentence]
        for part in parts:
            said = _text_of(part) if safe == text else safe
            lines.append(Line(round(part[0].start, 2), round(part[-1].end, 2), said, goes_on=part is not parts[-1]))
    return [line for line in lines if line.text]


def masked_after(before: str, text: str) -> str:
    """Mask a line. A pause can part "the password is" from what follows, so it is also read as the end of `before`."""
    opening = before.rstrip(".…") + " "
    together = mask(opening + text)[0]
    return mask(together.removeprefix(opening) if together.startswith(opening) else text)[0]


def _text_of(words: Sequence[Word]) -> str:
    return " ".join("".join(word.text for word in words).split())


def _sentences_in(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    offsets = list(accumulate((len(word.text) for word in words), initial=0))
    ends = {end for _, end in sentences("".join(word.text for word in words))}
    first = 0
    for number in range(1, len(words)):
        # A sentence's end includes the space with which the next word starts.
        starts_a_sentence = offsets[number] + words[number].text.startswith(" ") in ends
        if starts_a_sentence or words[number].start - words[number - 1].end > _SILENCE_SECONDS:
            yield words[first:number]
            first = number
    if words:
        yield words[first:]


def _may_break(before: Word, after: Word) -> bool:
    """Say whether a long sentence may go on to a new line here.

    A standing query knows that a sentence goes on by its next line's starting in lower case. A number stays with the
    word before it, and text without spaces breaks only at a comma.
    """
    initial = after.text.strip()[:1]
    is_apart = after.text.startswith(" ") or before.text.endswith(_COMMAS)
    return is_apart and not initial.isupper() and not initial.isdigit()


def _parts_of(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    """Halve a long sentence until its parts are short, at a comma if there is one near the middle."""
    length = words[-1].end - words[0].start
    breaks = [number for number in range(2, len(words) - 1) if _may_break(words[number - 1], words[number])]
    if length <= _LONGEST_SECONDS or not breaks:
        yield words
        return

    def cost(number: int) -> float:
        off_centre = abs(words[number].start - words[0].start - length / 2) / length
        return off_centre if words[number - 1].text.endswith(_COMMAS) else off_centre + 0.3

    best = min(breaks, key=cost)
    yield from _parts_of(words[:best])
    yield from _parts_of(words[best:])
