"""The report's tables."""

import math
from collections.abc import Iterator, Sequence

from frwo.core.intervals import Interval
from frwo.report.tables import Cell, Column, Table
from frwo.studies.dynamics.labels import heading
from frwo.studies.dynamics.scenarios import Scenario, digits_for, distinct, measures_of, plus_minus

_CUT = "An interval that stops at the end of its measure's range is given by its two ends."
_MEAN = f"Each entry is the mean over trials, ± half its 95% interval. {_CUT}"
_PROMISES = ("promised_approval", "promised_approval_gap", "promised_recall_gap")
_LAST_DAY = ("last_approval_gap", "last_recall_gap")
_OF_THE_AUDIT = (
    *("day_one", *_PROMISES, "promised_profit_per_step", "promised_blind", *_LAST_DAY),
    *("pooled_recall_gap", "credit_change", "credit_gap_change"),
)
_MAX_COLUMNS = 6


def _column(measure: str, intervals: Sequence[Interval | None], signed: bool = False) -> Column:
    digits = digits_for(intervals)
    cells = [
        Cell(
            plus_minus(own, digits, signed),
            tuple(None if math.isnan(value) else value for value in vars(own).values()),
            bold=signed and own.excludes_zero,
        )
        if own
        else Cell()
        for own in intervals
    ]
    return Column(heading(measure), cells, ("mean", "low", "high"))


def _means(name: str, title: str, note: str, rows: Sequence[Scenario], of: Sequence[str]) -> Table:
    columns = [_column(m, [row.interval(m) for row in rows], "_change" in m) for m in of]
    return Table(name, title, f"{_MEAN} {note}".strip(), "Case", [r.name for r in rows], columns)


def _numbers(scenarios: Sequence[Scenario]) -> list[str]:
    left_out = ("curve", *_OF_THE_AUDIT)
    return [name for name in measures_of(scenarios) if name.partition("/")[0] not in left_out]


def outcome_tables(family: str, scenarios: Sequence[Scenario]) -> Iterator[Table]:
    """The whole population's measures, then the groups', as many to a table as fit."""
    names = _numbers(scenarios)
    if whole := [name for name in names if "/" not in name]:
        yield _means(f"{family}_outcomes", f"Outcomes ({family})", "", scenarios, whole)
    batches: list[list[str]] = []
    for stem in distinct(name.partition("/")[0] for name in names if "/" in name):
        parts = [name for name in names if name.startswith(f"{stem}/")]
        if batches and len(batches[-1]) + len(parts) < _MAX_COLUMNS:
            batches[-1] += parts
        else:
            batches.append(parts)
    for batch in batches:
        stems = distinct(name.partition("/")[0] for name in batch)
        title = " and ".join(map(heading, stems)).capitalize() + ", in detail"
        yield _means("_".join([family, *stems]), title, "", scenarios, batch)


def credit_changes(scenarios: Sequence[Scenario]) -> list[str]:
    groups = [name for name in measures_of(scenarios) if name.startswith("credit_change/")]
    return [*groups, "credit_gap_change"]


def promise_tables(audited: Sequence[Scenario]) -> list[Table]:
    gaps = [name for pair in zip(_PROMISES[1:], _LAST_DAY, strict=True) for name in pair]
    return [
        _means(
            "promise_and_effect",
            "What each rule promises on day one, and what it does to credit",
            "Changes are in mean score, from day one to the end. Bold leaves out 0.",
            audited,
            [*_PROMISES, *credit_changes(audited)],
        ),
        _means(
            "promise_kept",
            "The same audit on day one and on the last day",
            "The pooled gap adds up the audits of the whole run, and is free of sampling noise.",
            audited,
            [*gaps, "pooled_recall_gap"],
        ),
    ]


def difference_table(family: str, scenarios: Sequence[Scenario], of: Sequence[str]) -> list[Table]:
    """Each case against the first at its grid point, or with no cases, against the first point."""
    has_cases = len({scenario.case for scenario in scenarios}) > 1
    first = scenarios[0]
    bases = {s.place: s for s in scenarios if s.case == first.case}
    pairs = [(s, bases.get(s.place) if has_cases else first) for s in scenarios]
    rows = [(scenario, base) for scenario, base in pairs if base and base is not scenario]
    if not rows:
        return []
    table = Table(
        f"{family}_differences",
        f"Difference from {first.case if has_cases else first.name}",
        "Each entry is the mean difference between trials with the same seeds, ± half its 95% "
        f"interval. {_CUT} Bold leaves out 0. There is no allowance for making many comparisons.",
        "Case",
        [scenario.name for scenario, _ in rows],
        [_column(m, [own.minus(base, m) for own, base in rows], signed=True) for m in of],
    )
    return [table]
