"""Finished runs, arranged for a study's summary and its report.

Runs that differ only in their trial make a `Trials`, which is one row of a table or one line of a
figure. The rows that belong in one table make a `Comparison`.
"""

import json
import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from frwo.core.arrays import Floats
from frwo.core.errors import InputError, suggest
from frwo.core.grouping import grouped
from frwo.core.intervals import Interval, mean_and_half_width, mean_interval
from frwo.pipeline.config.grid import Point
from frwo.pipeline.jobs import Run
from frwo.pipeline.study import Summary
from frwo.report.tables import Column, Table, spread_column

UNBOUNDED = (-math.inf, math.inf)


class Metric(NamedTuple):
    """A column of the results, with its heading and its number of decimals in a table."""

    column: str
    heading: str
    digits: int = 3


@dataclass(frozen=True, eq=False)
class Trials:
    """The runs of one method at one point of the grid. A study adds to it in a subclass."""

    name: str
    runs: Sequence[Run]

    @property
    def first(self) -> Run:
        """The first run, from which to read the settings that all share."""
        return self.runs[0]

    @property
    def varied(self) -> dict[str, Any]:
        """The grid's values at this point."""
        return dict(self.first["VARIED"])

    def label(self, case: bool = True) -> str:
        """Name the point by the grid's values, and by its case unless `case` is false."""
        varied = self.varied
        # A prefix such as "ENV_PARAMS." is left out where it can be spared.
        short = {key.rpartition(".")[2]: value for key, value in varied.items()}
        named = short if len(short) == len(varied) else varied
        point = Point(self.first["CASE"] if case else "", named, {})
        return "" if point.is_default else point.name

    def values(self, column: str) -> list[Any]:
        """List a column's value in each trial that has it. The store's None is NaN here."""
        found = (run[column] for run in self.runs if column in run)
        return [math.nan if value is None else value for value in found]

    def mean(self, column: str) -> float:
        """Average a column over the trials."""
        return fmean(self.values(column))

    def range(self, column: str) -> tuple[float, float]:
        """Return the least and the greatest value that a column can take."""
        return UNBOUNDED

    def interval(self, column: str) -> Interval | None:
        """Return the mean over the trials with its 95% interval, or None if no trial has it."""
        values = self.values(column)
        return mean_interval(values).within(*self.range(column)) if values else None

    def band(self, column: str) -> tuple[Floats, Floats, Floats]:
        """Return the mean and the two ends of its interval, at each step for a curve."""
        mean, half_width = mean_and_half_width(self.values(column))
        low, high = np.clip([mean - half_width, mean + half_width], *self.range(column))
        return mean, low, high


Row = TypeVar("Row", bound=Trials)


@dataclass(frozen=True)
class Comparison(Generic[Row]):
    """The trials of several methods or points, which are shown side by side.

    `row_kind` is the heading over the rows' names, such as "Method".
    """

    name: str
    row_kind: str
    rows: Sequence[Row]

    @property
    def first(self) -> Run:
        """The first run of the first row."""
        return self.rows[0].first

    def spreads(self, metrics: Iterable[Metric]) -> list[Column]:
        """Make a column of means and standard deviations for each metric that some row has."""
        return [
            spread_column(heading, (row.values(column) for row in self.rows), digits)
            for column, heading, digits in metrics
            if any(row.values(column) for row in self.rows)
        ]

    def table(self, name: str, title: str, caption: str, columns: Sequence[Column]) -> Table:
        """Make a table that has these rows. `name` is the stem of its files."""
        return Table(name, title, caption, self.row_kind, [row.name for row in self.rows], columns)

    def summary(self, title: str, columns: Sequence[Column], notes: Sequence[str]) -> Summary:
        """Make such a table for the terminal, with `notes` under it."""
        rows = [[row.name, *(c.cells[i].text for c in columns)] for i, row in enumerate(self.rows)]
        return Summary(title, [self.row_kind, *(column.name for column in columns)], rows, notes)


def split_by(runs: Iterable[Run], *keys: str) -> list[list[Run]]:
    """Group the runs that did not fail by their values of some columns, in the config's order."""
    finished = (run for run in runs if run["converged"])
    return grouped(finished, lambda run: json.dumps([run.get(key) for key in keys], sort_keys=True))


def method_of(run: Run) -> str:
    """Name the technique, agent, model or optimizer of a run, in any study."""
    return str(next(filter(None, map(run.get, ("ALGORITHM", "MODEL", "OPTIMIZER", "SCENARIO")))))


def check_ran(algorithm: str | None, ran: Collection[str]) -> None:
    """Refuse to single out, in a report, a method that the session did not run."""
    if algorithm not in (None, *ran):
        raise InputError(f"This session has no runs of {algorithm!r}. {suggest(algorithm, ran)}")


def span_text(counts: Collection[int]) -> str:
    """Write "3 to 1,200" for several counts, or the one count that they all are."""
    return " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))


def count_trials(rows: Iterable[Trials]) -> str:
    """Say how many trials the rows have, as in "1 trial" and "3 to 5 trials"."""
    counts = {len(row.runs) for row in rows}
    return f"{span_text(counts)} {'trial' if counts == {1} else 'trials'}"
