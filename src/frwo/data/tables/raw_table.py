"""A table's cells as they were written, and the reading of each column as numbers or as text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from frwo.core.arrays import Bools
from frwo.core.columns import FEW_WORDS, MANY_NUMBERS
from frwo.core.errors import InputError, suggest, warn
from frwo.data.tables.cells.column_format import ColumnFormat, code_digits, usual_sizes
from frwo.data.tables.cells.distinct import DistinctCells
from frwo.data.tables.cells.source_column import Formula, SourceColumn
from frwo.data.tables.cells.text import DATE, fold, is_number, number_text, tidy
from frwo.data.tables.options import ReadOptions

# With this share of numbers, the rest of a column are more likely slips than categories.
_MIN_NUMERIC_SHARE = 0.9
_TITLE_ROWS = 30
_OTHER_MARK = {".": ",", ",": "."}


def find_column(table: pd.DataFrame, name: str, place: str = "The table") -> str:
    """Find a table's own spelling of a heading, ignoring case and spacing.

    If there is no such column, the InputError starts with `place` and suggests the nearest heading.
    """
    headings = [str(heading) for heading in table.columns]
    for heading in headings:
        if fold(heading) == fold(str(name)):
            return heading
    raise InputError(f"{place} has no column {name!r}. {suggest(name, headings)}")


@dataclass(frozen=True)
class RawTable:
    """A table as it was read, before its columns have types or roles.

    Any column can be read as `numbers` or as `text`. What a cell means depends on its own column
    alone. Methods take a heading as `find` returns it.

    Attributes
    ----------
    name : str
        The file's name, for messages.
    named : dict of str to SourceColumn
        The columns that can be given a role, under tidied headings.
    source : list of SourceColumn
        Every column, in order. An exact copy of a column is only here.
    options : ReadOptions
        What the user said about the table, with the separator that was found.
    form : str
        How the table was read, in words, such as "text split at commas, header in row 1".
    arrow_table : pyarrow.Table or None
        A Parquet file's content, with the index and the types that pandas records in it.
    row_labels : pandas.Index or None
        A DataFrame's own index. It is None for a file.
    saved : mapping of str to ColumnFormat
        The formats that a model saved, which take the place of any guess. See `with_formats`.
    """

    name: str
    named: dict[str, SourceColumn]
    source: list[SourceColumn]
    options: ReadOptions
    form: str
    arrow_table: pa.Table | None = None
    row_labels: pd.Index | None = None
    saved: Mapping[str, ColumnFormat] = field(default_factory=dict)
    _saved_numeric: frozenset[str] = frozenset()
    _parsed: dict[str, DistinctCells] = field(default_factory=dict, repr=False, compare=False)
    _warned: set[str] = field(default_factory=set, repr=False, compare=False)

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Every cell as text. The index holds the file's row numbers."""
        return pd.DataFrame({name: column.text for name, column in self.named.items()})

    @property
    def names(self) -> list[str]:
        """The headings of the columns that can be given a role."""
        return list(self.named)

    def has_column(self, name: str) -> bool:
        """Tell whether a column has this heading, ignoring case and spacing."""
        return fold(name) in map(fold, self.named)

    def find(self, name: str) -> str:
        """Return the table's own spelling of a heading, or raise an InputError."""
        try:
            return name if name in self.named else find_column(self.cells, name, self.name)
        except InputError as error:
            raise InputError(f"{error}{self.header_hint(name)}") from None

    def header_hint(self, name: str) -> str:
        """Suggest another header row if a missing heading stands in one of the first rows."""
        if self.arrow_table is None and self.row_labels is None:
            for row, *cells in self.cells.head(_TITLE_ROWS).itertuples():
                if fold(name) in map(fold, cells):
                    option = self.options.spell("header_row", int(row))
                    return f" If the header is row {row}, which holds {name!r}, add {option}."
        return ""

    def row_place(self, position: int) -> str:
        """Name the table and one row for a message: by the file's number, or by its index label."""
        labels = self.cells.index if self.row_labels is None else self.row_labels
        return f"{self.name}, row {labels[position : position + 1].tolist()[0]!r}"

    def place(self, name: str, rows: Bools) -> str:
        """Name the table, the column and the first of the marked rows, for a message."""
        return f"{self.row_place(int(rows.argmax()))}, column {name!r}"

    def format_of(self, name: str, as_numbers: bool, as_text: bool) -> ColumnFormat:
        """Describe how a column is written, so that a model can read new cells of it alike."""
        distinct, found = self._distinct(name), ColumnFormat()
        if as_numbers:
            decimal = self._decimal_of(name) if distinct.ambiguous.any() else distinct.shown_mark
            found = ColumnFormat(decimal, *usual_sizes(self.numbers(name).to_numpy()))
        if as_text:
            found = replace(found, coded=distinct.is_coded, digits=code_digits(distinct.spellings))
        return found

    def with_formats(self, formats: dict[str, ColumnFormat], numeric: list[str]) -> Self:
        """Return this table, to be read by a model's saved formats instead of by guessing.

        `numeric` names the columns that the model reads as numbers.
        """
        saved = {self.find(name): column_format for name, column_format in formats.items()}
        return replace(self, saved=saved, _saved_numeric=frozenset(map(self.find, numeric)))

    def column(self, name: str) -> pd.Series:
        """Read a column as numbers if it holds numbers, and as text otherwise."""
        if not self.holds_numbers(name):
            return self.text(name)
        numbers = self.numbers(name, is_feature=True)
        present = numbers.dropna()
        whole = (present % 1 == 0).all()
        if whole and (present.abs() >= 2**53).any():
            return self.text(name)  # Long ids, which floats would merge.
        return numbers.astype(np.int64) if whole and not numbers.hasnans else numbers

    def is_categorical(self, name: str) -> bool:
        """Tell whether the user said that the column holds categories."""
        return name in map(self.find, self.options.categorical)

    def holds_numbers(self, name: str) -> bool:
        """Tell whether a column is one of amounts, though a few of its cells may be slips."""
        if self.is_categorical(name):
            return False
        distinct = self._distinct(name)
        rows = np.bincount(distinct.of_row)
        readable = np.any([~np.isnan(numbers) for numbers in distinct.numbers.values()], axis=0)
        present = rows[~distinct.missing_number].sum()
        if not present:
            return bool(distinct.missing.all())
        n_words = (~readable & ~distinct.missing_number).sum()
        is_amounts = readable.sum() >= MANY_NUMBERS and n_words <= FEW_WORDS
        return bool(is_amounts or rows[readable].sum() >= _MIN_NUMERIC_SHARE * present)

    def holds_dates(self, name: str) -> bool:
        """Tell whether every cell that is not a gap is a date."""
        distinct = self._distinct(name)
        present = distinct.texts[~distinct.missing_number].tolist()
        return bool(present) and all(DATE.fullmatch(fold(text)) for text in present)

    def has_leading_zeros(self, name: str) -> bool:
        """Tell whether a column holds whole numbers of which some start with 0, as postcodes do."""
        cells = self.cells[name].str.strip()
        has_zeros = cells.str.fullmatch("0[0-9]+").any()
        return bool(has_zeros and (cells.str.fullmatch("[0-9]+") | self.gaps(name)).all())

    def gaps(self, name: str) -> Bools:
        """Mark the rows that have no value, where the column is read as text."""
        distinct = self._distinct(name)
        coded = self.saved[name].coded if name in self.saved else distinct.is_coded
        return (distinct.missing_number if coded else distinct.missing)[distinct.of_row]

    def numbers(self, name: str, is_feature: bool = False) -> pd.Series:
        """Read a column as floats, with NaN for gaps. Any other cell raises an InputError.

        For a feature, which need not be numbers, that error says how to read it as categories.
        """
        has_own_gaps = self.options.missing or self.options.not_missing
        if not has_own_gaps and (stored := self.named[name].exact_numbers()) is not None:
            return pd.Series(stored, self.cells.index, name=name)
        distinct = self._distinct(name)
        decimal = self._decimal_of(name)
        if (unreadable := distinct.unreadable(decimal)[distinct.of_row]).any():
            value = tidy(distinct.texts[distinct.of_row[unreadable.argmax()]])[:40]
            spell = self.options.spell
            fixes = f"If it means no value, add {spell('missing', value, listed=True)}."
            if is_number(value):
                fixes = f"Its decimal mark is not the {decimal!r} of the other rows or options."
            elif is_feature and not self.saved:
                categorical = spell("categorical", name, listed=True)
                fixes += f" If the column holds categories, add {categorical}."
            raise InputError(
                f"{self.place(name, unreadable)}: {value!r} is not a number ({unreadable.sum():,} "
                f"of {len(self):,} rows are not). Correct it, or leave it empty. {fixes}"
            )
        self._warn_of_errors(name, distinct.errors[distinct.of_row])
        return pd.Series(distinct.numbers[decimal][distinct.of_row], self.cells.index, name=name)

    def text(self, name: str) -> pd.Series:
        """Read a column as text, with NaN for gaps.

        Cells that differ only in case or spacing, or as 1 and 1.0 do, get one spelling.
        """
        distinct, gaps = self._distinct(name), self.gaps(name)
        spelled = distinct.spellings
        if name in self.saved:
            spelled = np.array(list(map(self.saved[name].respell, spelled)), dtype=object)
        values = spelled[distinct.of_row]
        values[gaps] = np.nan
        self._warn_of_errors(name, distinct.errors[distinct.of_row] & gaps)
        return pd.Series(values, self.cells.index, name=name, dtype=object)

    def shown_mark(self, name: str) -> str | None:
        """Return the decimal mark that an option or the column's own cells settle, if any."""
        return self.options.decimal or self._distinct(name).shown_mark

    def check_assumed_marks(self, numeric: Sequence[str]) -> None:
        """Refuse to assume a decimal point in one of these columns where another has a comma.

        Spreadsheets also split at commas in locales where 45.000 is forty-five thousand.
        """
        with_comma = [name for name in numeric if self.shown_mark(name) == ","]
        for name in numeric:
            distinct = self._distinct(name)
            if with_comma and len(distinct.marks) > 1 and distinct.ambiguous.any():
                doubt = f"Column {with_comma[0]!r} has the decimal mark ','. "
                raise self._ambiguity_error(name, distinct.ambiguous, doubt)

    def _decimal_of(self, name: str) -> str:
        """Choose a column's decimal mark, or raise an InputError if nothing settles it."""
        distinct = self._distinct(name)
        if not distinct.marks:
            # Some cell is no number. The mark that reads most cells leads to the odd one.
            n_odd = {m: distinct.unreadable(m)[distinct.of_row].sum() for m in distinct.numbers}
            return min(n_odd, key=lambda mark: n_odd[mark])
        if not distinct.ambiguous.any():
            return distinct.marks[0]
        if name in self.saved:
            return self._saved_decimal(name)
        if distinct.shown_mark or self.options.separator == ",":
            return distinct.shown_mark or "."
        raise self._ambiguity_error(name, distinct.ambiguous, "")

    def _saved_decimal(self, name: str) -> str:
        """Return the fitted column's decimal mark, unless the new rows cast doubt on it."""
        distinct, saved = self._distinct(name), self.saved[name]
        decimal = saved.decimal or "."
        for other in sorted(self._saved_numeric):
            shown = self._distinct(other).shown_mark
            if shown and shown != (self.saved[other].decimal or decimal):
                doubt = f"Column {other!r} has the decimal mark {shown!r}, unlike in fitting. "
                raise self._ambiguity_error(name, distinct.ambiguous, doubt)
        if distinct.shown_mark:
            return decimal
        separator, fitted = self.options.separator, self.options.like or ReadOptions()
        is_saved_alike = saved.decimal is not None and separator == fitted.separator
        if not is_saved_alike and (separator, decimal) != (",", "."):
            doubt = "The fitted table does not show the decimal mark of a file saved like this. "
            raise self._ambiguity_error(name, distinct.ambiguous, doubt)
        is_usual = {mark: saved.is_usual(numbers) for mark, numbers in distinct.numbers.items()}
        if (odd := distinct.ambiguous & ~is_usual[decimal] & is_usual[_OTHER_MARK[decimal]]).any():
            doubt = f"With the decimal mark {decimal!r} it is far from the numbers in fitting. "
            raise self._ambiguity_error(name, odd, doubt)
        return decimal

    def _ambiguity_error(self, name: str, cells: Bools, doubt: str) -> InputError:
        distinct, first = self._distinct(name), int(cells.argmax())
        point, comma = (number_text(distinct.numbers[mark][first]) for mark in ".,")
        return InputError(
            f"{self.place(name, distinct.of_row == first)}: {tidy(distinct.texts[first])} may mean "
            f"{point} or {comma}. {doubt}Say which with {self.options.spell('decimal', '.')} or "
            f"{self.options.spell('decimal', ',')}."
        )

    def _warn_of_errors(self, name: str, rows: Bools) -> None:
        if rows.any() and name not in self._warned:
            self._warned.add(name)
            warn(
                f"{self.place(name, rows)}: {self.cells[name][rows].iloc[0]!r} is a spreadsheet's "
                f"error. Such cells are read as missing values ({rows.sum():,} of {len(self):,} "
                "rows)."
            )

    def _distinct(self, name: str) -> DistinctCells:
        if name not in self._parsed:
            column = self.named[name]
            if (unstored := column.rows_of(Formula)).any():
                raise InputError(
                    f"{self.place(name, unstored)}: the formula {column.text[unstored].iloc[0]} "
                    "has no stored value, as happens when a program writes a workbook. Open it in "
                    "a spreadsheet, recalculate it and save it."
                )
            self._parsed[name] = DistinctCells(column.text, self.options, column.stored_numbers())
        return self._parsed[name]
