"""Choosing the weights of a score's components, and its cut-off, on held-out rows.

Candidates are judged on the rows' real labels and groups, so any measure can be served, and errors
in the components cost accuracy but break no limit. The optimizer is CMA-ES (Hansen and Ostermeier,
2001). It first counts rows near the cut-off as partly selected, which keeps it from chasing the
luck of single rows, and then settles on the real decisions.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from cmaes import CMA

from frwo.classifiers.rule.goal import Goal, Objective
from frwo.classifiers.rule.sample import Outcomes
from frwo.core.arrays import Bools, Floats
from frwo.core.seeds import derive_seed, stream

# What one unit of a broken limit adds to the loss that guides the optimizer.
_PENALTY = 4.0
# Among rules that do equally well, this prefers the one nearest to the base model's own score.
_SHRINKAGE = 1e-4
_N_CUTS, _N_QUANTILE_BINS, _ROWS_FOR_ROUGH_CUT = 200, 4096, 30_000
# So many pairs of a row and a candidate are scored together, which keeps the work in the cache.
_PAIRS = 2**17


@dataclass(frozen=True)
class Choice:
    """A rule over components. It selects the rows whose weighted sum is above `cut`."""

    weights: Floats
    cut: float

    def selects(self, components: Floats) -> Bools:
        """Decide rows from their components."""
        return np.asarray(components @ self.weights > self.cut)


def cut_at_share(scores: Floats, weights: Floats, share: float) -> float:
    """Return the cut-off, between two scores, that comes nearest to selecting this share."""
    # Scores that differ only by rounding count as tied.
    position, values = pd.factorize(scores.astype(float).round(6), sort=True)
    if len(values) == 1:
        return float(values[0] + (1 if share < 0.5 else -1))
    above = 1 - np.cumsum(np.bincount(position, weights))[:-1] / weights.sum()
    best = np.abs(above - share).argmin()
    return float(values[best : best + 2].mean())


class Search:
    """The search for the best rule over some held-out rows.

    A candidate is a vector: its cut-off, and then the weight of each component but the first,
    whose weight is 1.

    Parameters
    ----------
    components : ndarray of shape (n_rows, n_components)
    outcomes : Outcomes
    goal : Goal
    allow_for_noise : bool
        As in `Objective`.
    """

    def __init__(
        self, components: Floats, outcomes: Outcomes, goal: Goal, allow_for_noise: bool = True
    ) -> None:
        self._components, self._goal = components, goal
        order = np.argsort(outcomes.cells, kind="stable")
        self._sorted = np.ascontiguousarray(components[order].T, dtype=np.float32)
        self._weights = outcomes.weights[order].astype(np.float32)
        self._starts = outcomes.cells[order].searchsorted(np.arange(2 * outcomes.n_groups + 3))
        self._totals = np.bincount(outcomes.cells, outcomes.weights, len(self._starts) - 1)
        self._covariance = np.atleast_2d(np.cov(components.T, bias=True))
        # Where many rows tie, partly selected rows would stand for a rule that cannot be had.
        ties = np.unique(components @ np.cos(np.arange(components.shape[1])), return_counts=True)[1]
        self._is_coarse = len(ties) < _N_CUTS or ties @ ties > 0.01 * len(components) ** 2

        self._plain_rules = self._cuts_of_first_component()
        counts = self._counts(self._plain_rules, smooth=not self._is_coarse)
        self.plain = self._choice(self._plain_rules[goal.cost(counts).argmin()])
        self._objective = Objective(goal, outcomes, counts, allow_for_noise)

    def run(self, seed: int, start: Choice | None = None, effort: float = 1.0) -> Choice:
        """Find the best rule, perhaps from a good `start`. `effort` scales the generations."""
        smooth, n_dimensions = not self._is_coarse, len(self._sorted)
        candidates = self._plain_rules
        if n_dimensions == 1 or not self._goal.concerns_groups:
            best = self._best_of(candidates, smooth)
            if not self._is_allowed(best):
                best = self._best_of(candidates, smooth=False)
            return self._choice(best)
        if start is not None:
            candidates = np.vstack([candidates, [start.cut, *start.weights[1:]]])
        rng = stream(seed, "starts")
        scattered = rng.normal(size=(64 if smooth else 1024, n_dimensions))
        scattered *= rng.uniform(0, 1 if smooth else 2, (len(scattered), 1))
        scattered[:, 0] = self.plain.cut + 0.2 * scattered[:, 0]
        best = self._best_of(np.vstack([candidates, scattered]), smooth)
        # A rule that decides everyone alike meets most limits, and can trap a search that starts
        # near it. So one search always starts from the plain rule.
        plain = np.array([self.plain.cut, *self.plain.weights[1:]])
        n_generations = round(effort * (30 + 6 * n_dimensions))
        found = [
            self._evolve(mean, step, n_generations, smooth, derive_seed(seed, step))
            for mean, step in [(plain, 0.2), (best, 0.05)]
        ]
        best = self._best_of(np.array(found), smooth)
        for step in (0.001, 0.005, 0.025):
            if not self._is_allowed(best):
                best = self._evolve(best, step, n_generations // 4, False, derive_seed(seed, step))
        return self._choice(best)

    def _cuts_of_first_component(self) -> Floats:
        """List the rules that use the first component alone, with cuts all along its range."""
        scores = self._components[:, 0]
        values = np.unique(scores.round(6))
        ends = np.concatenate([[values[0] - 1], values, [values[-1] + 1]])
        cuts = (ends[:-1] + ends[1:]) / 2
        if self._goal.selection_rate is not None:
            cuts = cuts[:1]  # The share sets the cut-off.
        elif len(cuts) > _N_CUTS:
            cuts = cuts[np.linspace(0, len(cuts) - 1, _N_CUTS).round().astype(int)]
        return np.column_stack([cuts, np.zeros((len(cuts), len(self._sorted) - 1))])

    def _evolve(
        self, mean: Floats, step: float, n_generations: int, smooth: bool, seed: int
    ) -> Floats:
        """Run CMA-ES, and return the best candidate that it met."""
        optimizer = CMA(mean.copy(), step, seed=seed, population_size=12 + len(mean))
        tried, marks = [mean[None]], [self._judge(mean[None], smooth)]
        for _ in range(n_generations):
            tried.append(np.array([optimizer.ask() for _ in range(optimizer.population_size)]))
            marks.append(self._judge(tried[-1], smooth))
            violation, loss = marks[-1]
            optimizer.tell(list(zip(tried[-1], loss + _PENALTY * violation, strict=True)))
            if optimizer.should_stop():
                break
        return np.asarray(np.vstack(tried)[_first(np.hstack(marks))])

    def _best_of(self, candidates: Floats, smooth: bool) -> Floats:
        return np.asarray(candidates[_first(self._judge(candidates, smooth))])

    def _is_allowed(self, candidate: Floats) -> bool:
        return bool(self._judge(candidate[None], smooth=False)[0, 0] == 0)

    def _judge(self, candidates: Floats, smooth: bool) -> Floats:
        violation, loss = self._objective(self._counts(candidates, smooth))
        return np.array([violation, loss + _SHRINKAGE * (candidates[:, 1:] ** 2).sum(axis=1)])

    def _counts(self, candidates: Floats, smooth: bool) -> Floats:
        """Return each candidate's confusion counts."""
        weights, cuts = _weights_of(candidates), self._cuts(candidates, roughly=smooth)[:, None]
        spreads = np.sqrt(np.maximum(((weights @ self._covariance) * weights).sum(axis=1), 1e-12))
        # Rows within half of this width of the cut-off are partly selected.
        widths = 2 * spreads[:, None] * len(self._weights) ** (-1 / 3) if smooth else 1.0
        slopes = (weights / widths).astype(np.float32)
        offsets = (cuts / widths - (0.5 if smooth else 0)).astype(np.float32)
        selected = np.zeros((len(candidates), len(self._totals)))
        at_once = max(1, _PAIRS // len(candidates))
        for cell, (first, end) in enumerate(pairwise(self._starts)):
            for start in range(first, end, at_once):
                rows = slice(start, min(start + at_once, end))
                shares = slopes @ self._sorted[:, rows]
                shares -= offsets
                shares = shares.clip(0, 1, out=shares) if smooth else (shares > 0).astype("f4")
                selected[:, cell] += shares @ self._weights[rows]
        # Rounding must not leave a sliver of a cell that is wholly selected.
        selected = np.where(selected > self._totals * (1 - 2e-6), self._totals, selected)
        counts = np.stack([self._totals - selected, selected], axis=-1)
        return counts.reshape(len(candidates), -1, 2, 2)

    def _cuts(self, candidates: Floats, roughly: bool = False) -> Floats:
        """Return each candidate's own cut-off, or else the one that selects the goal's share."""
        if (share := self._goal.selection_rate) is None:
            return candidates[:, 0]
        # The rows are sorted by cell, so rows at even steps are a stratified sample.
        some = slice(None, None, 1 + len(self._weights) // _ROWS_FOR_ROUGH_CUT if roughly else 1)
        components, weights = np.ascontiguousarray(self._sorted[:, some]), self._weights[some]
        find = cut_at_share if self._is_coarse else _cut_by_histogram
        sums = _weights_of(candidates).astype(np.float32)
        return np.array([find(each @ components, weights, share) for each in sums])

    def _choice(self, candidate: Floats) -> Choice:
        """Turn a candidate into a rule whose cut-off lies midway between two held-out scores."""
        weights, cut = _weights_of(candidate[None])[0], float(self._cuts(candidate[None])[0])
        scores = self._components @ weights
        below, above = scores[scores <= cut], scores[scores > cut]
        if len(below) and len(above):
            cut = float(below.max() + above.min()) / 2
        return Choice(weights, cut)


def _weights_of(candidates: Floats) -> Floats:
    return np.column_stack([np.ones(len(candidates)), candidates[:, 1:]])


def _cut_by_histogram(scores: Floats, weights: Floats, share: float) -> float:
    """Do about as `cut_at_share` does for scores that seldom tie, but with no sorting."""
    low, width = scores.min(), max(float(np.ptp(scores)), 1e-9) / _N_QUANTILE_BINS
    below = np.cumsum(np.bincount(((scores - low) / width).astype(np.intp), weights))
    return float(low + width * np.interp((1 - share) * below[-1], below, np.arange(len(below)) + 1))


def _first(marks: Floats) -> int:
    """Return the position of the least violation, and among those of the least loss."""
    return int(np.lexsort((marks[1], marks[0].round(9)))[0])
