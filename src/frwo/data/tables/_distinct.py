"""A column's distinct cells, each interpreted once however many rows hold it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frwo.core.arrays import Bools, Floats, Ints
from frwo.data.tables._options import ReadOptions
from frwo.data.tables._values import (
    MISSING,
    MISSING_NUMBER,
    as_code,
    fold,
    parse_number,
)

_PLAIN_NUMBER = r"-?[0-9]{1,30}(\.[0-9]{0,2}|\.[0-9]{4,30})?"


@dataclass(frozen=True)
class Distinct:
    of_row: Ints
    texts: list[str]
    missing: Bools
    missing_number: Bools
    # Each cell's number under either decimal mark, or NaN.
    numbers: dict[str, Floats]

    @cached_property
    def spelled(self) -> NDArray[Any]:
        """Each cell in the commonest spelling of its value, or NaN for a gap."""
        texts = [as_code(text) for text in self.texts]
        commonest: dict[str, str] = {}
        for position in np.argsort(-np.bincount(self.of_row), kind="stable"):
            commonest.setdefault(texts[position].casefold(), texts[position])
        spelled = np.array([commonest[text.casefold()] for text in texts], dtype=object)
        spelled[self.gaps] = np.nan
        return spelled

    def unread(self, decimal: str) -> Bools:
        return np.isnan(self.numbers[decimal]) & ~self.missing_number

    @property
    def gaps(self) -> Bools:
        is_numeric = self.marks and not self.missing_number.all()
        return self.missing_number if is_numeric else self.missing

    @property
    def marks(self) -> list[str]:
        """The decimal marks under which every cell is a number or a gap."""
        return [decimal for decimal in self.numbers if not self.unread(decimal).any()]


def interpret(cells: pd.Series, marks: Iterable[str], options: ReadOptions) -> Distinct:
    of_row, distinct = pd.factorize(cells)
    texts: list[str] = distinct.tolist()
    real = set(map(fold, options.not_missing))
    words = {"", *(MISSING - real), *map(fold, options.missing)}
    number_words = words | (MISSING_NUMBER - real)
    # Most cells of a large table are plain numbers, which need no look one by one.
    plain = np.array(distinct.str.fullmatch(_PLAIN_NUMBER) & ~distinct.isin(words), dtype=bool)
    pointed = np.array(distinct.str.contains(".", regex=False), dtype=bool)
    quick = np.full(len(texts), np.nan)
    quick[plain] = distinct[plain].astype("float64[pyarrow]").to_numpy(float)
    numbers = {mark: np.where(pointed & (mark == ","), np.nan, quick) for mark in marks}
    missing, missing_number = np.zeros((2, len(texts)), dtype=bool)
    for position in np.flatnonzero(~plain).tolist():
        text = fold(texts[position])
        missing[position], missing_number[position] = text in words, text in number_words
        if not missing_number[position]:
            for mark, column in numbers.items():
                column[position] = parse_number(text, mark)
    return Distinct(of_row, texts, missing, missing_number, numbers)
