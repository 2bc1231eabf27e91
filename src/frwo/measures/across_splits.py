"""Intervals for losses and for their differences, from several random splits of one dataset.

The truth in question is the loss that a technique's fitted model has on new people, on average over
fits. The splits overlap, so each mean gets Nadeau and Bengio's correction. Two things are added.

- A gap is the highest rate minus the lowest, so noise widens it on every test set, and averaging
  does not undo that. The mean of the measured gaps thus bounds the truth only from above. The bound
  from below is the mean gap between two fixed groups, taken with its sign, so that noise cancels.
- A few people can be decided alike by luck in every split, and then show no noise at all. So the
  variance grows by what two more people could change.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from frwo.core.arrays import Floats
from frwo.core.intervals import Interval
from frwo.core.overlapping import Mean
from frwo.measures.counts import losses_from_counts
from frwo.measures.measure import Measure
from frwo.measures.rates import group_rates

_IMAGINED_PEOPLE = 2


@dataclass(frozen=True)
class SplitEstimate:
    """A loss, or a difference of two, over several splits. `verdict.judge` takes these.

    Attributes
    ----------
    value : float
        The mean of the measured figures. It is NaN if one is undefined.
    below, above : ndarray of shape (candidates, splits)
        Figures of each split. Each line's expectation is at most the truth, or at least the truth.
    imagined_variance : float
        What is added to the variance of each line's mean.
    test_to_train : float
        The number of a split's test rows over the number of its training rows.
    lowest : float
        The lowest that the quantity can be. The highest is 1.
    is_complete : bool
        False for a loss that leaves out a group in some split, because the group lacks the rate.
    """

    value: float
    below: Floats
    above: Floats
    imagined_variance: float
    test_to_train: float
    lowest: float = 0.0
    is_complete: bool = True

    def __sub__(self, other: "SplitEstimate") -> "SplitEstimate":
        n_splits = self.below.shape[1]
        return SplitEstimate(
            round(self.value - other.value, 12),  # Rounding errors must not break a tie.
            (self.below[:, None] - other.above).reshape(-1, n_splits),
            (self.above[:, None] - other.below).reshape(-1, n_splits),
            self.imagined_variance + other.imagined_variance,
            self.test_to_train,
            lowest=-1.0,
            is_complete=self.is_complete and other.is_complete,
        )

    def interval(self, comparisons: int = 1) -> Interval:
        """Give the 95% interval, widened by Bonferroni's rule for several `comparisons`."""
        low = max((each.low for each in self._intervals(self.below, comparisons)), default=-1)
        high = min((each.high for each in self._intervals(self.above, comparisons)), default=1)
        return Interval(self.value, low, high).within(self.lowest, 1)

    def _intervals(self, candidates: Floats, comparisons: int) -> list[Interval]:
        """Bound each candidate that is defined, allowing for the choice of the tightest."""
        defined = candidates[np.isfinite(candidates).all(axis=1)]
        means = (Mean.over_splits(line, self.test_to_train) for line in defined)
        widened = (replace(m, variance=m.variance + self.imagined_variance) for m in means)
        return [mean.interval(comparisons * len(defined)) for mean in widened]


def losses_across_splits(
    counts: Sequence[Floats], measures: Sequence[Measure], test_to_train: float, n_people: float
) -> dict[str, SplitEstimate]:
    """Estimate one decider's losses from its test rows in two or more splits.

    Parameters
    ----------
    counts : sequence of ndarray of shape (trials, groups, 2, 2)
        For each split, the confusion counts of each model that was tested on it.
    measures : sequence of Measure
        Each covers the groups that have its rate.
    test_to_train : float
        The number of a split's test rows over the number of its training rows.
    n_people : float
        How many different people are in the test sets, all together.

    Returns
    -------
    dict of str to SplitEstimate
        The losses, by the measures' names.

    Examples
    --------
    >>> from frwo.measures.catalog import find_measures
    >>> counts = [np.array([[[[400 - n, 100 + n], [100, 400]]]]) for n in (-20, -10, 0, 10, 20)]
    >>> found = losses_across_splits(counts, find_measures(["Acc"]), 0.25, 3000)["Acc"].interval()
    >>> [round(end, 2) for end in (found.low, found.estimate, found.high)]
    [0.17, 0.2, 0.23]
    """
    every = np.concatenate(counts).astype(float)
    sizes = np.array([len(trials) for trials in counts])

    def by_split(figures: Floats) -> Floats:
        return np.asarray(np.add.reduceat(figures, np.cumsum(sizes) - sizes, axis=1) / sizes)

    measured = by_split(losses_from_counts(every, measures, "skip").T)
    are_complete = np.isfinite(losses_from_counts(every, measures).sum(axis=0))
    steps = _change_by_one_person(every.sum(axis=0) * n_people / every.sum(), measures)
    estimates = {}
    for k, measure in enumerate(measures):
        above = measured[k : k + 1]
        has_extremes = measure.structure.covers == "each group" and every.shape[1] > 1
        estimates[measure.name] = SplitEstimate(
            float(above.mean()),
            by_split(_losses_of_fixed_groups(every, measure)) if has_extremes else above,
            above,
            _IMAGINED_PEOPLE * float(steps[k]) ** 2,
            test_to_train,
            is_complete=bool(are_complete[k]),
        )
    return estimates


def _losses_of_fixed_groups(counts: Floats, measure: Measure) -> Floats:
    """Compute the loss as if two given groups had the lowest and the highest rate, for any two."""
    rates = group_rates(counts, measure.rates)
    losses = [measure.loss(low, high) for rate in rates for low, high in product(rate, repeat=2)]
    return np.unique(losses, axis=0)


def _change_by_one_person(counts: Floats, measures: Sequence[Measure]) -> Floats:
    """Find the most by which one more person, in any cell of the counts, changes each loss."""
    with_one_more = counts + np.eye(counts.size).reshape(-1, *counts.shape)
    before, after = (losses_from_counts(each, measures, "skip") for each in (counts, with_one_more))
    return np.asarray(np.nan_to_num(np.abs(after - before)).max(axis=0))
