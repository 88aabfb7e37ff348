"""Reads LaTeX and BibTeX. Accents become the letters that they stand for, and sections and the title are found.

Headings run from part to paragraph, with frames' titles, and must start a line. Macros aren't expanded.
"""

import re
import unicodedata

from ..outline import LONGEST_LINE, Outline
from .notes import pass_over, set_title, start_section
from .results import ReadLines, Within

_LEVELS = {
    "title": 0,
    "part": 1,
    "chapter": 2,
    "addchap": 2,
    "section": 3,
    "addsec": 3,
    "subsection": 4,
    "subsubsection": 5,
    "paragraph": 6,
    "frametitle": 6,
    "begin{frame}": 6,
}
_HEADING = re.compile(rf"\s*\\({'|'.join(map(re.escape, _LEVELS))})\*?\s*(?:\[[^\[\]]*\]\s*)?(?=\{{)")
_PARAMETER = re.compile(r"(?<!\\)#\d")  # A heading that has one is part of a macro's definition.
_BRACE = re.compile(r"\\.|[{}]")
_BEFORE_A_COMMENT = re.compile(r"(?:[^\\%]++|\\.?)*+", re.DOTALL)
_VERBATIM = re.compile(r"\\begin\{((?:[BL]?[Vv]erbatim|lstlisting|minted|alltt|comment|filecontents)\*?)\}")
_IF_FALSE = re.compile(r"\s*\\iffalse\b")
_INLINE_VERBATIM = r"\\(?:verb\*?|lstinline)(?P<bar>[^\w\s{\[]).*?(?P=bar)"
_SAYS_NOTHING = re.compile(r"\s*(?:\\label\{[^{}]*\}\s*)?")
_ASIDE = re.compile(
    r"\\(?:label|index|thanks|footnote|cite\w*|[vh]space\*?|(?:text)?color|includegraphics(?:\[[^\[\]]*\])?)"
    r"\{(?:[^{}]|\{[^{}]*\})*\}"
)
_SPACE = re.compile(r"\\\\(?:\[[^\[\]]*\])?|\\[ ,;]|~")
_MARKUP = re.compile(r"\\((?:La)?TeX|[&%$#_])|\\[a-zA-Z]+\*?|\\.|[{}$]")

_ACCENTS = dict(
    zip(
        "`'^~=u.\"rHvdck",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0328",
        strict=True,
    )
)
_LETTERS = dict(zip(["ss", "ae", "AE", "oe", "OE", "aa", "AA", "o", "O", "l", "L", "i"], "ßæÆœŒåÅøØłŁı", strict=True))
# A line break and inline code are matched only so that nothing in them is taken for an accent.
_ESCAPE = re.compile(
    rf"""\\\\|{_INLINE_VERBATIM}
    |(?P<group>\{{)?\\(?:
        (?P<accent>[`'^~=."]|[urHvdck](?![a-zA-Z]))\ ?(?P<brace>\{{)?(?P<base>[a-zA-Z]|\\i\b\ ?)(?(brace)\}})
        |(?P<letter>{"|".join(_LETTERS)})(?![a-zA-Z])(?:\{{\}}|\ )?
    )(?(group)\}})""",
    re.VERBOSE,
)


def lines(text: str, within: Within) -> ReadLines:
    r"""Write each accent, such as \"o or {\ss}, as its letter. Verbatim text stays as it is."""
    fence = within.fence
    found = []
    for line in text.split("\n"):
        found.append(line if fence or "\\" not in line else _ESCAPE.sub(_letter_of, line))
        fence = _fence_after(line, fence)
    return ReadLines("\n".join(found), reshaped=True)


def _letter_of(escape: re.Match[str]) -> str:
    if escape["letter"]:
        return _LETTERS[escape["letter"]]
    if not escape["accent"]:
        return escape[0]
    letter = unicodedata.normalize("NFC", escape["base"].strip("\\ ") + _ACCENTS[escape["accent"]])
    return letter if len(letter) == 1 else escape[0]


def _fence_after(line: str, fence: str) -> str:
    """Return the command that ends the verbatim or disabled text that is open after a line, or "" if none is."""
    if not fence and ("\\begin" in line or "\\iffalse" in line):
        code = re.sub(_INLINE_VERBATIM, "", _without_comment(line))
        if verbatim := _VERBATIM.search(code):
            fence = f"\\end{{{verbatim[1]}}}"
        elif _IF_FALSE.match(code):
            fence = "\\fi"
    return "" if not fence or re.search(rf"{re.escape(fence)}(?:(?<=\}})|\b)", line) else fence


def step(outline: Outline, line: str) -> int | None:
    """Update the outline for one line of LaTeX. A sectioning command that starts a line starts a section.

    If a section starts, return how many characters before this line it does so, and otherwise None. `outline.fence`
    ends the open verbatim text, and `outline.candidate` is a heading whose closing brace is still to come.
    """
    was_verbatim = bool(outline.fence)
    outline.fence = _fence_after(line, outline.fence)
    code = outline.candidate + _without_comment(line)
    outline.candidate = ""
    if was_verbatim or outline.fence or len(line) > LONGEST_LINE:
        outline.lead = 0
        return None
    command = _HEADING.match(code)
    if not command or _PARAMETER.search(code):
        if _SAYS_NOTHING.fullmatch(code):
            pass_over(outline, line)
        else:
            outline.lead = 0
        return None

    end = _end_of_group(code, command.end())
    if end is None:
        outline.candidate = code
        outline.lead += len(line)
        return None
    words = _MARKUP.sub(r"\1", _SPACE.sub(" ", _ASIDE.sub("", code[command.end() : end])))
    if command[1] == "title":
        set_title(outline, words)
    else:
        outline.enter(_LEVELS[command[1]], words)
    lead = start_section(outline, line)
    if not _SAYS_NOTHING.fullmatch(code, end):
        outline.lead = 0
    return lead


def _without_comment(line: str) -> str:
    found = _BEFORE_A_COMMENT.match(line)
    return found[0] if found else line


def _end_of_group(code: str, start: int) -> int | None:
    """Return the offset after the brace that closes the one at `start`, or None if none does."""
    depth = 0
    for brace in _BRACE.finditer(code, start):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return brace.end()
    return None
