"""Find the rows under the header that hold no data: units, totals and subtotals.

A row is left out only where several signs agree, and never without a warning.
"""

import math
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from frwo.core.arrays import Bools
from frwo.core.errors import InputError, warn
from frwo.data.tables.cells.distinct import DistinctCells
from frwo.data.tables.cells.text import fold, is_number, parse_number
from frwo.data.tables.options import ReadOptions

_TOTAL_WORDS = (
    "(grand |sub-?)?totals?|sum|average|mean|median|totaal|totale|totalt|total g.n.ral|somme|"
    "suma|soma|(gesamt|zwischen)?summe|gesamt(ergebnis)?|razem|toplam|итого|всего|"
    "合计|总计|合計|합계"
)
_TOTAL = rf"\s*(({_TOTAL_WORDS})\s*(:|\(.*\))?|.+ total)\s*"
# A row of totals starts with its label, which stands in one of the first columns.
_LABEL_COLUMNS = 3
# In fewer rows than these, the numbers of several columns, or of one, add up by chance.
_MIN_TERMS, _MIN_ROWS_FOR_ONE_SUM = 3, 10
_BRACKETED = re.compile(r"\s*[(\[].*[)\]]\s*")
_SAMPLE_ROWS = 200

# The text under each heading, indexed by row number.
Columns = Sequence[pd.Series]


def find_data_rows(
    header: Sequence[str], columns: Columns, name: str, options: ReadOptions
) -> Bools:
    """Mark the rows that hold data, and warn of each of the others."""
    is_data = np.ones(len(columns[0]), dtype=bool)
    if len(is_data) < 2:
        return is_data
    rows = columns[0].index
    _warn_if_header_is_a_case(header, columns, name)
    # What stands in a column of categories is a category, be it "Average" or "many".
    categorical = set(map(fold, options.categorical))
    may_be_numeric = [fold(heading) not in categorical for heading in header]
    # The last row may hold totals, which would hide that a column is one of numbers.
    sample = [column[: max(min(len(rows) - 1, _SAMPLE_ROWS), 2)] for column in columns]
    if _starts_with_units(sample, may_be_numeric, name, options):
        warn(f"{name}: row {rows[0]} is taken for the columns' units and left out.")
        is_data[0], columns, rows = False, [column[1:] for column in columns], rows[1:]
    totals = _labelled_totals(columns, may_be_numeric, options)
    if not totals[-1]:
        others = [column[~totals] for column in columns] if totals.any() else columns
        totals[-1] = _ends_in_totals(others, may_be_numeric, name, options)
    if totals.any():
        listed = ", ".join(map(str, rows[totals][:5]))
        more = f" and {totals.sum() - 5:,} more" if totals.sum() > 5 else ""
        which = f"row {listed} is" if totals.sum() == 1 else f"rows {listed}{more} are"
        warn(f"{name}: {which} taken for totals and left out.")
    is_data[is_data] = ~totals
    return is_data


def _warn_if_header_is_a_case(header: Sequence[str], columns: Columns, name: str) -> None:
    if not any(map(is_number, header)):
        return
    pairs = zip(header, columns, strict=True)
    recurring = [h for h, column in pairs if h.strip() and (column[:_SAMPLE_ROWS] == h).any()]
    if 2 * len(recurring) > len(header):
        warn(
            f"{name} seems to have no header: its first row, which is taken for one, has values "
            f"such as {recurring[0].strip()!r}. Add a row of headings above it."
        )


def _text_cells(cells: Sequence[str]) -> list[str]:
    """List the cells that hold text, other than a formula."""
    return [c for c in cells if c.strip(" -") and not c.startswith("=") and not is_number(c)]


def _is_empty(column: pd.Series) -> Bools:
    return np.asarray(column.str.strip(" -") == "", dtype=bool)


def _has_total_label(cells: Sequence[str], may_be_numeric: Sequence[bool]) -> bool:
    """Tell whether the first cell that is filled says "Total" or the like."""
    first = next(position for position, cell in enumerate(cells) if cell.strip())
    return may_be_numeric[first] and bool(re.fullmatch(_TOTAL, cells[first], re.IGNORECASE))


def _labelled_totals(
    columns: Columns, may_be_numeric: Sequence[bool], options: ReadOptions
) -> Bools:
    """Mark the rows whose only word is a label of totals, if a second sign holds for them all.

    "Total" may also be a kind of loss, and "Average" a grade. Such cases may well lack a number
    that all others have, so only a lack of text counts as a sign.
    """
    labelled = np.zeros(len(columns[0]), dtype=bool)
    for column in columns[:_LABEL_COLUMNS]:
        # pandas would match this pattern cell by cell in Python.
        cells = pa.array(column)
        # No label ends in a digit, and this spares most cells a closer look.
        ends_in_digit = compute.ascii_is_decimal(compute.utf8_slice_codeunits(cells, -1))
        distinct = compute.unique(cells.filter(compute.invert(ends_in_digit)))
        is_label = compute.match_substring_regex(distinct, f"^{_TOTAL}$", ignore_case=True)
        labelled |= np.asarray(compute.is_in(cells, distinct.filter(is_label)), dtype=bool)
    if labelled.any() and not labelled.all():
        rows = zip(*(column[labelled] for column in columns), strict=True)
        labelled[labelled] = [
            len(_text_cells(r)) == 1 and _has_total_label(r, may_be_numeric) for r in rows
        ]
        lacking = (c[~labelled] for c in columns if np.array_equal(_is_empty(c), labelled))
        lacks_text = any(_text_cells(column[:_SAMPLE_ROWS].tolist()) for column in lacking)
        if labelled.any() and (lacks_text or _all_add_up(columns, labelled, options)):
            return labelled
    return np.zeros_like(labelled)


