"""Find the header among rows of cells, and turn the rows under it into columns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from frwo.core.arrays import Ints
from frwo.core.errors import InputError, warn
from frwo.data.tables.cells.source_column import SourceColumn
from frwo.data.tables.cells.text import fold, is_number, tidy
from frwo.data.tables.options import ReadOptions
from frwo.data.tables.raw_table import RawTable
from frwo.data.tables.rows.totals_and_units import find_data_rows

LIMITS = {"columns": 2_000, "cells": 200_000_000}
HEAD_ROWS = 200
# Few enough that the garbage collector does not keep walking the rows.
_CHUNK_ROWS = 256
_DASHES = "-\N{EN DASH}\N{EM DASH}"
# What lines across a table are drawn with, by people, database clients and Markdown.
_STROKES = _DASHES + "=_`"
_RULE = _STROKES + "+:| \t"

# A row's number, as a spreadsheet shows it, and its cells.
Record = tuple[int, Sequence[str]]


def filled_positions(cells: Sequence[str]) -> list[int]:
    """List the positions of the cells that are not blank."""
    return [position for position, cell in enumerate(cells) if cell.strip()]


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """Find the commonest number of cells, where a row of a table outweighs a line of a title."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width] * min(width, 4), width))


def unnamed(position: int) -> str:
    """Make a name for a column that has no heading. `position` counts from 0."""
    return f"(column {position + 1})"


def check_shape(name: str, width: int, height: int = 1) -> None:
    """Refuse a table that has too many columns or cells."""
    for what, count in {"columns": width, "cells": width * height}.items():
        if count > (limit := LIMITS[what]):
            raise InputError(
                f"{name} has {count:,} {what}, and the limit is {limit:,}. Save a copy with only "
                "the columns and the rows that you need."
            )


def split_header(
    records: Iterable[Record], name: str, options: ReadOptions, max_rows: int | None
) -> tuple[int, list[SourceColumn]]:
    """Find the header's row number and the columns under it, and refuse a row of another width."""
    first = options.header_row or 1
    rows = (record for record in records if record[0] >= first and not _is_blank(record[1]))
    head = list(islice(rows, HEAD_ROWS))
    start = _find_header(head, name, options)
    header_row, header = head[start]
    under = _without_footnotes(chain(head[start + 1 :], rows), head[start], name)
    body = _with_header_width(islice(under, max_rows), head[start], name, options)
    numbers: list[int] = []
    chunks: list[list[pa.Array]] = [[] for _ in header]
    while chunk := list(islice(body, _CHUNK_ROWS)):
        chunk_numbers, chunk_rows = zip(*chunk, strict=True)
        numbers += chunk_numbers
        for parts, cells in zip(chunks, zip(*chunk_rows, strict=True), strict=True):
            parts.append(pa.array(cells, pa.large_string()))
    columns = [pa.chunked_array(parts, pa.large_string()) for parts in chunks]
    return header_row, _data_columns(header, columns, numbers, name, options)


def split_header_of_columns(
    cells: pa.Table, name: str, options: ReadOptions
) -> tuple[int, list[SourceColumn]]:
    """Do as `split_header` does, for columns of text in which no row is blank."""
    first = options.header_row or 1
    top = cells.slice(first - 1, HEAD_ROWS).to_pydict().values()
    head = list(enumerate(zip(*top, strict=True), first))
    header_row, header = head[_find_header(head, name, options)]
    body, numbers = cells.slice(header_row), np.arange(header_row, len(cells)) + 1
    # Files that were joined end to end repeat their header.
    differs = reduce(compute.or_, map(compute.not_equal, body.columns, header))
    if compute.all(differs).as_py() is False:
        body, numbers = body.filter(differs), numbers[differs.to_numpy()]
    return header_row, _data_columns(header, body.columns, numbers, name, options)


def _find_header(head: Sequence[Record], name: str, options: ReadOptions) -> int:
    """Return the header's position among the first rows that are not blank."""
    if not head:
        below = f" from row {options.header_row} on" if options.header_row else ""
        raise InputError(f"{name} is empty{below}. It needs a header and rows under it.")
    position = 0 if options.header_row else _header_position([cells for _, cells in head])
    check_shape(name, len(head[position][1]))
    return position


def _data_columns(
    header: Sequence[str],
    cells: Sequence[pa.ChunkedArray],
    row_numbers: Sequence[int] | Ints,
    name: str,
    options: ReadOptions,
) -> list[SourceColumn]:
    """Give each column its heading and its row numbers, and leave out rows of units or totals."""
    index = pd.Index(np.asarray(row_numbers, dtype=np.int64), name="row")
    columns = [pd.Series(pd.array(column, "string[pyarrow]"), index) for column in cells]
    is_data = find_data_rows(header, columns, name, options)
    columns = columns if is_data.all() else [column[is_data] for column in columns]
    return list(map(SourceColumn, header, columns))


