"""Finds what source code defines, by the shape of a line. One set of patterns serves the common languages."""

import re
from collections.abc import Iterator

_MODIFIER = (
    r"(?:export|default|pub(?:\([\w ]+\))?|public|private|protected|internal|static|abstract|final|async|unsafe"
    r"|const|open|data|sealed|partial|typedef|local|override|inline|declare|suspend|case)"
)
_KIND = (
    r"(?:defp?|defmodule|class|function\*?|fn|func(?: *\([^)\n]*\))?|fun|struct|enum|union|trait|interface|type"
    r"|module|object|record|protocol|sub|macro_rules!)"
)
_STATEMENT = r"(?:if|else|elif|for|foreach|while|switch|catch|return|new|await|with|assert|raise|throw|match|yield|not)"
_TYPE = r"[\w:<>\[\],.?]++[ *&]++"
_NAMED = [
    rf"[ \t]*+(?:{_MODIFIER} )*+{_KIND} ++(?:self\.)?(\w++)(?! *\*| \w+[;,)]| \w+ =)",
    r"(?i:create (?:or replace )?(?:table|view|function|procedure) (?:if not exists )?)[\"`]?([\w.]+)",
    # In C and its kin, a function is a type and a name at the margin, or before a brace, or after a modifier.
    rf"(?!{_STATEMENT}\b)(?:{_TYPE}){{1,6}}(?:\w+::)?(\w++) ?\([^;=\n]*+(?:(?<=[(),{{])|(?<=const))$",
    rf"[ \t]*+(?!{_STATEMENT}\b)(?:{_TYPE}){{0,6}}(?!function\b)(\w++) ?\([^;()\"'\n]*+\)[^;()=\n]*?\{{$",
    rf"[ \t]*+(?:public|private|protected|internal) (?:{_TYPE}){{0,6}}(\w++)\([^;\n]*+$",
    r"(?:export )?(?:const|let|var) (\w++)[^=\n]*+= *(?:async )?(?:function\b|class\b|\([^\n]*=>|\w+ =>|\($)",
]
_VALUE = rf"(?:(?:{_MODIFIER} )*(?:const|let|var|val|#define) (\w++)|(\w++) *(?::[^=\n]++)?=(?!=))"
_AFTER_ITS_TYPE = rf"(?!{_STATEMENT}\b)(\w++) ?\([^;{{}}]{{0,600}}?\)\n\{{"  # C, with the type on the line before
_BLOCK = re.compile("|".join(_NAMED))
_ANY = re.compile(f"^(?=.{{0,300}}$)(?:{'|'.join([*_NAMED, _AFTER_ITS_TYPE, _VALUE])})", re.MULTILINE)


def block_defined(line: str) -> str | None:
    """Return the name of the function, class or the like that this line opens, or None if it opens none."""
    found = _BLOCK.match(line)
    return found[found.lastindex or 0] if found else None


def definitions_in(code: str) -> Iterator[tuple[str, int]]:
    """Yield each name that is defined, with its offset. Methods count, and so do values that are set at the margin."""
    for found in _ANY.finditer(code):
        yield found[found.lastindex or 0], found.start(found.lastindex or 0)
