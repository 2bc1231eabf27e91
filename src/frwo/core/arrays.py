"""Array types, the collapse of equal rows that makes the fits fast, and views of one vector."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def distinct_rows(*blocks: NDArray[Any]) -> tuple[Ints, Ints]:
    """Find and number the distinct rows of some columns and matrices, set side by side.

    Rows are numbered in sorted order, and NaN equals NaN, which it does not in `np.unique(axis=0)`.

    Parameters
    ----------
    *blocks : ndarray of shape (n,) or (n, k)
        The columns.

    Returns
    -------
    first : ndarray of int
        The position of each distinct row's first occurrence.
    inverse : ndarray of int, of shape (n,)
        Each row's number.
    """
    numbers = np.zeros(len(blocks[0]), dtype=np.int64)
    span = 1
    for block in blocks:
        for column in np.atleast_2d(block.T):
            codes, count = _ranks(column)
            if span * count >= 2**62:
                numbers, used = pd.factorize(numbers, sort=True)
                span = len(used)
            numbers *= count
            numbers += codes
            span *= count
    _, first, inverse = np.unique(numbers, return_index=True, return_inverse=True)
    return first, inverse


def _ranks(column: NDArray[Any]) -> tuple[Ints, int]:
    """Return integers in the order of a column's values, and a number above them all."""
    if column.dtype.kind in "biuf":
        # Most columns are indicators or small codes, which are their own ranks.
        column = np.ascontiguousarray(column)
        with np.errstate(invalid="ignore"):
            small = column.astype(np.uint8)
        if (small == column).all():
            return small, int(small.max(initial=0)) + 1
    codes, levels = pd.factorize(column, sort=True, use_na_sentinel=False)
    return codes, len(levels)


def views(flat: Any, shapes: Sequence[tuple[int, ...]]) -> list[Any]:
    """Cut a NumPy or torch vector into arrays of these shapes, which share its memory."""
    bounds = pairwise(accumulate(map(math.prod, shapes), initial=0))
    return [flat[a:b].reshape(shape) for (a, b), shape in zip(bounds, shapes, strict=True)]