def _is_blank(cells: Sequence[str]) -> bool:
    """Tell whether a row is empty, or only a line drawn across the table."""
    text = "".join(cells).strip()
    if text.strip(_RULE):
        return False
    # A few dashes may be gaps, or values such as "+" and "-".
    is_dashes = len(cells) > 2 and not text.strip(_DASHES + " ")
    return not text or is_dashes or any(3 * stroke in cell for stroke in _STROKES for cell in cells)


def _header_position(rows: Sequence[Sequence[str]]) -> int:
    """Find the first row that names most of the columns in use. Those above it are a title."""
    width = usual_width(rows)
    lower_half = rows[len(rows) // 2 :]
    in_use = len({position for cells in lower_half for position in filled_positions(cells)})
    enough = in_use // 2 + 1
    for position, cells in enumerate(rows):
        # R writes no heading over its row names, and some programs end each row with a separator.
        if len(filled_positions(cells)) >= enough and (len(cells) >= width - 1 or len(rows) < 3):
            if all(is_number(cells[column]) for column in filled_positions(cells)):
                break
            return position + _is_over_a_header(rows[position : position + 3], in_use)
    return 0


def _is_over_a_header(rows: Sequence[Sequence[str]], in_use: int) -> bool:
    """Tell whether the first of three rows only groups the columns that the second one names."""
    if len(rows) < 3:
        return False
    upper, lower, case = rows
    return (
        not set(filled_positions(lower)[1:]) <= set(filled_positions(upper))
        and len({fold(lower[position]) for position in filled_positions(lower)}) >= in_use
        and not any(map(is_number, lower))
        and any(map(is_number, case))
    )


def _without_footnotes(rows: Iterable[Record], header: Record, name: str) -> Iterator[Record]:
    """Leave out the last rows if each has one cell, and an empty row parts them from the table."""
    previous, is_wide = header[0], len(filled_positions(header[1])) > 2
    notes: list[Record] = []
    for record in rows:
        stands_apart = notes or record[0] > previous + 1
        if stands_apart and is_wide and len(filled_positions(record[1])) == 1:
            notes.append(record)
        else:
            if notes:
                yield from notes
                notes = []
            yield record
        previous = record[0]
    if notes:
        number, cells = notes[0]
        warn(
            f"{name}: what stands apart under the table, from row {number} on "
            f"({''.join(cells).strip()[:40]!r}), is taken for a note and left out."
        )


def _with_header_width(
    body: Iterable[Record], header: Record, name: str, options: ReadOptions
) -> Iterator[Record]:
    """Pad or trim the empty cells at each row's end, and skip repeats of the header."""
    header_row, headings = header
    width, named = len(headings), filled_positions(headings)[-1] + 1
    for number, cells in body:
        if len(cells) != width:
            if len(cells) < named or "".join(cells[width:]).strip():
                raise InputError(
                    f"{name}, row {number} has {len(cells)} cell{'' if len(cells) == 1 else 's'} "
                    f"(starting {cells[0][:30]!r}), but the header in row {header_row} has "
                    f"{named}. Mend or delete that row; a value that holds the separator needs "
                    f"quotes. If the file was misread, set {options.spell('separator')} or "
                    f"{options.spell('header_row')}."
                )
            cells = [*cells[:width], *[""] * (width - len(cells))]
        # Files that were joined end to end repeat their header.
        if cells != headings:
            yield number, cells


def to_raw_table(
    columns: Sequence[SourceColumn], name: str, options: ReadOptions, form: str
) -> RawTable:
    """Name the columns, and make a table of them.

    Empty columns with no heading are left out. An exact copy of a column is kept, but gets no name.
    """
    named: dict[str, SourceColumn] = {}
    source: list[SourceColumn] = []
    positions: dict[str, int] = {}
    for position, column in enumerate(columns):
        if not tidy(column.heading) and (column.text.str.strip() == "").all():
            continue
        source.append(column)
        heading = tidy(column.heading) or unnamed(position)
        earlier = positions.setdefault(fold(heading), position)
        if earlier == position:
            named[heading] = column
        elif not column.text.equals(columns[earlier].text):
            raise InputError(
                f"{name}: columns {earlier + 1} and {position + 1} are both called {heading!r}, "
                "and hold different values. Rename or delete one."
            )
    if not source or source[0].text.empty:
        sample = ", ".join(repr(column.heading[:30]) for column in columns[:5])
        raise InputError(f"{name} has no rows under its header ({sample}).")
    return RawTable(name, named, source, options, form)
