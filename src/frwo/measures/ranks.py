"""Comparing several techniques over several datasets by their ranks (Demšar, 2006)."""

from dataclasses import dataclass
from functools import cached_property
from math import factorial, prod

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from frwo.core.arrays import Floats


@dataclass(frozen=True)
class Ranking:
    """The outcome of `rank_over_datasets`.

    Attributes
    ----------
    ranks : ndarray of shape (datasets, techniques)
        1 is the best. Techniques that tie share the mean of their ranks.
    """

    ranks: Floats

    @cached_property
    def p_value(self) -> float:
        """Friedman's test: the chance that the ranks agree so well, if all techniques are alike."""
        ranks, (n_datasets, n_techniques) = self.ranks, self.ranks.shape
        # The F form is an analysis of variance of the ranks, with the datasets as blocks.
        between = n_datasets * ((ranks.mean(axis=0) - ranks.mean()) ** 2).sum()
        within = ((ranks - ranks.mean(axis=0)) ** 2).sum()
        if within:
            degrees = n_techniques - 1, (n_techniques - 1) * (n_datasets - 1)
            return float(fdtrc(*degrees, (n_datasets - 1) * between / within))
        # Every dataset gives one order. F is then infinite, but the exact chance is known.
        ties = np.unique(ranks[0], return_counts=True)[1].tolist()
        return float((prod(map(factorial, ties)) / factorial(n_techniques)) ** (n_datasets - 1))

    @cached_property
    def critical_difference(self) -> float:
        """Nemenyi's distance: two mean ranks that are further apart differ at the 5% level.

        It allows for the number of pairs.
        """
        from scipy import stats  # It takes half a second to load.

        n_datasets, n_techniques = self.ranks.shape
        quantile = stats.studentized_range.ppf(0.95, n_techniques, np.inf) / np.sqrt(2)
        return float(quantile * np.sqrt(n_techniques * (n_techniques + 1) / (6 * n_datasets)))

    @property
    def mean_ranks(self) -> Floats:
        """Each technique's mean rank over the datasets."""
        return np.asarray(self.ranks.mean(axis=0))

    @property
    def is_significant(self) -> bool:
        """Whether Friedman's test finds some difference, at the 5% level."""
        return self.p_value < 0.05

    def differ(self, first: int, second: int) -> bool:
        """Tell whether both tests set apart the techniques at these two positions."""
        distance = abs(self.mean_ranks[first] - self.mean_ranks[second])
        return bool(self.is_significant and distance > self.critical_difference)

    def cliques(self) -> list[list[int]]:
        """List the largest sets of techniques that are not told apart, each from best to worst."""
        order = np.argsort(self.mean_ranks, kind="stable").tolist()
        found: list[list[int]] = []
        for place, best in enumerate(order):
            clique = [other for other in order[place:] if not self.differ(best, other)]
            if not found or clique[-1] != found[-1][-1]:
                found.append(clique)
        return [clique for clique in found if len(clique) > 1]


def rank_over_datasets(scores: Floats) -> Ranking:
    """Rank techniques on each dataset, and test whether their mean ranks differ.

    Friedman's statistic is corrected for ties, and tested in Iman and Davenport's F form.

    Parameters
    ----------
    scores : ndarray of shape (datasets, techniques)
        Lower is better, and infinity ranks last. There must be at least two of each.

    Returns
    -------
    Ranking

    References
    ----------
    Demšar (2006). Statistical Comparisons of Classifiers over Multiple Data Sets.

    Examples
    --------
    >>> ranking = rank_over_datasets(np.array([[0.1, 0.5, 0.9], [2, 3, 3], [1, 7, np.inf]]))
    >>> ranking.mean_ranks.round(2), round(ranking.critical_difference, 2)
    (array([1.  , 2.17, 2.83]), 1.91)
    """
    return Ranking(pd.DataFrame(scores).rank(axis=1).to_numpy())
