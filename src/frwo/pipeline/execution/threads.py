"""Keeping numerical libraries to one thread, since the number of threads changes rounding."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit every library that is loaded to one thread, for the block."""
    with _thread_pools(len(sys.modules)).limit(limits=1):
        yield


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> Any:
    """Find the libraries' thread pools. That is slow, and only an import can add one."""
    return ThreadpoolController()
