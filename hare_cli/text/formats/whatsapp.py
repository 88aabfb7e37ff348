"""Finds the messages in a chat that WhatsApp has exported, from iOS or Android. Its text is searched as it is.

[3/14/26, 7:42:10 PM] Odile Farrant: I left the spare key
14.03.26, 19:48 - Ines Thackway: Wer hat die Mappen?

WhatsApp's exports from iOS and Android are searched as they are written. The order of day, month and year is the one
that fits the whole chat best: with no impossible dates, in order, and with the shortest silences. If that doesn't tell,
the day comes first, unless dates have slashes and times have AM or PM. The export names no time zone, so this machine's
is used. A chat with one sender, or with no comma in its brackets, is told from a log by its senders' names, unless
"WhatsApp" is in its path. Thai years are read. In other calendars, messages have their file's date.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from functools import lru_cache
from itertools import pairwise

from .results import Layout, ReadLines, Sent, Within

_MARKS = "\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069\ufeff"  # These set the direction of writing, and are invisible.
_SPACE = "[ \u00a0\u202f]"
_JOINT = rf"[{_MARKS}]?[./-]{_SPACE}?"
_STAMP = re.compile(
    rf"""^[{_MARKS}]*(?P<bracket>\[)?[{_MARKS}]*
    (?P<date>\d{{1,4}}{_JOINT}\d\d?{_JOINT}\d{{1,4}})
    (?P<before>[^\d\n\[\]]{{1,16}})
    (?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d))?
    (?P<after>[^\d\n\[\]:-]{{0,20}}?)
    (?(bracket)\]|(?:{_SPACE}[-–]|:)){_SPACE}
    (?:(?P<sender>[^:\n]{{1,80}}):(?=\s|$))?""",
    re.MULTILINE | re.VERBOSE,
)
_INVISIBLE = re.compile(f"[{_MARKS}]")
_NAMED = re.compile(r"whatsapp|(?:\A|/)_chat[^/]*\Z", re.IGNORECASE).search
_OF_A_PROGRAM = re.compile(
    r"(?i:\b(?:trace|debug|info|notice|warn|warning|error|fatal|critical)\b)|[\[=/]|\w\.\w"
).search
_PART_OF_A_SYSTEM = re.compile(
    r"(?i)\b(?:server|client|system|service|backup|status|job|task|worker|scheduler|database|main|kernel|cron|log|app"
    r"|build|test|update|sync|process|thread|event|alert|sensor|start(?:ed)?|stop(?:ped)?|success|failed|result|note)\b"
).search
_NAME = re.compile(r"~?\s?(?P<words>[^\0-@[-`{-\x7f][^\d_(){}<>#@]*)|\+\d[\d\s()-]{6,}").fullmatch
_ISO_DATE = re.compile(r"\d{4}-").match
# Android writes no sender before a notice, but a group's new name in one may have a colon.
_NOTICE = re.compile(r'["“„«]').search

# The words for the parts of a day, without their dots and spaces. Those for the night lie on both sides of midnight.
_MORNING = re.compile(
    r"am|vorm|vormittags|morgens|morning|fm|dop|öö|πμ|дп|ص|قظ|上午|凌晨|清晨|早上|午前|오전|manhã|madrugada|mañana|pg|sa"
)
_AFTERNOON = re.compile(
    r"pm|nachm|abends|afternoon|evening|em|odp|ös|μμ|пп|م|بظ|下午|晚上|傍晚|午後|오후|tarde|ptg|ch|nachmittags|शाम|दोपहर"
)
_MIDDAY = re.compile(r"mittags|noon|中午")
_NIGHT = re.compile(r"nachts|night|noite|noche|रात")
_PHRASE = re.compile(r"\b(?:in the|at|da|de la|um|à|às|a las|alle|om|kl|klo|г|ч)\b|[\s.,،]")

_ENOUGH_DAYS = 60
_ENOUGH_MISFITS = 5  # dates that one order makes impossible. Fewer may have been pasted from elsewhere.
_BUDDHIST_ERA = 543  # Thai phones count years from this many before ours.
_YEARS = range(2000, 2057)


def is_a_chat(path: str, head: str) -> bool:
    """Say whether the start of a text is that of an exported chat. A log can look much the same."""
    first = _STAMP.match(head.lstrip())
    if not first:
        return False
    senders = {stamp["sender"] for stamp in _STAMP.finditer(head) if stamp["sender"]}
    if _INVISIBLE.search(head) or "end-to-end encrypt" in head:
        return True
    if not senders or 2 * len(list(filter(_OF_A_PROGRAM, senders))) >= len(senders):
        return False
    is_in_the_usual_form = "," in first["before"] if first["bracket"] else not first["second"]
    if _NAMED(path) or (is_in_the_usual_form and len(senders) > 1):
        return True
    # Only the names can tell now. In a form that logs have too, one of them must be more than a single English word.
    people = list(filter(_may_be_a_person, senders))
    if 2 * len(people) <= len(senders):
        return False
    is_iso = bool(_ISO_DATE(first["date"]))
    if first["second"] and not is_in_the_usual_form and (is_iso or not first["bracket"]):
        return False
    is_like_a_log = is_iso or (bool(first["second"]) and not is_in_the_usual_form)
    return not is_like_a_log or any(" " in sender or not sender.isascii() for sender in people)


def _may_be_a_person(sender: str) -> bool:
    """Say whether a sender is a phone number or is written as a name is, and isn't what programs call their parts."""
    name = _NAME(sender)
    if not name or _PART_OF_A_SYSTEM(sender) or _OF_A_PROGRAM(sender):
        return False
    words = name["words"] or ""
    return not words[:1].islower() and not words.isupper() and len(words.split()) <= 4


