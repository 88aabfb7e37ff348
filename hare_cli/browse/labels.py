"""Describes an entry in little room: as rows of the list, and as the line above the preview."""

import os
import re
import time
from datetime import datetime

from rich.cells import cell_len
from rich.text import Text

from hare_cli.screen.hits import how_found
from hare_cli.screen.passage import marked
from hare_cli.screen.terminal import homely, safe, safe_text
from hare_cli.types import Hit, Item, Location

from .entries import Entry, is_mail, name_of

SOFT_HYPHEN = "\u00ad"  # Terminals disagree about its width, so it is never drawn.

_MARK = "bold red"
_LEAST_FOLDER = 6  # cells
_LONGEST_SHEET = 12  # cells
_LONGEST_EXTENSION = 4
_HEADERS = re.compile(r"(?:(?:Subject|From|To|Cc|Bcc|Date): .*\n)+\s*(?=\S)")


def rows_of(entry: Entry, item: Entry, width: int) -> list[Text]:
    """Build an entry's rows: its name and place, then any sender, date and attachments, and then its best line.

    `item` is the message or the attachment that a hit is in, and otherwise the entry itself.
    """
    at = entry.location
    rows = [_name_row(entry, item, width)]
    if is_mail(entry):
        rows.append(_beside(Text(_sender_of(at), "cyan"), _day_of(item), width))
        if isinstance(item, Item) and item.attachments:
            rows.append(_attachments_row(item.attachments, width))
    elif isinstance(entry, Item):
        day = _day_of(entry)
        rows.append(_beside(Text(ending(_holder_of(at), width - len(day) - 1), "dim"), day, width))
    if isinstance(entry, Hit):
        rows.append(Text(how_found(entry), "dim") if entry.unread else _best_line(entry, width))
    for row in rows:
        row.truncate(width, overflow="ellipsis")
    return rows


def title_of(entry: Entry, item: Entry, width: int) -> Text:
    """Build the line above the preview: where the entry is, and its page and headings. Only the page is never cut."""
    at = entry.location
    trail = [homely(at.path)]
    if at.member and is_mail(entry):
        trail += filter(None, dict.fromkeys([at.subject, name_of(item)]))
    elif at.member:
        trail.append(at.member)
    page = _page_of(at)
    if page:
        page = f" {page}"
    headings = safe_text(" › ".join(heading for heading in at.headings if heading not in (at.sheet, at.subject)))
    room = width - cell_len(page)
    if headings:
        room = max(room // 2, room - cell_len(headings) - 2)
    where = ending(safe(" › ".join(trail)), room)
    return Text.assemble((where, "bold"), (page, "green"), (f"  {headings}" if headings else "", "cyan"))


def ending(text: str, width: int) -> str:
    """Return the text if it fits in the width, and otherwise "…" and as much of its end as fits."""
    if cell_len(text) <= width:
        return text
    if width < 1:
        return ""
    text = text[-width:]
    while text and cell_len(text) >= width:
        text = text[1:]
    return "…" + text


def _name_row(entry: Entry, item: Entry, width: int) -> Text:
    """Build an entry's first row. Its name gives way to its page or its line, and its folder gets what is left."""
    at = entry.location
    place = ""
    if isinstance(entry, Hit):
        line = at.member_line if at.extracted else at.line
        if _page_of(at):
            place = f" {_page_of(at)}"
        elif line and not entry.unread:
            place = f":{line}"
    name = _marked_name(name_of(item), entry.marks if isinstance(entry, Item) else ())
    row = Text.assemble(_shortened(name, width - cell_len(place)), (place, "green"))
    if isinstance(entry, Hit) and entry.weak and row.cell_len + len(" weak") <= width:
        row.append(" weak", "italic")
    room = width - row.cell_len - 2
    if isinstance(entry, Hit) and not is_mail(entry) and room >= _LEAST_FOLDER:
        row.append(f"  {ending(_holder_of(at), room)}".rstrip(), "dim")
    return row


def _marked_name(name: str, marks: tuple[tuple[int, int], ...]) -> Text:
    text = Text(style="magenta")
    position = 0
    for start, end in marks:
        text.append(safe(name[position:start]))
        text.append(safe(name[start:end]), f"{_MARK} underline")
        position = end
    return text.append(safe(name[position:]))


def _shortened(name: Text, width: int) -> Text:
    """Cut a name to the width. It keeps its extension, if there is room for more than that."""
    if name.cell_len <= width:
        return name
    if width < 1:
        return Text()
    extension = os.path.splitext(name.plain)[1].removeprefix(".")
    if len(extension) > min(_LONGEST_EXTENSION, width // 3):
        extension = ""
    start = name.copy()
    start.truncate(width - cell_len(extension), overflow="ellipsis")
    return start.append(extension)


def _page_of(at: Location) -> str:
    """Name a location's time, sheet, page or slide as briefly as can be."""
    if at.time is not None:
        minutes, seconds = divmod(int(at.time), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes:02}:{seconds:02}"
    if at.sheet:
        return f"[{_shortened(Text(safe(at.sheet)), _LONGEST_SHEET).plain}]"
    if at.page:
        return f"p. {at.page}" if at.unit == "page" else f"{at.unit} {at.page}"
    return ""


def _holder_of(at: Location) -> str:
    """Return the folder that a file is in, or the archive and the folder that a member is in."""
    path = homely(at.path)
    return safe(os.path.dirname(f"{path}/{at.member}" if at.member else path))


def _sender_of(at: Location) -> str:
    """Return a sender's name, or the address if there is no name."""
    sender = at.sender or ""
    return safe_text(sender.partition("<")[0].strip(' "') or sender.strip("<>"))


def _day_of(entry: Entry) -> str:
    if entry.location.date:
        return f"{datetime.fromisoformat(entry.location.date).astimezone():%Y-%m-%d}"
    return time.strftime("%Y-%m-%d", time.localtime(entry.modified)) if isinstance(entry, Item) else ""


def _beside(left: Text, day: str, width: int) -> Text:
    """Put a day at the end of a row, after as much of `left` as there is room for."""
    left.truncate(max(1, width - len(day) - 1), overflow="ellipsis", pad=True)
    return Text.assemble(left, " ", (day, "dim"))


def _attachments_row(names: tuple[str, ...], width: int) -> Text:
    others = f" and {len(names) - 1} more" if len(names) > 1 else ""
    first = _shortened(Text(safe(names[0]), "yellow"), width - len("+ ") - len(others))
    return Text.assemble(("+ ", "dim"), first, (others, "dim"))


def _best_line(hit: Hit, width: int) -> Text:
    """Return the hit's text from its best line on, so that a short line, such as a heading, runs on into the next."""
    text = hit.text
    headers = _HEADERS.match(text) if is_mail(hit) else None
    focus = max(hit.focus, headers.end()) if headers else hit.focus  # The rows above have the headers.
    from_best_line = text[text.rfind("\n", 0, focus) + 1 :].lstrip()
    line_start = len(text) - len(from_best_line)
    start = line_start
    if cell_len(text[line_start:focus]) > width // 2:  # The best words would be out of sight, so start nearer them.
        space = text.find(" ", focus - width // 3, focus)
        start = space + 1 if space >= 0 else max(line_start, focus - width // 6)
    spans = marked(hit, start, start + 2 * width, _on_one_line)
    opening = "…" if start > line_start else ""
    return Text.assemble(opening, *((span.text, span.style) for span in spans))


def _on_one_line(text: str) -> str:
    return safe_text(re.sub(r"\s+", " ", text).replace(SOFT_HYPHEN, ""))
