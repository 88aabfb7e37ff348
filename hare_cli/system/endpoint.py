"""Talks to the language model that the user named, and to nothing else."""

import http.client
import json
import os
import threading
from concurrent.futures import Future
from contextlib import closing
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from hare_cli.errors import HsearchError

from .settings import Settings, settings_path

_MOST_TOKENS = 2000  # Many models think before they answer, and that counts too.
_MOST_BYTES = 1 << 20


class Endpoint(NamedTuple):
    """The user's OpenAI-compatible chat endpoint, with the model to ask and how long to wait for it."""

    url: str
    model: str
    seconds: float

    @classmethod
    def named_in(cls, settings: Settings, needed_by: str) -> Self:
        """Build the endpoint from the environment or the settings. `needed_by` is the option to name if none is set."""
        url = os.environ.get("HSEARCH_REWRITE_URL") or settings.rewrite_url
        if not url:
            raise HsearchError(f"{needed_by} needs an endpoint: set rewrite-url and rewrite-model in {settings_path()}")
        model = os.environ.get("HSEARCH_REWRITE_MODEL") or settings.rewrite_model
        chat_url = url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        return cls(chat_url, model, settings.rewrite_seconds)

    def request(self, instruction: str, text: str) -> bytes:
        """Build the JSON body of a chat request, with `instruction` as the system message and `text` as the user's."""
        messages = [{"role": "system", "content": instruction}, {"role": "user", "content": text}]
        body = {"model": self.model, "messages": messages, "temperature": 0, "max_tokens": _MOST_TOKENS}
        return json.dumps(body).encode()

    def answer(self, request: bytes) -> str:
        """Send the request, and return the model's answer without its thinking.

        Raise HsearchError if the request fails, or the answer is cut off, empty or not a chat reply.
        """
        url = self.url
        status, data = self._exchange(request)
        if status != 200:
            raise HsearchError(f"{url} answered {status}: {data[:200].decode(errors='replace')}")
        try:
            choice = json.loads(data)["choices"][0]
            text = " ".join((choice["message"]["content"] or "").rpartition("</think>")[2].split())
            # Some models' templates open the thinking for them, so the text alone can't show that it was cut off there.
            is_cut_off = choice.get("finish_reason") == "length" or "<think>" in text
        except (ValueError, LookupError, TypeError, AttributeError):
            text = ""
            is_cut_off = False
        if is_cut_off:
            raise HsearchError(
                f"{url} ran out of tokens before its answer ended: set rewrite-model to one that thinks less"
            )
        if not text:
            raise HsearchError(f"{url} gave no text: is it an OpenAI-compatible chat endpoint?")
        return text

    def _exchange(self, request: bytes) -> tuple[int, bytes]:
        """Post the request and return the reply's status and body.

        Raise HsearchError if that fails or takes too long.
        """
        # A socket's own timeout starts again with every byte, so the wait is timed from outside.
        reply: Future[tuple[int, bytes]] = Future()

        def post() -> None:
            try:
                reply.set_result(_post(self.url, request))
            except Exception as error:
                reply.set_exception(error)

        threading.Thread(target=post, daemon=True).start()
        try:
            return reply.result(self.seconds)
        except TimeoutError:
            raise HsearchError(
                f"{self.url} gave no answer in {self.seconds:g} s: rewrite-seconds sets the wait"
            ) from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise HsearchError(f"can't reach the language model at {self.url}: {error}") from error


def _post(url: str, body: bytes) -> tuple[int, bytes]:
    """Post the body, and return the status and the reply. Unlike urllib, http.client follows no proxy or redirect."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("it must start with http:// or https://")
    headers = {"Content-Type": "application/json"}
    key = os.environ.get("HSEARCH_REWRITE_KEY")
    if key:
        headers["Authorization"] = f"Bearer {key}"
    connect = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    with closing(connect(parts.hostname, parts.port)) as connection:
        connection.request("POST", parts.path, body, headers)
        response = connection.getresponse()
        return response.status, response.read(_MOST_BYTES)
