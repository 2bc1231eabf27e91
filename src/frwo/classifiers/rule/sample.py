"""The training rows of a rule, and their division into rows to learn from and rows to hold out."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from frwo.classifiers.inputs.containers import take_rows
from frwo.core import columns
from frwo.core.arrays import Bools, Floats, Ints, distinct_rows
from frwo.core.errors import InputError
from frwo.core.seeds import stream
from frwo.data.splits import assign_folds, draw_stratified

# With fewer people than this, no rows can be spared.
FEWEST_TO_HOLD_OUT = 60
# Up to so many people, every row may be held out in turn. Beyond it, one split is enough.
_MOST_TO_CROSS_FIT = 40_000
_MOST_FOR_FIVE_FOLDS = 5_000
_SHARE_TO_LEARN_FROM, _MOST_ROWS_TO_LEARN_FROM = 0.6, 100_000


@dataclass(frozen=True)
class Outcomes:
    """What decisions on some rows are judged by.

    Attributes
    ----------
    y : ndarray of shape (n_rows,)
        The labels, with 1 for the positive one.
    groups : ndarray of shape (n_rows,)
        Each row's group, numbered from 0. An unknown group has the number `n_groups`.
    n_groups : int
        The number of known groups.
    weights : ndarray of shape (n_rows,)
        How much each row counts.
    people : ndarray of shape (n_rows,)
        Each row's person, as a number.
    past : ndarray of shape (n_rows,) or None
        The past decisions, with 1 for the positive one.
    """

    y: Ints
    groups: Ints
    n_groups: int
    weights: Floats
    people: Ints
    past: Ints | None

    def take(self, rows: Ints) -> "Outcomes":
        """Return the rows at these positions."""
        past = None if self.past is None else self.past[rows]
        y, groups, weights = self.y[rows], self.groups[rows], self.weights[rows]
        return Outcomes(y, groups, self.n_groups, weights, self.people[rows], past)

    @property
    def cells(self) -> Ints:
        """Each row's pair of group and label, as one number."""
        return 2 * self.groups + self.y

    @property
    def n_people(self) -> int:
        """The number of different people."""
        return len(pd.unique(self.people))

    @property
    def is_tiny(self) -> bool:
        """Whether there are too few people to hold any out."""
        return self.n_people < FEWEST_TO_HOLD_OUT

    def people_by_group(self) -> Ints:
        """Count the people in each known group."""
        first = distinct_rows(self.groups, self.people)[0]
        return np.bincount(self.groups[first], minlength=self.n_groups + 1)[:-1]

    def counts(self, decisions: Bools | Ints) -> Floats:
        """Add up the weights by group, label and decision. The last group is the unknown one."""
        size = 4 * (self.n_groups + 1)
        return np.bincount(2 * self.cells + decisions, self.weights, size).reshape(-1, 2, 2) * 1.0


@dataclass(frozen=True)
class Sample:
    """Training rows: their features as numbers, X as it came, and their outcomes."""

    x: Floats
    raw: Any
    outcomes: Outcomes

    def take(self, rows: Ints) -> "Sample":
        """Return the rows at these positions."""
        raw = None if self.raw is None else take_rows(self.raw, rows)
        return Sample(self.x[rows], raw, self.outcomes.take(rows))

    def without_past(self) -> "Sample":
        """Return the rows without their past decisions, and so the same for any decision-maker."""
        return replace(self, outcomes=replace(self.outcomes, past=None))

    def with_equal_rows_merged(self) -> "Sample":
        """Replace equal rows by one that has their weight, in an order set by their content."""
        past = [] if self.outcomes.past is None else [self.outcomes.past]
        first, merged_row = distinct_rows(self.x, self.outcomes.cells, *past)
        merged, weights = self.take(first), np.bincount(merged_row, self.outcomes.weights)
        outcomes = replace(
            merged.outcomes, weights=weights / weights.mean(), people=np.arange(len(first))
        )
        return replace(merged, outcomes=outcomes)


@dataclass(frozen=True)
class Split:
    """The positions of the rows that one score learns from, and of those that judge it."""

    learn: Ints
    held_out: Ints


def draw_splits(outcomes: Outcomes, seed: int, has_limits: bool) -> list[Split]:
    """Divide the rows, evenly in each group and label, and with each person on one side.

    Cross-fitting makes the most of a small table, but its rule is the mean of the folds' scores,
    whose gaps are wider than theirs. So limits get one split, which judges the very rule.
    A tiny table is not divided: its one split has every row on both sides.
    """
    if outcomes.is_tiny:
        everyone = np.arange(len(outcomes.y))
        return [Split(everyone, everyone)]
    n_rows, n_people = len(outcomes.y), outcomes.n_people
    people, rng = outcomes.people if n_people < n_rows else None, stream(seed, "splits")
    if has_limits or n_people > _MOST_TO_CROSS_FIT:
        size = min(round(_SHARE_TO_LEARN_FROM * n_rows), _MOST_ROWS_TO_LEARN_FROM)
        masks = [draw_stratified(outcomes.cells, size, rng, people)]
    else:
        n_folds = 5 if n_people <= _MOST_FOR_FIVE_FOLDS else 3
        folds = assign_folds(outcomes.cells, n_folds, rng, people)
        masks = [folds != fold for fold in range(n_folds)]
    if any(np.ptp(outcomes.y[mask]) == 0 for mask in masks):
        raise InputError(
            "One of the labels in y belongs to too few people for any of them to be held out. "
            "Fitting a rule needs more rows with that label."
        )
    return [Split(np.flatnonzero(mask), np.flatnonzero(~mask)) for mask in masks]


def read_groups(sensitive_features: Any, n_rows: int) -> tuple[Ints, list[Any]]:
    """Find the groups as `find_groups` does, and give the next number to unknown ones.

    A row's group is unknown if any of its columns is missing or blank.
    """
    if sensitive_features is None:
        return columns.find_groups(None, n_rows)
    table = columns.as_frame(sensitive_features)
    is_known = np.ones(n_rows, dtype=bool)
    for _, column in table.items():
        blanks = [
            value for value in column.unique() if isinstance(value, str) and not value.strip()
        ]
        is_known &= ~(column.isna() | column.isin(blanks)).to_numpy()
    if not is_known.any():
        return np.zeros(n_rows, dtype=np.int64), []
    numbers, names = columns.find_groups(table.loc[is_known], int(is_known.sum()))
    groups = np.full(n_rows, len(names))
    groups[is_known] = numbers
    return groups, names


def group_columns(x: Floats, outcomes: Outcomes) -> list[int]:
    """Find the columns that only say what the group is: they vary, but not within any group."""
    known = np.flatnonzero(outcomes.groups < outcomes.n_groups)
    _, first, group = np.unique(outcomes.groups[known], return_index=True, return_inverse=True)
    return [
        position
        for position, column in enumerate(x.T)
        if len(pd.unique(by_group := column[known[first]])) > 1
        and np.array_equal(column[known], by_group[group], equal_nan=True)
    ]
