"""Writing a file's rows again, with decisions beside them."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from frwo.core.errors import InputError
from frwo.core.files import atomic_file
from frwo.data.tables import Sheet, fold, number_text, parse_number
from frwo.report.text import spreadsheet_text

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet")
_EXCEL_ROWS = 1_048_575


def write_decided(sheet: Sheet, added: pd.DataFrame, path: Path, numeric: Sequence[str]) -> None:
    """Cells keep the text that they had, so that ids keep their leading zeros."""
    if clashes := [name for name in added if fold(str(name)) in map(fold, sheet.names)]:
        raise InputError(f"{sheet.name} already has a column {clashes[0]!r}. Rename or delete it.")
    suffix = path.suffix.lower()
    with atomic_file(path) as file:
        if suffix == ".parquet":
            _typed(sheet, numeric).join(added).to_parquet(file, index=False)
        elif suffix == ".xlsx":
            _write_workbook(_typed(sheet, numeric).join(added), file)
        else:
            separator = "\t" if suffix == ".tsv" else sheet.options.separator or ","
            _write_text(sheet, added, separator, file)


def _typed(sheet: Sheet, numeric: Sequence[str]) -> pd.DataFrame:
    """Numbers where the model or the file itself has numbers. All else keeps its text."""
    table = sheet.cells.astype(object).where(sheet.cells != "")
    for name in sheet.names:
        is_long = name in sheet.exact and (sheet.cells[name].str.fullmatch(r"-?\d{16,}")).any()
        if (name in sheet.exact and not is_long) or name in map(sheet.find, numeric):
            table[name] = sheet.numbers(name)
    return table


def _inert(text: str) -> str:
    """Negative numbers stay numbers."""
    escaped = spreadsheet_text(text)
    is_number = escaped != text and any(not math.isnan(parse_number(fold(text), m)) for m in ".,")
    return text if is_number else escaped


def _write_text(sheet: Sheet, added: pd.DataFrame, separator: str, file: BinaryIO) -> None:
    decimal = sheet.decimal or ("," if separator == ";" else ".")
    *words, probability = added.columns
    chances = added[probability].round(6).map(lambda p: number_text(p).replace(".", decimal))
    table = sheet.cells.join(added[words].astype("string")).assign(**{probability: chances})
    for name, column in table.items():
        risky = column.str.match(r"\s*[-+=@]")
        table.loc[risky, str(name)] = column[risky].map(_inert)
    table.columns = pd.Index([spreadsheet_text(str(name)) for name in table.columns])
    text = table.to_csv(index=False, sep=separator, lineterminator="\r\n")
    # Excel needs the byte-order mark to read UTF-8.
    file.write(text.encode("ascii" if text.isascii() else "utf-8-sig"))


def _write_workbook(table: pd.DataFrame, file: BinaryIO) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if len(table) > _EXCEL_ROWS:
        raise InputError(f"A workbook holds {_EXCEL_ROWS:,} rows. Write a .csv or .parquet file.")
    book = Workbook(write_only=True)
    page = book.create_sheet("decided")

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        text = WriteOnlyCell(page, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        text.data_type = "s"  # Text that starts with "=" is no formula.
        return text

    page.append(list(map(cell, table.columns)))
    for row in table.itertuples(index=False):
        page.append(list(map(cell, row)))
    book.save(file)
