"""Workbooks and Parquet files, whose numbers need no decimal mark."""

import io
from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import parquet
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from frwo.core.errors import InputError
from frwo.data.tables._options import ReadOptions
from frwo.data.tables._records import check_width, named_columns, to_columns
from frwo.data.tables._sheet import Sheet
from frwo.data.tables._values import fold, number_text, tidy

MAX_CELLS = 200_000_000


def choose_part(parts: Sequence[str], what: str, name: str, options: ReadOptions) -> str:
    """The sheet or file that was asked for, or else the only one."""
    if options.sheet is None and len(parts) == 1:
        return parts[0]
    if not parts:
        raise InputError(f"{name} holds no {what} with a table in it.")
    for part in parts:
        if options.sheet is not None and fold(part) == fold(options.sheet):
            return part
    fault = f"more than one {what}" if options.sheet is None else f"no {what} {options.sheet!r}"
    raise InputError(
        f"{name} holds {fault}. Choose among {', '.join(map(repr, parts[:12]))}, as in "
        f"{options.spell('sheet', parts[0])}."
    )


def read_workbook(raw: bytes, name: str, options: ReadOptions, max_rows: int | None) -> Sheet:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if options.sheet is not None:
            shown = book.sheet_names
        elif len(shown) > 1:
            shown = [title for title in shown if book.get_sheet_by_name(title).height > 1]
        title = choose_part(shown, "sheet", name, options)
        rows = book.get_sheet_by_name(title).to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(
            f"{name} cannot be opened as a workbook ({error}). Remove any password, and save it "
            "again as .xlsx or CSV."
        ) from None
    records = ((number, list(map(_cell_text, row))) for number, row in enumerate(rows, 1))
    cells, header_row = to_columns(records, name, options, max_rows)
    # Where every cell is a true number, "1.234" cannot mean a thousand.
    texts = {c for row in rows[header_row:] for c in row if isinstance(c, str) and c}
    exact = frozenset(str(h) for h, column in cells.items() if not column.isin(texts).any())
    return Sheet(name, cells, options, f"sheet {title!r}, header in row {header_row}", exact)


def _cell_text(value: Any) -> str:
    return number_text(value) if isinstance(value, float) else str(value)


def read_parquet(raw: bytes, name: str, options: ReadOptions, max_rows: int | None) -> Sheet:
    try:
        file = parquet.ParquetFile(io.BytesIO(raw))
        height, width = file.metadata.num_rows, file.metadata.num_columns
        check_width(width, name)
        if height * width > MAX_CELLS:
            raise InputError(
                f"{name} has {height * width:,} cells, and the limit is {MAX_CELLS:,}. "
                "Save a sample of its rows, or fewer columns."
            )
        table = next(file.iter_batches(max_rows)) if max_rows and height else file.read()
        headings = [n for n in table.column_names if not n.startswith("__index_level_")]
        index = pd.RangeIndex(1, table.num_rows + 1, name="row")
        columns = [pd.Series(_as_text(table.column(heading)), index) for heading in headings]
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, StopIteration) as error:
        raise InputError(f"{name} is a damaged Parquet file ({error}). Export it again.") from None
    cells = named_columns(headings, columns, name)
    numeric = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    exact = frozenset(tidy(f.name) for f in table.schema if any(test(f.type) for test in numeric))
    return Sheet(name, cells, options, "Parquet", exact)


def _as_text(column: Any) -> Any:
    try:
        text = column.cast(pa.large_string()).fill_null("")
    except pa.ArrowException:
        text = pa.array(
            ["" if v is None else str(v) for v in column.to_pylist()], pa.large_string()
        )
    return pd.array(text, "string[pyarrow]")
