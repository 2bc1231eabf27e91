"""The published baselines' encoding: one small number per input column."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from frwo.classifiers.features import (
    UNSEEN,
    as_numbers,
    category_codes,
    category_levels,
    feature_table,
    is_numeric,
)
from frwo.core.arrays import Floats, Ints
from frwo.core.errors import InputError

_N_BINS = 10
_COMMON_SHARE = 0.2


@dataclass(frozen=True)
class _Bins:
    median: float
    edges: Floats

    def encode(self, column: pd.Series) -> Ints:
        values = np.nan_to_num(as_numbers(column), nan=self.median)
        return np.searchsorted(self.edges, values, side="right")


@dataclass(frozen=True)
class _Categories:
    levels: list[Any]
    numbers: Ints

    def encode(self, column: pd.Series) -> Ints:
        return np.append(self.numbers, UNSEEN)[category_codes(column, self.levels)]


def _learn(column: pd.Series) -> _Bins | _Categories:
    if is_numeric(column) and not pd.api.types.is_bool_dtype(column):
        values = as_numbers(column)
        values = values[~np.isnan(values)]
        if len(values) == 0:
            raise InputError(f"Column {column.name!r} of X is empty in every row. Drop it.")
        edges = np.linspace(values.min(), values.max(), _N_BINS + 1)[1:-1]
        return _Bins(float(np.median(values)), edges if np.ptp(values) else edges[:0])
    levels = category_levels(column)
    common = np.bincount(category_codes(column, levels)) / len(column) >= _COMMON_SHARE
    return _Categories(levels, np.where(common, np.cumsum(common) - 1, common.sum()))


class BaselineEncoder(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Encode a table as the published baselines do, with no scaling and no indicator columns.

    A number becomes its index among ten bins of equal width, with the median for gaps. Categories
    and booleans that hold at least a fifth of the rows are numbered in sorted order; all rarer ones
    share the next number, and unseen ones get -1. Missing is a category, which sorts last.

    >>> BaselineEncoder().fit_transform(pd.DataFrame({"age": [20, 30, 70], "job": list("bab")}))
    array([[0., 1.],
           [2., 0.],
           [9., 1.]])
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        table = feature_table(X)
        validate_data(self, X, skip_check_array=True)
        self.columns_ = [_learn(column) for _, column in table.items()]
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        table = feature_table(X)
        validate_data(self, X, skip_check_array=True, reset=False)
        pairs = zip(self.columns_, table.items(), strict=True)
        return np.array([rule.encode(column) for rule, (_, column) in pairs], dtype=float).T
