"""The numbers of payment cards, known by their issuer, their length and their check digit."""

import re
from collections.abc import Iterator

from hare_cli.types import Span

HINT = r"(?:^|[^\d])[2-6]\d{3}[ .-]{0,2}\d{4}[ .-]{0,2}\d\d[ .-]{0,2}\d\d[ .-]{0,2}\d"
_NUMBER = re.compile(
    r"(?<![A-Za-z0-9_])(?<![\d][.,/-])(?<!\d{4} )"
    r"(?:[2-6]\d{12,18}+|[2-6]\d{3}(?P<gap> {1,2}|[.-])(?:\d{6}(?P=gap)\d{4,5}|\d{4}(?P=gap)\d{4}(?P=gap)\d{4}))"
    r"(?![A-Za-z0-9_]|[.-]\d)"
)
_LAST_GROUP = re.compile(r" \d{3}(?![\w/])")
# Each issuer's first digits, and the lengths of its numbers.
_ISSUERS = [
    (re.compile("4"), (13, 16, 19)),  # Visa
    (re.compile("5[1-5]|222[1-9]|22[3-9]|2[3-6]|27[01]|2720|220[0-4]"), (16,)),  # Mastercard and Mir
    (re.compile("3[47]"), (15,)),  # American Express
    (re.compile("30[0-5]|3[689]"), (14, 16)),  # Diners Club
    (re.compile("35(2[89]|[3-8])"), (16,)),  # JCB
    (re.compile("60|64[4-9]|65|62|5018|5020|5038|5893|6304|6759|676[1-3]"), (16, 19)),  # Discover, UnionPay and others
]
_OF_CARDS = re.compile(
    r"(?i)card|visa|amex|american express|maestro|discover|diners|jcb|unionpay|debit|credit|payment|paid|charge|cv[vc]"
    r"|(?<![a-z])(?:cc|ccn|pan|exp|pay)(?![a-z])|karte|carte|tarjeta|cartão|carta|kaart|карт|卡|カード"
)
_NAMED_OTHERWISE = re.compile(
    r"(?i)(?:(?<![a-z])(?:id|ts|no|ref|imei|isbn|ean|seq|txn?)|(?-i:[a-z]I[Dd])|order|invoice|tracking"
    r"|parcel|serial|trace"
    r"|span|stamp|time|reference|transaction|ticket|offset|seed|hash|bytes|size|nonce|inode|barcode"
    r"|session|request|job)"
    r"(?:[ _]?(?:number|no|is))?\W{0,4}\Z"
)
_OF_MACHINES = re.compile(r"\d\d:\d\d:\d\d|\d{9}|\x22 \x22\Z|[=/+*(\[{_-]\s?\Z|\b(?:INFO|DEBUG|WARN|ERROR)\b")
_SECURITY_CODE = re.compile(r"(?i)[ ,;|]{1,4}(?:exp\w*\.?:? )?\d\d ?/ ?\d{2,4}[ ,;|]{1,4}(\d{3,4})(?![\w/.,:-]\d|\w)")


def find(line: str, growing: bool) -> Iterator[Span]:
    """Yield the span of each card number, and of the security code if one follows the card's expiry date."""
    for found in _NUMBER.finditer(line):
        start, end = found.span()
        # A number of 19 digits has a fifth group. It is taken in only if the first four aren't a valid number.
        last_group = _LAST_GROUP.match(line, end) if found["gap"] else None
        if last_group and not _is_valid(found[0]):
            end = last_group.end()
        if _is_valid(line[start:end]) and _is_meant_as_a_card(line, found):
            yield start, end
            code = _SECURITY_CODE.match(line, end)
            if code:
                yield code.span(1)


def _is_valid(number: str) -> bool:
    """Say whether the number has a known issuer's prefix and length, and passes the Luhn checksum."""
    digits = re.sub(r"\D", "", number)
    if not any(len(digits) in lengths and prefix.match(digits) for prefix, lengths in _ISSUERS):
        return False
    plain = sum(int(digit) for digit in digits[-1::-2])
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (plain + doubled) % 10 == 0


def _is_meant_as_a_card(line: str, number: re.Match[str]) -> bool:
    """Say whether the text around a valid card number suggests a card, and not an id or a measurement.

    The checksum alone isn't enough, because one id in ten passes it.
    """
    before = line[max(0, number.start() - 100) : number.start()]
    after = line[number.end() : number.end() + 40]
    if _OF_CARDS.search(before[-16:]) and not re.search(r"(?i)id\W*\Z", before):
        return True
    if _NAMED_OTHERWISE.search(before):
        return False
    if _OF_CARDS.search(before) or _OF_CARDS.search(after):
        return True
    # The digits are written in groups, as they are on a card.
    if number["gap"]:
        return not re.match(r" +\d{4}(?!\S)", after)  # A longer row of numbers is a table's.
    # With no other clue, a number of the usual length counts, unless the line looks like a program's output.
    return len(number[0]) in (15, 16) and not _OF_MACHINES.search(before) and not re.search(r"\d{9}", after)
