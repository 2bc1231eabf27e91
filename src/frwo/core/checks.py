"""Checks of the plain arguments that users give to the libraries. Each refuses by name."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from frwo.core.errors import InputError, suggest


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} cannot be {value!r}. {suggest(value, choices)}")
    return value


def check_whole(minimum: int, **values: Any) -> None:
    for name, value in values.items():
        if not is_whole(value) or value < minimum:
            raise InputError(f"{name} must be a whole number from {minimum} up, not {value!r}.")


def check_positive(*, or_zero: bool = False, **values: Any) -> None:
    for name, value in values.items():
        if not is_number(value) or value < 0 or (value == 0 and not or_zero):
            bound = "0 or more" if or_zero else "above 0"
            raise InputError(f"{name} must be a number {bound}, not {value!r}.")


def check_between(low: float, high: float, *, ends: bool, **values: Any) -> None:
    for name, value in values.items():
        number = float(value) if isinstance(value, Real) else math.nan
        if not (low <= number <= high if ends else low < number < high):
            span = f"[{low:g}, {high:g}]" if ends else f"({low:g}, {high:g})"
            raise InputError(f"{name} must be a number in {span}, not {value!r}.")


def check_flags(**values: Any) -> None:
    for name, value in values.items():
        if not isinstance(value, bool | np.bool_):
            raise InputError(f"{name} must be true or false, not {value!r}.")
