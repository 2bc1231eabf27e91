"""The policy solver: find the best rates first, then a policy that has them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from frwo.classifiers.policy import realise
from frwo.classifiers.policy.corners import CornerTable
from frwo.classifiers.policy.hull import ranked_hull
from frwo.classifiers.policy.program import RateProgram
from frwo.classifiers.policy.reward import reward_term, warn_of_missing_labels
from frwo.core.arrays import Bools, Floats
from frwo.core.columns import check_paired, find_groups
from frwo.core.errors import InputError
from frwo.measures.catalog import DEFAULT_MEASURES, find_measures, find_reward
from frwo.measures.measure import MeasureLike

# Accuracy always gets this much more weight, so that it settles ties between optimal policies.
_TIE_BREAK = 1e-10


def normalise(weights: Floats) -> Floats:
    """Scale weights so that their sizes add up to 1. All zeros become equal weights."""
    total = np.abs(weights).sum()
    return weights / total if total > 0 else np.full(len(weights), 1 / len(weights))


class PolicySolver:
    """Finds the policy that maximises a weighted sum of objectives, for one table of states.

    This is Jack Blandin's classification MDP. A state is a set of rows that must be decided alike.
    The set-up is done once, and each solve depends on its weights alone. Accuracy settles ties.

    Parameters
    ----------
    counts : array-like of shape (n_states, 2)
        Each state's negative and positive rows. They may be weighted.
    groups : array-like of shape (n_states,)
        Each state's group.
    objectives : sequence of str or Measure
        The reward's terms, each of which is 1 minus a measure's loss. They must be linear.
    monotone : bool, default False
        Whether to find the best of those policies that, within a group, never give a state with a
        higher share of positives a lower chance. Otherwise a policy may close a gap by preferring
        a group's weaker states.
    group_names : sequence, optional
        What messages call the groups, in sorted order.

    Attributes
    ----------
    groups : list
        The groups that have rows, in sorted order.
    may_be_negative : ndarray of bool
        For each objective, whether its weight may be below 0. With more than two groups, that of a
        gap or of a worst group's rate may not.

    Examples
    --------
    >>> solver = PolicySolver([[9, 1], [2, 8], [6, 4], [1, 9]], [0, 0, 1, 1], ["Acc", "DemPar"])
    >>> solver.solve([0.5, 0.5])
    array([0., 1., 0., 1.])
    """

    def __init__(
        self,
        counts: ArrayLike,
        groups: Any,
        objectives: Sequence[MeasureLike] = DEFAULT_MEASURES,
        *,
        monotone: bool = False,
        group_names: Any = None,
    ) -> None:
        self.counts = _read_counts(counts)
        self.objectives, self.monotone = tuple(objectives), monotone
        check_paired(counts=self.counts, groups=groups)
        numbers, levels = find_groups(groups, len(self.counts))
        occupied = self.counts.sum(axis=1) > 0
        present = np.unique(numbers[occupied]).tolist()
        self.groups = [(levels if group_names is None else group_names)[g] for g in present]
        self._states = [np.flatnonzero(occupied & (numbers == group)) for group in present]
        self._hulls = [ranked_hull(self.counts[states], monotone) for states in self._states]

        measures = list(map(find_reward, find_measures(self.objectives)))
        if not measures:
            raise InputError("objectives is empty. Name at least one, such as 'Acc'.")
        for measure in measures:
            if measure.group is not None and not set(range(measure.min_groups)) <= set(present):
                raise InputError(f"{measure.name} needs groups 0 to {measure.group} to have rows.")
        # Names for one measure share a term. Accuracy is always the first.
        distinct = {measure.definition: measure for measure in (find_reward("Acc"), *measures)}
        self._term_of = np.array([list(distinct).index(each.definition) for each in measures])
        totals = np.array([self.counts[states].sum(axis=0) for states in self._states])
        warn_of_missing_labels(measures, totals, self.groups)
        terms = [reward_term(measure, totals) for measure in distinct.values()]
        self._optimum = (CornerTable if len(present) == 2 else RateProgram)(self._hulls, terms)
        self.may_be_negative: Bools = np.array(
            [len(present) <= 2 or each.structure.covers != "each group" for each in measures]
        )

    def rates(self, weights: ArrayLike) -> Floats:
        """Find each group's selected rows and true positives, as shares of it, under `solve`."""
        term_weights = np.bincount(self._term_of, self._read_weights(weights)).astype(float)
        term_weights[0] += _TIE_BREAK
        return self._optimum.best_rates(term_weights)

    def solve(self, weights: ArrayLike) -> Floats:
        """Find the best policy.

        Parameters
        ----------
        weights : array-like of shape (n_objectives,)
            The weight of each objective. Only their proportions matter.

        Returns
        -------
        ndarray of shape (n_states,)
            Each state's probability of deciding 1. A state with no rows gets 0.
        """
        policy, rates = np.zeros(len(self.counts)), self.rates(weights).tolist()
        for states, hull, (share, hits) in zip(self._states, self._hulls, rates, strict=True):
            policy[states] = realise.mixture(hull, share, hits)
        return policy

    def solve_deterministic(self, weights: ArrayLike) -> Floats:
        """Do as `solve` does, but decide each state outright.

        The policy is the best but for two states in each group.
        """
        if self.monotone:
            raise InputError(
                "A monotone policy may need chances between 0 and 1 to reach its rates. "
                "Call solve, or build the solver with monotone=False."
            )
        policy, rates = np.zeros(len(self.counts)), self.rates(weights).tolist()
        for hull, ranking, (share, hits) in zip(self._hulls, self._rankings, rates, strict=True):
            policy[realise.band(hull, ranking, share, hits)] = 1
        return policy

    def describe(self, weights: ArrayLike) -> tuple[Floats, Floats]:
        """Sum up the policy that `solve` gives for these weights.

        Given a line of weights for each of several policies, it sums up their average.

        Returns
        -------
        share, rho : ndarray of shape (n_groups,)
            The share of each group that is selected, and how often the ranking of its states
            decides, and not a coin. Rho is below 0 where the ranking is read upside down.
        """
        rates = np.mean([self.rates(each) for each in np.atleast_2d(weights)], axis=0)
        rho = [realise.ranking_chance(h, *r) for h, r in zip(self._hulls, rates, strict=True)]
        return rates[:, 0].copy(), np.array(rho)

    @cached_property
    def _rankings(self) -> list[realise.Ranking]:
        return [
            realise.Ranking.of(hull, states, self.counts[states].sum(axis=1))
            for states, hull in zip(self._states, self._hulls, strict=True)
        ]

    def _read_weights(self, weights: ArrayLike) -> Floats:
        array = np.asarray(weights, dtype=float)
        if array.shape != (len(self.objectives),) or not np.isfinite(array).all():
            raise InputError(
                f"Give one finite weight for each of {list(map(str, self.objectives))}, "
                f"not {weights!r}."
            )
        if len(self.groups) > 2 and (forbidden := (array < 0) & ~self.may_be_negative).any():
            raise InputError(
                "With more than two groups, the weight of a gap or of a worst group's rate must be "
                f"0 or more, but that of {self.objectives[forbidden.argmax()]} is "
                f"{array[forbidden.argmax()]:g}."
            )
        return normalise(array)


def _read_counts(counts: ArrayLike) -> Floats:
    array = np.array(counts, dtype=float)
    if array.ndim != 2 or array.shape[1] != 2:
        raise InputError(
            f"counts must be (negatives, positives) for each state, not of shape {array.shape}."
        )
    if not np.isfinite(array).all() or (array < 0).any() or array.sum() == 0:
        raise InputError("counts must be finite and not negative, and not all zero.")
    return array
