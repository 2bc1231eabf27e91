"""A file's cells, and each column's meaning as numbers or as text."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from frwo.core.arrays import Bools
from frwo.core.columns import FEW_WORDS, MANY_NUMBERS
from frwo.core.errors import InputError, suggest
from frwo.data.tables._distinct import Distinct, interpret
from frwo.data.tables._options import ReadOptions
from frwo.data.tables._values import (
    DATE,
    fold,
    number_text,
    parse_number,
    tidy,
)

# With this share of numbers, the rest of a column are more likely slips than categories.
_MOSTLY = 0.9


def find_column(table: pd.DataFrame, name: str, place: str = "The table") -> str:
    """The table's own spelling of a heading, whatever its case and outer spaces."""
    headings = [str(heading) for heading in table.columns]
    for heading in headings:
        if fold(heading) == fold(str(name)):
            return heading
    raise InputError(f"{place} has no column {name!r}. {suggest(name, headings)}")


@dataclass(frozen=True)
class Sheet:
    name: str
    # Text as the file has it, under tidied headings. The index holds the file's row numbers.
    cells: pd.DataFrame
    options: ReadOptions
    # How the file was read, in words.
    form: str
    # Columns that the file itself stores as numbers.
    exact: frozenset[str] = frozenset()
    _known: dict[str, Distinct] = field(default_factory=dict, repr=False, compare=False)

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def names(self) -> list[str]:
        return [str(name) for name in self.cells.columns]

    def find(self, name: str) -> str:
        return find_column(self.cells, name, self.name)

    def place(self, name: str, rows: Bools) -> str:
        """Where the first of these rows of a column is."""
        return f"{self.name}, row {self.cells.index[int(rows.argmax())]}, column {name!r}"

    def column(self, name: str) -> pd.Series:
        """Numbers if the column holds numbers, else text."""
        if not self.holds_numbers(name):
            return self.text(name)
        numbers = self.numbers(name)
        whole = numbers.notna().all() and (numbers % 1 == 0).all()
        if whole and (numbers.abs() >= 2**53).any():
            return self.text(name)  # Long ids, which floats would merge.
        return numbers.astype(np.int64) if whole else numbers

    def holds_numbers(self, name: str) -> bool:
        if name in map(self.find, self.options.categorical):
            return False
        distinct = self._distinct(name)
        rows = np.bincount(distinct.of_row)
        readable = np.any([~np.isnan(numbers) for numbers in distinct.numbers.values()], axis=0)
        present = rows[~distinct.missing_number].sum()
        if not present:
            return bool(distinct.missing.all())
        n_words = (~readable & ~distinct.missing_number).sum()
        is_amounts = readable.sum() >= MANY_NUMBERS and n_words <= FEW_WORDS
        return bool(is_amounts or rows[readable].sum() >= _MOSTLY * present)

    def gaps(self, name: str) -> Bools:
        distinct = self._distinct(name)
        return distinct.gaps[distinct.of_row]

    def holds_dates(self, name: str) -> bool:
        distinct = self._distinct(name)
        present = [
            t for t, gap in zip(distinct.texts, distinct.missing_number, strict=True) if not gap
        ]
        return bool(present) and all(DATE.fullmatch(fold(text)) for text in present)

    def numbers(self, name: str) -> pd.Series:
        distinct = self._distinct(name)
        decimal = self._decimal_of(name)
        if (unread := distinct.unread(decimal)[distinct.of_row]).any():
            value = tidy(distinct.texts[distinct.of_row[unread.argmax()]])[:40]
            spell = self.options.spell
            fixes = f"If it means no value, add {spell('missing', value, listed=True)}. "
            fixes += (
                f"If the column holds categories, add {spell('categorical', name, listed=True)}."
            )
            if not np.isnan(parse_number(fold(value), ",."[decimal == ","])):
                fixes = f"Its decimal mark is not the {decimal!r} of the other rows or options."
            raise InputError(
                f"{self.place(name, unread)}: {value!r} is not a number ({unread.sum():,} of "
                f"{len(self):,} rows are not). Correct it, or leave it empty. {fixes}"
            )
        return pd.Series(distinct.numbers[decimal][distinct.of_row], self.cells.index, name=name)

    def text(self, name: str) -> pd.Series:
        """Cells that differ in case or spaces, or as 1 and 1.0 do, get one spelling."""
        distinct = self._distinct(name)
        return pd.Series(
            distinct.spelled[distinct.of_row], self.cells.index, name=name, dtype=object
        )

    @cached_property
    def decimal(self) -> str | None:
        """The file's decimal mark, where an option or some column settles it."""
        if self.options.decimal:
            return self.options.decimal
        written = (self._distinct(name).marks for name in self.names if name not in self.exact)
        proven = {marks[0] for marks in written if len(marks) == 1}
        if len(proven) == 1:
            return proven.pop()
        if proven:
            return None
        like, separator = self.options.like, self.options.separator
        if like and like.decimal and like.separator == separator:
            return like.decimal
        return "." if separator == "," else None

    def _likeliest_decimal(self, distinct: Distinct) -> str:
        return min(distinct.numbers, key=lambda mark: distinct.unread(mark)[distinct.of_row].sum())

    def _decimal_of(self, name: str) -> str:
        distinct = self._distinct(name)
        if len(distinct.marks) < 2:
            return self._likeliest_decimal(distinct)
        point, comma = distinct.numbers["."], distinct.numbers[","]
        differs = (point != comma) & ~distinct.missing_number
        if not differs.any():
            return "."
        if self.decimal is None:
            first = int(differs.argmax())
            raise InputError(
                f"{self.place(name, distinct.of_row == first)}: {tidy(distinct.texts[first])} may "
                f"mean {number_text(point[first])} or {number_text(comma[first])}. Say which with "
                f"{self.options.spell('decimal', '.')} or {self.options.spell('decimal', ',')}."
            )
        return self.decimal

    def _distinct(self, name: str) -> Distinct:
        if name not in self._known:
            marks = "." if name in self.exact else self.options.decimal or ".,"
            self._known[name] = interpret(self.cells[name], marks, self.options)
        return self._known[name]
