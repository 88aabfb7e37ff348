"""Says which command a newcomer probably meant."""

import os
import re
import shlex
import sys
from collections.abc import Collection, Sequence
from difflib import get_close_matches

from hare_cli.errors import Missing

_SEARCHES = ("search", "find", "grep", "ask", "q", "s")
_OTHERS = {"add": "index", "update": "index", "watch": "index --watch", "remove": "forget", "rm": "forget"}


def _quoted(words: Sequence[str]) -> str:
    """As a command to paste, with the quotes that the docs use wherever those are safe."""
    return " ".join(
        f'"{word}"' if " " in word and not re.search(r'["$`\\!]', word) else shlex.quote(word) for word in words
    )


def for_no_command(words: Sequence[str], commands: Collection[str]) -> str:
    """`words` starts with one that is no command."""
    first, rest = words[0], list(words[1:])
    close = get_close_matches(first, [*commands, *_SEARCHES[:2]], 1, 0.75)
    searched, meant = words, None
    if (name := close[0] if close else first) in (*_SEARCHES, "query"):
        searched = rest or ["some words"]
    elif close or name in _OTHERS:
        meant = [*_OTHERS.get(name, name).split(), *rest]
    elif os.path.isdir(first) and "/" in first:
        meant = ["index", *words]
    advice = f"{first} is not a command. To search: hsearch {_quoted(['query', *_joined(searched)])}"
    return f"{advice}  Or did you mean: hsearch {_quoted(meant)}" if meant else advice


def for_loose_words(text: str, paths: Sequence[str], error: Missing) -> str | None:
    """For a query whose words weren't quoted, so that all but the first were taken for paths."""
    whole, *rest = _joined([text, *paths])
    if error.path not in (loose := paths[: len(paths) - len(rest)]):
        return None
    words = sys.argv[1:]
    at = words.index(text, 1)
    for word in loose:
        del words[words.index(word, at + 1)]
    return f"To search for several words, quote them: hsearch {_quoted([*words[:at], whole, *words[at + 1 :]])}"


def for_an_option(problem: str) -> str:
    """Of `query`, which the parser has refused."""
    if "'--limit'" in problem:
        return "-n is the number of hits, and line numbers are always shown; "
    if re.match("No such option: -[wFe]$", problem):
        return """to match words exactly, quote them twice: '"these words"'; """
    if problem.startswith("No such option"):
        return "a -word goes inside the query's quotes, and a query that starts with - goes after --; "
    return ""


def _joined(words: Sequence[str]) -> list[str]:
    """With the words before any option made one, up to the last that is no path."""
    plain = next((n for n, word in enumerate(words) if word.startswith("-")), len(words))
    count = max((n + 1 for n in range(1, plain) if not os.path.lexists(words[n]) and "/" not in words[n]), default=1)
    return [" ".join(words[:count]), *words[count:]]
