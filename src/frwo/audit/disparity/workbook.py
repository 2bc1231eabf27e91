"""Write an audit's tables as the sheets of one workbook."""

from collections.abc import Mapping
from typing import Any, BinaryIO

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils import get_column_letter

from frwo.core.encodable import encodable

_WIDEST_COLUMN = 60


def write_sheets(tables: Mapping[str, pd.DataFrame], file: BinaryIO) -> None:
    """Write each table under its name, with its headings frozen and its gaps empty."""
    book = Workbook(write_only=True)
    for name, table in tables.items():
        sheet = book.create_sheet(name)
        sheet.freeze_panes = "A2"
        for number, (heading, column) in enumerate(table.items(), 1):
            longest = max(len(text) for text in (heading, *column) if isinstance(text, str))
            width = min(longest + 3, _WIDEST_COLUMN)
            sheet.column_dimensions[get_column_letter(number)].width = width
        for row in (tuple(table.columns), *table.itertuples(index=False)):
            sheet.append([_cell(sheet, value) for value in row])
    book.save(file)


def _cell(sheet: Any, value: Any) -> Any:
    if not isinstance(value, str):
        return None if pd.isna(value) else value
    text = encodable(value)
    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\N{REPLACEMENT CHARACTER}", text))
    cell.data_type = "s"  # A group's name that starts with "=" is no formula.
    return cell
