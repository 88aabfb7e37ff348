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
_OTHERS |= {"ls": "list"}


def _quoted(words: Sequence[str]) -> str:
    """Join words into a command to paste, with the quotes that the docs use wherever those are safe."""
    return " ".join(
        f'"{word}"' if " " in word and not re.search(r'["$`\\!]', word) else shlex.quote(word) for word in words
    )


def for_no_command(words: Sequence[str], commands: Collection[str]) -> str:
    """Return advice for a command line whose first word is no command: how to search, and any command that is close."""
    first, *rest = words
    close = get_close_matches(first, [*commands, "search", "find"], n=1, cutoff=0.75)
    name = close[0] if close else first
    searched = words
    meant = None
    if name in (*_SEARCHES, "query"):
        searched = rest or ["some words"]
    elif close or name in _OTHERS:
        meant = [*_OTHERS.get(name, name).split(), *rest]
    elif os.path.isdir(first) and "/" in first:
        meant = ["index", *words]
    advice = f"{first} is not a command. To search: hsearch {_quoted(['query', *_with_query_joined(searched)])}"
    return f"{advice}  Or did you mean: hsearch {_quoted(meant)}" if meant else advice


def for_loose_words(text: str, paths: Sequence[str], error: Missing) -> str | None:
    """Return advice to quote the query, if the missing path is really one of its words. Otherwise return None."""
    query, *true_paths = _with_query_joined([text, *paths])
    loose_words = paths[: len(paths) - len(true_paths)]
    if error.path not in loose_words:
        return None
    words = sys.argv[1:]
    position = words.index(text, 1)
    words[position] = query
    for word in loose_words:
        del words[words.index(word, position + 1)]
    return f"To search for several words, quote them: hsearch {_quoted(words)}"


def for_an_option(problem: str) -> str:
    """Return advice for the parser's complaint about an option of `query`, or "" if there is none."""
    if "'--limit'" in problem:
        return "-n is the number of hits, and line numbers are always shown; "
    if re.match("No such option: -[wF]$", problem):
        return """to match words exactly, quote them twice: '"these words"'; """
    if problem.startswith("No such option"):
        return "a -word goes inside the query's quotes, and a query that starts with - goes after --; "
    return ""


def _with_query_joined(words: Sequence[str]) -> list[str]:
    """Join the leading words into one query, and keep the rest: ["tax", "form", "docs/"] gives ["tax form", "docs/"].

    The query runs to the last word, before any option, that isn't a path.
    """
    length = 1
    for number, word in enumerate(words, 1):
        if word.startswith("-"):
            break
        if "/" not in word and not os.path.lexists(word):
            length = number
    return [" ".join(words[:length]), *words[length:]]
