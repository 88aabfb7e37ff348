"""Hands a file to a worker, and goes on past any member that makes the worker crash or hang."""

import atexit
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import TypeVar

from msgspec.structs import replace

from hare_cli.files.skip import Refusal
from hare_cli.system.delegation import Cluster

from .messages import (
    AnyOrder,
    Content,
    CopyOrder,
    DependsOnRules,
    Ended,
    Event,
    MemberBegins,
    Order,
    PageAnswer,
    PageRecognised,
    PageWanted,
    Working,
)
from .process import Lost, Worker
from .scans import PageLookup, ScannedPage

T = TypeVar("T")

_MOST_LOST_WORKERS = 40  # on one file

_idle: dict[bool, list[Worker]] = {}  # by whether they are heavy


@contextmanager
def borrowed(is_heavy: bool, cluster: Cluster | None = None) -> Iterator[Worker]:
    """Lend an idle worker, or else a new one. A long file holds its worker for minutes, and no query waits for it.

    One idle worker is kept for the heavy work that loads a model, which is OCR, hearing and looking, and one for all
    else. Afterwards this one becomes the idle worker, unless there already is one. It is stopped in that case, and
    after an exception, which may have left it in the middle of a file. A worker that has a `cluster` for its models
    is small, so any number of those are kept.
    """
    idle = _idle.setdefault(is_heavy, [])
    worker = _one_of(idle)
    if worker and worker.process.poll() is not None:
        worker.close()
        worker = None
    worker = worker or Worker()
    worker.cluster = cluster
    try:
        yield worker
    except BaseException:
        worker.close()
        raise
    if cluster or not idle:
        idle.append(worker)
    else:
        worker.close()


def _one_of(idle: list[Worker]) -> Worker | None:
    try:
        return idle.pop()
    except IndexError:  # Another thread could take the last one between a test and the taking.
        return None


def dismiss_heavy_worker() -> None:
    """Stop the idle heavy worker, to give back the memory of its models."""
    while worker := _one_of(_idle.get(True, [])):
        worker.close()


@atexit.register
def _dismiss_all() -> None:
    for idle in _idle.values():
        while worker := _one_of(idle):
            worker.close()


def answer_to(
    order: AnyOrder, kind: type[T], check: Callable[[], None], is_heavy: bool = False, cluster: Cluster | None = None
) -> T:
    """Give a worker an order that has one answer, of this kind. Return that, or raise Skip."""
    answers = []
    with borrowed(is_heavy, cluster) as worker:
        messages = worker.ask(order, check)
        while not isinstance(message := next(messages), Ended):
            if isinstance(message, kind):
                answers.append(message)
    if message.refusal:
        raise message.refusal.as_skip()
    return answers[0]


def extract(
    order: Order, check: Callable[[], None], look_up: PageLookup, cluster: Cluster | None = None
) -> Generator[Event, None, None]:
    """Yield what a worker finds in a file, or raise Skip if the file as a whole can't be read.

    `check` is called while the worker is silent, and can raise to stop it. If the worker is lost, another starts again
    at the same member.
    The worker is a separate process, and is lost if it crashes, hangs or takes too much memory. A member is a file
    inside an archive or a mailbox. `order` names the file, and `look_up` returns what OCR has already read of a
    page.
    """
    attempts = _Attempts(order, check, look_up, cluster)
    while True:
        try:
            refusal = yield from attempts.run_a_worker()
        except Lost as lost:
            yield from attempts.recover_from(lost)
            continue
        if refusal:
            raise refusal.as_skip()
        return


def copy_out(order: CopyOrder, check: Callable[[], None]) -> Generator[bytes, None, None]:
    """Yield the bytes of a file or a member, as a worker finds them. Raise Skip if they can't all be had.

    `check` is called while the worker works, and can raise to stop it.
    """
    with borrowed(is_heavy=False) as worker:
        messages = worker.ask(order, check)
        while not isinstance(message := next(messages), Ended):
            check()
            if isinstance(message, Content):
                yield message.data
    if message.refusal:
        raise message.refusal.as_skip()


