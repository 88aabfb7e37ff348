"""Tells what people said from what a program logged, and splits it into sentences."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hare_cli.words.folding import without_codes

from .records import Fields
from .traces import is_a_frame, names_an_exception

# A sentence has between so many characters.
_SHORTEST = 24
_LONGEST = 400
_NAMED_SHARE = 0.7  # of a conversation's lines
_END = re.compile(r"(?<!\b(?:Mr|Ms|Dr|St|vs))(?<!\bMrs)[.!?][\"'”’)\]]*\s+|[。！？]\s*")
_CLOCK = r"(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d?(?::\d\d){1,2}(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d| ?[AP]M)?"
_NAME = r"(?:[^\W\d_a-z][\w.'’-]*)(?: (?:[^\W_a-z][\w.'’-]*|van|von|de|der)){0,3}|[^\W\d][\w.-]{0,24}"
_OPENING = re.compile(
    rf"\s*(?:>>\s*)?(?:[\[(]?(?P<time>{_CLOCK})(?P<until> *--?>? *{_CLOCK})?[\])]?\s*(?:- )?)?"
    rf"(?:(?P<speaker>{_NAME})(?: [\[(]{_CLOCK}[\])])?[:：](?:\s+|(?<=：))|[\[<](?P<tag>{_NAME})[\]>]:?\s+)?"
)
_TAG = re.compile(r"</?[ibu]>")
_CONVERSATION = re.compile(
    r"(?<![\w/=.-])(?:i|we|you|me|my|our|your|he|she|they|let['’]s|that['’]s|it['’]s|u[mh]|mm|hmm|yeah|okay|gonna|thanks)"
    r"(?![\w/=(:]|\.\w)",
    re.IGNORECASE,
)
_MACHINERY = re.compile(r"\w=|\w_\w|[\w)]\[\d|0x[0-9a-f]|\d\.\d+\.\d|/\w+/|::|\w\(|\d ?ms\b|[a-z]{3}[A-Z][a-z]{3}")
_A_SENTENCE = re.compile(r"[^\W\d_a-z]\S*(?: \S+){4,} ?[.!?][\"'”’]?|.{6,}[。！？]").fullmatch


class Said(NamedTuple):
    """A transcript's line, taken apart."""

    words: str
    speaker: str | None = None
    time: str | None = None


def said_in(line: str, fields: Fields) -> Said:
    """Take a transcript's line apart into its words, its speaker and its time.

    `fields` is the same line as the log parser read it, and has all three if the line is JSON or logfmt. Any other line
    loses its terminal escapes, and tags such as <i>.
    """
    if fields.is_object:
        return Said(fields.message, fields.speaker, fields.time)
    line = without_codes(line)
    opening = _OPENING.match(line)
    assert opening  # Every part of the pattern is optional.
    return Said(_TAG.sub("", line[opening.end() :]).strip(), opening["speaker"] or opening["tag"], opening["time"])


def speech_in(line: str, fields: Fields) -> int:
    """Weigh the evidence that a line is speech or prose, from -2 (a program wrote it) to 2 (a person said it).

    One line seldom settles it: compare "Ana: Yes." with "disk: full". `fields` is the same line as the log parser read
    it.
    """
    if fields.speaker:
        return 2
    if fields.level or fields.is_in_a_text_format or is_a_frame(line) or names_an_exception(line):
        return -2
    line = without_codes(line[:2000])
    opening = _OPENING.match(line)  # any time and speaker's name at the start
    assert opening
    words, speaker, _ = said_in(line, fields)
    # Only a transcript has a range of times, or a label such as "Speaker 1".
    if opening["until"] or (speaker and speaker.lower().startswith("speaker")):
        return 2
    # Words such as "I", "we" and "yeah" suggest a person. Paths, identifiers and key=value suggest a program.
    is_personal = bool(_CONVERSATION.search(words))
    if _MACHINERY.search(words) or (fields.time and not opening["time"] and not fields.is_object):
        return 0 if is_personal and not fields.time else -1
    if is_personal:
        return 2 if speaker else 1
    if _A_SENTENCE(words):
        return 0 if fields.has_header and not speaker else 1
    if speaker:
        is_a_name = speaker.istitle() and not speaker.endswith(("ing", "ed"))  # "Loading:" is none.
        return 1 if is_a_name and not any(map(str.isdigit, words)) else 0
    return -1 if fields.has_header else 0


def is_dialogue(text: str) -> bool:
    """Say whether a text is a conversation: nearly every line names its speaker, and someone speaks twice."""
    speakers = [said_in(line, Fields(line)).speaker for line in text.split("\n") if line.strip()]
    named = list(filter(None, speakers))
    takes_turns = 1 < len(set(named)) < len(named)
    return takes_turns and len(named) >= _NAMED_SHARE * len(speakers) and bool(_CONVERSATION.search(text))


def is_unended(words: str) -> bool:
    """Say whether the words start as a sentence does, and don't end as one."""
    return words[:1].isupper() and len(words) < _LONGEST and not _END.search(words[-3:] + " ")


def sentences(line: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each sentence in a line. Text that is added to the line can change only the last.

    A stop within the first `_SHORTEST` characters ends no sentence, and one of over `_LONGEST` is cut, at a space if it
    has any.
    """
    start = 0
    while start < len(line):
        found = _END.search(line, start + _SHORTEST, start + _LONGEST)
        if found:
            end = found.end()
        elif len(line) - start > _LONGEST:
            end = line.rfind(" ", start + _SHORTEST, start + _LONGEST) + 1 or start + _LONGEST
        else:
            end = len(line)
        yield start, end
        start = end
