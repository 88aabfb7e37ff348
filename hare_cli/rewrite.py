"""Asks a language model that the user named to expand a query. Only the query is sent, and only there."""

import hashlib
import http.client
import json
import os
import threading
from concurrent.futures import Future
from contextlib import closing
from urllib.parse import urlsplit

from . import limits
from .disk import write_atomically
from .errors import HsearchError
from .home import Home
from .queries import clean_query
from .settings import Settings, settings_path

_INSTRUCTION = (
    "You help a search engine. Work out what the user's query is really asking, then write a passage of under "
    "100 words that a document answering it might contain, using the key terms. Reply with the passage only."
)
_MOST_TOKENS = 2000  # Many models think before they answer, and that counts too.
_MOST_BYTES = 1 << 20


def rewritten(query: str, settings: Settings, home: Home) -> str:
    url = os.environ.get("HSEARCH_REWRITE_URL") or settings.rewrite_url
    model = os.environ.get("HSEARCH_REWRITE_MODEL") or settings.rewrite_model
    if not url:
        raise HsearchError(f"--rewrite needs an endpoint: set rewrite-url and rewrite-model in {settings_path()}")
    url = url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    messages = [{"role": "system", "content": _INSTRUCTION}, {"role": "user", "content": query}]
    body = json.dumps({"model": model, "messages": messages, "temperature": 0, "max_tokens": _MOST_TOKENS}).encode()
    cached = home.rewrites / hashlib.sha256(url.encode() + body).hexdigest()
    if not cached.exists():
        text = _ask(url, body, settings.rewrite_seconds)
        home.rewrites.mkdir(exist_ok=True)
        write_atomically(cached, text.encode())
    return cached.read_text("utf-8")


def _ask(url: str, body: bytes, seconds: float) -> str:
    # A socket's own timeout starts again with every byte, so the wait is timed from outside.
    reply: Future[tuple[int, bytes]] = Future()

    def post() -> None:
        try:
            reply.set_result(_post(url, body))
        except Exception as error:
            reply.set_exception(error)

    threading.Thread(target=post, daemon=True).start()
    try:
        status, data = reply.result(seconds)
    except TimeoutError:
        raise HsearchError(f"{url} gave no rewrite in {seconds:g} s: rewrite-seconds sets the wait") from None
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise HsearchError(f"can't reach the rewriter at {url}: {error}") from error
    if status != 200:
        raise HsearchError(f"{url} answered {status}: {data[:200].decode(errors='replace')}")
    try:
        choice = json.loads(data)["choices"][0]
        text = (choice["message"]["content"] or "").rpartition("</think>")[2]
        # Some models' templates open the thinking for them, so the text alone can't show that it was cut off there.
        if choice.get("finish_reason") != "length" and "<think>" not in text:
            return clean_query(" ".join(text.split())[: limits.QUERY_CHARACTERS])
    except (ValueError, LookupError, TypeError, AttributeError, HsearchError):
        raise HsearchError(f"{url} gave no text: is it an OpenAI-compatible chat endpoint?") from None
    raise HsearchError(f"{url} ran out of tokens before its rewrite ended: set rewrite-model to one that thinks less")


def _post(url: str, body: bytes) -> tuple[int, bytes]:
    """http.client, unlike urllib, uses no proxy and follows no redirect."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("it must start with http:// or https://")
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get("HSEARCH_REWRITE_KEY"):
        headers["Authorization"] = f"Bearer {key}"
    connect = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    with closing(connect(parts.hostname, parts.port)) as connection:
        connection.request("POST", parts.path, body, headers)
        response = connection.getresponse()
        return response.status, response.read(_MOST_BYTES)