def layout_of(pieces: Iterable[str]) -> Layout:
    """Decide the order of day, month and year, from as much of the chat as it takes.

    The best order makes the fewest dates impossible, then puts the fewest before the one above, and then leaves the
    shortest silences. If those don't tell, the month comes first where dates have slashes and times have AM or PM.
    """
    days: list[str] = []
    is_american = False
    for piece in pieces:
        for stamp in _STAMP.finditer(piece):
            if not days:
                is_american = "/" in stamp["date"] and stamp["after"].strip() in ("AM", "PM")
            if not days or days[-1] != stamp["date"]:
                days.append(stamp["date"])
        if len(days) >= _ENOUGH_DAYS and max(_misfit(days, order)[0] for order in ("dmy", "mdy")) >= _ENOUGH_MISFITS:
            break
    orders = ["mdy", "dmy", "ymd"] if is_american else ["dmy", "mdy", "ymd"]
    if days and "." in days[0]:  # No country that writes dots puts the month first.
        orders.remove("mdy")
    return Layout(date_order=min(orders, key=lambda order: _misfit(days, order)))


def _misfit(days: Sequence[str], order: str) -> tuple[int, int, int]:
    """Return how many dates are impossible in this order, how many go backwards, and the days between them all."""
    possible = [day for written in days if (day := _day_of(written, order))]
    steps = [(later - earlier).days for earlier, later in pairwise(possible)]
    return len(days) - len(possible), len([step for step in steps if step < 0]), sum(map(abs, steps))


def lines(text: str, within: Within) -> ReadLines:
    return ReadLines(text, reshaped=True)  # Until a line has ended, it isn't known whose it is.


def sent_in(text: str, layout: Layout) -> Iterator[Sent]:
    """Yield the start of each message. Its time is that of the phone's clock, whose zone isn't written."""
    for stamp in _STAMP.finditer(text):
        sender = " ".join(_INVISIBLE.sub("", stamp["sender"] or "").split()).removeprefix("~").strip()
        if not stamp["bracket"] and _NOTICE(sender):
            sender = ""
        end = stamp.start("sender") if stamp["sender"] else stamp.end()
        yield Sent(stamp.start(), end - stamp.start(), sender, _time_of(stamp, layout.date_order))


def _time_of(stamp: re.Match[str], order: str) -> str:
    day = _day_of(stamp["date"], order)
    if day is None:
        return ""
    hour = _hour_of(int(stamp["hour"]), f"{stamp['before']} {stamp['after']}")
    try:
        return str(datetime(day.year, day.month, day.day, hour, int(stamp["minute"]), int(stamp["second"] or 0)))
    except ValueError:
        return ""


@lru_cache(maxsize=20_000)
def _day_of(written: str, order: str) -> date | None:
    numbers = dict(zip(order, map(int, re.findall(r"\d+", written)), strict=True))
    year = numbers["y"]
    meant = (year, year + 2000, year - _BUDDHIST_ERA, year + 2500 - _BUDDHIST_ERA)
    try:
        return date(next((each for each in meant if each in _YEARS), 0), numbers["m"], numbers["d"])
    except ValueError:
        return None


@lru_cache(maxsize=1000)
def _hour_of(hour: int, words: str) -> int:
    """Return the hour of 24 that is meant by one with these words around it."""
    part = _PHRASE.sub("", _INVISIBLE.sub("", words).lower())
    if hour > 12:
        return hour
    if _MORNING.fullmatch(part):
        return hour % 12
    if _AFTERNOON.fullmatch(part):
        return hour % 12 + 12
    if _MIDDAY.fullmatch(part):
        return hour + 12 if hour < 6 else hour
    if _NIGHT.fullmatch(part):
        return hour + 12 if 6 <= hour < 12 else hour % 12
    return hour
