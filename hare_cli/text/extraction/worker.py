"""The worker process: takes an `Order` on each line of its input, and answers with messages, one to a line.

It opens nothing but the file that it is to read. It asks for the pages that OCR has read before, and sends back those
that it reads itself.
"""

import json
import os
import resource
import sys
from contextlib import suppress

import msgspec

from hare_cli.system import limits
from hare_cli.system.disk import loads

from .copier import Copier
from .failures import refusal_for
from .messages import CopyOrder, Ended, Message, Order, PageAnswer, PageWanted, Piece
from .scans import ScannedPage
from .unpack import Unpacker


def main() -> None:
    """Extract the text of one file, or copy out a member, for each request on standard input, until that input ends.

    Results go to standard output as lines of JSON. Each file's last is `Ended`, with the reason if it couldn't be
    read.
    """
    # This fails if a lower limit is in force, and on macOS. The pool watches this process's memory in any case.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (limits.EXTRACTION_MEMORY, limits.EXTRACTION_MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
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

        def look_up(key: int) -> ScannedPage | None:
            """Ask the main process what OCR has read of the page with this key, and wait for the answer."""
            send(PageWanted(key))
            return loads(sys.stdin.readline(), PageAnswer).page

        for line in sys.stdin:
            try:
                order = msgspec.convert(json.loads(line), Order | CopyOrder)
                if isinstance(order, CopyOrder):
                    Copier(order, send).run()
                else:
                    Unpacker(order, send, look_up).run()
            except Exception as error:
                send(Ended(refusal_for(error)))
            else:
                send(Ended())
    os._exit(0)  # xberg's threads can crash while Python shuts down.


if __name__ == "__main__":
    main()
