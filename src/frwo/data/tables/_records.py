"""From rows of cells to columns: finding the header, and refusing rows that do not fit it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import pandas as pd
import pyarrow as pa

from frwo.core.errors import InputError
from frwo.data.tables._options import ReadOptions
from frwo.data.tables._values import fold, tidy

MAX_COLUMNS = 2_000
HEAD_ROWS = 200
# Few enough that the garbage collector does not keep walking the rows.
_CHUNK_ROWS = 256

# A row's number, as a spreadsheet shows it, and its cells.
Record = tuple[int, Sequence[str]]


def filled(cells: Sequence[str]) -> list[int]:
    return [position for position, cell in enumerate(cells) if cell.strip()]


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """The commonest number of cells, where a row of a table outweighs a line of a title."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width] * min(width, 4), width))


def unnamed(position: int) -> str:
    return f"(column {position + 1})"


def check_width(width: int, name: str) -> None:
    if width > MAX_COLUMNS:
        raise InputError(
            f"{name} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Save a copy with only the columns that you need."
        )


def to_columns(
    records: Iterable[Record], name: str, options: ReadOptions, max_rows: int | None
) -> tuple[pd.DataFrame, int]:
    """The text under the header, indexed by row number, and the header's own row number."""
    first = options.header_row or 1
    rows = (record for record in records if record[0] >= first and "".join(record[1]).strip())
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        below = f" from row {first} on" if options.header_row else ""
        raise InputError(f"{name} is empty{below}. It needs a header and rows under it.")
    start = 0 if options.header_row else _header_position([cells for _, cells in head])
    header_row, header = head[start]
    check_width(len(header), name)
    body = _fitted(islice(chain(head[start + 1 :], rows), max_rows), head[start], name, options)
    numbers: list[int] = []
    chunks: list[list[pa.Array]] = [[] for _ in header]
    while chunk := list(islice(body, _CHUNK_ROWS)):
        numbers += [number for number, _ in chunk]
        for own, cells in zip(
            chunks, zip(*(cells for _, cells in chunk), strict=True), strict=True
        ):
            own.append(pa.array(cells, pa.large_string()))
    index = pd.Index(numbers, dtype="int64", name="row")
    columns = [
        pd.Series(pd.array(pa.chunked_array(own, pa.large_string()), "string[pyarrow]"), index)
        for own in chunks
    ]
    return named_columns(header, columns, name), header_row


def _header_position(rows: Sequence[Sequence[str]]) -> int:
    """The first row that names most of the columns in use. Those above it are a title."""
    width = usual_width(rows)
    in_use = len({position for cells in rows[len(rows) // 2 :] for position in filled(cells)})
    enough = in_use // 2 + 1
    for position, cells in enumerate(rows):
        # R writes no heading over its row names, and some programs end each row with a separator.
        if len(filled(cells)) >= enough and (len(cells) >= width - 1 or len(rows) < 3):
            return position
    return 0


def _fitted(
    body: Iterable[Record], header: Record, name: str, options: ReadOptions
) -> Iterator[Record]:
    header_row, headings = header
    width, named = len(headings), filled(headings)[-1] + 1
    for number, cells in body:
        if len(cells) != width:
            if len(cells) < named or "".join(cells[width:]).strip():
                raise InputError(
                    f"{name}, row {number} has {len(cells)} cell{'s' * (len(cells) != 1)} "
                    f"(starting {cells[0][:30]!r}), but the header in row {header_row} has "
                    f"{named}. Mend or delete that row; a value that holds the separator needs "
                    f"quotes. If the file was misread, set {options.spell('separator')} or "
                    f"{options.spell('header_row')}."
                )
            cells = [*cells[:width], *[""] * (width - len(cells))]
        # Files that were joined end to end repeat their header.
        if cells != headings:
            yield number, cells


def named_columns(header: Sequence[str], columns: Sequence[pd.Series], name: str) -> pd.DataFrame:
    """Empty columns with no heading go, and so does an exact copy under the same heading."""
    kept: dict[str, tuple[int, str]] = {}
    for position, (heading, column) in enumerate(zip(header, columns, strict=True)):
        if not tidy(heading) and (column.astype("string").fillna("").str.strip() == "").all():
            continue
        heading = tidy(heading) or unnamed(position)
        earlier, _ = kept.setdefault(fold(heading), (position, heading))
        if earlier != position and not column.equals(columns[earlier]):
            raise InputError(
                f"{name}: columns {earlier + 1} and {position + 1} are both called {heading!r}, "
                "and hold different values. Rename or delete one."
            )
    table = pd.DataFrame({heading: columns[position] for position, heading in kept.values()})
    if table.empty:
        sample = ", ".join(repr(heading[:30]) for heading in header[:5])
        raise InputError(f"{name} has no rows under its header ({sample}).")
    return table
