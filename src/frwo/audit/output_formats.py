"""Writing columns as delimited text or as Parquet."""

import datetime
import json
import re
from collections.abc import Sequence
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from frwo.core.errors import warn
from frwo.data.tables import CellError, Formula, SourceColumn, is_number, unnamed
from frwo.report.text import spreadsheet_text


def as_text(value: Any) -> str:
    """A value of a type that a format lacks: nested ones as JSON, and bytes in hexadecimal."""
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, default=as_text, ensure_ascii=False)
    return value.hex() if isinstance(value, bytes) else str(value)


def warn_of_change(column: SourceColumn, change: str) -> None:
    """Say how a column differs in the output from what it was in the input."""
    warn(f"In the output, column {column.heading!r} {change}.")


def warn_of_formulas(column: SourceColumn) -> None:
    if column.rows_of(Formula).any():
        warn_of_change(column, "has the text of its formulas, since no value is stored for them")


def write_text(columns: Sequence[SourceColumn], separator: str, file: BinaryIO) -> None:
    table = pd.concat([_inert(column) for column in columns], axis=1)
    table.columns = pd.Index([spreadsheet_text(column.heading) for column in columns])
    text = table.to_csv(index=False, sep=separator, lineterminator="\r\n")
    # Excel needs the byte-order mark to read UTF-8.
    file.write(text.encode("ascii" if text.isascii() else "utf-8-sig"))


def _inert(column: SourceColumn) -> pd.Series:
    """The column's text, with an apostrophe before whatever a spreadsheet would run."""
    warn_of_formulas(column)
    text = _text_of(column).copy()
    risky = (text.str.match(r"\s*[-+=@]") & ~text.str.fullmatch(r"(-*|-[0-9.]+)")).to_numpy(
        bool, copy=True
    )
    risky[risky] = [not is_number(cell) for cell in text[risky]]
    if risky.any():
        text[risky] = text[risky].map(spreadsheet_text)
        warn_of_change(
            column,
            f"has an apostrophe before text that a spreadsheet would run as a formula "
            f"({risky.sum():,} of {len(text):,} rows). An .xlsx or .parquet file needs none",
        )
    return text


def _text_of(column: SourceColumn) -> pd.Series:
    if re.fullmatch("00+", column.number_format):
        # The workbook stores 731 and shows 00731.
        is_padded = column.rows_of(int, float) & column.text.str.isdecimal()
        return column.text.mask(is_padded, column.text.str.zfill(len(column.number_format)))
    if not isinstance(column.stored, pa.ChunkedArray):
        return column.text
    kind = column.stored.type
    is_bytes = "binary" in str(kind) and not pa.types.is_nested(kind)
    if not (is_bytes or pa.types.is_nested(kind) or pa.types.is_duration(kind)):
        return column.text
    if is_bytes:
        warn_of_change(column, "has its bytes in hexadecimal, since a text file holds only text")
    texts = ["" if value is None else as_text(value) for value in column.values()]
    return pd.Series(texts, column.text.index, dtype="string")


def write_parquet(columns: Sequence[SourceColumn], file: BinaryIO, start: pa.Table | None) -> None:
    """Write the columns, after those of `start` if there is such a table."""
    arrays: dict[str, Any] = {}
    for position, column in enumerate(columns):
        heading = column.heading or unnamed(position)
        if heading in arrays:
            warn_of_change(column, "occurs once, since a Parquet file holds no copy of a column")
        arrays[heading] = _as_array(column)
    table = pa.table(arrays)
    if start is not None:
        schema = pa.schema([*start.schema, *table.schema], start.schema.metadata)
        table = pa.table([*start.columns, *table.columns], schema=schema)
    parquet.write_table(table, file)


def _as_array(column: SourceColumn) -> Any:
    if isinstance(column.stored, pa.ChunkedArray):
        return column.stored
    warn_of_formulas(column)
    values = column.values()
    kinds = {type(value) for value in values if value is not None}
    if kinds and kinds <= {int, float}:
        is_whole = all(v is None or (v % 1 == 0 and abs(v) < 2**53) for v in values)
        has_point = column.text.str.contains("[.,]").any()
        numbers = pa.array(values, pa.float64())
        return numbers.cast(pa.int64()) if is_whole and not has_point else numbers
    if kinds == {datetime.date, datetime.datetime}:
        return pa.array(pd.to_datetime(pd.Series(values, dtype=object)), pa.timestamp("us"))
    typed = kinds - {str, CellError, Formula}
    if len(kinds) == 1 and typed:
        return pa.array(values)
    if typed:
        warn_of_change(column, "is text, since its cells differ in type and Parquet's cannot")
    return pa.array([text or None for text in column.text.tolist()], pa.string())
