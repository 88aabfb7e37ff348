"""One document's scanned pages, in the worker: their text is looked up, or else read, or else left for later."""

from collections.abc import Callable
from typing import Any

from hare_cli.files.skip import Refusal, Skip

from ..formats.results import Sort
from ..secrets.masks import mask
from .failures import refusal_for
from .messages import WAITS_FOR_OCR, Message, Order, PageRecognised, Scanned, Working
from .scans import ScannedPage, Scans, key_of


class Pages:
    def __init__(self, order: Order, send: Callable[[Message], None], member: str | None) -> None:
        self._order = order
        self._send = send
        self._member = member
        self._scans = Scans(order.surroundings.scans)
        self._seen: list[Scanned] = []
        self.failures: list[tuple[int, Refusal]] = []

    def scan(self, fingerprint: bytes, picture: Callable[[int], Any], page: int | None, sort: Sort) -> str:
        """Give the text of a scanned page, which is empty if the page is left for later."""
        key = key_of(fingerprint, self._order.masked)
        found = None if key in self._order.surroundings.withheld else self._scans.get(key)
        if found is None and self._order.recognise:
            self._send(Working(self._member, key))
            found = self._scans.from_another_index(key) or self._read(picture, sort)
            self._scans.put(key, found)
        if self._order.recognise:
            self._send(PageRecognised(key))
            self._send(Working(self._member))
        self._seen.append(Scanned(key, is_read=found is not None))
        if found and found.refusal:
            self.failures.append((page or 1, found.refusal))
        return found.text if found else ""

    def report(self) -> None:
        """Say which scanned pages the document has. Call this once it is read, so that all or none are sent."""
        for scanned in self._seen:
            self._send(scanned)

    def why_no_text(self) -> Skip:
        if self.failures:
            return self.failures[0][1].as_skip()
        if not all(scanned.is_read for scanned in self._seen):
            return Skip("no text", WAITS_FOR_OCR)
        return Skip("no text", "OCR found none in it" if self._seen else "it is blank")

    def _read(self, picture: Callable[[int], Any], sort: Sort) -> ScannedPage:
        from .ocr import read

        try:
            text = read(picture, sort)
        except Exception as error:
            refusal = refusal_for(error)
            if refusal.retry_at:
                raise
            return ScannedPage(refusal=refusal)
        return ScannedPage(mask(text)[0] if self._order.masked else text)
