"""Telling a file's kind from its first bytes, since its name often lies."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from frwo.core.errors import InputError
from frwo.data.tables._delimited import read_delimited
from frwo.data.tables._options import ReadOptions
from frwo.data.tables._sheet import Sheet
from frwo.data.tables._typed import choose_part, read_parquet, read_workbook

MAX_BYTES = 1_000_000_000
_COMPRESSED: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xls", ".parquet"}


def read_table(path: str | Path, options: ReadOptions | None = None) -> pd.DataFrame:
    """A file's columns as numbers or text, with NaN for gaps, indexed by the file's row numbers."""
    sheet = read_sheet(path, options)
    return pd.DataFrame({name: sheet.column(name) for name in sheet.names})


def read_sheet(
    path: str | Path, options: ReadOptions | None = None, max_rows: int | None = None
) -> Sheet:
    """A file's cells as they were written. Columns are interpreted one by one, on demand."""
    options, name, file = options or ReadOptions(), str(path), Path(path).expanduser()
    if not file.exists() or file.is_dir():
        what = "is a folder" if file.is_dir() else "does not exist"
        raise InputError(f"{name} {what}. Give the path of a CSV, Excel or Parquet file.")
    _check_size(file.stat().st_size, name)
    try:
        raw = file.read_bytes()
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from None
    try:
        raw, is_workbook = _unpack(raw, name, options)
    except InputError:
        raise
    except (
        *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
        *(EOFError, OSError, RuntimeError, ValueError),
    ) as error:
        raise InputError(
            f"{name} is a damaged or encrypted archive ({error}). Copy or export it again."
        ) from None
    if is_workbook:
        return read_workbook(raw, name, options, max_rows)
    reader = read_parquet if raw.startswith(_PARQUET) else read_delimited
    return reader(raw, name, options, max_rows)


def _check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} holds more than {MAX_BYTES / 1e9:g} GB of data, which is the limit. "
            "Save a sample of its rows, or fewer columns."
        )


def _unpack(raw: bytes, name: str, options: ReadOptions, depth: int = 0) -> tuple[bytes, bool]:
    """The table's own bytes, and whether they are a workbook."""
    for start, opener in _COMPRESSED.items():
        if raw.startswith(start):
            with opener(io.BytesIO(raw)) as file:
                raw = file.read(MAX_BYTES + 1)
            _check_size(len(raw), name)
    if not raw.startswith(_ZIP):
        return raw, raw.startswith(_OLD_EXCEL)
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        if depth or _WORKBOOK_PARTS & set(archive.namelist()):
            _check_size(sum(member.file_size for member in archive.infolist()), name)
            return raw, True
        files = [
            part
            for part in archive.namelist()
            if not part.endswith("/") and not PurePosixPath(part).name.startswith(".")
        ]
        tables = [part for part in files if PurePosixPath(part.lower()).suffix in _TABLE_SUFFIXES]
        only = options.sheet is None or (len(tables) == 1 and options.sheet not in files)
        chosen = (
            tables[0] if only and len(tables) == 1 else choose_part(files, "file", name, options)
        )
        _check_size(archive.getinfo(chosen).file_size, name)
        return _unpack(archive.read(chosen), name, options, depth + 1)
