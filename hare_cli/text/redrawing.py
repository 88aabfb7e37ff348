"""Reduces a line that a program drew several times, such as a progress bar or a live caption, to its last draft.

A line that is redrawn, as a progress bar or a live caption is, counts as its last draft, here and in the index. What
follows a CR, a backspace or a code that erases the line or moves back along it replaces what stood there. Such a line
is matched when it ends, or once it has stood for 10 s. A draft has at most 2,000 characters, and codes that move to
another line are ignored. Tables, source code, JSON Lines and subtitles aren't redrawn in the index. A stream that has
had CRs but no LF for 5 s is taken to end its lines with CR, as old Macs did.
"""

import re

from hare_cli.system.terminal_codes import COLOUR
from hare_cli.words.folding import has_codes, without_codes

# Text that grows longer than this is no draft, and nothing erases it. So the start of a long line can be indexed for
# good before the line has ended.
LONGEST_DRAFT = 2000  # characters

_CONTROL = re.compile(
    r"(?P<to_start>\r|\x1b\[[01]?G)"
    r"|(?P<erase_line>\x1b\[[12]K)"
    r"|(?P<erase_rest>\x1b\[0?[KJ])"
    r"|(?P<backspaces>\x08+)"
    r"|\x1b\[(?P<steps_back>\d{0,4})D"
)
# Erasing the rest of a line does nothing unless the cursor has gone back, and grep's colours are full of that code.
_GOES_BACK = re.compile(r"\x1b\[(?:[01]?G|[12]K|\d{0,4}D)")
_HALF_A_CODE = re.compile(r"\x1b(?:\[\d{0,4})?\Z")
_LAST_COLOURS = re.compile(rf"(?:{COLOUR})+\Z")
_WORD = re.compile(r"[^\W\d_]{2,}")
_DIFFERENT_STARTS = 4


def is_redrawn(text: str) -> bool:
    """Say whether the text moves a terminal's cursor back anywhere, or ends in half of a code that may do so."""
    if "\r" in text or "\b" in text:
        return True
    return "\x1b" in text and bool(_GOES_BACK.search(text) or _HALF_A_CODE.search(text[-8:]))


def last_drafts(text: str) -> str:
    """Return the text with each line as a terminal would have drawn it last. Lines must end in LF alone."""
    return "\n".join(_last_draft(line) if is_redrawn(line) else line for line in text.split("\n"))


def _last_draft(line: str) -> str:
    """Play the line's cursor movements, and return the text that is left.

    New text replaces all that is after the cursor, though a terminal would leave the end of a longer draft standing.
    A draft is what the line shows at one moment, as a progress bar redraws it. The line is returned as it is if its
    CRs are really line ends, and once a draft grows too long, the rest is appended with nothing erased.
    """
    if _are_lines_of_text(line):
        return line
    draft = ""
    cursor = 0
    position = 0
    while True:
        control = _CONTROL.search(line, position)
        end = control.start() if control else len(line)
        written = line[position:end]
        # A change of colour alone replaces nothing.
        if cursor == len(draft) or len(written) > LONGEST_DRAFT or without_codes(written):
            draft = draft[:cursor] + written
            cursor = len(draft)
        if control is None or len(draft) > LONGEST_DRAFT:
            return draft + line[end:]
        if control["to_start"]:
            cursor = 0
        elif control["erase_line"]:
            draft = ""
            cursor = 0
        elif control["erase_rest"]:
            draft = draft[:cursor]
        elif control["backspaces"]:
            cursor = _moved_back(draft, cursor, len(control["backspaces"]))
        else:
            cursor = _moved_back(draft, cursor, int(control["steps_back"] or 1))
        position = control.end()


def _are_lines_of_text(line: str) -> bool:
    """Say whether the CRs in this line are line ends, as in a file from an old Mac, and don't redraw it.

    The drafts of one line mostly start with the same word, and the lines of a text seldom do.
    """
    before_any_code = re.split("[\x1b\x08]", line, maxsplit=1)[0]
    first_words: set[str] = set()
    for piece in before_any_code.split("\r")[:-1]:
        word = _WORD.search(piece)
        if word:
            first_words.add(word[0])
    return len(first_words) >= _DIFFERENT_STARTS


def _moved_back(draft: str, cursor: int, steps: int) -> int:
    """Return the cursor's offset in the draft after `steps` steps back.

    Colour codes take no room, so they are skipped.
    """
    if steps >= cursor or not has_codes(draft):
        return max(0, cursor - steps)
    for _ in range(steps):
        colours = _LAST_COLOURS.search(draft, max(0, cursor - 64), cursor)
        if colours:
            cursor = colours.start()
        cursor = max(0, cursor - 1)
    return cursor
