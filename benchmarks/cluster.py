"""What `index --ray` costs the user's own machine, and so how many workers that can feed.

It starts a Ray cluster, so it must be run in a network namespace that has only loopback:

    unshare --map-root-user --net --pid --mount-proc --kill-child \
        sh -c 'ip link set lo up && python benchmarks/cluster.py NOTES SPEECH'
"""

import argparse
import os
import sys
from contextlib import suppress
from pathlib import Path

import common
import psutil
import recordings
from common import emptied, report
from real_folders import unpacked_notes

from hare_cli.api import Hsearch
from hare_cli.text.extraction import pool

sys.path.append(str(Path(__file__).parent.parent / "tests" / "ingest"))
import on_a_cluster

_MINUTES = 4  # of speech, in each of two recordings


def _cpu_seconds_here():
    """A helper's time counts only once it has ended."""
    pool._dismiss_all()
    return sum(os.times()[:4])


def _measure(what, amount, folder, home, workers):
    """Tasks' processes end when their client leaves, so their time is taken at each event."""
    here_before = _cpu_seconds_here()
    of_tasks = [0.0]

    def note(event):
        if getattr(event, "phase", "reading") == "reading":
            return
        with suppress(psutil.Error):
            tasks = [each for worker in workers for each in psutil.Process(worker.pid).children(recursive=True)]
            running = [each for each in tasks if "".join(each.cmdline()).startswith("ray::")]
            of_tasks.append(sum(sum(each.cpu_times()[:2]) for each in running))

    Hsearch(home, on_event=note).index(folder, ray=on_a_cluster.HEAD)
    here = _cpu_seconds_here() - here_before
    there = max(of_tasks)
    report(what, f"{here / amount:.1f} CPU s here", f"{there / amount:.0f} there", f"{there / here:.1f} workers a core")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("notes", type=Path, help="as for real_folders.py")
    parser.add_argument("speech", type=Path, help="as for recordings.py")
    arguments = parser.parse_args()
    with common.work_folder(None) as work:
        on_a_cluster.start_head()
        workers = [on_a_cluster.start_worker() for _ in range(2)]
        home = emptied(work / "home")
        Hsearch(home, resident=False).index(common.write_files(work / "warm", ["Warm up."]))

        notes = unpacked_notes(arguments.notes, work)
        megabytes = sum(path.stat().st_size for path in notes.rglob("*") if path.is_file()) / 1e6
        _measure("A MB of notes", megabytes, notes, home, workers)

        sound = emptied(work / "sound")
        clips = recordings.clips_in(arguments.speech)
        for number in range(2):
            recordings.join(clips[number::2], sound / f"{number}.wav", 60 * _MINUTES)
        _measure("An hour of speech", 2 * _MINUTES / 60, sound, home, workers)


if __name__ == "__main__":
    main()
