"""Checks of an estimator's parameters, which scikit-learn's convention puts off until `fit`."""

import numbers
from collections.abc import Collection
from typing import Any

import numpy as np

from frwo.core.errors import InputError, suggest


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} cannot be {value!r}. {suggest(value, choices)}")


def check_counts(minimum: int, **values: Any) -> None:
    for name, value in values.items():
        if not isinstance(value, numbers.Integral) or int(value) < minimum:
            raise InputError(f"{name} must be a whole number from {minimum} up, not {value!r}.")


def check_positive(*, or_zero: bool = False, **values: Any) -> None:
    for name, value in values.items():
        finite = isinstance(value, numbers.Real) and np.isfinite(float(value))
        if not finite or value < 0 or (value == 0 and not or_zero):
            bound = "0 or more" if or_zero else "above 0"
            raise InputError(f"{name} must be a number {bound}, not {value!r}.")
