"""A user's features as numbers: text becomes codes, and codes become indicator columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from frwo.core.arrays import Floats, Ints
from frwo.core.columns import FEW_WORDS, MANY_NUMBERS, as_frame, sorted_values
from frwo.core.errors import InputError, InputTypeError, warn

UNSEEN = -1
_NUMBERS = ("floating", "integer", "integer-na", "mixed-integer-float", "decimal")
# Eight bytes each, and a base model makes a copy of its own.
MAX_CELLS = 500_000_000


def feature_table(X: Any) -> pd.DataFrame:
    """X as a table with at least one row and one column."""
    if sparse.issparse(X):
        _check_size(X.shape[0], X.shape[-1], "Use fewer rows or columns.")
        X = X.toarray()
    elif hasattr(X, "to_pandas"):  # A Polars frame or an Arrow table.
        X = X.to_pandas()
    if not isinstance(X, pd.DataFrame):
        # Plain lists keep their own types; anything else gets scikit-learn's checks and messages.
        check_array(X, dtype=object if isinstance(X, list) else None, ensure_all_finite=False)
    table = as_frame(X).infer_objects()
    for position, kind in enumerate(table.dtypes):
        if kind == object or isinstance(kind, pd.CategoricalDtype):  # noqa: E721
            table.isetitem(position, _plain(table.iloc[:, position]).array)
    if table.empty:
        raise InputError(
            f"X needs at least one row and one column, but its shape is {table.shape}."
        )
    return table


def _plain(column: pd.Series) -> pd.Series:
    """Numbers that pandas holds as objects, and bins as text."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        is_bins = isinstance(column.dtype.categories, pd.IntervalIndex)
        return column.cat.rename_categories(str) if is_bins else column
    if pd.api.types.infer_dtype(column) in _NUMBERS:
        return column.where(column.notna(), np.nan).astype(float)
    return column


def _check_size(n_rows: int, n_columns: int, fix: str) -> None:
    if n_rows * n_columns > MAX_CELLS:
        raise InputError(
            f"As numbers, the features take {n_rows:,} rows by {n_columns:,} columns, and the "
            f"limit is {MAX_CELLS:,} cells. {fix}"
        )


def is_numeric(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_complex_dtype(column)


def _sample(column: pd.Series) -> str:
    return ", ".join(map(repr, column.dropna().head(3).tolist()))


def as_numbers(column: pd.Series) -> Floats:
    try:
        numbers = column.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError):
        text = column[pd.to_numeric(column, errors="coerce").isna()]
        raise InputError(
            f"Column {column.name!r} of X should hold numbers, but has {_sample(text)}. "
            "Correct those entries, or leave them empty."
        ) from None
    if np.isinf(numbers).any():
        raise InputError(f"Column {column.name!r} of X has an infinity. Cap it, or leave it empty.")
    return numbers


def _numbered(column: pd.Series) -> tuple[Ints, list[Any]]:
    """Each entry's place in a list of values, or -1. Categories and booleans come numbered."""
    array = column.array
    if isinstance(array, pd.Categorical):
        return array.codes.astype(np.intp), array.categories.tolist()
    if column.dtype == bool:
        return column.to_numpy().astype(np.intp), [False, True]
    codes, values = pd.factorize(array)
    return codes, values.tolist()


def category_levels(column: pd.Series) -> list[Any]:
    """The column's values in sorted order, and last None if any are missing."""
    try:
        codes, values = _numbered(column)
        present = np.flatnonzero(np.bincount(codes + 1)[1:])
        levels = sorted_values(np.fromiter((values[code] for code in present), dtype=object))
    except TypeError:
        levels = [None]
    if not all(isinstance(level, str | int | float | np.number | np.bool_) for level in levels):
        raise InputTypeError(
            f"Column {column.name!r} of X holds neither numbers nor text ({_sample(column)}). "
            "Each entry of that argument must be a string or a number: convert it or drop it."
        )
    words = [level for level in levels if isinstance(level, str)]
    if 0 < len(words) <= FEW_WORDS and len(levels) - len(words) >= MANY_NUMBERS:
        raise InputError(
            f"Column {column.name!r} of X holds numbers, and also {', '.join(map(repr, words))}. "
            "Replace those with NaN, or make it all text if its numbers are codes."
        )
    return [*levels, None] if (codes < 0).any() else levels


def category_codes(column: pd.Series, levels: list[Any]) -> NDArray[np.int64]:
    """Each value's position in `levels`, or UNSEEN."""
    position = {level: code for code, level in enumerate(levels)}
    codes, values = _numbered(column)
    # A missing value has the code -1, which picks the entry for None.
    by_code = np.array([position.get(value, UNSEEN) for value in [*values, None]])
    coded = by_code[codes]
    if 2 * np.count_nonzero((coded == UNSEEN) & (codes >= 0)) > len(coded):
        warn(
            f"Most values of column {column.name!r} did not occur in fitting ({_sample(column)}), "
            f"where they were like {levels[:3]}. Check their type and spelling."
        )
    return np.asarray(coded)


@dataclass(frozen=True)
class FeatureCoder:
    """Per column, None if it is numeric, else its categories. Missing text is one of them."""

    levels: list[list[Any] | None]

    @classmethod
    def learn(cls, table: pd.DataFrame) -> "FeatureCoder":
        return cls([None if is_numeric(c) else category_levels(c) for _, c in table.items()])

    def codes(self, table: pd.DataFrame) -> Floats:
        """One number per cell. Missing numbers stay NaN."""
        columns = [
            as_numbers(column) if levels is None else category_codes(column, levels)
            for (_, column), levels in zip(table.items(), self.levels, strict=True)
        ]
        return np.array(columns, dtype=float).T

    def indicators(self, codes: Floats) -> Floats:
        """The codes with each text column spread over one 0/1 column per category."""
        if all(levels is None for levels in self.levels):
            return codes
        width = sum(len(levels or [None]) for levels in self.levels)
        fix = "Each category takes a column: merge rare ones, drop ids, or use fewer rows."
        _check_size(len(codes), width, fix)
        blocks = [
            column[:, None] if levels is None else column[:, None] == np.arange(len(levels))
            for column, levels in zip(codes.T, self.levels, strict=True)
        ]
        return np.hstack(blocks, dtype=float)


@dataclass(frozen=True)
class GapFiller:
    """For models that take no gaps: each column's median, and a flag for those that had any."""

    medians: Floats
    flagged: Ints

    @classmethod
    def learn(cls, codes: Floats) -> "GapFiller":
        medians = pd.DataFrame(codes, copy=False).median().fillna(0).to_numpy()
        return cls(medians, np.flatnonzero(np.isnan(codes).any(axis=0)))

    def indicators(self, coder: FeatureCoder, codes: Floats) -> Floats:
        gaps = np.isnan(codes)
        filled = coder.indicators(np.where(gaps, self.medians, codes) if gaps.any() else codes)
        return np.hstack([filled, gaps[:, self.flagged]]) if len(self.flagged) else filled
