"""Asks a language model that the user named to expand a query. Only the query is sent, and only there."""

import hashlib

from hare_cli.queries.syntax import clean_query
from hare_cli.system import limits
from hare_cli.system.disk import write_atomically
from hare_cli.system.endpoint import Endpoint
from hare_cli.system.home import Home
from hare_cli.system.settings import Settings

_INSTRUCTION = (
    "You help a search engine. Work out what the user's query is really asking, then write a passage of under "
    "100 words that a document answering it might contain, using the key terms. Reply with the passage only."
)


def rewritten(query: str, settings: Settings, home: Home) -> str:
    """Return a passage that might answer the query. The model is asked only once for each query."""
    endpoint = Endpoint.named_in(settings, "--rewrite")
    request = endpoint.request(_INSTRUCTION, query)
    cached = home.rewrites / hashlib.sha256(endpoint.url.encode() + request).hexdigest()
    if not cached.exists():
        text = clean_query(endpoint.answer(request)[: limits.QUERY_CHARACTERS])
        home.rewrites.mkdir(exist_ok=True)
        write_atomically(cached, text.encode())
    return cached.read_text("utf-8")
