"""Writes numbers by one section of a format code: with decimals, in scientific notation, or as a fraction."""

import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

from .cells import plain_number

# A piece is a token of the code, in lower case, and the text that it shows if it stands for no part of the value.
Pieces = list[tuple[str, str]]
Writer = Callable[[float], str]

_PADDING = {"0": "0", "?": " ", "#": ""}  # Each of these stands for a digit, and shows this where there is none.
_EXACT_BELOW = 1e14
_NUDGE = 1 + 5e-16  # It makes a half round upwards, also where a float is just below it, as 1.005 is.
_MOST_DIGITS = 7  # of a denominator


def number_writer(pieces: Pieces) -> Writer:
    """Return a function that writes a number, which mustn't be negative, by these pieces of a code."""
    tokens = [token for token, _ in pieces]
    if "general" in tokens:
        at = tokens.index("general")
        return lambda value: _text_of(pieces[:at]) + plain_number(value) + _text_of(pieces[at + 1 :])
    if not any(token in _PADDING for token in tokens):
        text = _text_of(pieces)
        return lambda value: text
    for at, token in enumerate(tokens):
        if token in ("e+", "e-"):
            return _Scientific(pieces[:at], pieces[at][1], pieces[at + 1 :])
        if token == "/" and 0 < at < len(tokens) - 1 and tokens[at - 1] in _PADDING and _is_a_digit(tokens[at + 1]):
            return _Fraction(pieces[:at], pieces[at + 1 :])
    return _Decimal(pieces)


def _text_of(pieces: Pieces) -> str:
    return "".join(text for _, text in pieces)


def _is_a_digit(token: str) -> bool:
    return token in _PADDING or (token.isascii() and token.isdigit())


def _rounded(value: float, decimals: int) -> str:
    """Write a number with that many decimals, as Excel rounds it: from 15 digits, and with halves going up."""
    if value * 10.0**decimals < _EXACT_BELOW:
        return f"{value * _NUDGE:.{decimals}f}"
    return f"{Decimal(plain_number(value)):.{decimals}f}"


class _Whole:
    """Puts digits into the places before a decimal point, from the right. The first place takes all that are left."""

    def __init__(self, pieces: Pieces) -> None:
        places = [at for at, (token, _) in enumerate(pieces) if token in _PADDING]
        first = places[0] if places else len(pieces)
        last = places[-1] if places else len(pieces)
        inner = pieces[first : last + 1]
        self.places = len(places)
        self._before = _text_of(pieces[:first])
        self._after = _text_of(pieces[last + 1 :])
        self._is_grouped = (",", ",") in inner
        self._inner = [piece for piece in inner if piece != (",", ",")]
        self._has_text_inside = len(self._inner) > len(places)
        self._least_digits = len("".join(token for token, _ in inner if token in _PADDING).lstrip("#?"))

    def __call__(self, digits: str) -> str:
        digits = digits.lstrip("0").zfill(self._least_digits)
        if self._has_text_inside:
            digits = self._among_text(digits)
        elif self._is_grouped and len(digits) > 3:
            digits = f"{int(digits):0{len(digits) + (len(digits) - 1) // 3},}"
        return self._before + digits + self._after

    def _among_text(self, digits: str) -> str:
        """Fill a pattern such as that of a phone number."""
        written = []
        for token, text in reversed(self._inner):
            if token in _PADDING:
                written.append(digits[-1:] or _PADDING[token])
                digits = digits[:-1]
            else:
                written.append(text)
        return digits + "".join(reversed(written))


