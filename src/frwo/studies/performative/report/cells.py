"""Columns that several tables share, and the table of shifted rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import pandas as pd

from frwo.report.tables import Cell, Column, Table, number_cell, spread_cell
from frwo.report.text import spreadsheet_text
from frwo.studies.performative.series import Problem, Series

_SHOWN_ROWS, _SHOWN_COLUMNS = 4, 8


def spread_column(name: str, values: Iterable[Sequence[float]], digits: int = 3) -> Column:
    return Column(name, [spread_cell(own, digits) for own in values], ("mean", "sd"))


def metric_columns(problem: Problem, metrics: dict[str, str]) -> list[Column]:
    """The verdict, then those of the metrics that some run has."""
    values = {
        heading: [s.values(name) for s in problem.series] for heading, name in metrics.items()
    }
    return [
        Column("Verdict", [Cell(series.verdict) for series in problem.series], ()),
        *(spread_column(heading, own) for heading, own in values.items() if any(own)),
    ]


@dataclass(frozen=True)
class ShiftedRows(Table):
    """The page shows its corner, and the CSV holds it all."""

    whole: pd.DataFrame = field(default_factory=pd.DataFrame)

    def to_csv(self) -> str:
        safe = self.whole.rename(columns=spreadsheet_text)
        for name in safe.select_dtypes(exclude="number"):
            safe[name] = safe[name].map(spreadsheet_text)
        return safe.to_csv(index_label=self.corner, lineterminator="\r\n")


def shifted_rows(problem: Problem) -> list[Table]:
    """One table for the problem, with the rows of each series under one another."""
    parts = {
        s.name: _rows(s, problem.is_table) for s in problem.series if "shifted_rows" in s.first
    }
    if not parts:
        return []
    heading = "model" if problem.is_table else "optimizer"
    whole = pd.concat(parts, names=[heading]).reset_index(level=0)
    name, first = next(iter(parts.items()))
    corner = first.iloc[:_SHOWN_ROWS, :_SHOWN_COLUMNS]
    before = "as they were" if "DATASET" in problem.first else "under parameters of zero"
    return [
        ShiftedRows(
            f"shifted_rows_{problem.name}",
            f"{problem.name}: rows before and after the shift",
            f"Rows of the first trial, {before} and after the last deployment, in their own units. "
            f"This is the start of {name}. The CSV has {len(whole):,} rows, for every {heading}; "
            "EXPORT_ROWS sets how many.",
            "row",
            list(map(str, corner.index)),
            [
                Column(str(key), [_cell(value) for value in column])
                for key, column in corner.items()
            ],
            whole=whole,
        )
    ]


def _rows(series: Series, is_table: bool) -> pd.DataFrame:
    run = series.first
    rows = pd.DataFrame(run["shifted_rows"], run["shifted_index"], run["shifted_columns"])
    if is_table:
        rows["group"] = run["group_names"][rows["group"].astype(int)]
        rows["label"] = rows["label"].astype(int)
    if "file_rows" in run:
        rows["file_row"] = run["file_rows"]
        rows["file_label"] = run["label_words"][rows["label"]]
    return rows


def _cell(value: object) -> Cell:
    return number_cell(value) if isinstance(value, float) else Cell(str(value))
