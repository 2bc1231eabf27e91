"""CSV and its relatives, in any usual encoding and with any usual separator."""

import contextlib
import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from frwo.core.errors import InputError
from frwo.data.tables._options import ReadOptions
from frwo.data.tables._records import HEAD_ROWS, Record, to_columns, usual_width
from frwo.data.tables._sheet import Sheet

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_DECLARED = re.compile(r'"?sep=(.)"?\s*')
_HEAD_CHARACTERS = 1_000_000


def read_delimited(raw: bytes, name: str, options: ReadOptions, max_rows: int | None) -> Sheet:
    # Text in another encoding is hardly ever valid Unicode, which json tells by its first bytes.
    older = (options.like and options.like.encoding) or "cp1252"
    for encoding in [options.encoding] if options.encoding else [json.detect_encoding(raw), older]:
        with contextlib.suppress(UnicodeError):
            return _read(raw, encoding, name, options, max_rows)
    raise InputError(
        f"{name} is not text in {options.encoding or 'a usual encoding'}, nor an Excel or Parquet "
        "file. Save it as 'CSV UTF-8', or name the encoding: "
        f"{options.spell('encoding', 'cp1250')}."
    )


def _read(
    raw: bytes, encoding: str, name: str, options: ReadOptions, max_rows: int | None
) -> Sheet:
    def lines() -> Iterator[str]:
        file = io.TextIOWrapper(io.BytesIO(raw), encoding, newline="")
        yield file.readline().removeprefix("\ufeff")
        # Old Windows programs end a file with Ctrl-Z.
        yield from (line for line in file if line != "\x1a")

    head = [line[:_HEAD_CHARACTERS] for line in islice(lines(), HEAD_ROWS)]
    if any("\0" in line for line in head):
        raise UnicodeError
    declared = _DECLARED.fullmatch(head[0])
    separator = options.separator or (declared[1] if declared else _separator(head, name, options))
    records = islice(_records(lines(), separator, name), bool(declared), None)
    cells, header_row = to_columns(records, name, options, max_rows)
    between = _SEPARATORS.get(separator, repr(separator))
    form = (
        f"text in {encoding.removesuffix('-sig')}, split at {between}, header in row {header_row}"
    )
    return Sheet(name, cells, replace(options, separator=separator), form)


def _separator(head: list[str], name: str, options: ReadOptions) -> str:
    """The one that cuts the most lines, the header among them, into equally many cells."""
    fits = {}
    for separator in _SEPARATORS:
        rows = []
        with contextlib.suppress(csv.Error):
            for cells in csv.reader(head, delimiter=separator, skipinitialspace=True):
                rows += [cells] * bool("".join(cells).strip())
        if rows and (width := usual_width(rows)) > 1:
            fits[separator] = (sum(len(cells) == width for cells in rows), width)
    ranked = sorted(fits, key=fits.__getitem__, reverse=True)
    if len(ranked) > 1 and fits[ranked[0]] == fits[ranked[1]]:
        raise InputError(
            f"{name} splits as well at {_SEPARATORS[ranked[0]]} as at {_SEPARATORS[ranked[1]]}. "
            f"Say which with {options.spell('separator', ranked[1])}."
        )
    return ranked[0] if ranked else ","


def _records(lines: Iterator[str], separator: str, name: str) -> Iterator[Record]:
    number = 0
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error as error:
        raise InputError(
            f"{name}, row {number + 1} cannot be split into cells ({error}). Look there for a "
            'quotation mark that is not closed; one inside a quoted value is written "".'
        ) from None