class _Decimal:
    """Writes a number with a fixed count of decimals, or up to that count."""

    def __init__(self, pieces: Pieces) -> None:
        pieces, thousands = _without_scaling_commas(pieces)
        tokens = [token for token, _ in pieces]
        point = tokens.index(".") if "." in tokens else len(tokens)
        self._scale = 100.0 ** min(tokens.count("%"), 9) / 1000.0 ** min(thousands, 9)
        self.whole = _Whole(pieces[:point])
        places = "".join(token for token in tokens[point:] if token in _PADDING)
        self.decimals = len(places)
        self._least_decimals = len(places.rstrip("#?"))
        # This is a template for str.format, with a field for each decimal.
        self._after = "".join(
            "{}" if token in _PADDING else text.replace("{", "{{").replace("}", "}}") for token, text in pieces[point:]
        )

    def __call__(self, value: float) -> str:
        value *= self._scale
        if math.isinf(value):
            return ""
        whole, _, decimals = _rounded(value, self.decimals).partition(".")
        if self._least_decimals == self.decimals:
            return self.whole(whole) + self._after.format(*decimals)
        decimals = decimals.rstrip("0").ljust(self._least_decimals, "0")
        return self.whole(whole) + self._after.format(*decimals, *[""] * self.decimals)


def _without_scaling_commas(pieces: Pieces) -> tuple[Pieces, int]:
    """Take out and count the commas that end a run of digits. Each divides the number by a thousand."""
    tokens = [token for token, _ in pieces]
    kept: Pieces = []
    for at, piece in enumerate(pieces):
        following = next((token for token in tokens[at:] if token != ","), "")
        is_scaling = piece[0] == "," and kept and kept[-1][0] in (*_PADDING, ".") and following not in _PADDING
        if not is_scaling:
            kept.append(piece)
    return kept, len(pieces) - len(kept)


class _Scientific:
    """Writes a number such as 1.25E+07. With several places before the point, the exponent is a multiple of them."""

    def __init__(self, mantissa: Pieces, mark: str, exponent: Pieces) -> None:
        self._mantissa = _Decimal(mantissa)
        self._letter = mark[0]
        self._plus = "+" if mark[1] == "+" else ""
        self._exponent = _Whole(exponent)

    def __call__(self, value: float) -> str:
        step = max(1, self._mantissa.whole.places)
        exact = Decimal(plain_number(value))
        exponent = exact.adjusted() // step * step if value else 0
        if float(_rounded(float(exact.scaleb(-exponent)), self._mantissa.decimals)) >= 10**step:
            exponent += step
        sign = "-" if exponent < 0 else self._plus
        return self._mantissa(float(exact.scaleb(-exponent))) + self._letter + sign + self._exponent(str(abs(exponent)))


class _Fraction:
    """Writes a number such as 2 3/4 or 11/4. The code gives the denominator, or the most digits that it may have."""

    def __init__(self, before: Pieces, after: Pieces) -> None:
        start = len(before)
        while start and before[start - 1][0] in _PADDING:
            start -= 1
        end = next((at for at, (token, _) in enumerate(after) if not _is_a_digit(token)), len(after))
        denominator = _text_of(after[:end])[:_MOST_DIGITS]
        self._whole = _Whole(before[:start])
        self._after = _text_of(after[end:])
        self._denominator = int(denominator) if denominator.isdigit() else 0
        self._largest = 10 ** len(denominator) - 1

    def __call__(self, value: float) -> str:
        if self._denominator:
            denominator = self._denominator
            numerator = math.floor(Fraction(value) * denominator + Fraction(1, 2))
        else:
            numerator, denominator = _convergent(value, self._largest)
        whole, numerator = divmod(numerator, denominator) if self._whole.places else (0, numerator)
        if self._whole.places and not numerator:
            return (self._whole(str(whole)) if whole else self._whole("") + "0") + self._after
        return f"{self._whole(str(whole))}{numerator}/{denominator}{self._after}"


def _convergent(value: float, largest: int) -> tuple[int, int]:
    """Return the last step of a number's continued fraction whose denominator isn't over `largest`.

    Excel shows that, though another fraction may be nearer.
    """
    rest, divisor = value.as_integer_ratio()
    earlier = (0, 1)
    latest = (1, 0)
    while divisor:
        term, remainder = divmod(rest, divisor)
        following = (term * latest[0] + earlier[0], term * latest[1] + earlier[1])
        if following[1] > largest:
            break
        earlier, latest = latest, following
        rest, divisor = divisor, remainder
    return latest
