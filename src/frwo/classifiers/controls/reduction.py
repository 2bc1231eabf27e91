"""Fairlearn's reduction for equalized odds (Agarwal et al., 2018), over the forest."""

import gzip
import pickle
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from fairlearn.reductions import EqualizedOdds, ExponentiatedGradient
from sklearn.base import BaseEstimator, clone

from frwo.classifiers.draws import draw
from frwo.core.arrays import Floats, Ints, distinct_rows
from frwo.core.reuse import shared


class _Regrown(BaseEstimator):
    """A seeded forest that keeps only its training decisions, and is grown again for other rows.

    The reduction holds on to dozens of forests, gigabytes in all, and ends by using a few.
    Those are kept compressed, at a tenth of their size.
    """

    def __init__(self, forest: Any) -> None:
        self.forest = forest

    def fit(self, X: Floats, y: Any, sample_weight: Any) -> Self:
        self.training_ = X, np.array(y), np.array(sample_weight)
        self.decisions_: Ints = clone(self.forest).fit(*self.training_).predict(X)
        self.packed_: bytes | None = None
        return self

    def predict(self, X: Floats) -> Ints:
        if X is self.training_[0]:
            return self.decisions_
        if self.packed_ is None:
            forest = clone(self.forest).fit(*self.training_)
            self.packed_ = gzip.compress(pickle.dumps(forest, protocol=5), compresslevel=1)
        return np.asarray(pickle.loads(gzip.decompress(self.packed_)).predict(X))


@shared(keep=1)
def _reduce(unfitted: Any, x: Floats, y: Ints, z: Ints) -> Any:
    reduction = ExponentiatedGradient(_Regrown(unfitted), EqualizedOdds())
    return reduction.fit(x, y, sensitive_features=z)


def _chance_of_one(reduction: Any, x: Floats) -> Floats:
    first, inverse = distinct_rows(x)
    chance: Any = sum(
        weight * reduction.predictors_[number].predict(x[first])
        for number, weight in reduction.weights_.items()
        if weight > 0
    )
    # Rounding can carry the weights' sum just past 1.
    return np.asarray(np.minimum(chance[inverse], 1.0))


def draw_from_mixture(reduction: Any, x: Floats, seed: int, row_ids: Ints) -> Ints:
    """Decide rows by a fitted `ExponentiatedGradient`, with a draw for each row's id."""
    return draw(_chance_of_one(reduction, x), seed, row_ids).astype(np.int64)


@dataclass
class ReductionClassifier:
    """Fairlearn's exponentiated gradient for equalized odds, over a seeded forest."""

    estimator: Any
    random_state: int = 0

    def fit(self, X: Floats, y: Ints, sensitive_features: Ints) -> Self:
        """Fit the mixture on a numeric matrix and its 0/1 labels."""
        forest = clone(self.estimator).set_params(oob_score=False)
        self.reduction_ = _reduce(forest, X, y, sensitive_features)
        return self

    def predict_proba(self, X: Floats) -> Floats:
        """Return each row's probabilities of the decisions 0 and 1 under the mixture."""
        chance = _chance_of_one(self.reduction_, X)
        return np.column_stack([1 - chance, chance])

    def predict(self, X: Floats, row_ids: Ints) -> Ints:
        """Draw each row's decision from the mixture."""
        return draw_from_mixture(self.reduction_, X, self.random_state, row_ids)
