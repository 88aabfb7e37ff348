"""Tells codes from words. The more that follows from taking a word for a code, the stricter is the test."""

import re

_DIGIT_OR_SYMBOL = re.compile(r"[\d+#]")
_CODE_SHAPES = [
    r".*[\d_=@/:\\+#].*",  # status=500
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
_AMOUNT = re.compile(r"[1-9]\d*\.\d\d")
_PART_OF_A_DATE = re.compile(r"(\d{4}|--\d\d)-\d\d")


def could_be_a_code(typed: str) -> bool:
    """Tells whether a word has anything that plain words lack. A query of only such words needs no model."""
    return bool(_CODE.fullmatch(typed))


def is_an_identifier(typed: str) -> bool:
    """Tells whether a word names one very thing even inside a sentence. WiFi and DNS are only words."""
    return bool(_IDENTIFIER.fullmatch(typed))


def has_no_synonym(term: str) -> bool:
    """Tells whether a term is like 1183 or c++, which a passage can't say in other words."""
    return bool(_DIGIT_OR_SYMBOL.search(term))


def is_an_exact_value(term: str) -> bool:
    """Tells whether a term is a long code, an amount or a whole date, which a passage seldom has by chance."""
    if _PART_OF_A_DATE.fullmatch(term):
        return False
    digits = len([character for character in term if character.isdigit()])
    return digits >= 5 or (digits >= 2 and len(term) >= 6) or bool(_AMOUNT.fullmatch(term))
