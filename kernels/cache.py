"""Keeps compiled kernels on disk until the source of any kernel changes.

Numba's `cache=True` looks only at the file that defines a function. Our kernels inline code from other files, such as
`lanes.py`, so an upgrade that changed only one of those would go on running the old machine code.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

F = TypeVar("F", bound=Callable[..., Any])


def compile_cached(function: F, **options: Any) -> F:
    """Compile a function on its first use, as `numba.njit` does with these options, and keep the result on disk."""
    dispatcher = numba.njit(**options)(function)
    dispatcher._cache = _KernelCache(function)
    return cast(F, dispatcher)


class _KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        self._cache_file = IndexDataCacheFile(self.cache_path, self._impl.filename_base, _digest_of_all_kernels())


@cache
def _digest_of_all_kernels() -> bytes:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.rglob("[!.]*.py")):
        digest.update(path.read_bytes())
    return digest.digest()
