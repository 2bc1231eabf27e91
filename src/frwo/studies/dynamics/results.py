"""Finished runs, gathered by family and by point, with their means and their summary."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple

import numpy as np

from frwo.core.intervals import Interval, mean_interval
from frwo.pipeline.jobs import Run
from frwo.pipeline.study import Summary
from frwo.report.tables import Cell, Column, figure_text
from frwo.studies.dynamics.declarations import GLOSSARIES, StudyMeasure, describe
from frwo.studies.trials import UNBOUNDED, Comparison, Trials, split_by

_MAX_HEADLINES, _MAX_NAMED = 4, 8
_ROUNDING = 1e-9
# What makes a trial's figures mean something else than they seem to.
_CAUTIONS: dict[str, Callable[[Run], bool]] = {
    "never fitted a rule, so their figures are those of the burn-in. Raise N_STEPS, or shorten "
    "the burn-in.": lambda run: run.get("untrained", False),
    "have no gaps on day one only because the rule gives every applicant the same chance, such "
    "as none.": lambda run: run.get("promised_blind", False),
    "ended early. Their figures cover the steps that ran, and later points of a curve leave them "
    "out.": lambda run: run["steps_run"] < run["N_STEPS"],
}


class PointTrials(Trials):
    """The trials of one case at one point of the grid."""

    @property
    def case(self) -> str:
        """The case's name, which is empty if the config has no cases."""
        return str(self.first["CASE"])

    @property
    def grid_label(self) -> str:
        """The grid's values, as text."""
        return self.label(case=False)

    def range(self, column: str) -> tuple[float, float]:
        """Return the least and the greatest value that a column can take.

        A user's MEASURES may give a built-in name another scale, so a trial outside the declared
        range lifts it.
        """
        measure = describe(self.first["family"], column)
        least, most = self.first.get("ranges", {}).get(measure.name, measure.bounds)
        values = np.asarray(self.values(column), dtype=float)
        is_outside = (values < least - _ROUNDING) | (values > most + _ROUNDING)
        return UNBOUNDED if is_outside.any() else (least, most)

    def by_trial(self, column: str) -> dict[int, float]:
        """Return a column's values under the numbers of their trials."""
        trials = [run["TRIAL"] for run in self.runs if column in run]
        return dict(zip(trials, self.values(column), strict=True))

    def minus(self, other: "PointTrials", column: str, comparisons: int = 1) -> Interval | None:
        """Estimate the difference from another point, pairing the trials that share their seeds."""
        ours, theirs = self.by_trial(column), other.by_trial(column)
        if not (gaps := [ours[trial] - theirs[trial] for trial in ours if trial in theirs]):
            return None
        (least, most), (other_least, other_most) = self.range(column), other.range(column)
        return mean_interval(gaps, comparisons).within(least - other_most, most - other_least)


class FamilyTrials(Comparison[PointTrials]):
    """Points whose environments are of one family, after which it is named."""

    @property
    def has_cases(self) -> bool:
        """Whether there are several cases to compare. If not, the grid's points are compared."""
        return len({row.case for row in self.rows}) > 1

    @property
    def measures(self) -> list[StudyMeasure]:
        """Everything that any trial stored, in the order in which it was computed."""
        listings = dict.fromkeys(run["measures"] for row in self.rows for run in row.runs)
        columns = dict.fromkeys(column for listing in listings for column in listing.split("\n"))
        return [describe(self.name, column) for column in columns]

    @property
    def headlines(self) -> list[StudyMeasure]:
        """The measures to lead with. For a user's environment they are its first few numbers."""
        numbers = [measure for measure in self.measures if not measure.is_curve]
        if self.name not in GLOSSARIES:
            return numbers[:_MAX_HEADLINES]
        return [measure for measure in numbers if measure.is_headline and not measure.part]

    def only(self, rows: Iterable[PointTrials]) -> "FamilyTrials":
        """Narrow it to some of its rows."""
        return FamilyTrials(self.name, self.row_kind, list(rows))

    def means(self, measure: StudyMeasure) -> Column:
        """Make the column of each row's mean with its interval."""
        intervals = [row.interval(measure.column) for row in self.rows]
        return interval_column(measure.heading, intervals, measure.is_change)


def arrange(runs: Sequence[Run]) -> list[FamilyTrials]:
    """Gather the runs that did not fail by family and by point, in the config's order."""
    families: dict[str, list[PointTrials]] = {}
    for own in split_by(runs, "family", "CASE", "VARIED"):
        name = Trials("", own).label() or own[0]["ALGORITHM"]
        families.setdefault(own[0]["family"], []).append(PointTrials(name, own))
    return [FamilyTrials(family, "Case", rows) for family, rows in families.items()]


def summarise(runs: Sequence[Run]) -> list[Summary]:
    """Make a table of the headline measures for each family of environments."""
    summaries = []
    for family in arrange(runs):
        title = (
            f"What became of the {family.name} simulation. "
            "Each figure is the mean over trials ± half its 95% interval."
        )
        columns = list(map(family.means, family.headlines))
        summaries.append(family.summary(title, columns, cautions(family.rows)))
    return summaries


def cautions(rows: Sequence[Trials]) -> list[str]:
    """Write a sentence for each caution that applies, naming the rows that it applies to."""
    sentences = []
    for words, applies in _CAUTIONS.items():
        if affected := [row for row in rows if any(map(applies, row.runs))]:
            names = "; ".join(row.name for row in affected[:_MAX_NAMED])
            if len(affected) > _MAX_NAMED:
                names += f" and {len(affected) - _MAX_NAMED} more"
            flags = [bool(applies(run)) for row in affected for run in row.runs]
            sentences.append(f"{names}: {sum(flags)} of {len(flags)} trials {words}")
    return sentences


def interval_column(heading: str, intervals: Sequence[Interval | None], signed: bool) -> Column:
    """Make a column of intervals. If `signed`, those that leave out 0 are bold."""
    digits, cells = _digits_for(intervals), []
    for interval in intervals:
        values = tuple(None if math.isnan(v) else v for v in astuple(interval)) if interval else ()
        is_bold = signed and interval is not None and interval.excludes_zero
        cells.append(Cell(plus_minus(interval, digits, signed), values, bold=is_bold))
    return Column(heading, cells, ("mean", "low", "high"))


def _digits_for(intervals: Iterable[Interval | None]) -> int:
    """Choose enough decimal places for three figures of the largest estimate, and at most three."""
    sizes = [abs(i.estimate) for i in intervals if i and math.isfinite(i.estimate)]
    largest = max(sizes, default=0)
    return min(3, max(0, 2 - math.floor(math.log10(largest)))) if largest else 3


def plus_minus(interval: Interval | None, digits: int | None = None, signed: bool = False) -> str:
    """Write "0.40 ± 0.05", or "0.02 [0.00, 0.07]" where the measure's range cut the interval.

    Trials that all agree give "0.40 ± 0", and those that nearly do "0.40 ± <0.01".
    """
    if interval is None or math.isnan(interval.estimate):
        return "" if interval is None else "undefined"
    digits = _digits_for([interval]) if digits is None else digits
    mean, low, high = (figure_text(value, digits, signed, ",") for value in astuple(interval))
    below, above = interval.estimate - interval.low, interval.high - interval.estimate
    if math.isnan(above):
        return mean
    if not math.isclose(below, above, rel_tol=1e-6, abs_tol=_ROUNDING):
        return f"{mean} [{low}, {high}]"
    if round(above, digits):
        return f"{mean} ± {above:,.{digits}f}"
    return f"{mean} ± <{10**-digits:.{digits}f}" if above > _ROUNDING else f"{mean} ± 0"
