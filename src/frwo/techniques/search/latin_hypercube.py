"""A few points that are spread over a search space (McKay, Beckman and Conover, 1979)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from frwo.techniques.search import quantiles
from frwo.techniques.search.space import (
    DISTRIBUTIONS,
    Parameter,
    Point,
    Space,
    listed_values,
    nearest_value,
)


def latin_hypercube(
    space: Space, n_points: int, stream_of: Callable[[str], np.random.Generator]
) -> list[Point]:
    """Draw points so that each parameter visits each of `n_points` equally likely parts once.

    `stream_of` gives the random stream for a parameter's name. Two spaces that have a parameter
    and its stream in common get the same values for it, in the same order.
    """
    points: list[Point] = [{} for _ in range(n_points)]
    for name, parameter in space.items():
        rng = stream_of(name)
        shares = (rng.permutation(n_points) + rng.random(n_points)) / n_points
        for point, share in zip(points, shares.tolist(), strict=True):
            point[name] = nearest_value(_value_at(share, parameter), parameter)
    return points


def _value_at(share: float, parameter: Parameter) -> Any:
    """Return the value that has this share of the parameter's distribution below it."""
    if quantiles.is_by_quantile(parameter):
        kept = quantiles.as_uniform(parameter)
        return quantiles.value_at(kept["min"] + share * (kept["max"] - kept["min"]), parameter)
    if "min" not in parameter:
        values = listed_values(parameter)
        return values[int(share * len(values))]
    low, high = parameter["min"], parameter["max"]
    if DISTRIBUTIONS[parameter["distribution"]].is_logarithmic:
        return low * (high / low) ** share
    if parameter["distribution"] == "int_uniform":  # Rounding must not halve the ends' chances.
        low, high = low - 0.5, high + 0.5
    return low + share * (high - low)
