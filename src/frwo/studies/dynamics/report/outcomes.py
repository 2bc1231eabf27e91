"""The tables and figures of one family of environments."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from frwo.core.grouping import grouped
from frwo.report.charts import Chart, SeriesStyle, line_style, titled_panels
from frwo.report.tables import Table
from frwo.studies.dynamics.declarations import StudyMeasure
from frwo.studies.dynamics.measures import CURVE_STEPS
from frwo.studies.dynamics.results import FamilyTrials, PointTrials, interval_column
from frwo.studies.trends import Measurement, trends

_MAX_COLUMNS, _MAX_PANELS, _MAX_LINES, _MAX_POINTS = 6, 9, 14, 3
# These choose the lines of an ablation, and never its x axis.
_METHOD_KEYS = ("AGENT", "CLASSIFIER")
_BANDS = "Lines are means over trials, and bands their 95% intervals."
_CUT = "If an interval is cut short by the end of its measure's range, it is shown as [low, high]."
MEANS = f"Each entry is the mean over trials, ± half its 95% interval. {_CUT}"


def mean_tables(family: FamilyTrials) -> Iterator[Table]:
    """Yield a table of the whole population's measures, then the groups', a few to a table."""
    numbers = [m for m in family.measures if not (m.is_curve or m.is_audit)]
    if overall := [family.means(measure) for measure in numbers if not measure.part]:
        yield family.table(f"{family.name}_outcomes", f"Outcomes ({family.name})", MEANS, overall)
    batches: list[list[StudyMeasure]] = []
    for parts in grouped((m for m in numbers if m.part), lambda measure: measure.name):
        if batches and len(batches[-1]) + len(parts) < _MAX_COLUMNS:
            batches[-1] += parts
        else:
            batches.append(parts)
    for batch in batches:
        titles = {measure.name: measure.overall.title for measure in batch}
        title = " and ".join(titles.values()).capitalize() + ", in detail"
        columns = list(map(family.means, batch))
        yield family.table("_".join([family.name, *titles]), title, MEANS, columns)


def difference_tables(family: FamilyTrials) -> Iterator[Table]:
    """Compare each case with the first at its grid point. With one case, compare the points."""
    first, has_cases = family.rows[0], family.has_cases
    bases = {row.grid_label: row for row in family.rows if row.case == first.case}
    pairs = [(row, bases.get(row.grid_label) if has_cases else first) for row in family.rows]
    if base_of := {row: base for row, base in pairs if base and base is not row}:
        yield family.only(base_of).table(
            f"{family.name}_differences",
            f"Difference from {first.case if has_cases else first.name}",
            "Each entry is the mean difference between trials with the same seeds, ± half its 95% "
            f"interval. {_CUT} An entry is bold if its interval does not include 0. There is no "
            "allowance for making many comparisons.",
            [
                interval_column(m.heading, [r.minus(base_of[r], m.column) for r in base_of], True)
                for m in family.headlines
            ],
        )


def ablation_charts(family: FamilyTrials, place: str) -> Iterator[Chart | Table]:
    """Plot and tabulate the headline measures against each setting of the grid.

    `place` tells the family's figures from those of others.
    """
    headlines = family.headlines
    measurements = [
        Measurement(
            row.first["CLASSIFIER"] or row.first["AGENT"],
            {key: value for key, value in row.varied.items() if key not in _METHOD_KEYS},
            {measure.heading: row.interval(measure.column) for measure in headlines},
            len(row.runs),
            row.case,
            place,
        )
        for row in family.rows
    ]
    return trends(measurements, "Agent")


def curve_charts(family: FamilyTrials) -> Iterator[Chart]:
    """Chart each case's curves, at each point of a small grid or the ends of a large one."""
    has_cases = family.has_cases
    line_names = {row: row.case if has_cases else row.name for row in family.rows}
    drawn = [*dict.fromkeys(line_names.values())][:_MAX_LINES]
    styles = {name: line_style(number) for number, name in enumerate(drawn)}
    points = grouped(family.rows, lambda row: has_cases and row.grid_label)
    for rows in points if len(points) <= _MAX_POINTS else (points[0], points[-1]):
        point = rows[0].grid_label if has_cases else ""
        lines = {line_names[row]: row for row in rows if line_names[row] in styles}
        curves = [measure for measure in family.only(lines.values()).measures if measure.is_curve]
        # One chart holds the whole population's curves, and one more each measure's parts.
        curves.sort(key=lambda curve: bool(curve.part))
        for members in grouped(curves, lambda curve: curve.part and curve.name):
            whole, are_parts = members[0].overall, members[0].part
            stem, title = (whole.column, whole.heading) if are_parts else ("curves", "Over time")
            caption = _BANDS + _left_out("cases", len(rows), len(lines))
            yield Chart(
                "_".join(filter(None, [family.name, stem, point])),
                f"{title} ({point})" if point else title,
                caption + _left_out("panels", len(members), _MAX_PANELS),
                partial(_draw_curves, lines, styles, members[:_MAX_PANELS]),
            )


def _left_out(what: str, count: int, drawn: int) -> str:
    return f" Only the first {drawn} of {count} {what} are drawn." if count > drawn else ""


def _draw_curves(
    lines: Mapping[str, PointTrials],
    styles: Mapping[str, SeriesStyle],
    curves: Sequence[StudyMeasure],
) -> Figure:
    titles = [curve.part.capitalize() or curve.heading for curve in curves]
    legend = {name: styles[name] for name in lines}
    figure, grid = titled_panels(titles, "Step", legend, 1.7, sharey=bool(curves[0].part))
    for axes, curve in zip(grid, curves, strict=True):
        for name, row in lines.items():
            if row.values(curve.column):
                mean, low, high = row.band(curve.column)
                if curve.has_noisy_start:
                    mean[0] = low[0] = high[0] = np.nan
                styles[name].plot(axes, row.first[CURVE_STEPS], mean, (low, high))
        axes.set_xlim(0, max(row.first["N_STEPS"] for row in lines.values()))
    return figure
