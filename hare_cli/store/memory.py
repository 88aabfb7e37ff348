"""Keeps glibc's allocator from costing time while encoding, and memory afterwards. Elsewhere this does nothing."""

import ctypes
import platform

import pyarrow as pa

_libc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8


def reuse_freed() -> None:
    """By default each batch's tensors go back to the system, and faulting them in again takes 5% of the time."""
    if _libc:
        pa.set_memory_pool(pa.system_memory_pool())  # Arrow's own allocator grows with every commit.
        for option, value in {_TRIM_THRESHOLD: 64 << 20, _MMAP_THRESHOLD: 16 << 20, _ARENA_MAX: 4}.items():
            _libc.mallopt(option, value)


def release_freed() -> None:
    """After large commits and compactions, whose buffers would otherwise stay scattered through the heap."""
    if _libc:
        _libc.malloc_trim(0)
