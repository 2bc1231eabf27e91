"""Reuse of pure work, such as a forest that several techniques are built on.

Results are found by the content of their arguments, so reuse cannot change a number. Nothing is
kept unless a caller opens `reusing(...)`, as the pipeline's workers do. `functools.lru_cache` takes
no arrays, and neither it nor `joblib.Memory` repeats a call's warnings or counts its time.
"""

import functools
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, ParamSpec, TypeVar, cast

from frwo.core.hashing import digest
from frwo.core.warning_log import recorded_warnings, repeat_warnings

P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class Memo:
    """The latest results of each `shared` function, and the time that reusing them has saved."""

    # By function and then by arguments, oldest first: the value, the seconds and the warnings.
    kept: dict[object, dict[str, Any]] = field(default_factory=dict)
    seconds_saved: float = 0.0
    # Multiplies the number of results that each function keeps.
    room: int = 1


_memo: ContextVar[Memo | None] = ContextVar("memo", default=None)


@contextmanager
def reusing(memo: Memo) -> Iterator[None]:
    """Let the `shared` functions that the block calls keep their results in `memo`."""
    token = _memo.set(memo)
    try:
        yield
    finally:
        _memo.reset(token)


@contextmanager
def keeping_more(times: int) -> Iterator[None]:
    """Keep so many times as many results in the block, for work that fits several models."""
    memo = _memo.get() or Memo()
    before, memo.room = memo.room, times
    try:
        yield
    finally:
        memo.room = before


def clock() -> float:
    """Return seconds on a clock that counts reused work too, so no technique is quick by luck."""
    memo = _memo.get()
    return time.perf_counter() + (memo.seconds_saved if memo else 0.0)


def shared(keep: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Mark a pure function whose last `keep` results may be reused. Callers must not alter them."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @functools.wraps(function)
        def reuse(*args: P.args, **kwargs: P.kwargs) -> T:
            memo = _memo.get()
            if memo is None:
                return function(*args, **kwargs)
            try:
                key = digest(args, kwargs)
            except TypeError:
                return function(*args, **kwargs)
            kept = memo.kept.setdefault(function, {})
            if key in kept:
                value, seconds, warned = kept.pop(key)
                memo.seconds_saved += seconds
                repeat_warnings(warned)
            else:
                if len(kept) >= keep * memo.room:
                    del kept[next(iter(kept))]
                start = clock()
                with recorded_warnings() as warned:
                    value = function(*args, **kwargs)
                seconds = clock() - start
            kept[key] = value, seconds, warned
            return cast(T, value)

        return reuse

    return decorate