class _Attempts:
    """Gives one order to one worker after another, so that their events read as those of a single worker."""

    def __init__(self, order: Order, check: Callable[[], None], look_up: PageLookup, cluster: Cluster | None) -> None:
        """Prepare to have one file's text extracted, by a new worker process whenever one crashes or hangs.

        `order` is the request. `check` is called while a worker is silent, and `look_up` returns what OCR has
        already read of a page. Events are the results that a worker sends, and a member is a file inside an archive
        or a mailbox.
        """
        self._order = order
        self._check = check
        self._look_up = look_up
        self._cluster = cluster
        self._member: MemberBegins | None = None  # the latest to begin
        self._yielded = 0  # events since that member began, from all the workers
        self._received = 0  # events since that member began, from the current worker
        self._doing = Working()  # what the current worker last said that it was at
        self._losses: list[Working] = []  # what each lost worker was at
        # The scanned pages that were given up for costing a worker, by their keys.
        self._failed_pages: dict[int, ScannedPage] = {}

    def run_a_worker(self) -> Generator[Event, None, Refusal | None]:
        """Yield the events that no earlier worker gave, and return the file's refusal, if it has one.

        A worker is a process that extracts the file's text, and events are its results. A refusal is the reason why
        the whole file can't be read. The worker's requests for pages that OCR has read are answered here. Raise
        `Lost` if it crashes or hangs: `_doing` then names the archived file or the page to blame, if there is one.
        """
        self._received = 0
        self._doing = Working()
        with borrowed(self._order.recognise, self._cluster) as worker:
            messages = worker.ask(self._order, self._check)
            while not isinstance(message := next(messages), Ended):
                if isinstance(message, Working):
                    self._doing = message
                elif isinstance(message, PageWanted):
                    worker.tell(PageAnswer(self._failed_pages.get(message.key) or self._look_up(message.key)))
                elif isinstance(message, Event):
                    self._doing = Working()
                    if self._is_new(message):
                        yield message
        return message.refusal

    def _is_new(self, event: Event) -> bool:
        """Count an event, and say whether to pass it on. A new worker repeats the events of the current member.

        A worker that replaces a crashed one starts again at that member, which is a file inside an archive or a
        mailbox. `_received` counts this worker's events for the member, and `_yielded` those that were ever passed
        on.
        """
        if isinstance(event, DependsOnRules | PageRecognised):  # These have no fixed place, and a repeat does no harm.
            return True
        if isinstance(event, MemberBegins) and (not self._member or event.origin != self._member.origin):
            self._member = event
            self._yielded = 0
            self._received = 0
        self._received += 1
        if self._received <= self._yielded:
            return False
        self._yielded = self._received
        return True

    def recover_from(self, lost: Lost) -> Iterator[Event]:
        """Prepare the request for a new worker process, after the last one crashed, hung or took too much memory.

        The new one starts at the current member, which is a file inside an archive or a mailbox. The member or
        scanned page that the lost worker was at gets one more try after a first crash, and is otherwise given up. A
        page that is given up is yielded as a page that OCR has failed on.

        Raise `lost` if no member or page is to blame, or if this file has cost too many workers.
        """
        blamed = self._doing
        if blamed == Working() or len(self._losses) >= _MOST_LOST_WORKERS:
            raise lost
        gives_up = blamed in self._losses or lost.reason == "too large"  # One crash may be the machine's fault.
        self._losses.append(blamed)
        if self._member:
            self._order = replace(self._order, start=self._member.origin)
        if not gives_up:
            return
        refusal = Refusal(lost.reason, lost.detail)
        if blamed.scan is None:
            self._order = replace(self._order, failed={**self._order.failed, blamed.member or "": refusal})
        else:
            self._failed_pages[blamed.scan] = ScannedPage(refusal=refusal)
            yield PageRecognised(blamed.scan, self._failed_pages[blamed.scan])
