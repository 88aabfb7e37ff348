"""The mask, and the records that the rules are made of."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec import Struct

from hare_cli.types import Span

MASK = "[masked]"

# No rule looks further than this many characters past the start of a secret to decide whether it is one.
REACH = 600


class State(Struct, frozen=True, omit_defaults=True):
    """What one rule remembers of the lines so far."""

    stage: str = ""  # Each rule names its stages.
    left: int = 0  # how many unrelated lines may come before the rule gives up
    width: int = 0  # a table's number of columns, a block's indentation, or the length of a code
    separator: str = ""  # between a table's cells
    columns: tuple[int, ...] = ()  # those of a table that hold secrets
    open_column: int | None = None  # in SQL, the column that a row had come to when its line ended
    names: tuple[str, ...] = ()  # in SQL, the columns' names so far, while their list goes on over several lines


class Carry(Struct, frozen=True):
    """All that the lines so far have opened, by the names of the rules."""

    states: tuple[tuple[str, State], ...] = ()


Followed = tuple[list[Span], State | None]  # the secrets on a line, and the state after it
Find = Callable[[str, bool], Iterable[Span]]  # takes a line, and whether its writer may yet add to it


class Rule(NamedTuple):
    """One way in which secrets are written down."""

    name: str
    hint: str  # An RE2 pattern that is cheap to look for. `find` and `opens` see only the lines that it matches.
    masks: list[str]  # Samples, in which exactly what stands between ⟦ and ⟧ must be masked.
    leaves: list[str]  # Samples, in which nothing may be masked.
    # Simpler patterns, one of which is in each line that the hint matches. With none, the hint is tried on all text.
    cues: tuple[str, ...] = ()
    find: Find | None = None
    opens: Callable[[str], State | None] | None = None  # says whether a line announces secrets on later lines
    follows: Callable[[str, State, bool], Followed] | None = None  # reads each of those later lines
    # While such a rule is open, it can't be opened again, and it may mask any part of a line however long that is.
    is_a_block: bool = False
