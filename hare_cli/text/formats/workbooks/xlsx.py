"""Reads the sheets of an .xlsx a row at a time, so that the empty space between cells costs nothing."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ..package import Element, Package, attribute, drawn_lines, lines_of_figures
from .cells import Cells, Figure, Row, Sheet
from .codes import GENERAL, CellFormat, formats_of
from .elements import each_element

_THREADED = "[Threaded comment]"  # Excel keeps a copy of each such comment, for older versions, after these words.
_ESCAPE = re.compile(r"_x(00[0-9A-Fa-f]{2})_")  # XML can't hold control characters.


def sheets_of(package: Package) -> Iterator[Sheet]:
    main = package.main_part()
    workbook = package.xml(main)
    formats = _formats_of(package, main, workbook)
    tables = package.related(main, "sharedStrings").values() or {"xl/sharedstrings.xml"} & set(package.names())
    strings = [_text_of(item) for part in tables for item in each_element(package.read(part), "si")]
    parts = package.related(main, "worksheet", "chartsheet", "dialogsheet", "xlMacrosheet", "xlIntlMacrosheet")
    for sheet in workbook.iter("{*}sheet"):
        link = attribute(sheet, "id")
        if link:  # A module of macros has none.
            part = parts[link]
            yield Sheet(sheet.get("name", ""), _rows_of(package.read(part), strings, formats), _notes_of(package, part))


def _formats_of(package: Package, main: str, workbook: Element) -> dict[str, CellFormat]:
    """Return the format of each style, by the style's number as a cell writes it."""
    is_from_1904 = any(element.get("date1904") in ("1", "true") for element in workbook.iterfind("{*}workbookPr"))
    for styles in map(package.xml, package.related(main, "styles").values()):
        defined = styles.iterfind("{*}numFmts/{*}numFmt")
        codes = {int(code.get("numFmtId", 0)): code.get("formatCode", "") for code in defined}
        numbers = [int(style.get("numFmtId", 0)) for style in styles.iterfind("{*}cellXfs/{*}xf")]
        return {str(style): format for style, format in formats_of(numbers, codes, is_from_1904).items()}
    return {}


def _text_of(item: Element) -> str:
    """Join the runs of a string, without those that only say how it is pronounced."""
    if len(item) == 1 and not len(item[0]):
        text = item[0].text or ""
    else:
        runs = (child for child in item if not child.tag.endswith("rPh"))
        text = "".join(words.text or "" for run in runs for words in run.iter("{*}t"))
    return _unescaped(text)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


def _rows_of(data: bytes, strings: list[str], formats: dict[str, CellFormat]) -> Iterator[Row]:
    number = 0
    for row in each_element(data, "row"):
        number = int(row.get("r") or number + 1)
        value_tag = row.tag.removesuffix("row") + "v"
        cells: Cells = {}
        column = 0
        for cell in row:
            reference = cell.get("r")
            column = _column_of(reference.rstrip("0123456789")) if reference else column + 1
            for child in cell:
                is_inline = child.tag != value_tag
                if is_inline and not child.tag.endswith("is"):
                    continue
                format = formats.get(cell.get("s", "0"), GENERAL)
                text = (
                    format.text(_text_of(child)) if is_inline else _written(child.text, cell.get("t"), format, strings)
                )
                if text:
                    cells[column] = text
        yield Row(number, cells)


def _written(value: str | None, kind: str | None, format: CellFormat, strings: list[str]) -> str:
    """Write a cell's value, which is of the `kind` that its attribute names."""
    if not value:
        return ""
    if kind == "s":
        return format.text(strings[int(value)])
    if kind is None or kind == "n":
        try:
            return format.number(float(value))
        except ValueError:  # Some programs give text no kind.
            return value.strip()
    if kind == "b":
        return Figure("FALSE" if value == "0" else "TRUE")
    if kind in ("d", "e"):  # These are a date as in ISO 8601, and an error such as #N/A.
        return Figure(value.removesuffix("Z").removesuffix("T00:00:00").replace("T", " ") if kind == "d" else value)
    return format.text(_unescaped(value))


@lru_cache(maxsize=1 << 14)
def _column_of(letters: str) -> int:
    """Return the number of a column such as AB."""
    number = 0
    for letter in letters[:7].upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


def _notes_of(package: Package, part: str) -> list[str]:
    """Return the lines of a sheet's comments, shapes and charts."""
    lines = []
    for comments in map(package.xml, package.related(part, "comments", "threadedComment").values()):
        for element in comments.iter("{*}text"):
            comment = "".join(element.itertext())
            if not comment.startswith(_THREADED):
                lines.append(comment)
    return lines + drawings_of(package, part)


def drawings_of(package: Package, part: str) -> list[str]:
    """Return the lines of a sheet's shapes and charts."""
    lines: list[str] = []
    for drawing in package.related(part, "drawing").values():
        lines += drawn_lines(package.xml(drawing))
        lines += lines_of_figures(package, [*package.related(drawing, "diagramData", "chart").values()])
    return lines
