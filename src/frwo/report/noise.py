"""How far each loss is off in each resample, which a gap's own resamples would understate.

The highest of many noisy rates minus the lowest overshoots the true gap, and more so the closer the
groups are. So a gap's error is bounded by that of every pair of groups that might be its two ends
(moment selection: Andrews and Soares, 2010). Where the ends are clear, the bounds meet.
"""

from collections.abc import Sequence

import numpy as np

from frwo.core.arrays import Floats
from frwo.core.intervals import Interval, bounded_interval
from frwo.measures import RATE, find_measure, group_rates, losses_from_counts

# A group may be an end if it is within so many standard errors, its own and its rival's.
_DOUBT = 2.0


def error_bounds(counts: Floats, names: Sequence[str]) -> Floats:
    """From the counts and then their resamples: the least and most, by resample and measure."""
    losses, rates = losses_from_counts(counts, names, "skip"), group_rates(counts)
    bounds = np.array([losses[1:] - losses[0]] * 2)
    for k, measure in enumerate(map(find_measure, names)):
        if measure.kind == "gap" and counts.shape[1] > 1:
            each = np.array([_gap_errors(rates[RATE[rate]]) for rate in measure.rates])
            bounds[:, :, k] = np.fmin.reduce(each[:, 0]), np.fmax.reduce(each[:, 1])
    return bounds


def loss_interval(loss: float, errors: Floats) -> Interval:
    """A 95% interval from one measure's `error_bounds`."""
    found = bounded_interval(loss, *errors)
    return Interval(loss, *np.clip([found.low, found.high], 0, 1).tolist())


def _gap_errors(rates: Floats) -> Floats:
    """`rates` is by group, and then the estimate and each resample."""
    rates = rates[~np.isnan(rates[:, 0])]
    if len(rates) < 2:
        return np.full((2, rates.shape[1] - 1), np.nan)
    # A resample that misses a small group says nothing of it.
    estimates, errors = rates[:, 0], np.nan_to_num(rates[:, 1:] - rates[:, :1])
    reach = _DOUBT * errors.std(axis=1)
    top = errors[estimates + reach >= (estimates - reach).max()]
    bottom = errors[estimates - reach <= (estimates + reach).min()]
    return np.array([top.min(axis=0) - bottom.max(axis=0), top.max(axis=0) - bottom.min(axis=0)])
