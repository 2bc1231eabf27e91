"""A figure with its bootstrap interval."""

import math

import numpy as np

from frwo.core.arrays import Floats
from frwo.core.intervals import interval


class Estimate(float):
    """A number with a 95% interval, `low` to `high`. Those are NaN if nothing was resampled."""

    low: float = math.nan
    high: float = math.nan

    @classmethod
    def of(cls, values: Floats, least: float = -math.inf, most: float = math.inf) -> "Estimate":
        """From the figure itself, followed by its value in each resample."""
        found = interval(np.append(values[0], _tamed(values[1:])))
        estimate = cls(found.estimate)
        if not math.isnan(found.low):
            estimate.low, estimate.high = max(found.low, least), min(found.high, most)
        return estimate

    def describe(self, digits: int = 3) -> str:
        """Such as "0.021 [0.015, 0.027]"."""
        value, low, high = (f"{v:.{digits}f}" for v in (self, self.low, self.high))
        return value if math.isnan(self.low) else f"{value} [{low}, {high}]"


def _tamed(resampled: Floats) -> Floats:
    """Clipped at twice the reach of the middle 95%, so one refit that diverges decides nothing."""
    known = resampled[np.isfinite(resampled)]
    if not known.size:
        return known
    low, high = np.quantile(known, [0.025, 0.975])
    return np.asarray(np.clip(known, low - (high - low) / 2, high + (high - low) / 2))
