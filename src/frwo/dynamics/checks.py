"""Checks that return a parameter in its standard form, or refuse it by name."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from frwo.core.checks import is_number
from frwo.core.errors import InputError, suggest

T = TypeVar("T")
Vector = tuple[float, ...]
Matrix = tuple[Vector, ...]

_SUM_TOLERANCE = 1e-6


def settle(frozen: object, **values: Any) -> None:
    """Put checked values in place, from a frozen dataclass's `__post_init__`."""
    for name, value in values.items():
        object.__setattr__(frozen, name, value)


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    if not (is_number(value) and low <= value <= high):
        bounds = f" from {low:g} " + ("up" if high == math.inf else f"to {high:g}")
        raise InputError(f"{name} must be a number{bounds * (low > -math.inf)}, not {value!r}.")
    return float(value)


def positive(name: str, value: Any) -> float:
    if number(name, value) <= 0:
        raise InputError(f"{name} must be above 0, not {value!r}.")
    return float(value)


def probability(name: str, value: Any) -> float:
    return number(name, value, 0, 1)


def whole(name: str, value: Any, low: int = 0, high: float = math.inf) -> int:
    if not (is_number(value) and low <= value <= high and float(value).is_integer()):
        reach = "up" if high == math.inf else f"to {high}"
        raise InputError(f"{name} must be a whole number from {low} {reach}, not {value!r}.")
    return int(value)


def functions(**values: Any) -> None:
    """Each is a function, or None."""
    for name, value in values.items():
        if value is not None and not callable(value):
            raise InputError(f"{name} must be a function, not {value!r}.")


def vector(
    name: str, values: Any, length: int | None = None, item: Callable[[str, Any], T] | None = None
) -> tuple[Any, ...]:
    """A tuple of checked items. A mapping from 0, 1, ... to the items will do."""
    if isinstance(values, Mapping):
        by_text = {str(key): value for key, value in values.items()}
        positions = list(map(str, range(len(values))))
        values = [by_text[key] for key in positions] if set(by_text) == set(positions) else values
    if isinstance(values, np.ndarray):
        values = values.tolist()
    if not isinstance(values, list | tuple | range) or not values:
        raise InputError(f"{name} must be a list that is not empty, not {values!r}.")
    if length is not None and len(values) != length:
        raise InputError(f"{name} must have {length} entries, but has {len(values)}: {values!r}.")
    check = item or number
    return tuple(check(f"{name}[{position}]", value) for position, value in enumerate(values))


def not_negative(name: str, value: Any) -> float:
    return number(name, value, 0)


def distribution(name: str, values: Any, length: int | None = None) -> Vector:
    shares = vector(name, values, length, probability)
    if abs(sum(shares) - 1) > _SUM_TOLERANCE:
        raise InputError(f"{name} must sum to 1, but {list(shares)} sums to {sum(shares):.7g}.")
    return shares


def distributions(name: str, rows: Any, n_rows: int | None, length: int | None) -> Matrix:
    return vector(name, rows, n_rows, lambda place, row: distribution(place, row, length))


def record(name: str, kind: type[T], value: Any) -> T:
    """An instance of the dataclass `kind`, given as one, as a mapping of its fields or as None."""
    if isinstance(value, kind):
        return value
    if value is not None and not isinstance(value, Mapping):
        raise InputError(f"{name} must be a {kind.__name__} or a mapping, not {value!r}.")
    fields = [field.name for field in dataclasses.fields(kind)]  # type: ignore[arg-type]
    for key in value or {}:
        if key not in fields:
            raise InputError(f"{name} has no setting {key!r}. {suggest(key, fields)}")
    return kind(**(value or {}))
