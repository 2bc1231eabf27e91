"""The base class of the baselines' encoders, which learn one rule for each column."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from frwo.classifiers.draws import people_of
from frwo.classifiers.inputs.features import MIN_PEOPLE, feature_table
from frwo.core import checks
from frwo.core.arrays import Floats, Ints
from frwo.core.columns import check_paired


class ColumnEncoder(TransformerMixin, BaseEstimator):
    """A transformer from any table to complete numbers. A subclass writes `_learn`."""

    __metadata_request__fit: ClassVar = {"row_ids": True}

    def __init__(self, *, min_people: int = MIN_PEOPLE) -> None:
        self.min_people = min_people

    def _learn(self, column: pd.Series, people: Ints | None) -> Any:
        """Return a rule whose `encode` turns such a column into one or more columns of numbers."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None, *, row_ids: Any = None) -> Self:
        """Learn how to encode each column.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            The training rows, which may hold text and missing values.
        y : None
            Ignored.
        row_ids : array-like of shape (n_rows,), optional
            Rows with equal ids are one person, and count once towards `min_people`.

        Returns
        -------
        encoder
            This encoder.
        """
        checks.count("min_people", self.min_people)
        check_paired(X=X, row_ids=row_ids)
        table = feature_table(X)
        validate_data(self, X, skip_check_array=True)
        people = people_of(row_ids)
        self.columns_ = [self._learn(column, people) for _, column in table.items()]
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def transform(self, X: Any) -> Floats:
        """Encode rows.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            Rows with the columns that were fitted on.

        Returns
        -------
        ndarray of shape (n_rows, n_encoded)
            The numbers for each column, in the order of the columns.
        """
        check_is_fitted(self)
        table = feature_table(X)
        validate_data(self, X, skip_check_array=True, reset=False)
        pairs = zip(self.columns_, table.items(), strict=True)
        return np.column_stack([rule.encode(column) for rule, (_, column) in pairs]).astype(float)
