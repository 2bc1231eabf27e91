"""A base model's scores, which for training rows come from models that never saw the row."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from scipy.special import expit
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import get_tags

from frwo.classifiers.base import Pool, Rows
from frwo.classifiers.features import FeatureCoder, GapFiller
from frwo.classifiers.forest import CountedForest
from frwo.core.arrays import Floats, Ints, distinct_rows
from frwo.core.checks import check_choice
from frwo.core.errors import InputError
from frwo.core.hashing import digest
from frwo.core.reuse import shared
from frwo.core.seeds import derive_seed, seeded_copy, stream
from frwo.data.splits import assign_folds

EstimatorInput = Literal["auto", "table", "numbers"]

_N_FOLDS = 5
# A model that holds one of these does its own coding, often by column name.
_PREPARERS = {
    *("ColumnTransformer", "OneHotEncoder", "OrdinalEncoder", "TargetEncoder", "BaselineEncoder"),
    *("SimpleImputer", "KNNImputer", "IterativeImputer", "TableVectorizer", "FrozenEstimator"),
}


@dataclass(frozen=True)
class Scorer:
    """A base model, and how rows are turned into its input."""

    model: Any
    # None where the model is given the user's own table.
    coder: FeatureCoder | None
    # None where the model takes gaps.
    filler: GapFiller | None = None
    positive_column: int = 1
    # A hash of the rows that it was fitted on, if it has one. Only then may its scores be reused.
    origin: str | None = field(default=None, metadata={"saved": False})

    def inputs(self, rows: Rows) -> Any:
        if self.coder is None:
            return rows.table
        if self.filler is None:
            return self.coder.indicators(rows.x)
        return self.filler.indicators(self.coder, rows.x)

    def scores(self, rows: Rows) -> Floats:
        """On [0, 1]; the model's own decision is a score above one half."""
        if self.coder is None:
            return self.of_inputs(rows.table)
        return (_shared_scores_of if self.origin else _scores_of)(self, rows.x)

    def of_inputs(self, inputs: Any) -> Floats:
        if hasattr(self.model, "predict_proba"):
            return np.asarray(self.model.predict_proba(inputs)[:, self.positive_column], float)
        margin = self.model.decision_function(inputs)
        return np.asarray(expit(margin if self.positive_column else -margin), float)


def _scores_of(scorer: Scorer, x: Floats) -> Floats:
    first, inverse = distinct_rows(x)
    return scorer.of_inputs(scorer.inputs(Rows(x[first], np.zeros_like(first))))[inverse]


# The techniques that share a forest go on to score the same rows with it.
_shared_scores_of = shared(keep=4)(_scores_of)


def fit_scorer(
    estimator: Any,
    coder: FeatureCoder,
    pool: Pool,
    seed: int,
    given: EstimatorInput = "auto",
    classes: Sequence[Any] = (0, 1),
    positive: Any = 1,
) -> tuple[Scorer, Floats]:
    """A fitted copy of `estimator`, and the training rows' out-of-bag or cross-fitted scores."""
    check_choice("estimator_input", given, ("auto", "table", "numbers"))
    # A stack does not show which methods it has until it is fitted.
    owner = type(estimator) if hasattr(estimator, "final_estimator") else estimator
    can_score = hasattr(owner, "predict_proba") or hasattr(owner, "decision_function")
    if isinstance(estimator, type) or not (can_score and hasattr(estimator, "get_params")):
        raise InputError(
            "estimator must be a scikit-learn classifier with predict_proba or decision_function, "
            f"such as LogisticRegression(); {estimator!r} is not."
        )
    model = seeded_copy(estimator, lambda name: derive_seed(seed, name))
    rows, y = pool.rows, pool.y
    scorer = _unfitted(model, coder, pool.x, given)
    if isinstance(model, FrozenEstimator):
        scorer = replace(scorer, positive_column=_positive_column(model, positive))
        return scorer, scorer.scores(rows)
    # It learns the labels as 0 and 1, which every library takes, in the user's own order.
    scorer = replace(scorer, positive_column=list(classes).index(positive))
    y = y if scorer.positive_column else 1 - y
    _renumber_class_weights(model, list(classes))
    if _has_out_of_bag_scores(model, pool.people):
        model.set_params(oob_score=True)
        # Without its table, a fit has a content hash, and so can be shared.
        return _fit_bagged(
            scorer, replace(rows, table=None) if scorer.coder else rows, y, pool.people
        )
    inputs, scores = scorer.inputs(rows), np.empty(len(y))
    folds = _folds(y, pool.people, seed)
    for fold in np.unique(folds):
        held = folds == fold
        fitted = clone(model).fit(inputs[~held], y[~held])
        scores[held] = replace(scorer, model=fitted).of_inputs(inputs[held])
    model.fit(inputs, y)
    return scorer, scores


