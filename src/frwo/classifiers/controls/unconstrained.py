"""The base model's own decisions, with no regard for fairness."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from frwo.classifiers.base import Rows, TrainingRows
from frwo.classifiers.base_models.scoring import fit_scorer
from frwo.classifiers.draws import people_of
from frwo.classifiers.inputs.features import FeatureCoder
from frwo.core.arrays import Bools, Floats, Ints


@dataclass
class UnconstrainedClassifier:
    """Decides 1 where the base model's score is above one half.

    The base model is fitted just as it is inside FRWO, so that a worker can share the fit.
    `training_proba_` holds the training rows' out-of-bag scores.
    """

    estimator: Any

    def fit(self, X: pd.DataFrame, y: Ints, sensitive_features: Ints, row_ids: Ints) -> Self:
        """Fit the base model on a table and its 0/1 labels."""
        people = people_of(row_ids)
        self.coder_ = FeatureCoder.learn(X, people)
        pool = TrainingRows(self.coder_.codes(X), y, sensitive_features, [], people=people)
        self.scorer_, self.training_proba_ = fit_scorer(self.estimator, self.coder_, pool, seed=0)
        return self

    def predict_proba(self, X: pd.DataFrame, sensitive_features: Ints) -> Floats:
        """Return the base model's chances of the labels 0 and 1."""
        scores = self.scorer_.scores(Rows(self.coder_.codes(X), sensitive_features))
        return np.column_stack([1 - scores, scores])

    def predict(self, X: pd.DataFrame, sensitive_features: Ints) -> Bools:
        """Return each row's decision."""
        return self.decide(self.predict_proba(X, sensitive_features)[:, 1])

    def decide(self, scores: Floats, row_ids: Ints | None = None) -> Bools:
        """Return the decisions for these scores. Nothing is drawn, so the ids do not matter."""
        return scores > 0.5
