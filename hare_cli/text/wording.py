"""What a log's record says once its values are taken out. Records of one kind of event have the same wording."""

import re
import string
from collections.abc import Sequence
from functools import lru_cache
from http import HTTPStatus

from .folding import without_codes
from .records import Fields, is_a_frame

LONGEST_WORDS = 48
_LONGEST_READ = 4096  # characters
_TRACE_LINES = 3  # of those that say what went wrong

_FOR_SHAPES = str.maketrans(dict.fromkeys(string.punctuation.replace("-", ""), " ") | dict.fromkeys("123456789", "0"))
# A number that says how something ended is no mere value.
_STATUS = re.compile(
    r"""(?:HTTP(?:/[\d.]+"?)?|(?i:status(?:[_ ]?code)?)"?|\b(?:GET|POST|PUT|PATCH|DELETE|HEAD) \S+"?(?: ->)?)"""
    r"""[ :=]+"?([1-5]\d\d)(?![\w.])"""
)
_EXIT = re.compile(r"""(?i)(?:exit(?:ed)?[ _]?(?:with )?(?:code|status)|exit|\brc)"?[ :=]+\(?(-?\d{1,3})\b""")
NO_FAILURE = re.compile(
    r"""(?i)(?<![\w.:/=-])0 (?:errors?|fail(?:ed|ures?))\b"""
    r"""|\b(?:err|errors?|fail(?:ed|ures))"?[=:] ?(?:0|<?nil>?|null|none|false|""|\[\])(?![\w.])"""
)
_NO_SUCCESS = re.compile(r"""(?i)\b(?:success(?:ful)?|ok|healthy)"?[=:] ?false\b""")
_SHARE = re.compile(
    r"(?i)\b(?:usage|used?|utili[sz]ation)\b\D{0,20}(\d+)(?:\.\d+)? ?%|(\d+)(?:\.\d+)? ?% (?:used|full)"
)
_NEARLY_FULL = 85  # per cent
_OF_AN_OUTCOME = re.compile(
    r"(?i)http|status|exit|err|fail|false|us[ea]|util|full|\b(?:rc|get|post|put|patch|delete|head) "
)
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_CLASSES = {1: "", 2: "succeeded", 3: "", 4: "failed", 5: "failed, server error"}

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


def shape_of(line: str) -> str:
    """Lines of one shape have one wording. It takes a tenth of the time, and so stands in for it in caches."""
    line = without_codes(line)
    words = (line if line.isascii() else _VALUE.sub(_name_in, line)).translate(_FOR_SHAPES).split()
    shape = " ".join([bare for word in words if (bare := word.rstrip("0-")) and "0" not in bare])
    return shape + outcome_in(line) if len(shape) > _LONGEST_READ or _may_have_an_outcome(shape) else shape


def outcome_in(line: str) -> str:
    """Numbers that tell failure from success, in words."""
    if status := _STATUS.search(line):
        return f" {_CLASSES[int(status[1]) // 100]} {_PHRASES.get(int(status[1]), '')}".rstrip()
    if ended := _EXIT.search(line):
        return " failed" if int(ended[1]) else " succeeded"
    if "%" in line and (share := _SHARE.search(line)):
        return " nearly full" if int((share[1] or share[2])[:4]) >= _NEARLY_FULL else " OK, plenty is free"
    if "alse" in line and _NO_SUCCESS.search(line):
        return " failed"
    return " without errors" if NO_FAILURE.search(line) else ""


def wording_of(fields: Fields, rest: Sequence[str] = (), outcome: str | None = None, most: int = LONGEST_WORDS) -> str:
    """`rest` is the record's further lines, of which only those that say what went wrong count."""
    source = _words(re.split(r"[./](?=[A-Z])|/(?=[^/]*d$)", fields.source)[-1])[-4:]
    message = f"{fields.message} {fields.extra}"
    words = _words(NO_FAILURE.sub(" ", _NO_SUCCESS.sub(" ", message)))[:most]
    words += (outcome_in(message) if outcome is None else outcome).split()
    is_python = any(line.lstrip().startswith('File "') for line in rest)  # It shows the code under each frame.
    telling = [line for line in rest if not is_a_frame(line) and not (is_python and line.startswith("    "))]
    for line in list(dict.fromkeys(filter(str.strip, telling)))[:_TRACE_LINES]:
        words += _words(line)[: LONGEST_WORDS // 2]
    return (" ".join(source).rstrip(":,") + ": " if source and words else "") + " ".join(words).rstrip(":,")


@lru_cache(10_000)
def _may_have_an_outcome(shape: str) -> bool:
    return bool(_OF_AN_OUTCOME.search(shape))


def _name_in(value: re.Match[str]) -> str:
    """Such as the eth of eth0. Letters that could be hexadecimal digits are no name."""
    return f" {name[1]} " if (name := _NUMBERED(value[0])) else " "


def _words(text: str) -> list[str]:
    text = _PACKAGE.sub(r"\1", text[:_LONGEST_READ].replace("\\n", " ").replace("\\t", " "))
    text = _HOST.sub(" ", text)
    text = _VALUE.sub(_name_in, text)
    words: list[str] = _WORD.findall(_CAMEL.sub(" ", text))
    return [word for word, before in zip(words, ["", *words], strict=False) if word != before and len(word) <= 30]
