"""One document's scanned pages, in the worker: their text is looked up, or else read, or else left for later."""

from collections.abc import Callable
from typing import Any

from hare_cli.files.skip import Refusal, Skip

from ..formats.results import Sort
from ..secrets.masks import mask
from .failures import refusal_for
from .messages import WAITS_FOR_OCR, Message, Order, Scanned, Working
from .scans import Page, Scans, key_of


class Pages:
    def __init__(self, order: Order, send: Callable[[Message], None], member: str | None) -> None:
        self._order, self._send, self._member = order, send, member
        self._scans, self._seen = Scans(order.surroundings.scans), list[Scanned]()
        self.failures: list[tuple[int, Refusal]] = []

    def scan(self, fingerprint: bytes, picture: Callable[[int], Any], page: int | None, sort: Sort) -> str:
        key = key_of(fingerprint, self._order.masked)
        found = None if key in self._order.surroundings.withheld else self._scans.get(key)
        if found is None and self._order.recognise:
            self._send(Working(self._member, key))
            self._scans.put(key, found := self._scans.from_another_index(key) or self._read(picture, sort))
        if self._order.recognise:
            self._send(Scanned(key, True))
            self._send(Working(self._member))
        else:
            self._seen.append(Scanned(key, found is not None))
        if found and found.refusal:
            self.failures.append((page or 1, found.refusal))
        return found.text if found else ""

    def report(self) -> None:
        """Only once the document has been read, so that all or none of them are sent."""
        for scanned in self._seen:
            self._send(scanned)

    def why_no_text(self) -> Skip:
        if self.failures:
            return self.failures[0][1].as_skip()
        if not all(scanned.is_read for scanned in self._seen):
            return Skip("no text", WAITS_FOR_OCR)
        return Skip("no text", "OCR found none in it" if self._seen else "it is blank")

    def _read(self, picture: Callable[[int], Any], sort: Sort) -> Page:
        from .ocr import read

        try:
            text = read(picture, sort)
        except Exception as error:
            if (refusal := refusal_for(error)).retry_at:
                raise
            return Page(refusal=refusal)
        return Page(mask(text)[0] if self._order.masked else text)
