"""The one test of whether a word is a code. It gives a grade, since some uses need more certainty than others."""

import re
from enum import IntEnum

_CODE_SHAPES = [
    r".*[\d_=@/:\\+#].*",  # c++
    r".*\w[.-]\w.*",  # half-configured
    r".*[a-z][A-Z].*",  # WiFi
    r"[^a-z]*[A-Z]{2}[^a-z]*",  # DNS
    r"[\W_]+",  # ->
]
_IDENTIFIER_SHAPES = [
    r".*\d.*",  # 1183
    r"\w+_\w+",  # user_id
    r"\w+(?:Error|Exception)",  # KeyError
    r"(?:[A-Z]?[a-z]+)(?:[A-Z][a-z]+){2,}",  # getUserName
    r"/\S+",  # /health
    r"\S+[=@]\S+",  # ana@example.org
    r"\w\w+(?:\.\w\w+)+",  # example.org
    r"E[A-Z]{5,}",  # ECONNRESET
]
_CODE = re.compile("|".join(_CODE_SHAPES))
_IDENTIFIER = re.compile("|".join(_IDENTIFIER_SHAPES))
_LONGEST_WORD_WITH_A_DIGIT = 3
_AMOUNT = re.compile(r"[1-9]\d*\.\d\d")
_PART_OF_A_DATE = re.compile(r"(\d{4}|--\d\d)-\d\d")


class Specificity(IntEnum):
    """How surely a word means only itself. Each grade has the properties of the codes below it."""

    WORD = 0  # timeout: a text can say the same in other words
    CODE = 1  # DNS, c++, half-configured: a query of only such words asks for those very words
    IDENTIFIER = 2  # 1183, user_id, KeyError: it names one very thing, even inside a sentence
    EXACT_VALUE = 3  # 47.80, 2025-06-15, yd17kxr: a passage seldom has it by chance


def specificity_of(word: str) -> Specificity:
    """Grade how surely a word means only itself, by its shape.

    From the highest, the grades are an exact value (47.80), an identifier (user_id), a code (DNS) and a plain word.
    Capitals and punctuation count, so folding a word can lower its grade.
    """
    if _is_an_exact_value(word):
        return Specificity.EXACT_VALUE
    if _IDENTIFIER.fullmatch(word):
        return Specificity.IDENTIFIER
    if _CODE.fullmatch(word):
        return Specificity.CODE
    return Specificity.WORD


def is_a_lone_code(word: str) -> bool:
    """Say whether a query of this word asks for its very letters. Short ones such as mp3 and k8s are only words."""
    return specificity_of(word) >= Specificity.IDENTIFIER and (len(word) > _LONGEST_WORD_WITH_A_DIGIT or word.isdigit())


def _is_an_exact_value(word: str) -> bool:
    """Say whether a word is a long code, an amount or a whole date."""
    if _PART_OF_A_DATE.fullmatch(word):
        return False
    digits = len([character for character in word if character.isdigit()])
    return digits >= 5 or (digits >= 2 and len(word) >= 6) or bool(_AMOUNT.fullmatch(word))
