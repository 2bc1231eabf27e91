"""Fairlearn's reduction for equalized odds (Agarwal et al., 2018), over the forest."""

import gzip
import io
import pickle
from typing import Any, Self

import numpy as np
from fairlearn.reductions import EqualizedOdds, ExponentiatedGradient
from sklearn.base import BaseEstimator, clone

from frwo.core.arrays import Floats, Ints
from frwo.core.reuse import shared
from frwo.studies.imitation.models import as_indicators, mixture_decider
from frwo.studies.imitation.techniques.forest import forest
from frwo.studies.imitation.techniques.task import Fitted, Task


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
            buffer = io.BytesIO()
            with gzip.open(buffer, "wb", compresslevel=1) as file:
                pickle.dump(clone(self.forest).fit(*self.training_), file, protocol=5)
            self.packed_ = buffer.getvalue()
        with gzip.open(io.BytesIO(self.packed_)) as file:
            return np.asarray(pickle.load(file).predict(X))


@shared(keep=1)
def _reduce(unfitted: Any, x: Floats, y: Ints, z: Ints) -> Any:
    return ExponentiatedGradient(_Regrown(unfitted), EqualizedOdds()).fit(
        x, y, sensitive_features=z
    )


def fit(task: Task) -> Fitted:
    people = task.train.people
    view = as_indicators(people)
    reduction = _reduce(
        forest(task).set_params(oob_score=False), view(people), task.train.y, people.z
    )
    return Fitted(mixture_decider(reduction, view, task.seed("reduction")))
