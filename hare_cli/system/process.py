"""Prepares a process that is all ours, and says how many cores to use. A program that uses the API is left as it is."""

import gc
import os
import resource
from contextlib import suppress
from functools import cache

_MOST_THREADS = 12
_OPEN_FILES = 10_240  # This is the most that every version of macOS grants, whatever its hard limit says.


def prepare_process() -> None:
    """Raise this process's limit on open files, collect garbage seldom, and keep transformers from fetching code."""
    gc.set_threshold(50_000)  # Imports and a catalogue make millions of objects that are never garbage.
    _raise_limit_of_open_files()
    # For some kinds of model, transformers would download compiled code from the hub and run it, without asking.
    os.environ["USE_HUB_KERNELS"] = "NO"


def thread_count() -> int:
    """Return how many threads or workers to share heavy work among. OMP_NUM_THREADS overrides the count of cores."""
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, int(wanted)) if wanted.isdecimal() else min(cores, _MOST_THREADS)


@cache
def lower_priority() -> None:
    """Let other programs go first. A worker calls this before slow work that nobody is waiting for."""
    os.nice(10)


def _raise_limit_of_open_files() -> None:
    """Raise the soft limit on open files, as far as the hard limit allows.

    macOS starts a process with room for 256, which a large table and a few followed logs can use up.
    """
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES
    if hard != resource.RLIM_INFINITY:
        wanted = min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(ValueError, OSError):  # A sandbox may refuse, and most work fits in the old limit.
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
