"""Read each distinct cell of a column once, however many rows hold it."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frwo.core.arrays import Bools, Floats
from frwo.data.tables.cells.text import as_code, fold, is_error, parse_number
from frwo.data.tables.options import ReadOptions

# These mean "no value" anywhere. The others may be real categories, so do so only among numbers.
_MISSING = {"na", "n/a", "#n/a", "nan", "null", "<na>", "nat", "\\n"}
_MISSING_NUMBER = {"none", "?", "??", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "n.a."}
_PLAIN_NUMBER = r"-?[0-9]{1,30}(\.[0-9]{0,30})?"
# Where the decimal mark is a comma, 1.234 is 1234.
_POINT_FOR_THOUSANDS = r"-?[1-9][0-9]{0,2}\.[0-9]{3}"


class DistinctCells:
    """The distinct cells of one column, each read as a gap and as a number.

    `stored_numbers` marks the rows that the file stores as numbers. Such a cell is kept apart from
    a text that looks the same, because its value does not depend on the decimal mark.

    Attributes
    ----------
    texts : pandas.Index
        The distinct cells. Every mask and array of numbers has one entry for each.
    of_row : numpy.ndarray
        Each row's position in `texts`.
    missing, missing_number, errors : numpy.ndarray
        Masks of the gaps in any column, of the gaps among numbers, and of a spreadsheet's errors.
    numbers : dict of str to numpy.ndarray
        Under each decimal mark that the column may have, each cell's number or NaN.
    marks : list of str
        The decimal marks under which every cell is a number or a gap.
    shown_mark : str or None
        The decimal mark, if there is just one of those.
    is_coded : bool
        Whether the column holds numbers, and besides them only gaps.
    ambiguous : numpy.ndarray
        A mask of the cells that are another number under each mark, as 1.234 is.
    """

    def __init__(
        self, cells: pd.Series, options: ReadOptions, stored_numbers: Bools | None = None
    ) -> None:
        self.of_row, distinct = pd.factorize(cells)
        stored = np.zeros(len(distinct), dtype=bool)
        if stored_numbers is not None:
            self.of_row, pairs = pd.factorize(2 * self.of_row + stored_numbers)
            distinct, stored = distinct[pairs // 2], pairs % 2 == 1
        self.texts: pd.Index = distinct
        self.missing, self.missing_number, self.errors = np.zeros((3, len(distinct)), dtype=bool)
        self.numbers = self._parse(distinct.str.strip(), stored, options)
        self.marks = [mark for mark in self.numbers if not self.unreadable(mark).any()]
        self.shown_mark = self.marks[0] if len(self.marks) == 1 else None
        self.is_coded = bool(self.marks) and not self.missing_number.all()
        self.ambiguous: Bools = np.ptp(list(self.numbers.values()), axis=0) > 0

    @cached_property
    def spellings(self) -> NDArray[Any]:
        """Each cell in the commonest spelling of its value."""
        texts = [as_code(text) for text in self.texts.tolist()]
        commonest: dict[str, str] = {}
        for position in np.argsort(-np.bincount(self.of_row), kind="stable"):
            commonest.setdefault(texts[position].casefold(), texts[position])
        return np.array([commonest[text.casefold()] for text in texts], dtype=object)

    def unreadable(self, decimal: str) -> Bools:
        """Mark the cells that are neither gaps nor numbers under this decimal mark."""
        return np.asarray(np.isnan(self.numbers[decimal]) & ~self.missing_number)

    def _parse(self, stripped: pd.Index, stored: Bools, options: ReadOptions) -> dict[str, Floats]:
        """Mark the gaps and the errors, and return the numbers under each decimal mark."""
        not_missing = set(map(_word, options.not_missing))
        gap_words = {"", *(_MISSING - not_missing), *map(_word, options.missing)}
        number_gap_words = gap_words | (_MISSING_NUMBER - not_missing)

        # Most cells of a large table are plain numbers, which need no look one by one.
        plain = np.array(stripped.str.fullmatch(_PLAIN_NUMBER), dtype=bool)
        plain &= ~stripped.isin([word + end for word in gap_words for end in ("", ".0", ".00")])
        has_point = np.array(stripped.str.contains(".", regex=False), dtype=bool) & ~stored
        values, marks = np.full(len(stripped), np.nan), options.decimal or ".,"
        values[plain] = stripped[plain].astype("float64[pyarrow]").to_numpy(float)
        numbers = {mark: np.where(has_point & (mark == ","), np.nan, values) for mark in marks}
        if "," in numbers:
            grouped = has_point & (np.abs(values) >= 1)
            grouped[grouped] = stripped[grouped].str.fullmatch(_POINT_FOR_THOUSANDS)
            numbers[","][grouped] = np.round(values[grouped] * 1000)

        others = np.flatnonzero(~plain)
        for position, written in zip(others.tolist(), self.texts[others].tolist(), strict=True):
            text = fold(written)
            word = as_code(text) if text.endswith("0") else text
            if word in number_gap_words:
                self.missing[position], self.missing_number[position] = word in gap_words, True
            elif text.startswith(("#", "err:")) and word not in not_missing and is_error(written):
                self.errors[position] = self.missing_number[position] = True
                self.missing[position] = is_error(written, among_numbers=False)
            else:
                for mark, column in numbers.items():
                    column[position] = parse_number(text, "." if stored[position] else mark)
        return numbers


def _word(text: str) -> str:
    """Normalise a word for a gap, so that -999 also stands for -999.0."""
    return as_code(fold(text))
