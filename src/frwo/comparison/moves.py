"""The figures that moved between two sessions, with intervals that pair their trials."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import astuple, dataclass, field
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from frwo.comparison.figures import compare_results, scalar_figures
from frwo.comparison.inputs import COORDINATES
from frwo.core.arrays import Floats, Ints
from frwo.core.bootstrap import normal_interval
from frwo.core.grouping import grouped
from frwo.core.intervals import mean_and_half_width
from frwo.core.overlapping import Mean
from frwo.pipeline.jobs import load_function
from frwo.pipeline.storage.records import Link, Result, Session
from frwo.pipeline.storage.results import run_row
from frwo.pipeline.storage.store import Store
from frwo.studies.imitation.conditions import repetition, size_ratio, split_of
from frwo.studies.registry import STUDIES

# What can come of a run of either session.
COUNTS = ("same", "moved", "only in A", "only in B", "failed in A", "failed in B")
# Every study ends a run's name with its trial and any test split. A sweep begins it with its trial.
_TRIAL_IN_NAME = re.compile(r"(,| /) (trial )?\d+( / test split \d+)?$")

_Run = tuple[Link, Result]


class Move(NamedTuple):
    """A figure that moved for one method. `frwo.diff_sessions` describes the fields."""

    config: str
    name: str
    figure: str
    trials: int
    a: float
    b: float
    difference: float
    low: float
    high: float
    covers: str


@dataclass(frozen=True)
class Side:
    """The stored runs of one config in one session."""

    session: Session
    config: str
    study: str
    runs: Sequence[_Run]

    @property
    def headline(self) -> Collection[str]:
        """The figures by which its methods are judged. It is empty if all of them count."""
        if self.session.is_sweep:
            return [self.session.sweep_settings["spec"]["metric"]]
        return STUDIES[self.study].headline

    def by_method(self) -> dict[str, dict[tuple[int, int], _Run]]:
        """Arrange the runs by their name without the trial, and then by test split and trial."""

        def name(run: _Run) -> str:
            whole = run[0].name.partition(": ")[2] if self.session.is_sweep else run[0].name
            return _TRIAL_IN_NAME.sub("", whole)

        return {
            name(alike[0]): {repetition(run[1].settings): run for run in alike}
            for alike in grouped(self.runs, name)
        }


@dataclass
class MoveFinder:
    """Pairs the runs of two sessions by name, test split and trial, and gathers what moved.

    `headline` has those of the `moves` that are in a study's main figures, and `counts` the number
    of runs under each of `COUNTS`.
    """

    store: Store
    moves: list[Move] = field(default_factory=list)
    headline: list[Move] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def compare(self, ours: Sequence[Side], theirs: Sequence[Side]) -> list[tuple[Side, Side]]:
        """Compare the configs that have one name, or else each session's only one. Return those."""
        is_single = len(ours) == len(theirs) == 1
        pairs = [
            (a, b)
            for a, b in product(ours, theirs)
            if a.study == b.study and (is_single or a.config == b.config)
        ]
        n_paired = sum(self._compare_config(a, b) for a, b in pairs)
        for label, sides in (("A", ours), ("B", theirs)):
            self.counts[f"only in {label}"] = sum(len(side.runs) for side in sides) - n_paired
        return pairs

    def _compare_config(self, a: Side, b: Side) -> int:
        """Gather the moves in one config, and return the number of paired runs."""
        ours, theirs, n_paired = a.by_method(), b.by_method(), 0
        for name_a, name_b in _paired_names(ours, theirs):
            trials = sorted(ours[name_a].keys() & theirs[name_b].keys())
            n_paired += len(trials)
            pairs = [(ours[name_a][trial], theirs[name_b][trial]) for trial in trials]
            name = name_a if name_a == name_b else f"{name_a} -> {name_b}"
            config = a.config if a.config == b.config else f"{a.config} -> {b.config}"
            moves = [Move(config, name, *found) for found in self._moves(a, b, pairs)]
            self.moves += moves
            self.headline += [m for m in moves if not a.headline or m.figure in a.headline]
        return n_paired

    def _moves(
        self, a: Side, b: Side, pairs: Sequence[tuple[_Run, _Run]]
    ) -> Iterator[tuple[str, int, float, float, float, float, float, str]]:
        """Count one method's pairs of runs, and yield the figures that differ in some trial."""
        if all(first.id == second.id for (_, first), (_, second) in pairs):
            self.counts["same"] += len(pairs)
            return
        rows, figures = list[tuple[Any, Any]](), dict[str, None]()
        for (link_a, _), (link_b, _) in pairs:
            first = self.store.result_of(a.session.id, link_a, arrays=True)
            second = self.store.result_of(b.session.id, link_b, arrays=True)
            if first.converged != second.converged:
                self.counts["failed in B" if first.converged else "failed in A"] += 1
                continue
            is_same = compare_results(first, second, 0).verdict == "identical"
            self.counts["same" if is_same else "moved"] += 1
            if first.converged:
                rows.append((run_row(a.session, link_a, first), run_row(b.session, link_b, second)))
                figures |= dict.fromkeys(scalar_figures(first))
        values = {
            figure: found for figure in figures if (found := _moved(rows, figure)) is not None
        }
        splits = np.array([split_of(first) for first, _ in rows])
        if len(set(splits.tolist())) > 1:
            ratio = max(map(size_ratio, rows[0]))
            for figure, paired in values.items():
                yield figure, *_estimate_over_splits(paired, splits, ratio)
            return
        draws: Sequence[dict[str, Floats]] = ({}, {})
        if values and (resample := STUDIES[a.study].resample):
            draws = [load_function(resample)(side) for side in zip(*rows, strict=True)]
        for figure, paired in values.items():
            has_draws = all(figure in side for side in draws)
            yield (
                figure,
                *_estimate(paired, draws[1][figure] - draws[0][figure] if has_draws else None),
            )


