"""What keyword search matches. LanceDB splits at punctuation, folds case and accents, and stems; this does the rest."""

import re
from functools import lru_cache
from itertools import filterfalse

TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")

_CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0002ffff"
CJK_RUN = re.compile(f"[{_CJK}]+")
WORD = re.compile(rf"[^\W_{_CJK}]+")
PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_DOTTED = re.compile(r"(?<![\d.])\d+(?:\.\d+)+")
_HASH = re.compile(r"(?=[a-f]*\d)[0-9a-f]{8,}", re.IGNORECASE)
_COMPOUND = re.compile(r"(?<![A-Za-z0-9_])(?![A-Za-z][a-z]*+(?![A-Z0-9_]))[A-Za-z0-9_]{4,80}+")

_STOP_WORDS = frozenset(
    """a about an and are as at be but by can could did do does for from had has have he her him his how i if in into
    is it its me my no not of on or our s she should so such t than that the their them then there these they this to
    us was we were what when where which who whom why will with would you your""".split()  # noqa: SIM905
)


def index_terms(text: str) -> str:
    """The text, followed by other forms under which its identifiers, numbers and CJK words are found."""
    text = TERMINAL_CODES.sub(" ", text)
    words = text.split()  # Most are plain lower case, and string methods set those aside faster than a pattern can.
    odd = " ".join([*filterfalse(str.isalpha, words), *filterfalse(str.islower, filter(str.isalpha, words))])
    extra = [form for name in _COMPOUND.findall(odd) for form in _forms(name)]
    for number in _DOTTED.findall(odd):
        parts = number.split(".")[:8]
        extra += ["x".join(parts[:count]) for count in range(2, len(parts) + 1)]  # 3.11 finds 3.11.7
    if not text.isascii():
        text = CJK_RUN.sub(lambda run: f" {' '.join([*run[0], *_pairs(run[0])])} ", text)
    return " ".join([text, *extra])


def query_terms(text: str) -> list[str]:
    """Without repeats, and without stop words unless there is nothing else."""
    terms = [form for name in _COMPOUND.findall(text) for form in _forms(name)]
    terms += [number.replace(".", "x") for number in _DOTTED.findall(text)]
    terms += [pair for run in CJK_RUN.findall(text) for pair in _pairs(run) or [run]]
    # The parts of a version or an address would match any number.
    terms += WORD.findall(re.sub(rf"(\b[vV])?{_DOTTED.pattern}", " ", text))
    unique = list(dict.fromkeys(term.lower() for term in terms))
    return [term for term in unique if term not in _STOP_WORDS] or unique


@lru_cache(maxsize=20_000)
def _forms(name: str) -> list[str]:
    if _HASH.fullmatch(name):
        return [name[:7]]
    pieces = [piece for piece in name.split("_") if piece]
    forms = ["".join(pieces)] if len(pieces) > 1 else []
    for piece in pieces:
        if len(parts := PART.findall(piece)) > 1:
            forms += [part for part in parts if len(part) > 1]
    return forms


def _pairs(run: str) -> list[str]:
    return [run[n : n + 2] for n in range(len(run) - 1)]
