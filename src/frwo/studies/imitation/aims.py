"""The comparisons that frwo's own techniques are meant to win, which are fixed before any run.

A weight search should beat equal weights, and a bagged one should beat the published search. Each
of our techniques should lead its like-for-like controls, which post-process the same base model.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from frwo.core.intervals import Interval, mean_interval
from frwo.core.overlapping import Mean
from frwo.studies.imitation.conditions import size_ratio
from frwo.studies.imitation.standings import Entrant, Standings
from frwo.techniques.catalog import PUBLISHED_SEARCH

Outcome = Literal["ahead", "cannot tell", "behind", "runs are missing"]


@dataclass(frozen=True, eq=False)
class Aim:
    """One of our entrants against one other. Each interval is of a ratio: ours over the other's.

    An interval is None if either entrant lacks a run on one of the datasets asked for.

    Attributes
    ----------
    standings : Standings
    ours, other : Entrant
        `other` is None for a control that did not run.
    other_name : str
        What a sentence calls the other.
    is_control : bool
        Whether the other is a like-for-like control, and not another way to choose weights.
    """

    standings: Standings
    ours: Entrant
    other: Entrant | None
    other_name: str
    is_control: bool

    @property
    def name(self) -> str:
        """What tables call it."""
        return f"{self.ours.short_name} against {self.other_name}"

    @cached_property
    def log_ratios(self) -> dict[str, Mean]:
        """The mean over the test sets, on each dataset where both have every run."""
        found = {}
        for name, conditions in self.standings.datasets.items():
            ours = self.ours.log_scores(conditions)
            theirs = self.other.log_scores(conditions) if self.other else None
            if ours is not None and theirs is not None:
                found[name] = Mean.over_splits(ours - theirs, size_ratio(conditions[0].any_run))
        return found

    def on_these(self, datasets: Sequence[str], comparisons: int) -> Interval | None:
        """Estimate the ratio for new people from these very datasets, which count equally."""
        if not set(datasets) <= self.log_ratios.keys():
            return None
        means = [self.log_ratios[name] for name in datasets]
        return _as_ratio(Mean.pooled(means).interval(comparisons))

    def in_general(self, datasets: Sequence[str], comparisons: int) -> Interval | None:
        """Estimate the ratio over all datasets, as if these were a random sample of them."""
        if len(datasets) < 2 or (these := self.on_these(datasets, comparisons)) is None:
            return None
        estimates = [self.log_ratios[name].estimate for name in datasets]
        wider = _as_ratio(mean_interval(estimates, comparisons))
        # A few datasets can agree by luck. The wider claim is never surer than the narrower one.
        return Interval(these.estimate, min(these.low, wider.low), max(these.high, wider.high))


def find_aims(standings: Standings) -> list[Aim]:
    """List the aims whose entrants ran. There are none if a dataset has only one test set."""
    if any(each.n_test_sets < 2 for each in standings.conditions):
        return []
    aims = []
    for ours in standings.ours:
        if ours.example.search:
            equal = standings.entrant(ours.technique.name, has_equal_weights=True)
            others = {"equal weights": equal}
            if ours.example.is_bagged:
                others["the published search"] = standings.entrant(PUBLISHED_SEARCH)
            aims += [Aim(standings, ours, e, name, False) for name, e in others.items() if e]
        controls = {name: standings.entrant(name) for name in ours.technique.controls}
        if any(controls.values()):
            aims += [Aim(standings, ours, e, name, True) for name, e in controls.items()]
    return aims


def outcome_of(ratio: Interval | None) -> Outcome:
    """Say where our technique stands, given the interval of its subdominance over the other's."""
    if ratio is None:
        return "runs are missing"
    if ratio.high < 1:
        return "ahead"
    return "behind" if ratio.low > 1 else "cannot tell"


def _as_ratio(logs: Interval) -> Interval:
    with np.errstate(over="ignore"):
        return Interval(*np.exp(astuple(logs)).tolist())
