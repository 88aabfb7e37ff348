"""Keeps glibc's allocator from costing time while encoding, and memory afterwards. Elsewhere this does nothing."""

import ctypes
import platform

import pyarrow as pa

_libc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None

# These are the numbers of mallopt's options.
_TRIM_THRESHOLD = -1
_MMAP_THRESHOLD = -3
_ARENA_MAX = -8


def reuse_freed() -> None:
    """Keep freed memory for the next batch. Giving it back and faulting it in again takes 5% of the time."""
    if _libc:
        pa.set_memory_pool(pa.system_memory_pool())  # Arrow's own allocator grows with every commit.
        _libc.mallopt(_TRIM_THRESHOLD, 64 << 20)
        _libc.mallopt(_MMAP_THRESHOLD, 16 << 20)
        _libc.mallopt(_ARENA_MAX, 4)


def release_freed() -> None:
    """Give free memory back to the system. Large commits and compactions leave it scattered through the heap."""
    if _libc:
        _libc.malloc_trim(0)
