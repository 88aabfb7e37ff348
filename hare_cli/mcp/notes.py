"""Gathers the notes that the API gives while one call runs. Several calls can run at once, each on its own thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from hare_cli.types import Event, Note

_gathered: ContextVar[list[str] | None] = ContextVar("notes", default=None)


def hear(event: Event) -> None:
    """Keep a note, if this call is gathering them. Give this to `Hsearch` as its `on_event`."""
    notes = _gathered.get()
    if notes is not None and isinstance(event, Note):
        notes.append(event.text)


@contextmanager
def gathering_notes() -> Iterator[list[str]]:
    notes: list[str] = []
    token = _gathered.set(notes)
    try:
        yield notes
    finally:
        _gathered.reset(token)
