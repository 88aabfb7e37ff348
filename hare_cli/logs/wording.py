"""Finds a log record's wording: what it says without its values. Records of one kind of event have the same wording.

A wording has only the record's words, and the values that tell its outcome. Nothing is added to them.
"""

import re
import string
from collections.abc import Sequence

from hare_cli.words.folding import without_codes

from .outcomes import SLOW, Outcome, lowest_in, may_have_an_outcome, outcomes_in
from .records import Fields
from .traces import is_a_frame

LONGEST_WORDS = 48
_LONGEST_READ = 4096  # characters
_LONGEST_REMEMBERED = 500
_REMEMBERED_LINES = 20_000
_SOURCE_WORDS = 4
_TRACE_LINES = 3  # of those that say what went wrong

_TO_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_FOR_SHAPES = str.maketrans(dict.fromkeys(string.punctuation.replace("-", ""), " ") | dict.fromkeys("123456789", "0"))

# Of a class's package, only the library's name says something, and only where the class is an exception.
_PACKAGE = re.compile(
    r"\b(?:(?:org|com|io|net|javax?|sun|apache|lang|util)\.)*+"
    r"(?:([a-z]\w*+\.)(?:[a-z]\w*+\.)*+(?=[A-Z]\w*(?:Error|Exception))"
    r"|(?:[a-z]\w*+\.)*+(?<=\.)(?=[A-Z][A-Za-z]))"
)
_HOST = re.compile(r"(?<![\w.-])(?=[\w.-]*\d)[\w-]++(?:\.[\w-]++){2,}+(?![\w(])", re.ASCII)
_VALUE = re.compile(r"(?<![A-Za-z0-9-])[A-Za-z-]*+[0-9][A-Za-z0-9-]*+")
_NUMBERED = re.compile(r"((?=[A-Za-z-]*[g-zG-Z])[A-Za-z][A-Za-z-]*[A-Za-z])[0-9-]+").fullmatch
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*[:,]?")
_BEFORE_A_SOURCE_NAME = re.compile(r"[./](?=[A-Z])|/(?=[^/]*d$)")  # as in org.shop.Cart and postfix/smtpd

_OF_AN_OUTCOME = re.compile(r'[0-9=]|""|\[\]')


def shape_of(line: str) -> str:
    """Return a quick cache key for a log's line, which is the same for lines that differ only in their numbers.

    The key has the line's words, without terminal escapes or punctuation. Numbers that tell an outcome, such as a
    status or an exit code, stay in it. So lines with the same key have the same wording, which is far slower to find.
    """
    line = without_codes(line)
    shape = _without_numbers(line)
    if not ("%" in line or may_have_an_outcome(shape)):
        return shape
    outcomes = outcomes_in(line)
    if not outcomes:
        return shape
    pieces = []
    position = 0
    for outcome in outcomes:
        pieces += [_without_numbers(line[position : outcome.start]), outcome.value]
        position = outcome.end
    pieces.append(_without_numbers(line[position:]))
    return "|".join(pieces)


class Shapes:
    """Gives the shapes of one stream's lines, as `shape_of` does, but quickly for those that differ only in digits."""

    def __init__(self) -> None:
        self._seen: set[str] = set()  # lines with their digits as zeros, as in the next two
        self._places: dict[str, list[slice]] = {}  # where a number could tell an outcome
        self._shapes: dict[str, str] = {}  # by the line with zeros, followed by the numbers in those places

    def of(self, line: str) -> str:
        if len(line) > _LONGEST_REMEMBERED or "\x1b" in line:
            return shape_of(line)
        zeros = with_zeros(line)
        places = self._places.get(zeros)
        if places is None:
            self._note(zeros)
            return shape_of(line)
        key = zeros + "".join([line[place] for place in places]) if places else zeros
        shape = self._shapes.get(key)
        if shape is None:
            if len(self._shapes) > _REMEMBERED_LINES:
                self._shapes.clear()
            shape = shape_of(line)
            self._shapes[key] = shape
        return shape

    def _note(self, zeros: str) -> None:
        """Find where such a line can have an outcome, but only at its second coming. One with an id never has that."""
        if len(self._seen) > _REMEMBERED_LINES:
            self._seen.clear()
            self._places.clear()
        if zeros not in self._seen:
            self._seen.add(zeros)
            return
        outcomes = {*outcomes_in(zeros), *outcomes_in(zeros.replace("000", "200"))}
        self._places[zeros] = [slice(*span) for span in sorted({(found.start, found.end) for found in outcomes})]


