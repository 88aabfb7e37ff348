"""Finds the text of one document's scanned pages, in the worker. Each is looked up, recognised, or left for later."""

from collections.abc import Callable
from typing import Any

import msgspec

from hare_cli.files.skip import Refusal, Skip

from ..formats.results import Sort
from ..secrets.masks import mask
from .failures import refusal_for
from .messages import WAITS_FOR_OCR, Message, Order, PageRecognised, Scanned, Working
from .scans import PageLookup, ScannedPage, key_of
from .steps import Delegate, Pixels, ReadStep, Recognised

_WHAT_OCR_READS = "it has writing that OCR can't read, which knows only printed Latin scripts, Chinese and Japanese"


class DocumentPages:
    def __init__(
        self,
        order: Order,
        send: Callable[[Message], None],
        look_up: PageLookup,
        delegate: Delegate | None,
        member: str | None,
    ) -> None:
        """Prepare to find the text of one document's scanned pages, in the worker process.

        `order` is the request that the worker is serving, and `send` passes a message to the main process. `look_up`
        returns what OCR has already read of a page. `member` is the document's name inside an archive or a message,
        or None if it is a file of its own.
        """
        self._order = order
        self._send = send
        self._member = member
        self._look_up = look_up
        self._delegate = delegate
        # The scanned pages met so far, and whether OCR has read each.
        self._seen: list[Scanned] = []
        self.failures: list[tuple[str, Refusal]] = []  # the name of each page that OCR failed on, and why

    def scan(self, fingerprint: bytes, picture: Callable[[int], Any], page: int | None, sort: Sort) -> str:
        """Return the text of a scanned page, which is empty if the page is left for later.

        An earlier result is looked up by `fingerprint`, a hash of what the page shows. If there is none and the
        order asks for OCR, the page is read now and the result is sent to the main process. If OCR failed on the
        page, the text is empty too, and the failure is noted under its number, `page`. A lone picture has none.
        """
        key = key_of(fingerprint, self._order.masked)
        found = self._look_up(key)
        if found and not found.is_settled:
            found = None
        if found is None and self._order.recognise:
            # If the worker now crashes or hangs, the main process blames this page.
            self._send(Working(self._member, key))
            found = self._recognise(picture, sort)
            self._send(PageRecognised(key, found))
            self._send(Working(self._member))
        self._seen.append(Scanned(key, is_read=found is not None))
        if found and found.refusal:
            self.failures.append((f"page {page}" if page else "the picture", found.refusal))
        return found.text if found else ""

    def report(self) -> None:
        """Say which scanned pages the document has. Call this once it is read, so that all or none are sent."""
        for scanned in self._seen:
            self._send(scanned)

    def why_no_text(self) -> Skip:
        """Return why the document gave no text: OCR failed, has yet to run or found none, or the document is blank."""
        if self.failures:
            return self.failures[0][1].as_skip()
        if not all(scanned.is_read for scanned in self._seen):
            return Skip("no text", WAITS_FOR_OCR)
        return Skip("no text", "OCR found none in it" if self._seen else "it is blank")

    def _recognise(self, picture: Callable[[int], Any], sort: Sort) -> ScannedPage:
        """Run OCR on a page. A failure that is the page's fault is returned, and any other is raised."""
        try:
            found = _read_by(self._delegate, picture, sort) if self._delegate else _read_here(picture, sort)
        except Exception as error:
            refusal = refusal_for(error)
            # Only the machine's faults are given a time to be tried again.
            if refusal.retry_at:
                raise
            return ScannedPage(refusal=refusal)
        text = mask(found.text)[0] if self._order.masked else found.text
        if found.is_illegible:
            return ScannedPage(text, Refusal.of(Skip("illegible", _WHAT_OCR_READS)))
        return ScannedPage(text, is_blank=not text)


def _read_here(picture: Callable[[int], Any], sort: Sort) -> Recognised:
    from .ocr import read

    return read(picture, sort)


def _read_by(delegate: Delegate, picture: Callable[[int], Any], sort: Sort) -> Recognised:
    """Have a cluster run OCR. It gets just the drawings that it asks for, so a photograph costs only a thumbnail."""
    drawings: dict[int, Pixels] = {}
    while True:
        found = msgspec.convert(delegate(ReadStep(drawings, sort)), Recognised)
        if not found.wanted_side:
            return found
        drawings[found.wanted_side] = Pixels.of(picture(found.wanted_side))
