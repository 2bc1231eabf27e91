"""Objectives as functions of each group's selected share and true positives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from frwo.core.arrays import Floats
from frwo.core.errors import warn
from frwo.measures import RATE, Measure, group_rates, undefined_rates


@dataclass(frozen=True)
class Term:
    """An objective, less its constant: a linear part minus the largest of some gaps.

    `slope` is (groups, 2) over (share, hits). Each gap is a rate as (groups, 3) over
    (share, hits, 1), with NaN for a group that lacks the label it needs.
    """

    slope: Floats
    gaps: tuple[Floats, ...] = ()


def reward_terms(measures: Sequence[Measure], totals: Floats) -> list[Term]:
    """The measures' terms for groups with these (negatives, positives)."""
    forms = _rate_forms(totals)
    terms = []
    for measure in measures:
        rates = [forms[RATE[rate]] for rate in measure.rates]
        slope = np.zeros((len(totals), 2))
        gaps: tuple[Floats, ...] = ()
        if measure.kind == "overall":
            # Everyone's share and hits are those of the groups, weighted by their sizes.
            pooled = _rate_forms(totals.sum(axis=0, keepdims=True))[RATE[measure.rates[0]]]
            slope = np.nan_to_num(pooled[:, :2]) * (totals.sum(axis=1) / totals.sum())[:, None]
        elif measure.kind == "rate":
            slope[measure.group] = np.nan_to_num(rates[0][measure.group, :2])
        else:
            gaps = tuple(rate for rate in rates if np.isfinite(rate[:, 0]).sum() >= 2)
        terms.append(Term(slope, gaps))
    return terms


def warn_of_missing_labels(names: Sequence[str], totals: Floats, groups: Sequence[Any]) -> None:
    for lack in undefined_rates(_nobody_selected(totals), names, groups):
        warn(f"A reward leaves out a group: {lack}. A gap left with one group is dropped.")


def _nobody_selected(totals: Floats) -> Floats:
    return np.stack([totals, np.zeros_like(totals)], axis=-1)


def _rate_forms(totals: Floats) -> Floats:
    """Read each linear rate's coefficients off the measures' own definition of it."""
    start = _nobody_selected(totals)
    sizes = totals.sum(axis=1)[:, None, None]
    more_share = sizes * np.array([[-1, 1], [0, 0]])
    more_hits = sizes * np.array([[1, -1], [-1, 1]])
    rates = group_rates(np.stack([start + more_share, start + more_hits, start]))
    rates[..., :2] -= rates[..., 2:]
    return rates