def with_zeros(line: str) -> str:
    """Return a line with a 0 for each of its digits."""
    return line.encode(errors="surrogatepass").translate(_TO_ZEROS).decode(errors="surrogatepass")


def wording_of(fields: Fields, rest: Sequence[str] = (), most: int = LONGEST_WORDS) -> str:
    """Return what a log record says without the values that vary, as "source: message" if it names a source.

    `fields` is its parsed first line, whose message is cut to about `most` words. Values that tell an outcome, such as
    a status, stay. `rest` is its further lines, of which only the first few that aren't stack frames or code count.
    """
    source_name = _BEFORE_A_SOURCE_NAME.split(fields.source)[-1]
    source = _words(source_name)[-_SOURCE_WORDS:]
    words = _shortened(_words_and_outcomes(f"{fields.message} | {fields.extra}"), most)
    if fields.is_slow and SLOW not in words:
        words += [SLOW]
    is_python = any(line.lstrip().startswith('File "') for line in rest)  # It shows the code under each frame.
    telling = [line for line in rest if not is_a_frame(line) and not (is_python and line.startswith("    "))]
    for line in list(dict.fromkeys(filter(str.strip, telling)))[:_TRACE_LINES]:
        words += _shortened(_words_and_outcomes(line), LONGEST_WORDS // 2)
    message = " ".join(words).rstrip(":,")
    if source and words:
        return f"{' '.join(source).rstrip(':,')}: {message}"
    return message


def is_an_outcome(word: str) -> bool:
    """Say whether a word of a wording holds an outcome, as "503" and "success=false" do."""
    return bool(_OF_AN_OUTCOME.search(word))


def _without_numbers(text: str) -> str:
    """Return the text's words without punctuation.

    Cut the number off a word such as eth0, and drop any other word that has a digit.
    """
    words = (text if text.isascii() else _VALUE.sub(_name_in, text)).translate(_FOR_SHAPES).split()
    names = [word.rstrip("0-") for word in words]
    return " ".join([name for name in names if name and "0" not in name])


def _words_and_outcomes(text: str) -> list[str]:
    """Return a text's words without its numbers and ids, except the values that tell an outcome, which stay in place.

    Those are statuses, exit codes, the highest percentage as a range, and values such as the 0 of "0 errors".
    """
    text = text[:_LONGEST_READ]
    words: list[str] = []
    position = 0
    outcomes = [outcome for outcome in outcomes_in(text) if outcome.kind != "name"]
    for outcome in _with_one_percentage(outcomes):
        before = text[position : outcome.start]
        words += _words(before)
        value = outcome.value + "," if text.startswith(",", outcome.end) else outcome.value
        # Without its sign, "failed=0 errors=3" would read as "failed 0 errors".
        if words and before.rstrip("\\\"'<").endswith("="):
            words[-1] += f"={value}"
        else:
            words.append(value)
        position = outcome.end
    return words + _words(text[position:])


def _with_one_percentage(outcomes: list[Outcome]) -> list[Outcome]:
    """Keep only the highest percentage, since a line of several gauges would have a wording for each combination."""
    percentages = [outcome for outcome in outcomes if outcome.kind == "percentage"]
    highest = max(percentages, key=lambda outcome: lowest_in(outcome.value), default=None)
    return [outcome for outcome in outcomes if outcome.kind != "percentage" or outcome is highest]


def _shortened(words: list[str], most: int) -> list[str]:
    """Return the first `most` words. Of the later ones, keep only each outcome and the words around it.

    An outcome is a value that tells how something ended, such as a status or an exit code.
    """
    kept = words[:most]
    for n in range(most, len(words)):
        nearby = words[n - 1 : n + 3]
        if any(map(is_an_outcome, nearby)):
            kept.append(words[n])
    return kept


def _name_in(value: re.Match[str]) -> str:
    """Return the name in a value, such as the eth of eth0, between spaces. Hexadecimal digits make no name."""
    name = _NUMBERED(value[0])
    return f" {name[1]} " if name else " "


def _words(text: str) -> list[str]:
    """Split a text into words, without packages, hosts, values, very long words or a word said twice running."""
    text = _PACKAGE.sub(r"\1", text[:_LONGEST_READ].replace("\\n", " ").replace("\\t", " "))
    text = _HOST.sub(" ", text)
    text = _VALUE.sub(_name_in, text)
    words: list[str] = _WORD.findall(_CAMEL.sub(" ", text))
    return [word for word, before in zip(words, ["", *words], strict=False) if word != before and len(word) <= 30]
