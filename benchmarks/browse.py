"""The search screen in a pseudo-terminal: from the last key of a query until it has finished drawing."""

import fcntl
import os
import pty
import random
import select
import struct
import subprocess
import termios
import time
from contextlib import contextmanager

import common
import numpy as np
from common import documents, report, using

PASSAGES, QUERIES = 10_000, 40
_BETWEEN_KEYS = 0.1  # seconds: 120 words a minute


def drawn_by(terminal, quiet):
    """The seconds until the last output came, before `quiet` seconds with none."""
    start = last = time.perf_counter()
    while select.select([terminal], [], [], quiet)[0]:
        os.read(terminal, 1 << 16)
        last = time.perf_counter()
    return last - start


@contextmanager
def screen(environment=None):
    """Runs `hsearch browse` on a terminal of 140 by 40, and yields the terminal's other end."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, 140, 0, 0))
    command = [common.HSEARCH, "browse"]
    with subprocess.Popen(command, env=environment, preexec_fn=lambda: os.login_tty(theirs)) as process:
        try:
            yield ours
            assert process.poll() is None, "the screen closed too soon"
        finally:
            process.terminate()


def typing(data, work):
    folder, rng = work / "browse", random.Random(0)
    if not folder.exists():
        common.write_files(folder, documents(data, PASSAGES * 780 / 1e6, longest=20_000))
    queries = [line[: rng.randint(8, 24)].rstrip() for line in rng.sample(common.sentences(data, 2000), QUERIES)]
    # This times the first ranking. A close reading would draw the screen again after a pause.
    (work / "config.toml").write_text("close-reading = false")
    os.environ["HSEARCH_CONFIG"] = str(work / "config.toml")
    with using(work / "browse-home") as client:
        client.index(folder)
        alone = np.median([common.seconds(client.search, query, limit=25, typing=True) for query in queries])
        with screen() as ours:
            drawn_by(ours, 2)
            times = []
            for query in queries:
                for character in query[:-1]:
                    os.write(ours, character.encode())
                    due = time.perf_counter() + _BETWEEN_KEYS
                    while (left := due - time.perf_counter()) > 0 and select.select([ours], [], [], left)[0]:
                        os.read(ours, 1 << 16)
                os.write(ours, query[-1].encode())
                times.append(drawn_by(ours, 0.5))
                os.write(ours, b"\x15")
                drawn_by(ours, 0.1)
        median, worst = np.percentile(times, [50, 95])
        figures = (
            f"median {median * 1e3:.0f} ms",
            f"p95 {worst * 1e3:.0f} ms",
            f"{median / alone:.1f} x the search alone",
        )
        report(f"Hits and preview, {client.status().counts.chunks:,} chunks", *figures)


if __name__ == "__main__":
    common.main(__doc__, [typing])
