"""The best and the worst that each loss can be, whatever the unseen outcomes were.

A group's every rate rises or falls steadily with the number of unseen positives under either
decision, so its extremes are at the four corners, and groups vary independently (Manski, 1990).
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from frwo.core.arrays import Floats
from frwo.measures import RATE, find_measure, group_rates


def _corners(seen: Floats, unseen: Floats) -> Floats:
    """`seen` is (group, label, decision), and `unseen` is (group, decision)."""
    corners = np.array([seen] * 4, dtype=float)
    for corner, labels in zip(corners, product((0, 1), repeat=2), strict=True):
        for decision, label in enumerate(labels):
            corner[:, label, decision] += unseen[:, decision]
    return corners


def rate_bounds(seen: Floats, unseen: Floats) -> tuple[Floats, Floats]:
    """The lowest and highest of every rate, each as (rate, group)."""
    rates = group_rates(_corners(seen, unseen))
    return np.fmin.reduce(rates, axis=-1), np.fmax.reduce(rates, axis=-1)


def loss_bounds(seen: Floats, unseen: Floats, names: Sequence[str]) -> Floats:
    """A best and a worst case for each measure. NaN where too few groups can have its rate."""
    low, high = rate_bounds(seen, unseen)
    overall = rate_bounds(seen.sum(axis=0, keepdims=True), unseen.sum(axis=0, keepdims=True))
    bounds = []
    for measure in map(find_measure, names):
        rates = [RATE[rate] for rate in measure.rates]
        if measure.kind == "gap":
            bounds.append(np.max([_gap_bounds(low[rate], high[rate]) for rate in rates], axis=0))
        else:
            lowest, highest = overall if measure.kind == "overall" else (low, high)
            bounds.append(1 - np.array([highest, lowest])[:, rates[0], measure.group])
    return np.array(bounds)


def _gap_bounds(low: Floats, high: Floats) -> tuple[float, float]:
    if len(low) == 1:
        return 0.0, 0.0
    low, high = low[~np.isnan(low)], high[~np.isnan(high)]
    if len(low) < 2:
        return np.nan, np.nan
    between = (high[:, None] - low)[~np.eye(len(low), dtype=bool)]
    return max(0.0, float(low.max() - high.min())), float(between.max())