def _all_add_up(columns: Columns, labelled: Bools, options: ReadOptions) -> bool:
    """Tell whether each run of labelled rows starts with the sums of its cases, or of all."""
    positions, cases = np.flatnonzero(labelled), np.flatnonzero(~labelled)
    for previous, position in zip([-2, *positions], positions, strict=False):
        if position == previous + 1:
            continue
        numeric = _numeric_in_row(columns, int(position))
        section = cases[(cases > previous) & (cases < position)]
        candidates = (np.append(section, position), np.append(cases, position))
        if not any(_mostly_end_in_sums([c.iloc[r] for c in numeric], options) for r in candidates):
            return False
    return True


def _numeric_in_row(columns: Columns, position: int) -> Columns:
    """List the columns that have a number or a formula in this row."""
    return [c for c in columns if is_number(c.iloc[position]) or c.iloc[position].startswith("=")]


def _mostly_end_in_sums(columns: Columns, options: ReadOptions) -> bool:
    """Tell whether half of the columns end in their sum. The others may end in a mean or count."""
    return 2 * sum(_ends_in_sum(column, options) for column in columns) >= max(len(columns), 1)


def _ends_in_totals(
    columns: Columns, may_be_numeric: Sequence[bool], name: str, options: ReadOptions
) -> bool:
    """Tell whether the last row holds the sums of the rows above it, and looks like no case."""
    last = [column.iloc[-1] for column in columns]
    numeric_columns = _numeric_in_row(columns, -1)
    if not numeric_columns:
        return False
    words = _text_cells(last)
    if _has_total_label(last, may_be_numeric):
        if _mostly_end_in_sums(numeric_columns, options):
            return True
        if len(words) == 1 and (columns[last.index(words[0])] == words[0]).sum() == 1:
            _warn_of_doubtful_totals(f"it starts with {words[0].strip()!r}", columns, name)
        return False
    if len(words) > 1 or len(columns[0]) <= _MIN_TERMS:
        return False
    # From the right, since the first column often holds ids, which take longest to read.
    if not all(_ends_in_sum(column, options) for column in reversed(numeric_columns)):
        return False
    if any(_is_empty(c[-1:])[0] and not _is_empty(c[:-1]).any() for c in columns):
        return len(numeric_columns) > 1 or len(columns[0]) > _MIN_ROWS_FOR_ONE_SUM
    if len(numeric_columns) > 1:
        _warn_of_doubtful_totals("its numbers are the sums of those above", columns, name)
    return False


def _warn_of_doubtful_totals(sign: str, columns: Columns, name: str) -> None:
    warn(
        f"{name}: row {columns[0].index[-1]} is read as a case, though {sign}. If it is a row of "
        "totals, delete it."
    )


def _ends_in_sum(column: pd.Series, options: ReadOptions) -> bool:
    last = fold(column.iloc[-1])
    if last.startswith("="):
        return last.startswith(("=sum(", "=subtotal("))
    above = DistinctCells(column[:-1], options)
    for mark in above.marks:
        terms = np.nan_to_num(above.numbers[mark][above.of_row])
        # A total is shown rounded, and so are its terms.
        is_sum = math.isclose(sum(terms.tolist()), parse_number(last, mark), rel_tol=1e-4)
        if is_sum and np.count_nonzero(terms) > 1:
            return True
    return False


def _starts_with_units(
    columns: Columns, may_be_numeric: Sequence[bool], name: str, options: ReadOptions
) -> bool:
    """Tell whether the first row has words above the numbers, and nothing that a case has."""
    first = [column.iloc[0] for column in columns]
    if any(map(is_number, first)):
        return False
    units: list[str] = []
    others: list[str] = []
    for cell, column, could_be_numeric in zip(first, columns, may_be_numeric, strict=True):
        if cell.startswith("=") or DistinctCells(column[:1], options).missing_number[0]:
            continue
        is_over_numbers = could_be_numeric and DistinctCells(column[1:], options).is_coded
        (units if is_over_numbers else others).append(cell)
    if units and all(map(_BRACKETED.fullmatch, others)):
        return len(columns) > 1
    # In a batch to decide, these may be unused columns. The model's own are checked later.
    if len(units) > 1 and options.like is None:
        row = int(columns[0].index[0])
        raise InputError(
            f"{name}, row {row} has words such as {units[0].strip()[:30]!r} above the columns of "
            "numbers, like a row of units or a second row of headings. Delete it, or take it for "
            f"the header with {options.spell('header_row', row)}. If the words mean no value, "
            f"name them with {options.spell('missing')}."
        )
    return False
