"""Read CSV and its relatives, with any usual separator.

The csv module splits the cells, one row at a time, so that titles, notes and stray quotation marks
can be dealt with. A file that has none of those takes the quicker way of `regular`.
"""

import contextlib
import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from frwo.core.errors import InputError
from frwo.core.files import decode_text
from frwo.data.tables.formats.quotes import split_records
from frwo.data.tables.formats.regular import split_regular
from frwo.data.tables.options import ReadOptions
from frwo.data.tables.raw_table import RawTable
from frwo.data.tables.rows.header import (
    HEAD_ROWS,
    LIMITS,
    split_header,
    split_header_of_columns,
    to_raw_table,
    usual_width,
)

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_DECLARED = re.compile(r'"?sep=(.)"?\s*')
_HEAD_CHARACTERS = 1_000_000


def read_delimited(
    content: bytes, name: str, options: ReadOptions, max_rows: int | None
) -> RawTable:
    """Read delimited text, and find the encoding, separator and header that no option gives."""
    utf8 = _as_utf8(content, name, options)
    head = [line[:_HEAD_CHARACTERS] for line in islice(_lines(utf8), HEAD_ROWS)]
    declared = _DECLARED.fullmatch(head[0]) if head else None
    head = head[bool(declared) :]
    # The csv module's limit on a cell's length is global, so it is lifted only for this file.
    usual_limit = csv.field_size_limit(2**31 - 1)
    try:
        known = options.separator or (declared and declared[1])
        separator = known or _find_separator(head, name, options)
        _, width = _split_evenness(head, separator)
        is_usual = separator in _SEPARATORS and not declared and 0 < width <= LIMITS["columns"]
        if is_usual and max_rows is None and (cells := split_regular(utf8, separator, width)):
            header_row, columns = split_header_of_columns(cells, name, options)
        else:
            records = split_records(list(_lines(utf8)), separator, width, name)
            rows = islice(records, bool(declared), None)
            header_row, columns = split_header(rows, name, options, max_rows)
    finally:
        csv.field_size_limit(usual_limit)
    between = (_SEPARATORS | {" ": "spaces"}).get(separator, repr(separator))
    form = f"text split at {between}, header in row {header_row}"
    return to_raw_table(columns, name, replace(options, separator=separator), form)


def _as_utf8(content: bytes, name: str, options: ReadOptions) -> bytes:
    not_text = InputError(
        f"{name} is not text in {options.encoding or 'a usual encoding'}, nor an Excel or Parquet "
        "file. Save it as 'CSV UTF-8', or name the encoding, as in "
        f"{options.spell('encoding', 'cp1250')} or {options.spell('encoding', 'utf-16-le')}."
    )
    named, legacy = options.encoding, (options.like and options.like.encoding) or "cp1252"
    try:
        text = content.decode(named) if named else decode_text(content, name, legacy)
        # Each of several joined files has a byte-order mark, and old programs end with Ctrl-Z.
        text = text.removeprefix("\ufeff").replace("\n\ufeff", "\n")
        utf8 = text.removesuffix("\x1a").encode()
    except (UnicodeError, InputError):
        raise not_text from None
    if "\0" in next(_lines(utf8), ""):
        raise not_text
    return utf8


def _lines(utf8: bytes) -> Iterator[str]:
    # str.splitlines would also split at form feeds and the like, and StringIO takes more memory.
    return io.TextIOWrapper(io.BytesIO(utf8), "utf-8", newline="")


def _split_evenness(head: list[str], separator: str) -> tuple[int, int]:
    """Count the rows that a separator cuts into the usual number of cells, and give that number."""
    rows = []
    with contextlib.suppress(csv.Error):
        for cells in csv.reader(head, delimiter=separator, skipinitialspace=True):
            if "".join(cells).strip():
                rows.append(cells)
    width = usual_width(rows) if rows else 0
    return sum(len(cells) == width for cells in rows), width


def _find_separator(head: list[str], name: str, options: ReadOptions) -> str:
    """Choose the separator that cuts the most lines into equally many cells."""
    fits = {char: fit for char in _SEPARATORS if (fit := _split_evenness(head, char))[1] > 1}
    best = [separator for separator, fit in fits.items() if fit == max(fits.values())]
    if options.like and options.like.separator in best:
        return str(options.like.separator)
    if len(best) > 1:
        raise InputError(
            f"{name} splits as well at {_SEPARATORS[best[0]]} as at {_SEPARATORS[best[1]]}. "
            f"Say which with {options.spell('separator', best[1])}."
        )
    if best:
        return best[0]
    # Names have spaces too, so these count only if they cut every line into three or more cells.
    n_rows, width = _split_evenness(head, " ")
    return " " if width > 2 and 1 < n_rows == sum(bool(line.strip()) for line in head) else ","
