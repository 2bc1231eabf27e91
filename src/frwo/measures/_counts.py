"""From rows to confusion counts, and from counts to losses.

Counts have the shape (..., groups, label, decision). They may be expected counts.
"""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from frwo.core.arrays import Bools, Floats, Ints
from frwo.core.errors import InputError
from frwo.measures._definitions import PREDICTIVE_RATES, find_measure

Undefined = Literal["nan", "skip", "zero"]

# Each rate's numerator and denominator over (TN, FP, FN, TP), and what an empty denominator means.
_FRACTIONS = {
    "accuracy": ((1, 0, 0, 1), (1, 1, 1, 1), "rows"),
    "PR": ((0, 1, 0, 1), (1, 1, 1, 1), "rows"),
    "NR": ((1, 0, 1, 0), (1, 1, 1, 1), "rows"),
    "TPR": ((0, 0, 0, 1), (0, 0, 1, 1), "positive labels"),
    "FNR": ((0, 0, 1, 0), (0, 0, 1, 1), "positive labels"),
    "TNR": ((1, 0, 0, 0), (1, 1, 0, 0), "negative labels"),
    "FPR": ((0, 1, 0, 0), (1, 1, 0, 0), "negative labels"),
    "PPV": ((0, 0, 0, 1), (0, 1, 0, 1), "positive decisions"),
    "NPV": ((1, 0, 0, 0), (1, 0, 1, 0), "negative decisions"),
}
_NUMERATORS = np.array([fraction[0] for fraction in _FRACTIONS.values()], dtype=float)
_DENOMINATORS = np.array([fraction[1] for fraction in _FRACTIONS.values()], dtype=float)
RATE = {name: row for row, name in enumerate([*_FRACTIONS, "balanced accuracy"])}
_PREDICTIVE = [RATE[name] for name in PREDICTIVE_RATES]


def tally(cells: Ints, n_cells: int, subsets: Bools | None = None) -> Floats:
    """How many rows fall in each cell: of all rows, or of each subset (a mask per subset)."""
    if subsets is None:
        return np.bincount(cells, minlength=n_cells).astype(float)
    return np.array([tally(cells.compress(subset), n_cells) for subset in subsets])


def confusion_counts(
    y: Ints, decisions: Ints, groups: Ints, n_groups: int, subsets: Bools | None = None
) -> Floats:
    """Counts for 0/1 labels and decisions and numbered groups, optionally for each subset."""
    counts = tally(groups.astype(np.intp) * 4 + y * 2 + decisions, n_groups * 4, subsets)
    return counts.reshape(*counts.shape[:-1], n_groups, 2, 2)


def group_rates(counts: Floats, empty_is_zero: bool = False) -> Floats:
    """Every rate of `RATE`, as (rate, group, ...). An undefined one is NaN, or else 0."""
    cells = counts.reshape(-1, counts.shape[-3], 4).T.reshape(4, -1)
    rates = np.empty((len(RATE), cells.shape[1]))
    with np.errstate(invalid="ignore", divide="ignore"):
        np.divide(_NUMERATORS @ cells, _DENOMINATORS @ cells, out=rates[:-1])
    tpr, tnr = rates[RATE["TPR"]], rates[RATE["TNR"]]
    # With zeros, balanced accuracy averages over the labels that a group has.
    rates[-1] = (np.fmax(tpr, tnr) + np.fmin(tpr, tnr) if empty_is_zero else tpr + tnr) / 2
    if empty_is_zero:
        rates[np.isnan(rates)] = 0.0
    return rates.reshape(len(RATE), counts.shape[-3], *counts.shape[:-3])


def losses_from_counts(
    counts: Floats, names: Sequence[str], undefined: Undefined = "nan"
) -> Floats:
    """The named losses, along a new last axis.

    `undefined` says what a rate with an empty denominator does to a gap:

    - "nan": the gap is NaN. This is for reports.
    - "skip": the gap covers the groups that have the label it needs, and is NaN if fewer than two
      do. This is for fitting and subdominance.
    - "zero": the rate counts as 0, as in the published Superhuman Fairness training.
    """
    if undefined not in ("nan", "skip", "zero"):
        raise InputError(f"undefined must be 'nan', 'skip' or 'zero', not {undefined!r}.")
    n_groups = counts.shape[-3]
    rates = group_rates(counts, empty_is_zero=undefined == "zero")
    gaps = _gaps(rates, skip=undefined == "skip")
    result = np.empty((*counts.shape[:-3], len(names)))
    for k, name in enumerate(names):
        measure = find_measure(name)
        first, last = RATE[measure.rates[0]], RATE[measure.rates[-1]]
        if measure.kind == "overall":
            result[..., k] = _overall_loss(counts.sum(axis=-3), measure.rates[0], undefined)
        elif measure.kind == "gap":
            larger = np.fmax if undefined == "skip" and measure.is_linear else np.maximum
            result[..., k] = larger(gaps[first], gaps[last])
        elif measure.group < n_groups:
            result[..., k] = 1 - rates[first, measure.group]
        else:
            raise InputError(f"{name} needs group {measure.group}; they are 0 to {n_groups - 1}.")
    return result


def _overall_loss(total: Floats, rate: str, undefined: Undefined) -> Floats:
    if rate == "accuracy":
        # Counting the errors is quicker, and keeps digits that 1 minus the accuracy would lose.
        with np.errstate(invalid="ignore"):
            return np.asarray((total[..., 0, 1] + total[..., 1, 0]) / total.sum(axis=(-2, -1)))
    return np.asarray(1 - group_rates(total[..., None, :, :], undefined == "zero")[RATE[rate], 0])


def _gaps(rates: Floats, skip: bool) -> Floats:
    if rates.shape[1] == 1:
        return np.zeros_like(rates[:, 0])
    if not skip or rates.shape[1] == 2:
        return np.asarray(rates.max(axis=1) - rates.min(axis=1))
    gaps = np.fmax.reduce(rates, axis=1) - np.fmin.reduce(rates, axis=1)
    covered = (~np.isnan(rates)).sum(axis=1)
    gaps[covered < 2] = np.nan
    # A model may not drop a group from a gap by deciding all of its rows alike.
    hidden = covered[_PREDICTIVE] < covered[RATE["PR"]]
    gaps[_PREDICTIVE] = np.where(hidden, np.nan, gaps[_PREDICTIVE])
    return np.asarray(gaps)


def undefined_rates(counts: Floats, names: Sequence[str], groups: Sequence[Any]) -> list[str]:
    """A phrase for each group that lacks a rate that the named measures need."""
    rates = group_rates(counts)
    affected: dict[str, list[str]] = {}
    for name in names:
        measure = find_measure(name)
        if measure.kind == "gap" and len(groups) == 1:
            continue
        needed = ("TPR", "TNR") if measure.rates == ("balanced accuracy",) else measure.rates
        for rate in needed:
            is_undefined, missing = np.isnan(rates[RATE[rate]]), _FRACTIONS[rate][2]
            if measure.kind == "overall":
                lacks = [f"there are no {missing}"] if is_undefined.all() else []
            else:
                lacks = [
                    f"group {groups[group]!r} has no {missing}"
                    for group in np.flatnonzero(is_undefined).tolist()
                    if measure.kind == "gap" or group == measure.group
                ]
            for lack in lacks:
                affected.setdefault(lack, []).append(name)
    return [f"{lack} (needed by {', '.join(needers)})" for lack, needers in affected.items()]
