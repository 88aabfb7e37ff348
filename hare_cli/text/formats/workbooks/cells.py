"""Defines a sheet's cells, and writes a number so that it is found both as it is shown and as it is stored."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_LONE_NUMBER = re.compile(r"\D*(\d+(?:,\d{3})*(?:\.\d+)?)\D*").fullmatch

Cells = dict[int, str]  # A row has only its filled cells, by their columns, from left to right.


class Row(NamedTuple):
    number: int
    cells: Cells


class Sheet(NamedTuple):
    name: str
    rows: Iterable[Row]  # from the top down. They must be taken before the next sheet is.
    notes: list[str]  # the lines of its comments and text boxes


class Figure(str):
    """The text of a cell that holds a number, a date or a time, whatever words its format adds."""

    __slots__ = ()


class FigureWithValue(Figure):
    """A figure that is followed by its stored value, as in "4.35% (0.0435)"."""

    __slots__ = ()


def figure(shown: str, stored: str) -> Figure:
    """Write a cell as it is shown. Add its stored value, unless a search for that finds the cell anyway."""
    shown = " ".join(shown.split())
    if not shown.strip("#"):  # Its format hides it, or its column was too narrow.
        return Figure(stored)
    if _is_found_by(stored, shown):
        return Figure(shown)
    return FigureWithValue(f"{shown} ({stored})")


def shown_in(cell: str) -> str:
    """Return a cell's text without any stored value that follows it."""
    return cell.rpartition(" (")[0] if isinstance(cell, FigureWithValue) else cell


def stored_in(cell: FigureWithValue) -> str:
    return cell.rpartition(" (")[2].removesuffix(")")


def plain_number(value: float) -> str:
    """Write a number with Excel's precision, in which 0.1 + 0.2 is 0.3."""
    return f"{value + 0.0:.15g}"  # The addition turns -0 into 0.


def _is_found_by(stored: str, shown: str) -> bool:
    """Say whether the two differ only in ways that a search overlooks, as words/figures.py has them."""
    if stored == shown:
        return True
    if ":" in stored:
        return stored.removesuffix(":00") in (shown, f"0{shown}") or stored == f"0{shown}"
    number = _LONE_NUMBER(shown)
    if not number:
        return False
    shows_minus = any(sign in shown[: number.start(1)] for sign in "-−")
    if stored.startswith("-") and not shows_minus:  # Its format has brackets or a colour in place of the sign.
        return False
    digits = number[1].replace(",", "")
    stored = stored.removeprefix("-")
    if "." not in stored:
        return digits in (stored, f"{stored}.00")
    has_tens_and_tenths = len(stored) > 3 and stored[-2] == "."
    return digits == stored or (has_tens_and_tenths and digits == f"{stored}0")
