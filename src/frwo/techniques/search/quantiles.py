"""Parameters whose values are not all equally likely, which are searched by their quantiles.

Those are the normal and beta distributions, and a list with `probabilities`. An engine sees each
as a uniform number between 0 and 1, so every engine can search them, and in the same way.
"""

import math
from itertools import accumulate
from typing import Any

import numpy as np

from frwo.techniques.search.space import DISTRIBUTIONS, Parameter

# A distribution is cut off at the quantiles that lie this many standard deviations into a normal.
_TAIL = 4
_STEPS_PER_DEVIATION = 100


def is_by_quantile(parameter: Parameter) -> bool:
    """Tell whether the engines see a parameter's quantiles, and not its values."""
    return "probabilities" in parameter or DISTRIBUTIONS[parameter["distribution"]].is_unbounded


def as_uniform(parameter: Parameter) -> dict[str, Any]:
    """Return the uniform parameter that an engine searches in this one's place."""
    low, high = 0.0, 1.0
    if "min" in parameter:
        half_step = parameter.get("q", 0) / 2
        low, high = _law(parameter).cdf(
            [parameter["min"] - half_step, parameter["max"] + half_step]
        )
    return {"distribution": "uniform", "min": float(low), "max": float(high)}


def quantile_of(value: Any, parameter: Parameter) -> float:
    """Return the quantile of a tried value. That of a listed one is the middle of its share."""
    if "min" in parameter:
        return float(_law(parameter).cdf(value))
    position, shares = parameter["values"].index(value), parameter["probabilities"]
    return float(sum(shares[:position]) + shares[position] / 2)


def value_at(quantile: float, parameter: Parameter) -> Any:
    """Return the value at a quantile, before any rounding to a multiple of `q`."""
    if "min" in parameter:
        return float(np.clip(_law(parameter).ppf(quantile), parameter["min"], parameter["max"]))
    ends = zip(parameter["values"], accumulate(parameter["probabilities"]), strict=True)
    return next((value for value, end in ends if quantile < end), parameter["values"][-1])


def likely_values(parameter: Parameter) -> list[float]:
    """List values from one tail of a normal or beta distribution to the other, in order."""
    from scipy.special import ndtr

    deviations = np.linspace(-_TAIL, _TAIL, 2 * _TAIL * _STEPS_PER_DEVIATION + 1)
    with np.errstate(all="ignore"):
        values = _law(parameter).ppf(ndtr(deviations))
    if q := parameter.get("q"):
        values = np.round(values / q) * q
    return sorted({float(f"{value:.12g}") for value in values if math.isfinite(value)})


def _law(parameter: Parameter) -> Any:
    from scipy import stats

    if "a" in parameter:
        return stats.beta(parameter["a"], parameter["b"])
    if DISTRIBUTIONS[parameter["distribution"]].is_logarithmic:
        return stats.lognorm(parameter["sigma"], scale=np.exp(parameter["mu"]))
    return stats.norm(parameter["mu"], parameter["sigma"])
