"""Puts the lines that OCR found on a page in the order in which a person reads them."""

import re
from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from ..formats.hyphens import AT_A_LINES_END

_COLUMN_CHARACTERS = 22  # Shorter lines side by side are a table's cells, and are read across.


class Line(NamedTuple):
    text: str
    left: float
    top: float
    right: float
    bottom: float


def in_order(lines: Sequence[Line]) -> str:
    text = "\n\n".join(_blocks(lines, median(line.bottom - line.top for line in lines))) if lines else ""
    return re.sub(r"(?<=[^\W\d_])-\n(?=[^\W\d_])", AT_A_LINES_END, text)


def _blocks(lines: Sequence[Line], height: float) -> Iterator[str]:
    """Part them at a gutter between columns, or else at the widest gap between paragraphs."""
    for gutter in _gaps([(line.left + height / 4, line.right - height / 4) for line in lines]):
        sides = (
            [line for line in lines if line.left + line.right < 2 * gutter[1]],
            [line for line in lines if line.left + line.right >= 2 * gutter[1]],
        )
        if all(len(side) > 2 and median(len(line.text) for line in side) >= _COLUMN_CHARACTERS for side in sides):
            yield from (block for side in sides for block in _blocks(side, height))
            return
    middles = [(line.top + line.bottom) / 2 for line in lines]
    gaps = _gaps([(middle, middle) for middle in middles])
    pitch = median([width for width, _ in gaps if width > height / 2] or [height])
    if gaps and gaps[0][0] > 1.3 * max(pitch, height):
        for is_above in (True, False):
            half = [line for line, middle in zip(lines, middles, strict=True) if (middle < gaps[0][1]) == is_above]
            yield from _blocks(half, height)
        return
    rows: list[list[Line]] = []
    for middle, line in sorted(zip(middles, lines, strict=True)):
        if not rows or middle - (rows[-1][0].top + rows[-1][0].bottom) / 2 > (line.bottom - line.top) / 2:
            rows.append([])
        rows[-1].append(line)
    yield "\n".join(" ".join(line.text for line in sorted(row, key=lambda line: line.left)) for row in rows)


def _gaps(spans: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """The width and the middle of each stretch that none of them covers, the widest first."""
    gaps, reach = [], None
    for start, end in sorted(spans):
        if reach is not None and start > reach:
            gaps.append((start - reach, (start + reach) / 2))
        reach = end if reach is None else max(reach, end)
    return sorted(gaps, reverse=True)