def _paired_names(ours: dict[str, Any], theirs: dict[str, Any]) -> list[tuple[str, str]]:
    """Pair equal names, and then any two that are alone in having the same coordinates.

    A name changes with a search's budget, for example.
    """

    def leftovers(own: dict[str, Any], other: dict[str, Any]) -> dict[str, str]:
        def place(name: str) -> str:
            _, result = next(iter(own[name].values()))
            return repr([result.settings.get(key) for key in COORDINATES])

        alike = grouped((name for name in own if name not in other), place)
        return {place(names[0]): names[0] for names in alike if len(names) == 1}

    first, second = leftovers(ours, theirs), leftovers(theirs, ours)
    unnamed = repr([None] * len(COORDINATES))
    renamed = [
        (first[place], second[place]) for place in first if place in second.keys() - {unnamed}
    ]
    return [(name, name) for name in ours if name in theirs] + renamed


def _moved(rows: Sequence[tuple[Any, Any]], figure: str) -> Floats | None:
    """Return a figure's two values in each trial, or None unless it is a number that moved."""
    lacking = math.nan, math.nan
    found = [(a[figure], b[figure]) if figure in a and figure in b else lacking for a, b in rows]
    if not all(isinstance(value, int | float | None) for pair in found for value in pair):
        return None
    values = np.array(found, dtype=float).reshape(-1, 2)
    return None if np.array_equal(values[:, 0], values[:, 1], equal_nan=True) else values


def _estimate_over_splits(
    values: Floats, splits: Ints, test_to_train: float
) -> tuple[int, float, float, float, float, float, str]:
    """Average each test set's trials in which both values are defined, and then the test sets."""
    is_paired = np.isfinite(values).all(axis=1)
    by_split = [values[is_paired & (splits == k)].mean(axis=0) for k in set(splits[is_paired])]
    if len(by_split) < 2:
        return _estimate(values, None)
    a, b = np.transpose(by_split)
    difference, low, high = astuple(Mean.over_splits(b - a, test_to_train).interval())
    return int(is_paired.sum()), a.mean(), b.mean(), difference, low, high, "test sets"


def _estimate(
    values: Floats, draws: Floats | None
) -> tuple[int, float, float, float, float, float, str]:
    """Average the trials in which both values are defined, and bound the mean difference.

    `draws` has that difference on the test rows and on resamples of them, if the study gives any.
    """
    paired = values[np.isfinite(values).all(axis=1)]
    if not len(paired):
        a, b = mean_and_half_width(values)[0].tolist()
        return 0, a, b, math.nan, math.nan, math.nan, ""
    difference, of_trials = map(float, mean_and_half_width(paired[:, 1] - paired[:, 0]))
    half_widths = {"trials": of_trials}
    if draws is not None:
        interval = normal_interval(draws)
        half_widths["test rows"] = interval.high - interval.estimate
    known = {source: width for source, width in half_widths.items() if math.isfinite(width)}
    half_width = math.hypot(*known.values()) if known else math.nan
    a, b = paired.mean(axis=0).tolist()
    low, high = difference - half_width, difference + half_width
    return len(paired), a, b, difference, low, high, " and ".join(known)
