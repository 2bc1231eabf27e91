"""A base model's scores, which for training rows come from models that never saw the row."""

import warnings
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.base import clone

from frwo.classifiers.features import FeatureCoder
from frwo.classifiers.forest import CountedForest
from frwo.core.arrays import Floats, Ints, distinct_rows
from frwo.core.errors import InputError
from frwo.core.reuse import shared
from frwo.core.seeds import derive_seed, stream
from frwo.data.splits import assign_folds

_N_FOLDS = 5


def seeded(estimator: Any, seed: int) -> Any:
    """A fresh copy in which every unset `random_state`, at any depth, follows `seed`."""
    unset = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return clone(estimator).set_params(**{name: derive_seed(seed, name) for name in unset})


def fit_scorer(
    estimator: Any, coder: FeatureCoder, x: Floats, y: Ints, seed: int
) -> tuple[Any, Floats]:
    """A fitted copy of `estimator`, and the training rows' out-of-bag or cross-fitted scores."""
    if not (hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")):
        raise InputError(
            f"estimator must be a classifier with predict_proba or decision_function; "
            f"{estimator!r} has neither."
        )
    model = seeded(estimator, seed)
    parameters = model.get_params(deep=False)
    if "oob_score" in parameters and parameters.get("bootstrap"):
        return _fit_bagged(model.set_params(oob_score=True), coder, x, y)
    if isinstance(model, CountedForest):
        return _fit_bagged(model, coder, x, y)
    if np.bincount(y).min() < 2:
        raise InputError("Cross-fitting the estimator needs at least two rows of each label.")
    inputs, scores = coder.indicators(x), np.empty(len(y))
    folds = assign_folds(y, _N_FOLDS, stream(seed, "folds"))
    for fold in np.unique(folds):
        held = folds == fold
        scores[held] = _scores(clone(model).fit(inputs[~held], y[~held]), inputs[held])
    return model.fit(inputs, y), scores


@shared(keep=1)
def _fit_bagged(model: Any, coder: FeatureCoder, x: Floats, y: Ints) -> tuple[Any, Floats]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
        warnings.filterwarnings("ignore", "invalid value", RuntimeWarning)
        model = clone(model).fit(coder.indicators(x), y)
    votes = model.oob_decision_function_
    # With few trees a row can be in every bag. Nothing is known of it but the base rate.
    return model, np.where(votes.sum(axis=1) > 0, votes[:, 1], y.mean())


def score_rows(model: Any, coder: FeatureCoder, x: Floats) -> Floats:
    """Scores on [0, 1]; the model's own decision is a score above one half."""
    first, inverse = distinct_rows(x)
    return _scores(model, coder.indicators(x[first]))[inverse]


def _scores(model: Any, inputs: Floats) -> Floats:
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(inputs)[:, 1], dtype=float)
    return np.asarray(expit(model.decision_function(inputs)), dtype=float)
