"""Shows a number as its cell in an IWA table does, by turning the cell's format into one of Excel's codes."""

from functools import lru_cache

from .iwa import Message
from .iwork_content import number_text
from .workbooks.cells import plain_number
from .workbooks.codes import CellFormat

_DECIMAL, _CURRENCY, _PERCENTAGE, _SCIENTIFIC = 256, 257, 258, 259  # the types of format that are applied
_ENDINGS = {_DECIMAL: "", _CURRENCY: "", _PERCENTAGE: "%", _SCIENTIFIC: "E+00"}
_MOST_PLACES = 30  # A larger number of decimal places means "as many as it takes".
_IN_BRACKETS = (2, 3)  # the styles of negative numbers that have no minus
# Any other currency is shown by its code, since its sign depends on the reader's country.
_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹", "KRW": "₩", "ILS": "₪", "VND": "₫"}

_parsed = lru_cache(maxsize=256)(CellFormat)


def shown_number(value: float, format: Message) -> str:
    """Write a number with its format's currency, places and commas, and then as it is stored if that differs."""
    kind = format.number(1)
    places = format.number(2)
    if kind not in _ENDINGS:
        return number_text(value)
    if places > _MOST_PLACES:
        digits = plain_number(100 * value if kind == _PERCENTAGE else value)
        if kind == _SCIENTIFIC or "e" in digits:
            return number_text(value)
        places = len(digits.partition(".")[2])
    code = ("#,##0" if format.number(5) else "0") + ("." + "0" * places if places else "") + _ENDINGS[kind]
    if kind == _CURRENCY:
        currency = format.text(3).replace('"', "")
        code = f'"{_SIGNS.get(currency, currency + " ")}"{code}'
    is_for_accounts = kind == _CURRENCY and format.number(6)
    if is_for_accounts or format.number(4) in _IN_BRACKETS:
        code = f"{code};({code})"
    return _parsed(code).number(value)
