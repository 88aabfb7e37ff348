"""Amounts, dates and codes, each in one form however it was written."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from hare_cli.system.terminal_codes import UNSEEN_MARK

from .capitals import NAME_HINT
from .folding import fold

# A role says what a query does with a form.
Role = Literal[
    "word",  # asks for it
    "whole",  # asks for it, and for the words inside it: get_user_name
    "number",  # asks for it alone: 47,80 is not 47 and 80
    "joined",  # takes it in place of the words inside it: e-mail
    "broad",  # never asks for it. It is there to be found by less: 3.11 finds 3.11.7
    "dotted",  # prefers it to the word after its dot: .NET
    "name",  # prefers it to the small word that it spells: Will
]


class Form(NamedTuple):
    """One spelling of text[start:end], before it is folded and stemmed into a term."""

    text: str
    start: int
    end: int
    role: Role


_MONTH_NAMES = [
    "january jan januar janvier enero gennaio janeiro",
    "february feb februar février febrero febbraio fevereiro",
    "march mar märz mars marzo março",
    "april apr avril abril aprile",
    "may mai mayo maggio maio",
    "june jun juni juin junio giugno junho",
    "july jul juli juillet julio luglio julho",
    "august aug août agosto",
    "september sep sept septembre septiembre settembre setembro",
    "october oct oktober octobre octubre ottobre outubro",
    "november nov novembre noviembre novembro",
    "december dec dezember décembre diciembre dicembre dezembro",
]
_MONTHS = {fold(name): number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_MONTH = "|".join(sorted({*_MONTHS, *" ".join(_MONTH_NAMES).split()}, key=lambda name: (-len(name), name)))
_YEAR = r"(?:19|20)\d\d"
_DAY = r"\d\d?"
_GAP = r"[ \u00a0/-]"
_WRITTEN_DATE = re.compile(
    rf"\b(?=[\dadefgjlmnos])(?:(?<![:.,]\d)(?P<day>{_DAY})(?:st|nd|rd|th|er|\.)?{_GAP}(?:of |de )?)?"
    rf"(?P<month>{_MONTH})\b(?(day)|(?:\.?{_GAP}(?P<after>{_DAY})(?:st|nd|rd|th)?\b(?!:))?)"
    rf"(?:[.,]?{_GAP}(?:de )?(?P<year>{_YEAR})\b)?",
    re.IGNORECASE,
)
_EAST_ASIAN_DATE = re.compile(rf"(?<!\d)(?:([0-9]{{4}}) ?[年년] ?)?({_DAY}) ?[月월](?: ?({_DAY}) ?[日일])?")
_YEAR_FIRST = re.compile(
    rf"(?<![\d.])(?P<year>{_YEAR})"
    rf"(?:(?P<mark>[-/._])(?P<month>{_DAY})(?P=mark)(?P<day>{_DAY})"  # 2025-06-15
    r"|(?P<joined_month>\d\d)(?P<joined_day>\d\d)"  # 20250615
    r"|-(?P<month_alone>\d\d))(?!\d)"  # 2025-06
)
_YEAR_LAST = re.compile(
    rf"(?<![\d./-])(?P<first>{_DAY})(?P<mark>[-/.])(?P<second>{_DAY})(?P=mark)(?P<year>{_YEAR}|\d\d)(?![./-]?\d)"
)

_NUMBER = re.compile(r"(?<!\d)\d++(?:[.,'’]\d++)++")
_DOTTED = re.compile(r"(?<![\d.])\d++(?:\.\d++)++")
_GROUPED = re.compile(r"([1-9]\d{0,2}([.,'’ \u00a0\u202f])(?:\d{2,3}\2)*\d{3})(?:(?!\2)[.,](\d+))?")
_DECIMAL = re.compile(r"(\d+)[.,](\d\d?)")
_SPACED_AMOUNT = re.compile(r"(?<![\w.,:])\d{1,3}(?:[ \u00a0\u202f]\d{3})++[.,]\d\d(?![.,]?\d)")
_GROUP = r"(?:[A-Z]{0,4}\d[0-9A-Z]{0,7}|[A-Z]{2,4})(?!\w|[:.,]\d)"
_SPACED_CODE = re.compile(rf"(?<![\w.,:-]){_GROUP}(?:\)?[ \u00a0\u202f\u2011-]\(?{_GROUP})++")
_SPACED_DIGITS = re.compile(r"(?<![0-9A-Z])\d++(?:[ \u00a0\u202f\u2011()-]++\d++)++(?![A-Z])")
_LABEL = re.compile(r"[A-Z]+\W+")
_SEPARATORS = re.compile(r"\W")

# Text that has none of these has no term that depends on what lies past a space. It is in the quick syntax of RE2.
SPANNING_HINT = (
    rf"(?i:\d\D{{0,6}}\b(?:{_MONTH})\b|\b(?:{_MONTH})\W\W?(?:de )?\d)"
    r"|\d[A-Z]*\)?[ \x{a0}\x{202f}]\(?(?:\d|[A-Z]{2}|[A-Z]\d)|[A-Z]{2}[ \x{a0}\x{202f}]\(?[A-Z]*\d"
    r"|\d ?[月월]|[\x0e\x0f\x1b]|#033|\^\["
    rf"|{UNSEEN_MARK}|{NAME_HINT}"
)


def numbers_in(piece: str) -> Iterator[Form]:
    """Yield the dates, amounts and dotted numbers that are written without a space.

    Each comes in a standard spelling. A query asks for one whose role is "number". A "broad" one only lets the text
    be found by less.
    """
    yield from dates_in(piece)
    amounts = [form for number in _NUMBER.finditer(piece) for form in _amount(number)]
    yield from amounts
    for number in _DOTTED.finditer(piece):
        if any(amount.start < number.start() < amount.end for amount in amounts):  # 1,250.00 is not 250.00.
            continue
        form = Form(number[0], *number.span(), "number")
        if form not in amounts:
            yield form
        inner_parts = list(re.finditer(r"\.\d+", number[0]))[:-1]
        for last in inner_parts[:6]:  # 3.11.7 is also found as 3.11.
            yield Form(number[0][: last.end()], number.start(), number.start() + last.end(), "broad")


def dates_in(piece: str) -> Iterator[Form]:
    """Yield the dates that are written in digits. 03/04/2025 is taken both ways.

    Each comes in a standard spelling, such as 2025-06-15, so that a search finds it however it was written.
    """
    for date in _YEAR_FIRST.finditer(piece):
        month = date["month"] or date["joined_month"] or date["month_alone"]
        yield from _date(date, date["year"], int(month), date["day"] or date["joined_day"], "number")
    for date in _YEAR_LAST.finditer(piece):
        has_whole_year = len(date["year"]) == 4
        if has_whole_year or date["mark"] == "/" or len(date[0]) == len("15.06.25"):  # 3.1.17 is a version.
            year = date["year"] if has_whole_year else f"20{date['year']}"
            for day, month in dict.fromkeys([(date["first"], date["second"]), (date["second"], date["first"])]):
                yield from _date(date, year, int(month), day, "number")


def spanning_forms(text: str) -> Iterator[Form]:
    """Yield the forms that reach past a space, such as 15 June 2025, 1 250,00, YD17 KXR and 0113 496 0721.

    A form is a standard spelling under which a stretch of the text is indexed. These are dates, amounts, and
    reference or phone numbers that are written in groups.
    """
    for date in _WRITTEN_DATE.finditer(text):
        day = date["day"] or date["after"]
        if day or date["year"]:
            yield from _date(date, date["year"], _MONTHS.get(fold(date["month"]), 0), day, "whole")
    if not text.isascii():
        for date in _EAST_ASIAN_DATE.finditer(text):
            year, month, day = date.groups()
            yield from _date(date, year, int(month), day, "whole")
    for amount in _SPACED_AMOUNT.finditer(text):
        yield from _amount(amount)
    for code in _SPACED_CODE.finditer(text):
        yield from _spaced_code(text, code)


def _spaced_code(text: str, code: re.Match[str]) -> Iterator[Form]:
    """Yield the searchable spellings of a reference or phone number that is written in groups, as "DE89 3704 0044" is.

    All of the match, its runs of digits, and what follows a leading label are each joined up without separators. One
    counts if it had a space, has a digit and is 6 to 34 characters long. One that may be a phone number also gives
    its shorter forms.
    """
    spans = {code.span(), *(digits.span() for digits in _SPACED_DIGITS.finditer(text, *code.span()))}
    if label := _LABEL.match(text, *code.span()):  # IBAN is the label of IBAN DE89 3704.
        spans.add((label.end(), code.end()))
    for start, end in sorted(spans):
        written = text[start:end]
        joined = _SEPARATORS.sub("", written)
        if 6 <= len(joined) <= 34 and not joined.isalpha() and len(written.split()) > 1:
            yield Form(joined, start, end, "whole")
            if joined.isdigit() and len(joined) <= 15:
                yield from _shorter_numbers(text, start, end)


def _shorter_numbers(text: str, start: int, end: int) -> Iterator[Form]:
    """Yield a phone number without its country or area, and with a 0 in place of its country.

    For example, "+44 113 496 0721" gives 1134960721, 01134960721 and 4960721. Their role is "broad": they let the
    text be found, but a query doesn't ask for them.
    """
    for group in list(re.finditer(r"\d+", text[start:end]))[1:3]:
        written = text[start + group.start() : end]
        rest = _SEPARATORS.sub("", written)
        if len(rest) >= 7 and len(written.split()) > 1:
            yield Form(rest, start + group.start(), end, "broad")
            if text[start - 1 : start] == "+" and group.start() <= 5:
                yield Form(f"0{rest}", start, end, "broad")


def _amount(number: re.Match[str]) -> Iterator[Form]:
    """Yield an amount as 1250.00, whichever marks it has for thousands and for decimals.

    Also yield its units alone, if it has thousands or ends in .00. They are "broad" if cents were dropped, which
    means that they let the text be found but that a query doesn't ask for them. Yield nothing if the match is no
    amount.
    """
    if grouped := _GROUPED.fullmatch(number[0]):
        grouped_units, thousands_mark, cents = grouped.groups()
        units = grouped_units.replace(thousands_mark, "")
    elif decimal := _DECIMAL.fullmatch(number[0]):
        units, cents = decimal.groups()
    else:
        return
    if cents:
        yield Form(f"{units}.{cents}", *number.span(), "number")
    if grouped or cents == "00":
        yield Form(units, *number.span(), "number" if cents in (None, "00") else "broad")
    if cents and len(units) > 1 and re.fullmatch("[1-9]0", cents):  # A spreadsheet drops the last zero.
        yield Form(f"{units}.{cents[0]}", *number.span(), "number")


def _date(found: re.Match[str], year: str | None, month: int, day: str | None, role: Role) -> Iterator[Form]:
    """Yield a date as 2025-06-15, and as 2025-06 and --06-15, by which it is also found.

    Yield only the forms whose parts are known, and none if the month or the day is impossible. The fullest form gets
    `role`. The others are "broad", so that a query for a whole date doesn't ask for them.
    """
    if not (1 <= month <= 12 and 1 <= int(day or 1) <= 31):
        return
    if year and day:
        yield Form(f"{year}-{month:02}-{int(day):02}", *found.span(), role)
        role = "broad"
    if year:
        yield Form(f"{year}-{month:02}", *found.span(), role)
    if day:
        yield Form(f"--{month:02}-{int(day):02}", *found.span(), role)
