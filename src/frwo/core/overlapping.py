"""Means over several random splits of one dataset, and means of those over datasets.

The splits share most of their rows, so they are not independent. Their spread understates the
error of their mean, and more splits never take that error below the luck of the dataset itself.
Nadeau and Bengio (2003) correct for that.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from frwo.core.intervals import Interval

_MIN_DEGREES = 4


@dataclass(frozen=True)
class Mean:
    """An estimate, with the variance of its error and that variance's degrees of freedom."""

    estimate: float
    variance: float
    degrees: float

    @classmethod
    def over_splits(cls, values: ArrayLike, test_to_train: float) -> Self:
        """Average a figure over two or more splits, by Nadeau and Bengio's corrected t-test.

        Parameters
        ----------
        values : array-like of shape (splits,)
            The figure on each split's test rows.
        test_to_train : float
            The number of a split's test rows over the number of its training rows.

        Returns
        -------
        Mean

        Examples
        --------
        >>> Mean.over_splits([1.0, 3.0], test_to_train=0.25)
        Mean(estimate=2.0, variance=1.5, degrees=1)
        """
        figures = np.asarray(values, dtype=float)
        variance = (1 / len(figures) + test_to_train) * figures.var(ddof=1)
        return cls(float(figures.mean()), float(variance), len(figures) - 1)

    @classmethod
    def pooled(cls, means: Sequence["Mean"]) -> Self:
        """Average independent means with equal weights, by Welch and Satterthwaite's method.

        The result speaks of these very means, and not of a population that they were drawn from.
        """
        variance = sum(each.variance for each in means)
        unsteadiness = sum(each.variance**2 / each.degrees for each in means)
        degrees = variance**2 / unsteadiness if unsteadiness else np.inf
        # That approximation is too bold with fewer than five splits. The fewest degrees never are.
        if (fewest := min(each.degrees for each in means)) < _MIN_DEGREES:
            degrees = fewest
        estimate = float(np.mean([each.estimate for each in means]))
        return cls(estimate, variance / len(means) ** 2, degrees)

    def interval(self, comparisons: int = 1) -> Interval:
        """Give the 95% Student interval, widened by Bonferroni's rule for several `comparisons`."""
        # SciPy takes a tenth of a second to load, and most commands never get here.
        from scipy.special import stdtrit

        half_width = float(stdtrit(self.degrees, 1 - 0.025 / comparisons) * np.sqrt(self.variance))
        return Interval(self.estimate, self.estimate - half_width, self.estimate + half_width)
