"""Each row's chance of each label and group, and the components that a score is made of.

Every measure depends on decisions only through how much of each (group, label) cell is selected.
So a best rule that cannot see the group selects a row when a weighted sum of its chances of being
in each cell passes a cut-off. The models here serve only in fitting, and are never saved.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from frwo.classifiers.base import Rows
from frwo.classifiers.base_models.meta_estimator import does_own_preprocessing
from frwo.classifiers.base_models.scoring import (
    Scorer,
    positive_column,
    renumber_class_weights,
    scorer_on_numbers,
)
from frwo.classifiers.inputs.features import FeatureCoder
from frwo.classifiers.rule.bins import GAP, Bins, with_gaps
from frwo.classifiers.rule.sample import Outcomes, Sample
from frwo.core.arrays import Floats, Ints
from frwo.core.errors import warn
from frwo.core.seeds import derive_seed, seeded_copy, stream
from frwo.data.splits import draw_stratified

_MOST_ROWS_FOR_GROUPS = 50_000


def default_model(n_rows: int, **settings: Any) -> Any:
    """Return the default base model: gradient boosting whose trees grow with the table."""
    sized = {
        "max_leaf_nodes": int(np.clip(n_rows**0.5 / 8, 4, 31)),
        "min_samples_leaf": int(np.clip(n_rows // 10, 1, 20)),
        "l2_regularization": 1.0,
        # Early stopping would set rows aside, with no regard to whose they are.
        "early_stopping": False,
    }
    return HistGradientBoostingClassifier(**(sized | settings))


@dataclass(frozen=True)
class Learner:
    """What stays the same for the models of every split.

    Attributes
    ----------
    estimator : classifier or None
        The user's base model.
    coder, bins
        How the table's columns become numbers, and those become bins.
    classes : list
        The user's two labels, with the positive one last.
    seed : int
        Seeds every model.
    """

    estimator: Any
    coder: FeatureCoder
    bins: Bins
    classes: list[Any]
    seed: int

    def fit_label(self, sample: Sample) -> "LabelModel":
        """Fit the base model, which gives a row's chance of the positive label."""
        outcomes = sample.outcomes
        if self.estimator is None:
            model = self._boosting(len(outcomes.y))
            model.fit(with_gaps(self.bins.locate(sample.x)), outcomes.y, uneven(outcomes.weights))
            return LabelModel(Scorer(model, None), self.bins)
        if isinstance(self.estimator, FrozenEstimator):
            column = positive_column(self.estimator, self.classes[1])
            return LabelModel(Scorer(self.estimator, None, positive_column=column), None)
        model = seeded_copy(self.estimator, lambda name: derive_seed(self.seed, name))
        renumber_class_weights(model, self.classes)
        if does_own_preprocessing(model):
            scorer = Scorer(model, None)
        else:
            scorer = scorer_on_numbers(model, self.coder, sample.x)
        inputs = scorer.inputs(Rows(sample.x, outcomes.groups, sample.raw))
        # With routing on, a pipeline would refuse weights that its last step has not asked for.
        with config_context(enable_metadata_routing=False):
            model.fit(inputs, outcomes.y, **_weight_argument(model, uneven(outcomes.weights)))
        return LabelModel(scorer, None)

    def fit_groups(self, sample: Sample, contrasted: Ints) -> "GroupModel | None":
        """Fit a row's chance of each group given its label, unless there is only one group."""
        rows = np.flatnonzero(sample.outcomes.groups < sample.outcomes.n_groups)
        if len(rows) > _MOST_ROWS_FOR_GROUPS:
            rng = stream(self.seed, "rows for groups")
            rows = rows[draw_stratified(sample.outcomes.cells[rows], _MOST_ROWS_FOR_GROUPS, rng)]
        known = sample.take(rows)
        outcomes = known.outcomes
        if len(contrasted) == 0 or len(np.unique(outcomes.groups)) < 2:
            return None
        # A rougher model serves, since the search corrects its errors on the real groups.
        model = self._boosting(len(outcomes.y), max_iter=30, learning_rate=0.25)
        inputs = np.column_stack([with_gaps(self.bins.locate(known.x)), outcomes.y])
        model.fit(inputs, outcomes.groups, uneven(outcomes.weights))
        return GroupModel(model, self.bins, _shares_given_label(outcomes))

    def _boosting(self, n_rows: int, **settings: Any) -> Any:
        text = self.bins.text_columns or None
        seed = derive_seed(self.seed, "boosting")
        return default_model(n_rows, categorical_features=text, random_state=seed, **settings)


def uneven(weights: Floats) -> Floats | None:
    """Return the weights, or None if they are all equal, which lets a model fit faster."""
    return weights if np.ptp(weights) else None


def _weight_argument(model: Any, weights: Floats | None) -> dict[str, Floats]:
    if weights is None:
        return {}
    prefix = ""
    while isinstance(model, Pipeline):
        name, model = model.steps[-1]
        prefix += f"{name}__"
    if has_fit_parameter(model, "sample_weight"):
        return {f"{prefix}sample_weight": weights}
    warn(
        f"{type(model).__name__} takes no sample_weight, so it learns without the weights. They "
        "still count in the score, the cut-off and every measure."
    )
    return {}


def _shares_given_label(outcomes: Outcomes) -> Floats:
    totals = np.bincount(outcomes.cells, outcomes.weights, 2 * outcomes.n_groups).reshape(-1, 2)
    return np.asarray(totals / np.maximum(totals.sum(axis=0), np.finfo(float).tiny))


def _as_floats(bins: Bins, x: Floats) -> Floats:
    binned = bins.locate(x)
    return np.where(binned == GAP, np.nan, binned)


@dataclass(frozen=True)
class LabelModel:
    """A fitted base model. It has `bins` if it is the default one, which reads those."""

    scorer: Scorer
    bins: Bins | None

    def chance(self, rows: Rows) -> Floats:
        """Return each row's chance of the positive label."""
        if self.bins is not None:
            return self.scorer.of_inputs(_as_floats(self.bins, rows.x))
        return self.scorer.scores(rows)


@dataclass(frozen=True)
class GroupModel:
    """A model of the group given the features and the label, and each group's share of a label."""

    model: Any
    bins: Bins
    shares: Floats

    def excess(self, x: Floats, label: int) -> Floats:
        """Return how much likelier each group is for these rows than for all with this label."""
        inputs = np.column_stack([_as_floats(self.bins, x), np.full(len(x), label)])
        chances = np.zeros((len(x), len(self.shares)))
        chances[:, self.model.classes_] = self.model.predict_proba(inputs)
        return np.asarray(chances - self.shares[:, label])


def components(
    label_model: LabelModel, group_model: GroupModel | None, sample: Sample, contrasted: Ints
) -> Floats:
    """Compute the terms that a score is a weighted sum of.

    The first is the chance of the positive label. Then, for each label and each of the `contrasted`
    groups, comes the chance of that cell, less what it would be if the features said nothing about
    the group. With a weight of 0 on these, the score is the base model's own.
    """
    chance = label_model.chance(Rows(sample.x, sample.outcomes.groups, sample.raw))
    terms = [chance[:, None]]
    for label, label_chance in enumerate([1 - chance, chance]):
        if group_model is None:
            terms.append(np.zeros((len(chance), len(contrasted))))
        else:
            terms.append(label_chance[:, None] * group_model.excess(sample.x, label)[:, contrasted])
    return np.hstack(terms)
