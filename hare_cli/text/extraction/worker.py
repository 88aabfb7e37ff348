"""The worker process: takes an order on each line of its input, and answers with messages, one to a line.

It opens nothing but the file that it is to read. It asks for the pages that OCR has read before, and sends back those
that it reads itself. The packages for sound, and the models, are imported only for an order that needs them.
"""

import json
import os
import resource
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec

from hare_cli.files.opened import OpenFile
from hare_cli.system import limits
from hare_cli.system.disk import loads

from ..pictures.messages import LookOrder, ThumbnailOrder
from ..recordings.messages import HearOrder, ModelAnswer, ModelWanted, ProbeOrder
from .copier import Copier
from .failures import refusal_for
from .messages import (
    CopyOrder,
    Ended,
    Errand,
    Message,
    Order,
    PageAnswer,
    PageWanted,
    Piece,
    StepAnswer,
    StepWanted,
    refuse_if_replaced,
)
from .scans import ScannedPage
from .steps import Step
from .unpack import Unpacker


def main() -> None:
    """Carry out each order on standard input, until that input ends.

    Results go to standard output as lines of JSON. Each file's last is `Ended`, with the reason if it couldn't be
    read.
    """
    # This fails if a lower limit is in force, and on macOS. The pool watches this process's memory in any case.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (limits.EXTRACTION_MEMORY, limits.EXTRACTION_MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Threads that spin while they wait would take the processor from the rest of hsearch.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # Whatever a parser prints must not pass for an answer.

        def send(message: Message) -> None:
            """Write a message to the main process as a line of JSON, or exit if that process has gone.

            A piece of text may wait in the buffer. Any other message goes at once, since it may need an answer or
            say what to blame for a crash.
            """
            try:
                answers.write(msgspec.json.encode(message) + b"\n")
                if not isinstance(message, Piece):
                    answers.flush()
            except BrokenPipeError:
                os._exit(0)

        for line in sys.stdin:
            try:
                _carry_out(msgspec.convert(json.loads(line), Errand), send)
            except Exception as error:
                send(Ended(refusal_for(error)))
            else:
                send(Ended())
    os._exit(0)  # xberg's threads can crash while Python shuts down.


def _carry_out(errand: Errand, send: Callable[[Message], None]) -> None:
    def look_up(key: int) -> ScannedPage | None:
        """Ask the main process what OCR has read of the page with this key, and wait for the answer."""
        send(PageWanted(key))
        return loads(sys.stdin.readline(), PageAnswer).page

    def ask_for_model() -> ModelAnswer:
        send(ModelWanted())
        return loads(sys.stdin.readline(), ModelAnswer)

    def ask_the_cluster(step: Step) -> Any:
        send(StepWanted(step))
        return loads(sys.stdin.readline(), StepAnswer).result

    delegate = ask_the_cluster if errand.has_a_cluster else None
    order = errand.order
    match order:
        case Order():
            Unpacker(order, send, look_up, delegate).run()
        case CopyOrder():
            Copier(order, send).run()
        case ProbeOrder():
            from ..recordings.decoding import probed

            with OpenFile(order.path) as file:
                refuse_if_replaced(file, order.inode)
                send(probed(file.stream, order))
        case HearOrder():
            from ..recordings.listener import Listener

            Listener(order, send, ask_for_model, delegate, side_pipe=int(sys.argv[1]) if sys.argv[1:] else -1).run()
        case LookOrder() | ThumbnailOrder():
            from ..pictures.answering import look, shrink

            send(look(order, delegate) if isinstance(order, LookOrder) else shrink(order))


if __name__ == "__main__":
    main()
