"""Taking turns, between threads and between processes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def turn(path: Path, check: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Hold an exclusive file lock for the length of the block. `check` is called while waiting, and can raise.

    Whoever waits holds a second lock meanwhile, so that a busy holder can't release the first and take it straight
    back.
    """
    queue = FileLock(f"{path}.queue")
    lock = FileLock(path)
    _acquire(queue, check)
    try:
        _acquire(lock, check)
    finally:
        queue.release()
    try:
        yield
    finally:
        lock.release()


def _acquire(lock: FileLock, check: Callable[[], None]) -> None:
    """Wait for the lock, and call `check` every tenth of a second, so that it can raise to end the wait."""
    while True:
        try:
            lock.acquire(timeout=0.1, poll_interval=0.003)
            return
        except Timeout:
            check()


def is_taken(path: Path) -> bool:
    """Say whether someone holds the file lock at this path, by trying to take it for a moment."""
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True
