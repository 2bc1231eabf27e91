"""What each audited lender's rule promises on day one, beside what it does to credit."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from frwo.report.charts import BLACK, GREY, Chart, SeriesStyle, line_style, titled_panels
from frwo.report.tables import Table
from frwo.report.text import wrapped
from frwo.studies.dynamics.declarations import StudyMeasure, describe
from frwo.studies.dynamics.report.outcomes import MEANS
from frwo.studies.dynamics.results import FamilyTrials, PointTrials, plus_minus

_DAY_ONE = [
    describe("lending", f"promised_{name}") for name in ("approval", "approval_gap", "recall_gap")
]
_DAY_ONE_AND_LAST = (
    *("promised_approval_gap", "last_approval_gap", "promised_recall_gap", "last_recall_gap"),
    "pooled_recall_gap",
)


def items(audited: FamilyTrials) -> Iterator[Table | Chart]:
    """Set each lender's audit on day one beside its effect on credit, and beside its last audit."""
    yield Chart(
        "promise_and_effect",
        "The promise on day one, and the effect on credit",
        "On the left, nearer 0 is fairer. On the right, above 0 is a gain in credit. Points are "
        "means over trials, and bars their 95% intervals.",
        partial(_draw, audited),
    )
    yield audited.table(
        "promise_and_effect",
        "What each rule promises on day one, and what it does to credit",
        f"{MEANS} Changes are in mean score, from day one to the end. A change is bold if its "
        "interval does not include 0.",
        [audited.means(measure) for measure in (*_DAY_ONE, *_credit_changes(audited))],
    )
    yield audited.table(
        "promise_kept",
        "The same audit on day one and on the last day",
        f"{MEANS} The pooled gap combines the exact audits from the whole run, so it is free of "
        "sampling noise.",
        [audited.means(describe("lending", column)) for column in _DAY_ONE_AND_LAST],
    )


def sentence(audited: FamilyTrials, row: PointTrials) -> str:
    """Say what one lender promises, and what becomes of credit."""
    share, approval, recall = (plus_minus(row.interval(measure.column)) for measure in _DAY_ONE)
    changes = "; ".join(
        f"{f'the credit of {measure.part}' if measure.part else 'the credit gap'} changes by "
        f"{plus_minus(row.interval(measure.column), signed=True)}"
        for measure in _credit_changes(audited.only([row]))
    )
    return (
        f"On day one it approves a share of {share} of the applicants, with an approval gap of "
        f"{approval} and a recall gap of {recall}. From then to the end, {changes}."
    )


def _credit_changes(audited: FamilyTrials) -> list[StudyMeasure]:
    """List each group's change in credit, and then the change in the gap."""
    return sorted((m for m in audited.measures if m.is_change), key=lambda m: not m.part)


def _draw(audited: FamilyTrials) -> Figure:
    gaps = {_DAY_ONE[1]: SeriesStyle(GREY, "s"), _DAY_ONE[2]: SeriesStyle(BLACK, "D", hollow=True)}
    groups = [measure for measure in _credit_changes(audited) if measure.part]
    changes = {measure: SeriesStyle(line_style(n).colour, "o") for n, measure in enumerate(groups)}
    legend = {measure.heading: style for measure, style in (gaps | changes).items()}
    rows, titles = np.arange(len(audited.rows)), ("Gaps on day one", "Change in mean score since")
    figure, grid = titled_panels(titles, "", legend, 0.5 + 0.3 * len(rows), sharey=True)
    for axes, series in zip(grid, (gaps, changes), strict=True):
        axes.axvline(0, color=GREY, linewidth=0.6)
        for shift, measure in zip(np.linspace(-0.15, 0.15, len(series)), series, strict=True):
            mean, low, high = np.transpose([row.band(measure.column) for row in audited.rows])
            errors = np.maximum([mean - low, high - mean], 0)
            style = series[measure].style(markersize=4, elinewidth=0.8)
            axes.errorbar(mean, rows + shift, xerr=errors, **style)
    grid[0].set_yticks(rows, ["\n".join(wrapped(row.name, 30)) for row in audited.rows])
    grid[0].set_ylim(len(rows) - 0.5, -0.5)
    return figure
