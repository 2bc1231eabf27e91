"""The rule that decides everyone alike."""

from typing import Any, Self

import numpy as np

from frwo.core.arrays import Bools, Floats, Ints


class ConstantClassifier:
    """Gives everyone the training rows' commoner label, or 0 if the two are equally common.

    Examples
    --------
    >>> ConstantClassifier().fit([[20], [30], [40]], [1, 1, 0]).predict([[25], [40]])
    array([ True,  True])
    """

    def fit(self, X: Any, y: Ints) -> Self:
        """Find the base rate of the 0/1 labels."""
        self.base_rate_ = float(np.mean(y))
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return the training rows' shares of the labels 0 and 1, for every row."""
        return np.tile([1 - self.base_rate_, self.base_rate_], (len(X), 1))

    def predict(self, X: Any) -> Bools:
        """Return the same decision for every row."""
        return np.full(len(X), self.base_rate_ > 0.5)
