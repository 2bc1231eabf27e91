"""Checks of the arrays and objects that users give."""

from typing import Any

import numpy as np

from frwo.core.arrays import Floats
from frwo.core.errors import InputError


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
