"""The published baselines' encoding, which turns each column into one small whole number."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin

from frwo.classifiers.inputs.column_encoder import ColumnEncoder
from frwo.classifiers.inputs.features import (
    UNSEEN,
    Rare,
    as_numbers,
    category_codes,
    category_levels,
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


class BaselineEncoder(OneToOneFeatureMixin, ColumnEncoder):
    """Encode a table as the published baselines do, with no scaling and no indicator columns.

    A number becomes its index among ten bins of equal width, and a missing one takes the median.
    Categories and booleans that hold at least a fifth of the rows are numbered in sorted order. All
    rarer ones share the next number, and unseen ones get -1. Missing text is a category of its own,
    which sorts last.

    Parameters
    ----------
    min_people : int, default 5
        Text that fewer people share is not kept, so that a saved model cannot give it away. It
        counts among the rarer values, and in a column that had such text so do unseen values.
        1 keeps all text, as published.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [20, 30, 70] * 5, "job": list("bab") * 5})
    >>> BaselineEncoder().fit_transform(table)[:3]
    array([[0., 1.],
           [2., 0.],
           [9., 1.]])
    """

    def _learn(self, column: pd.Series, people: Ints | None) -> _Bins | _Categories:
        if is_numeric(column) and not pd.api.types.is_bool_dtype(column):
            values = as_numbers(column)
            values = values[~np.isnan(values)]
            if len(values) == 0:
                raise InputError(f"Column {column.name!r} of X is empty in every row. Drop it.")
            edges = np.linspace(values.min(), values.max(), _N_BINS + 1)[1:-1]
            return _Bins(float(np.median(values)), edges if np.ptp(values) else edges[:0])
        levels = category_levels(column, people, self.min_people)
        common = np.bincount(category_codes(column, levels)) / len(column) >= _COMMON_SHARE
        common &= [not isinstance(level, Rare) for level in levels]
        return _Categories(levels, np.where(common, np.cumsum(common) - 1, common.sum()))