def _has_out_of_bag_scores(model: Any, people: Ints | None) -> bool:
    """Whether the model can score each training row by parts that never saw that person.

    Other libraries' ensembles draw rows, so their bags hold the person's other rows.
    """
    if isinstance(model, CountedForest):
        return True
    parameters = model.get_params(deep=False)
    return people is None and "oob_score" in parameters and bool(parameters.get("bootstrap"))


def _folds(y: Ints, people: Ints | None, seed: int) -> Ints:
    folds = assign_folds(y, _N_FOLDS, stream(seed, "folds"), people)
    if any(len(np.unique(folds[y == label])) < 2 for label in (0, 1)):
        needed = (
            "at least two rows of each label" if people is None else "more people with each label"
        )
        raise InputError(f"Cross-fitting the estimator needs {needed}.")
    return folds


def _renumber_class_weights(model: Any, classes: list[Any]) -> None:
    for name, value in model.get_params().items():
        is_weights = name.rpartition("__")[2] == "class_weight" and isinstance(value, dict)
        if is_weights and all(label in classes for label in value):
            model.set_params(**{name: {classes.index(k): weight for k, weight in value.items()}})


def _unfitted(model: Any, coder: FeatureCoder, x: Floats, given: EstimatorInput) -> Scorer:
    kinds = {type(part).__name__ for part in (model, *model.get_params().values())}
    names_columns = any(
        name.rpartition("__")[2] in ("categorical_features", "cat_features")
        and not isinstance(value, str | None)
        for name, value in model.get_params().items()
    )
    if given == "table" or (given == "auto" and (kinds & _PREPARERS or names_columns)):
        return Scorer(model, None)
    if hasattr(model, "__sklearn_tags__") and get_tags(model).input_tags.allow_nan:
        return Scorer(model, coder)
    return Scorer(model, coder, GapFiller.learn(x))


def _positive_column(model: Any, positive: Any) -> int:
    classes = np.asarray(getattr(model, "classes_", [])).tolist()
    if len(classes) != 2 or positive not in classes:
        raise InputError(
            f"The frozen estimator must be fitted on the same two labels as y, whose positive one "
            f"is {positive!r}, but its classes are {classes}."
        )
    return int(classes.index(positive))


@shared(keep=1)
def _fit_bagged(scorer: Scorer, rows: Rows, y: Ints, people: Ints | None) -> tuple[Scorer, Floats]:
    by_person = {} if people is None else {"people": people}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
        warnings.filterwarnings("ignore", "invalid value", RuntimeWarning)
        model = clone(scorer.model).fit(scorer.inputs(rows), y, **by_person)
    votes = model.oob_decision_function_
    # With few trees a row can be in every bag. Nothing is known of it but the base rate.
    fitted = replace(scorer, model=model, origin=digest(rows.x, y, people))
    positive = scorer.positive_column
    return fitted, np.where(votes.sum(axis=1) > 0, votes[:, positive], np.mean(y == positive))
