"""Reads one vCard, of version 2.1, 3 or 4, as an address book would show it."""

import re
from collections.abc import Iterator

from .content_lines import Properties, Property
from .entry_times import day_in_words, moment_of, seconds_of
from .headings import Divider
from .mail import MOST_TAGS
from .results import Envelope, Given, Member, Part, Place

# Any other property is labelled by its own name, without the prefix of the program that made it up.
_LABELS = {
    "N": "Name",
    "FN": "Name",
    "TEL": "Phone",
    "ADR": "Address",
    "LABEL": "Address",
    "ORG": "Organisation",
    "TITLE": "Job title",
    "BDAY": "Birthday",
    "URL": "Web page",
    "IMPP": "Chat",
    "IMADDRESS": "Chat",
    "SOCIALPROFILE": "Profile",
    "ABDATE": "Date",
    "ABRELATEDNAMES": "Related",
    "TZ": "Time zone",
    "LANG": "Language",
    "GEO": "Position",
    "ANDROID-CUSTOM": "Other",
}
_PREFIX = re.compile(r"\AX-(?:MS-|EVOLUTION-|KADDRESSBOOK-X-|MOZILLA-)?")
# These hold pictures, sounds and keys, or what only programs read.
_UNSHOWN = re.compile(
    r"BEGIN|END|VERSION|PRODID|REV|UID|PHOTO|LOGO|SOUND|KEY|CLASS|MAILER|PROFILE|NAME|SOURCE|KIND|XML|ATTACH"
    r"|CLIENTPIDMAP|SORT-STRING|X-(?:AB(?:LABEL|ADR|UID|SHOWAS)|MS-OL-.*|MS-CARDPICTURE|MOZILLA-HTML|IMAGE.*"
    r"|APPLE-.*|ADDRESSBOOKSERVER-.*|ADDRESSING-GRAMMAR|SHARED-PHOTO-.*|COUCHDB-.*|EVOLUTION-(?:FILE-AS|WEBDAV.*))"
)
# Programs make up properties for their records' ids. A person's own, as in X-SKYPE-ID:ann, is kept.
_NAME_OF_AN_ID = re.compile(r"X-(?:ID|(?:.*-)?(?:[UGL]?UID|ETAG|(?:RECORD|CONTACT|SYNC|LIST)-?ID))")
_RANDOM_ID = re.compile(r"(?i)(?:urn:uuid:)?\W?(?=[\d-]*[a-f])[\da-f]{8}(?:-?[\da-f]{4}){2,}[\da-f]*(?:[.:]\w+)?\W?")
_ENCODED_NAME = re.compile(r"X-FCENCODED-((?:[\dA-F]{2})+)")  # FullContact writes a label in hexadecimal.
_SILENT_TYPES = {"", "pref", "voice", "internet", "postal", "parcel", "dom", "intl"}
_APPLES_LABEL = re.compile(r"_\$!<(.*)>!\$_")  # one of its own, such as _$!<HomePage>!$_
_NO_YEAR = re.compile(r"(?:--|1604-?)(\d\d)-?(\d\d)")  # Apple writes 1604 for a year that isn't known.
_LEAP_YEAR = 2000
_LONGEST_NAME = 500


def parts(data: bytes, given: Given) -> Iterator[Part | Member]:
    """Yield a contact's name and then a line for each of its fields, followed by any files attached to it."""
    card = Properties(data, given.charset)
    name = _name_of(card)
    labels = {label.group: label.text for label in card.all("X-ABLABEL") if label.group}
    lines = [name]
    said = _words_in(" ".join([name, *map(_value_of, card.all("ADR"))]))
    for field in card.in_order:
        if _is_for_programs(field):
            continue
        value = _value_of(field)
        # A card often gives its name and its addresses in two forms.
        is_a_repeat = field.name in ("N", "FN", "LABEL") and _words_in(value) <= said
        if value and not is_a_repeat:
            lines.append(f"{_label_of(field, labels.get(field.group, ''))}: {value}")

    changed = moment_of(card.text("REV"))
    subject = name if len(name) <= _LONGEST_NAME else ""
    envelope = Envelope(subject, date=seconds_of(changed) if changed else None, tags=card.categories()[:MOST_TAGS])
    place = Place(format="contact", extension="vcf", mail=envelope)
    yield from Divider(name).parts("\n".join(dict.fromkeys(lines)), place=place)
    yield from card.attachments()


def _is_for_programs(field: Property) -> bool:
    if _UNSHOWN.fullmatch(field.name) or _NAME_OF_AN_ID.fullmatch(field.name):
        return True
    may_be_an_id = field.name.startswith("X-") or field.name in ("MEMBER", "RELATED")
    return may_be_an_id and (field.is_base64 or bool(_RANDOM_ID.fullmatch(field.text)))


def _name_of(card: Properties) -> str:
    """Return what an address book would list the card under."""
    values = (_value_of(field) for name in ("FN", "N", "ORG", "NICKNAME", "EMAIL", "TEL") for field in card.all(name))
    return " ".join(next(filter(None, values), "").split())


def _words_in(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text.lower()))


def _label_of(field: Property, own_label: str) -> str:
    """Name a field, with its types or the label that its owner chose, as in "Phone (work, fax)"."""
    name = _PREFIX.sub("", field.name)
    label = _LABELS.get(name) or name.replace("-", " ").capitalize()
    if encoded := _ENCODED_NAME.fullmatch(field.name):
        label = bytes.fromhex(encoded[1]).decode(errors="replace").rpartition(":")[2]
    if apples := _APPLES_LABEL.fullmatch(own_label):
        own_label = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", apples[1]).lower()
    types = f"{field.parameters.get('TYPE', '')},{field.parameters.get('X-SERVICE-TYPE', '')}".lower().split(",")
    named = ["mobile" if kind == "cell" else kind.removeprefix("x-") for kind in types if kind not in _SILENT_TYPES]
    kinds = own_label or ", ".join(dict.fromkeys(named))
    if kinds and label in ("Other", "Date", "Related"):
        return kinds[0].upper() + kinds[1:]
    return f"{label} ({kinds})" if kinds else label


def _value_of(field: Property) -> str:
    if field.name == "N":
        family, given, middle, prefix, suffix = (*field.pieces(";"), "", "", "", "", "")[:5]
        return " ".join(f"{prefix} {given} {middle} {family} {suffix}".replace(",", " ").split())
    if field.name in ("ADR", "LABEL", "ORG", "CATEGORIES", "NICKNAME"):
        pieces = field.pieces("," if field.name in ("CATEGORIES", "NICKNAME") else ";")
        lines = "\n".join(pieces).strip() or field.parameters.get("LABEL", "")
        return ", ".join(filter(None, (line.strip(" ,") for line in lines.splitlines())))
    if field.name == "X-ANDROID-CUSTOM":  # Its first piece is a kind of record, and a lone number is a code.
        return ", ".join(_day(piece) for piece in field.pieces(";")[1:] if piece and not piece.isdigit())
    if field.name in ("TEL", "EMAIL", "MEMBER"):
        return re.sub(r"(?i)\A(?:tel|mailto):", "", field.text)
    return _day(field.text) if field.name.endswith(("BDAY", "ANNIVERSARY", "DATE")) else field.text


def _day(text: str) -> str:
    """Say a date in words, with or without its year. Any other text stays as it is."""
    without_year = _NO_YEAR.fullmatch(text)
    day = moment_of(f"{_LEAP_YEAR}{without_year[1]}{without_year[2]}" if without_year else text)
    if not day:
        return text
    return f"{day.day} {day:%B}" if without_year else day_in_words(day)
