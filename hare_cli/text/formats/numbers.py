"""Reads the sheets of Apple's Numbers, and writes their tables' rows as those of any other spreadsheet."""

from collections.abc import Iterator

from .flow import LINE
from .iwork import canvases, is_one_file
from .iwork_content import Paragraph, Table, flow_of, unread_tables
from .results import Given, Member, Part, Place
from .sheets import table_of


def parts(data: bytes, given: Given) -> Iterator[Part | Member]:
    """Yield a part for each table of each sheet, and then one for the sheet's text boxes, comments and charts."""
    sheets = canvases(data)
    for number, sheet in enumerate(sheets, 1):
        page = None if is_one_file(data) else number
        for table in sheet.items:
            if isinstance(table, Table):
                text, title = table_of(iter(table.rows), given.masked)
                headings = tuple(dict.fromkeys(filter(None, (sheet.name, table.name, title))))
                yield Part(text, Place(page=page, sheet=sheet.name or None, headings=headings, in_table=True))
        loose = flow_of((item for item in sheet.items if isinstance(item, Paragraph)), given.masked, LINE)
        yield Part(loose.text, Place(page=page, sheet=sheet.name or None, headings=tuple(filter(None, [sheet.name]))))
    yield from unread_tables(sheets)
