"""The people in messages' envelopes, and which of them is the user."""

import email.utils
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from hare_cli.store.items import IndexedItem

_FEWEST_MESSAGES = 2
_OF_THE_USER = 0.2  # An address that this share of all messages are sent to is one of the user's.


@lru_cache(maxsize=50_000)
def people_in(header: str) -> tuple[str, ...]:
    """Split a header such as To into its people, each written as "Name <address>" or as whichever of those it has."""
    if "," not in header:
        return (header,) if header else ()
    people = []
    loose: list[str] = []  # the parts of "Lee, Anna <anna@example.org>" that come before its address
    for name, address in email.utils.getaddresses(header.split(",") if '"' not in header else [header]):
        if "@" in address:
            people.append(f"{' '.join(filter(None, (*loose, name)))} <{address}>".strip())
            loose = []
        else:
            loose.append(name or address)
    return tuple(filter(None, (*people, *loose))) or (header,)


def senders_of(item: IndexedItem) -> tuple[str, ...]:
    return (item.mail.sender,) if item.mail and item.mail.sender else ()


def recipients_of(item: IndexedItem) -> tuple[str, ...]:
    return people_in(item.mail.recipients) if item.mail else ()


@lru_cache(maxsize=50_000)
def address_of(person: str) -> str:
    """Return a person's address in lower case, or the name if there is no address."""
    address = re.sub(r"\(.*\)", "", person).rpartition("<")[2].rstrip("> ").strip().lower()
    return re.sub(r"^(\S+) at (\S+\.\S+)$", r"\1@\2", address)  # Archives of mailing lists hide addresses so.


def name_of(person: str) -> str:
    """Return a person's name, from "Name <address>" or "address (Name)". It is empty if there is only an address."""
    in_brackets = re.fullmatch(r"[^<]*(?:@| at )\S+ \((.*)\)", person.strip())
    name = in_brackets[1] if in_brackets else person.partition("<")[0]
    return "" if "@" in name else name.strip(' "')


def addresses_of_the_user(items: Iterable[IndexedItem]) -> frozenset[str]:
    """Guess the user's addresses: the one that is on the most messages, and any that a good share are sent to."""
    received = Counter[str]()
    sent = Counter[str]()
    messages = 0
    for item in items:
        if item.is_a_message:
            messages += 1
            received.update(set(map(address_of, recipients_of(item))))
            sent.update(map(address_of, senders_of(item)))
    if messages < _FEWEST_MESSAGES:
        return frozenset(received)
    on_the_most = [address for address, _ in (received + sent).most_common(1)]
    most_received = max(received.values(), default=0)
    others = [
        address
        for address, count in received.items()
        if count >= _OF_THE_USER * messages and count >= most_received / 2 and count > 2 * sent[address]
    ]
    return frozenset([*on_the_most, *others])
