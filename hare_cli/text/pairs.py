"""Reads a JSON Lines file of queries and the passages that answer them."""

import json

from hare_cli.errors import HsearchError
from hare_cli.files.opened import OpenFile
from hare_cli.files.skip import Skip
from hare_cli.system import limits

from .blocks import normalise
from .formats import BY_NAME
from .secrets.masks import mask
from .source import Source


def read_pairs(path: str) -> list[tuple[str, str]]:
    """Read the (query, passage) pairs of a JSON Lines file, with secrets masked. Raise HsearchError if it has none."""
    try:
        with OpenFile(path) as file:
            if file.size > limits.PAIRS_BYTES:
                raise Skip("too large", f"over the limit of {limits.size(limits.PAIRS_BYTES)}")
            source = Source(file, "with secrets", as_written=BY_NAME)  # Each text is masked once it is parsed.
            lines = "".join(block.text for block in source.blocks()).split("\n")
    except Skip as skip:
        raise HsearchError(f"{path}: {skip}") from skip
    pairs = [_parse_pair(line, f"{path}:{number}") for number, line in enumerate(lines, 1) if line.strip()]
    if not pairs:
        raise HsearchError(f"{path} holds no pairs")
    return pairs


def _parse_pair(line: str, where: str) -> tuple[str, str]:
    """Parse and mask one line's query and passage. `where` names the line in an error."""
    try:
        row = json.loads(line)
        query, passage = (normalise(row[key].encode(errors="replace").decode()).strip() for key in ("query", "passage"))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        query = passage = ""
    if not (query and passage):
        raise HsearchError(f'{where}: expected {{"query": "...", "passage": "..."}}, with text in both')
    return mask(query)[0], mask(passage)[0]
