"""The one reader of users' tables: delimited text, Excel and Parquet, as people save them."""

from frwo.data.tables._files import MAX_BYTES, read_sheet, read_table
from frwo.data.tables._options import ReadOptions
from frwo.data.tables._records import MAX_COLUMNS, unnamed
from frwo.data.tables._sheet import Sheet, find_column
from frwo.data.tables._values import as_code, fold, number_text, parse_number

__all__ = [
    "MAX_BYTES",
    "MAX_COLUMNS",
    "ReadOptions",
    "Sheet",
    "as_code",
    "find_column",
    "fold",
    "number_text",
    "parse_number",
    "read_sheet",
    "read_table",
    "unnamed",
]
