"""Checks of the plain arguments that users give."""

import inspect
import math
from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from frwo.core.arrays import Floats
from frwo.core.errors import InputError, suggest


def check_whole(minimum: int, **values: Any) -> None:
    for name, value in values.items():
        if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
            raise InputError(f"{name} must be a whole number from {minimum} up, not {value!r}.")


def check_between(low: float, high: float, *, ends: bool, **values: Any) -> None:
    for name, value in values.items():
        number = float(value) if isinstance(value, Real) else math.nan
        if not (low <= number <= high if ends else low < number < high):
            span = f"[{low:g}, {high:g}]" if ends else f"({low:g}, {high:g})"
            raise InputError(f"{name} must be a number in {span}, not {value!r}.")


def check_flags(**values: Any) -> None:
    for name, value in values.items():
        if not isinstance(value, bool | np.bool_):
            raise InputError(f"{name} must be True or False, not {value!r}.")


def check_choice(name: str, value: Any, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"{name} cannot be {value!r}. {suggest(value, choices)}")


def check_instance(name: str, value: Any, method: str, example: str) -> None:
    if isinstance(value, type) or not hasattr(value, method):
        given = f"the class {value.__name__}" if isinstance(value, type) else type(value).__name__
        raise InputError(f"{name} must be an object with {method}, such as {example}, not {given}.")


def check_shares(name: str, shares: Any, count: int) -> Floats:
    """`count` probabilities that add up to 1. None means equal ones."""
    if shares is None:
        return np.full(count, 1 / count)
    given = as_floats(shares, name)
    if given.shape != (count,) or not (given >= 0).all() or abs(given.sum() - 1) > 1e-6:
        raise InputError(f"{name} must be {count} probabilities that add up to 1, not {shares!r}.")
    return np.asarray(given / given.sum())


def as_floats(values: Any, name: str) -> Floats:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name} must be a rectangular array of numbers ({error}). For text or episodes of "
            "unequal length, start from a table and read_trajectory_from_dataframe."
        ) from None


def accepts(function: Callable[..., Any], parameter: str) -> bool:
    try:
        return parameter in inspect.signature(function).parameters
    except ValueError:  # Some built-in functions have no signature.
        return False
