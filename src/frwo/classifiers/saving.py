"""Fitted models on disk."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from frwo.core import saved

_KIND = "model"


def save_model(model: Any, path: str | Path) -> None:
    """Write a fitted classifier, or a scikit-learn pipeline that ends in one."""
    if isinstance(model, BaseEstimator):
        check_is_fitted(model)
    saved.save(model, path, _KIND)


def load_model(path: str | Path, trusted: Iterable[str | type] = ()) -> Any:
    """What `save_model` or `frwo-fit` wrote. No code from the file is run.

    A model that holds classes or functions from outside frwo and scikit-learn is refused unless
    `trusted` lists them. The refusal names them.
    """
    return saved.load(path, _KIND, trusted)
