"""Estimates how many tokens a text costs an assistant. Its tokenizer isn't known, so the estimate errs high."""

import re

# Each match stands for one token. So hex, base64 and numbers cost far more for their length than prose does.
_ASCII_TOKEN = re.compile(
    r"""
    [ ]? (?<![A-Za-z0-9]) [A-Za-z][a-z]{1,3}  # the start of a word
    | [a-z]{2}
    | [ ]? [\x21-\x7f]
    | [ ]{1,4}
    | [\x00-\x1f]
    """,
    re.VERBOSE,
)


def tokens_in(text: str) -> int:
    """Estimate a text's tokens. A character outside ASCII costs one for each of its bytes after the first."""
    extra_bytes = len(text.encode(errors="backslashreplace")) - len(text)
    return len(_ASCII_TOKEN.findall(text)) + extra_bytes
