"""Arithmetic that the environments' measures share."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from frwo.dynamics.state import Array


def ratio(top: Any, bottom: Any) -> Array:
    """NaN where there is nothing to divide by."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(np.true_divide(top, bottom))


def by_part(name: str, values: Iterable[Any], part: str = "group") -> dict[str, Any]:
    return {f"{name}/{part} {number}": value for number, value in enumerate(values)}
