"""Tests of membership in a space, built once. Gymnasium's own take longer than a whole step.

Unlike those, these look at values and not at their precision: a list or a double will do.
"""

import reprlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

Test = Callable[[Any], bool]

# Up to this size, a Python loop is quicker than NumPy.
_SMALL = 48


def member_test(space: spaces.Space[Any] | None) -> Test:
    """None stands for a space that holds everything."""
    if space is None:
        return lambda _: True
    contains = type(space).contains
    if isinstance(space, spaces.Dict) and contains is spaces.Dict.contains:
        return _dict_test(space)
    if isinstance(space, spaces.Discrete) and contains is spaces.Discrete.contains:
        start, stop = int(space.start), int(space.start + space.n)
        others = _array_test(np.array(start), np.array(stop - 1), "biu")
        return lambda x: start <= x < stop if type(x) is int else others(x)
    if isinstance(space, spaces.Box) and contains is spaces.Box.contains:
        return _array_test(space.low, space.high, "biuf" if space.low.dtype.kind == "f" else "biu")
    if isinstance(space, spaces.MultiDiscrete) and contains is spaces.MultiDiscrete.contains:
        return _array_test(space.start, space.start + space.nvec - 1, "biu")
    return space.contains


def _dict_test(space: spaces.Dict) -> Test:
    tests = {key: member_test(part) for key, part in space.spaces.items()}

    def test(x: Any) -> bool:
        if not (type(x) is dict or isinstance(x, Mapping)) or x.keys() != tests.keys():
            return False
        for key, part_test in tests.items():  # noqa: SIM110 (a generator doubles the time)
            if not part_test(x[key]):
                return False
        return True

    return test


def _array_test(lows: Any, highs: Any, kinds: str) -> Test:
    shape = lows.shape
    is_plain = 0 < lows.size <= _SMALL and lows.min() == lows.max() and highs.min() == highs.max()
    low, high = (lows.min().item(), highs.max().item()) if is_plain else (0, 0)
    takes_float = is_plain and shape == () and "f" in kinds

    def test(x: Any) -> bool:
        if takes_float and type(x) is float:
            return low <= x <= high
        try:
            array = np.asarray(x)
        except ValueError:
            return False
        if array.shape != shape or array.dtype.kind not in kinds:
            return False
        if not is_plain:
            return bool(((array >= lows) & (array <= highs)).all())
        for value in array.ravel().tolist():  # noqa: SIM110
            if not low <= value <= high:
                return False
        return True

    return test


def why_outside(what: str, x: Any, space: spaces.Space[Any] | None) -> str:
    """A sentence that names the part of `x` that the space does not hold."""
    if isinstance(space, spaces.Dict) and isinstance(x, Mapping):
        if x.keys() != space.spaces.keys():
            return f"{what} has the keys {list(x)}, but must have {list(space.spaces)}."
        for key, part in space.spaces.items():
            if not member_test(part)(x[key]):
                return why_outside(f"{what}'s {key!r}", x[key], part)
    shown = x.tolist() if isinstance(x, np.ndarray | np.generic) else x
    return f"{what} is {reprlib.repr(shown)}, which is outside {space}."
