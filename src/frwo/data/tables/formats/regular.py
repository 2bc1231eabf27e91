"""The quick way to split delimited text, for a file that has nothing but whole rows.

Arrow's reader is several times as fast as the csv module. But it cannot number rows as a
spreadsheet does, or go on after a stray quotation mark, so it is given only the files in which
each line is one row.
"""

import io
import re

import pyarrow as pa
from pyarrow import compute, csv

# Such a line is empty, or may be a rule drawn across the table.
_LINE_WITHOUT_LETTER_OR_DIGIT = r"(?m)^[^\pL\pN\n]*\n"


def split_regular(utf8: bytes, separator: str, width: int) -> pa.Table | None:
    """Split text into columns of text, if each line has `width` cells and a letter or a digit.

    Return None for any other text, and where a quotation mark does not enclose a whole cell.
    """
    utf8 = utf8.rstrip(b"\r\n") + b"\n"
    between = re.escape(separator)
    cell = f'(?:[^"{between}\\r\\n]*|"(?:[^"\\r\\n]|"")*")'
    text = pa.scalar(utf8, pa.large_string())
    if not _has_match(text, f"^(?:{cell}(?:{between}{cell})*\\r?\\n)*$"):
        return None
    # Spaces before a quotation mark may be padding, which the slower way strips. At a NUL, old
    # releases of Arrow can join two rows.
    if _has_match(text, f'{_LINE_WITHOUT_LETTER_OR_DIGIT}|{between} +"') or b"\0" in utf8:
        return None
    names = [str(position) for position in range(width)]
    try:
        return csv.read_csv(
            io.BytesIO(utf8),
            csv.ReadOptions(use_threads=False, column_names=names),
            csv.ParseOptions(delimiter=separator),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:  # A line has another number of cells, or is longer than Arrow takes.
        return None


def _has_match(text: pa.Scalar, pattern: str) -> bool:
    return bool(compute.match_substring_regex(text, pattern).as_py())
