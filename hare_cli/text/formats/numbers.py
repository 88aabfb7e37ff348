"""Reads the tables of Apple's Numbers with xberg, and writes their rows as those of any other spreadsheet."""

from collections.abc import Iterator

from hare_cli.files.skip import Skip

from .legacy import extracted, nodes_of, rows_of
from .package import Package
from .results import Given, Part, Place
from .sheets import table_of

_MIDNIGHT = "T00:00:00Z"  # xberg gives this time to a date that has none.
_SHEET_LEVEL = 1  # xberg gives a sheet's name as a heading of this level, and a table's name as one below it.


def parts(data: bytes, given: Given) -> Iterator[Part]:
    """Yield each table and loose text of a Numbers file with its sheet. Raise Skip if the file is locked or too old."""
    package = Package(data)
    if ".iwph" in package or ".iwpv2" in package:
        raise Skip("encrypted", "it needs a password")
    if not any(name.endswith(".iwa") for name in package.names()):  # xberg would give the markup of an older file.
        raise Skip("binary", "hsearch doesn't read this older kind of .numbers file")
    number = 0
    sheet = ""
    table = ""
    for node in nodes_of(extracted(data, "numbers")):
        if node["node_type"] == "heading" and node["level"] == _SHEET_LEVEL:
            number += 1
            sheet = node["text"]
            table = ""
        elif node["node_type"] == "heading":
            table = node["text"]
        elif "grid" in node:
            rows = ([cell.removesuffix(_MIDNIGHT) for cell in row] for row in rows_of(node))
            text, title = table_of(rows, given.masked)
            headings = tuple(dict.fromkeys(filter(None, (sheet, table, title))))
            yield Part(text, Place(page=number, sheet=sheet, headings=headings, in_table=True))
        elif node.get("text"):
            yield Part(node["text"], Place(page=number, sheet=sheet))
