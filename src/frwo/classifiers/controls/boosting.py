"""The base model of `RuleClassifier`, alone and with post-processing (Hardt et al., 2016).

Given the rule's seed, these have its inputs, its folds and its models. They differ from it only in
what they do with the scores.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from frwo.classifiers.base import Rows
from frwo.classifiers.draws import draw, id_keys
from frwo.classifiers.post_processing.thresholds import CONSTRAINTS, fit_thresholds
from frwo.classifiers.rule.base_fit import DefaultFit, fit_default_models, pool_common_rows
from frwo.classifiers.rule.reading import SampleReader
from frwo.classifiers.rule.sample import Sample, Split, draw_splits
from frwo.core import checks
from frwo.core.arrays import Bools, Floats, Ints
from frwo.core.columns import match_groups
from frwo.core.group_thresholds import Constraint
from frwo.core.reuse import shared
from frwo.data.dataset import GROUP_COLUMN


def _unlabelled(x: Floats) -> Rows:
    return Rows(x, np.zeros(len(x), dtype=int))


def _mean_chance(fit: DefaultFit, x: Floats) -> Floats:
    return np.asarray(np.mean([model.chance(_unlabelled(x)) for model in fit.models], axis=0))


# The controls go on to score the same training, validation and test rows.
_shared_mean_chance = shared(keep=3)(_mean_chance)


@shared(keep=1)
def _held_out_chance(fit: DefaultFit, sample: Sample, splits: list[Split]) -> Floats:
    """Score each split's held-out rows by that split's model."""
    pairs = zip(fit.models, splits, strict=True)
    chance = np.concatenate([model.chance(_unlabelled(sample.x[s.held_out])) for model, s in pairs])
    if len(splits) > 1:
        held = sample.take(np.concatenate([split.held_out for split in splits]))
        pool_common_rows(chance, held.x, held.outcomes.people, partial(_mean_chance, fit))
    return chance


class BoostingClassifier(SampleReader):
    """Decides 1 where the default base model of `RuleClassifier` gives a chance above one half.

    As in a rule that has no limits, gradient boosting is fitted on each fold, and a new row's
    chance is the mean over the folds. The groups serve only to draw the folds.

    Parameters
    ----------
    random_state : int, default 0
        The seed of the fit.

    Attributes
    ----------
    held_out_ : Outcomes
        The labels and groups of the training rows on which the rule would choose its cut-off.
    held_out_scores_ : ndarray of shape (n_rows,)
        Their chances, from models that never saw them. As in the rule, the exceptions are rows that
        many people share, and tables of fewer than 60 people.

    Examples
    --------
    >>> X, y = [[age] for age in range(100)], [age >= 50 for age in range(100)]
    >>> BoostingClassifier().fit(X, y).predict([[20], [80]])
    array([False,  True])
    """

    def __init__(self, random_state: Any = 0) -> None:
        self.random_state = random_state

    def fit(self, X: Any, y: Any, *, sensitive_features: Any = None, row_ids: Any = None) -> Self:
        """Fit the base model.

        Parameters
        ----------
        X, y, sensitive_features, row_ids
            As in `RuleClassifier.fit`.

        Returns
        -------
        BoostingClassifier
            This model.
        """
        sample = self._read_sample(X, y, sensitive_features, row_ids)
        self._blank_group_columns(sample)
        splits = draw_splits(sample.outcomes, self.seed_, has_limits=False)
        learned, learned_splits = sample, splits
        if sample.outcomes.is_tiny:
            learned = sample.with_equal_rows_merged()
            learned_splits = draw_splits(learned.outcomes, self.seed_, has_limits=False)
        self.fit_ = fit_default_models(learned, learned_splits, self._learner(learned))
        self.held_out_ = sample.outcomes.take(np.concatenate([s.held_out for s in splits]))
        self.held_out_scores_ = _held_out_chance(self.fit_, sample, splits)
        return self

    def _positive_proba(self, rows: Rows) -> Floats:
        return _shared_mean_chance(self.fit_, rows.x)


@dataclass
class BoostingPostProcessingClassifier:
    """`BoostingClassifier`, followed by randomised group thresholds that meet a parity constraint.

    The thresholds are fitted on all of its held-out scores. Only they read the group: the study's
    group column is kept from the base model, as it is from the rule.

    Parameters
    ----------
    constraint : {"demographic_parity", "equalized_odds"}, default "demographic_parity"
        What must be equal between groups: the share selected, or both error rates.
    random_state : int, default 0
        The seed of the fit, and of the decisions.

    Examples
    --------
    >>> rows = np.arange(200)
    >>> X, y, z = pd.DataFrame({"skill": rows % 4}), rows % 4 // 2, rows // 100
    >>> model = BoostingPostProcessingClassifier().fit(X, y, z, rows)
    >>> model.predict(X[:4], z[:4], rows[:4])
    array([False, False,  True,  True])
    """

    constraint: Constraint = "demographic_parity"
    random_state: int = 0

    def fit(self, X: pd.DataFrame, y: Ints, sensitive_features: Ints, row_ids: Ints) -> Self:
        """Fit the base model on a table and its 0/1 labels, and then the thresholds."""
        checks.choice("constraint", self.constraint, CONSTRAINTS)
        self.base_ = base = BoostingClassifier(self.random_state).fit(
            _without_group(X), y, sensitive_features=sensitive_features, row_ids=row_ids
        )
        held = base.held_out_
        self.rule_ = fit_thresholds(
            base.held_out_scores_, held.y, held.groups, base.groups_, self.constraint
        )
        return self

    def predict_proba(self, X: pd.DataFrame, sensitive_features: Ints) -> Floats:
        """Return each row's probabilities of the decisions 0 and 1."""
        scores = self.base_.predict_proba(_without_group(X))[:, 1]
        groups = match_groups(sensitive_features, len(X), self.base_.groups_)
        chance = self.rule_.chance(scores, groups)
        return np.column_stack([1 - chance, chance])

    def predict(self, X: pd.DataFrame, sensitive_features: Ints, row_ids: Ints) -> Bools:
        """Draw each row's decision."""
        chance = self.predict_proba(X, sensitive_features)[:, 1]
        return draw(chance, self.random_state, id_keys(row_ids))


def _without_group(X: pd.DataFrame) -> pd.DataFrame:
    return X.drop(columns=GROUP_COLUMN, errors="ignore")
