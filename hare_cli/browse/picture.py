"""Draws a picture in the preview. Each cell of the terminal shows two pixels, one above the other."""

from rich.color import Color
from rich.style import Style
from rich.text import Text

from hare_cli.types import Thumbnail

_UPPER_HALF = "▀"


def can_draw_pictures(color_system: str | None, is_colourless: bool) -> bool:
    return color_system in ("truecolor", "256") and not is_colourless


def rows_of_picture(picture: Thumbnail) -> list[Text]:
    def colour_at(column: int, row: int) -> Color | None:
        start = 3 * (row * picture.width + column)
        return Color.from_rgb(*picture.pixels[start : start + 3]) if row < picture.height else None

    rows = []
    for top in range(0, picture.height, 2):
        row = Text(" ")
        for column in range(picture.width):
            row.append(_UPPER_HALF, Style(color=colour_at(column, top), bgcolor=colour_at(column, top + 1)))
        rows.append(row)
    return rows
