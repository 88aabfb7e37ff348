"""Defines what an iWork document holds, whichever program and generation wrote it, and lays that out as text."""

import datetime
import re
from collections.abc import Iterable
from typing import NamedTuple

from hare_cli.files.skip import Skip

from ..secrets.labels import is_a_secrets_name
from .flow import CELL, LINE, PARAGRAPH, SPACE, Flow
from .results import Member, refused_member
from .workbooks.cells import Figure, plain_number

_EPOCH = datetime.datetime(2001, 1, 1)
_HEADING_STYLE = re.compile(r"(?i)(?:\A|paragraphstyle-)(?:(?P<title>title)|heading(?: red| (?P<level>[1-9]))?)\Z")


class Paragraph(NamedTuple):
    text: str
    level: int | None = None  # as a heading; 0 for the document's title


class Table(NamedTuple):
    name: str
    rows: list[list[str]]
    is_whole: bool = True  # False if some of its cells couldn't be read


Item = Paragraph | Table


class Canvas(NamedTuple):
    """A slide, a sheet, or the whole of a Pages document."""

    name: str  # a slide's title, or a sheet's name
    items: list[Item]


def unread_tables(canvases: list[Canvas]) -> list[Member]:
    """Return a member to count as damaged for each table that wasn't all read. Raise Skip if nothing else was."""
    items = [item for canvas in canvases for item in canvas.items]
    tables = [item for item in items if isinstance(item, Table)]
    numbers = [number for number, table in enumerate(tables, 1) if not table.is_whole]
    has_text = any(any(map(any, item.rows)) if isinstance(item, Table) else item.text.strip() for item in items)
    if numbers and not has_text:
        raise Skip("damaged", "its tables are incomplete, or in a form that hsearch doesn't know")
    skip = Skip("damaged", "some of its cells are missing, or in a form that hsearch doesn't know")
    return [refused_member(f"table {number}", skip) for number in numbers]


def level_of_style(name: str) -> int | None:
    """Return the level of the heading that a paragraph style of this name makes, or None if it makes none."""
    found = _HEADING_STYLE.search(name)
    if not found:
        return None
    return 0 if found["title"] else int(found["level"] or 1)


def number_text(value: float) -> str:
    return Figure(plain_number(value))


def date_text(seconds: float) -> str:
    """Write a date that is counted as Apple counts them. One at midnight is written without its time."""
    try:
        moment = _EPOCH + datetime.timedelta(seconds=seconds)
    except (OverflowError, ValueError):
        return ""
    return Figure(moment.isoformat(" ", "seconds").removesuffix(" 00:00:00"))


def duration_text(seconds: float) -> str:
    sign = "-" if seconds < 0 else ""
    return Figure(sign + str(datetime.timedelta(seconds=round(abs(seconds)))))


def flow_of(items: Iterable[Item], masked: bool, gap: str = PARAGRAPH) -> Flow:
    """Lay out paragraphs, with `gap` between them, and tables. If `masked`, a table's column of secrets is hidden."""
    flow = Flow(masked)
    for item in items:
        if isinstance(item, Table):
            _write_table(flow, item)
        elif item.text.strip():
            flow.open_heading()
            flow.write(item.text.strip())
            if item.level is not None:
                flow.close_heading(item.level)
            flow.leave(gap)
    return flow


def _write_table(flow: Flow, table: Table) -> None:
    """Write a line for each row. An empty cell keeps its bar, unless its column or the rest of its row is empty."""
    used = {column for row in table.rows for column, cell in enumerate(row) if cell}
    flow.leave(PARAGRAPH)
    flow.grid.open_table()
    for row in table.rows:
        filled = [column for column, cell in enumerate(row) if cell]
        # A secret is masked only if it comes straight after its label.
        has_a_label = any(is_a_secrets_name(row[column]) for column in filled)
        for column, cell in enumerate(row[: max(filled, default=-1) + 1]):
            if not cell and column in used and not has_a_label:
                flow.write(CELL.strip())
                flow.leave(SPACE)
            flow.grid.open_cell()
            if cell:
                flow.write(cell)
                flow.leave(CELL)
            flow.grid.close_cell()
        flow.grid.close_row()
        flow.leave(LINE)
    flow.grid.close_table()
    flow.leave(PARAGRAPH)
