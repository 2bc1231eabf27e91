"""An encoding for linear models and networks that keeps everything a table says."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from frwo.classifiers.inputs.column_encoder import ColumnEncoder
from frwo.classifiers.inputs.features import (
    as_numbers,
    category_codes,
    category_levels,
    is_numeric,
)
from frwo.core.arrays import Floats, Ints

# That of the Laplace distribution. A normal distribution's is 3.
_HEAVY_KURTOSIS = 6


@dataclass(frozen=True)
class _Scale:
    mean: float
    spread: float

    @classmethod
    def learn(cls, values: Floats) -> Self:
        return cls(float(values.mean()), float(values.std()) if np.ptp(values) else 1.0)

    def apply(self, values: Floats) -> Floats:
        return (values - self.mean) / self.spread


@dataclass(frozen=True)
class _Number:
    """A numeric column's rule. `ranks`, if any, has its distinct values and their scaled ranks."""

    median: float
    scale: _Scale
    ranks: tuple[Floats, Floats] | None
    has_gaps: bool

    @classmethod
    def learn(cls, values: Floats) -> Self:
        gaps = np.isnan(values)
        median = 0.0 if gaps.all() else float(np.median(values[~gaps]))
        filled = np.where(gaps, median, values)
        scale, ranks = _Scale.learn(filled), None
        distinct, position, counts = np.unique(filled, return_inverse=True, return_counts=True)
        if len(distinct) > 2 and np.mean(scale.apply(filled) ** 4) > _HEAVY_KURTOSIS:
            middle = np.cumsum(counts) - counts / 2
            ranks = distinct, _Scale.learn(middle[position]).apply(middle)
        return cls(median, scale, ranks, bool(gaps.any()))

    def encode(self, column: pd.Series) -> Floats:
        values = as_numbers(column)
        filled = np.nan_to_num(values, nan=self.median)
        columns = [self.scale.apply(filled)]
        if self.ranks is not None:
            columns.append(np.interp(filled, *self.ranks))
        if self.has_gaps:
            columns.append(np.isnan(values))
        return np.column_stack(columns)


@dataclass(frozen=True)
class _Indicators:
    levels: list[Any]

    def encode(self, column: pd.Series) -> Floats:
        indicators = category_codes(column, self.levels)[:, None] == np.arange(len(self.levels))
        return np.asarray(indicators[:, 1:] if len(self.levels) == 2 else indicators)


class RawEncoder(ColumnEncoder):
    """Encode a table for a linear model or a network, without merging values or categories.

    A number is scaled to mean 0 and variance 1. If its tails are heavy (a kurtosis above 6), its
    rank among the training rows follows it, scaled likewise, so that a few huge values do not hide
    the differences among the rest. A missing number takes the median, and a column that had gaps
    in training gains a flag for them.

    Each category gets a 0/1 column, and missing text is a category. A column with two categories
    gets only the second one's. An unseen category is 0 in all of them.

    Parameters
    ----------
    min_people : int, default 5
        Text values that fewer people share are pooled in one category, so that a saved model cannot
        give them away. 1 keeps every category.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [20, 40, None, 30], "job": ["a", "b", "c", "a"]})
    >>> RawEncoder(min_people=1).fit_transform(table).round(1)
    array([[-1.4,  0. ,  1. ,  0. ,  0. ],
           [ 1.4,  0. ,  0. ,  1. ,  0. ],
           [ 0. ,  1. ,  0. ,  0. ,  1. ],
           [ 0. ,  0. ,  1. ,  0. ,  0. ]])
    """

    def _learn(self, column: pd.Series, people: Ints | None) -> _Number | _Indicators:
        if is_numeric(column) and not pd.api.types.is_bool_dtype(column):
            return _Number.learn(as_numbers(column))
        return _Indicators(category_levels(column, people, self.min_people))
