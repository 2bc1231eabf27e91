"""A column as its file stores it, before any cell is given a meaning."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from frwo.core.arrays import Bools, Floats
from frwo.core.errors import warn
from frwo.data.tables.cells.text import number_text


class CellError(str):
    """A workbook's error cell, such as #DIV/0!."""


class Formula(str):
    """The text of a formula whose result the workbook does not store."""


def cell_text(value: Any) -> str:
    """Write a stored value as a text file would hold it."""
    if value is None:
        return ""
    return number_text(value) if isinstance(value, float) else str(value)


def as_text(value: Any) -> str:
    """Write a value of a type that a format lacks: nested ones as JSON, bytes in hexadecimal."""
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, default=as_text, ensure_ascii=False)
    return value.hex() if isinstance(value, bytes) else str(value)


@dataclass(frozen=True)
class SourceColumn:
    """One column of a file, kept so that it can be written back as it came.

    Attributes
    ----------
    heading : str
        The heading as it was written.
    text : pandas.Series
        Each cell as text, indexed by the file's row numbers.
    stored : numpy.ndarray, pyarrow.ChunkedArray or None
        A workbook's cells as Python values with None for empty ones, or a Parquet column. It is
        None for delimited text, which has no types.
    number_format : str
        How a workbook shows the column's numbers and dates.
    """

    heading: str
    text: pd.Series
    stored: NDArray[np.object_] | pa.ChunkedArray | None = None
    number_format: str = "General"

    @property
    def has_category_type(self) -> bool:
        """Whether the column is stored as categories, as a pandas categorical is."""
        return isinstance(self.stored, pa.ChunkedArray) and pa.types.is_dictionary(self.stored.type)

    def values(self) -> list[Any]:
        """List the cells as Python values, with None for an empty one."""
        if self.stored is None:
            return [text or None for text in self.text.tolist()]
        if isinstance(self.stored, np.ndarray):
            return list(self.stored)
        return list(self.stored.to_pylist())

    def stored_numbers(self) -> Bools | None:
        """Mark the rows that are stored as numbers, and which therefore need no decimal mark."""
        if self.stored is None:
            return None
        if isinstance(self.stored, np.ndarray):
            return self.rows_of(int, float)
        numeric = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
        kind = getattr(self.stored.type, "value_type", self.stored.type)
        return np.full(len(self.text), any(test(kind) for test in numeric))

    def exact_numbers(self) -> Floats | None:
        """Return the stored numbers, with NaN for gaps, if their text would read as the same.

        That holds for an Arrow column of integers or finite doubles. For any other, this is None.
        """
        if not isinstance(self.stored, pa.ChunkedArray):
            return None
        if not (pa.types.is_integer(self.stored.type) or pa.types.is_float64(self.stored.type)):
            return None
        numbers: Floats = self.stored.to_numpy().astype(float)
        return None if np.isinf(numbers).any() else numbers

    def rows_of(self, *kinds: type) -> Bools:
        """Mark the rows in which a workbook stores a value of one of these types."""
        if not isinstance(self.stored, np.ndarray):
            return np.zeros(len(self.text), dtype=bool)
        return np.array([type(value) in kinds for value in self.stored], dtype=bool)

    def warn_of_change(self, change: str) -> None:
        """Say how the column differs, in a file that is being written, from how it came."""
        warn(f"In the output, column {self.heading!r} {change}.")
