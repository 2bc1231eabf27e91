"""The report's figures."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from frwo.report import charts
from frwo.report.charts import Chart, SeriesStyle, titled_panels
from frwo.report.tables import Table
from frwo.studies.counterfactual.catalog import GAP, METHODS
from frwo.studies.counterfactual.results import PointResults
from frwo.studies.trends import Measurement, trends
from frwo.studies.trials import Trials

_POINTS_PER_CHART = 6
_PALETTE = (
    SeriesStyle(charts.VERMILION, "o"),
    SeriesStyle(charts.PURPLE, "P"),
    SeriesStyle(charts.BLACK, "D", hollow=True),
    *map(SeriesStyle, (charts.BLUE, charts.GREEN, charts.GREY, charts.ORANGE, charts.SKY), "s^Xvh"),
)
# A method has the same style in every report, by its place in the catalog.
_STYLES = dict(zip(METHODS, itertools.cycle(_PALETTE)))


def _legend(points: Sequence[PointResults], line: str = "-") -> dict[str, SeriesStyle]:
    present = {row.name for point in points for row in point.rows}
    return {name: replace(style, line=line) for name, style in _STYLES.items() if name in present}


def trade_off_charts(points: Sequence[PointResults]) -> Iterator[Chart]:
    """Plot value against unfairness for the points of one workflow, with a panel for each."""
    for number, start in enumerate(range(0, len(points), _POINTS_PER_CHART), 1):
        yield Chart(
            f"value against unfairness {points[0].first['WORKFLOW']} {number}",
            "Value against unfairness",
            "Up and to the left is better. Large marks are means over trials, and faint ones "
            "single trials. Whiskers are one trial's 95% interval, on average.",
            partial(_draw_trade_offs, points[start : start + _POINTS_PER_CHART]),
        )


def _draw_trade_offs(points: Sequence[PointResults]) -> Figure:
    workflow, label = points[0].workflow, "Unfairness (share of decisions changed)"
    views = list(itertools.product(points, workflow.unfairness.items()))
    titles = [point.titled(judge) for point, (_, judge) in views]
    height = 3.0 if len(views) == 1 else 2.3
    figure, grid = titled_panels(titles, label, _legend(points, "none"), height, 2, sharex=True)
    for axes, (point, (unfairness, _)) in zip(grid, views, strict=True):
        for method in reversed(point.rows):
            _mark(axes, method, unfairness)
        axes.set(xlabel=label, ylabel=workflow.value_label)
        axes.tick_params(labelbottom=True)
    return figure


def _mark(axes: Axes, method: Trials, unfairness: str) -> None:
    style, x, y = _STYLES[method.name], method.mean(unfairness), method.mean("value")
    style.plot(axes, method.values(unfairness), method.values("value"), markersize=3, alpha=0.3)
    for column in (unfairness, "value"):
        if method.values(f"{column}_low"):
            ends = [method.mean(column + end) for end in ("_low", "_high")]
            whisker = ([x, x], ends) if column == "value" else (ends, [y, y])
            axes.plot(*whisker, color=style.colour, linewidth=0.8)
    style.plot(axes, x, y, markersize=6.5)


def ablation_charts(points: Sequence[PointResults]) -> Iterator[Chart | Table]:
    """Plot and tabulate the metrics of one workflow against each setting of the grid."""
    measurements = [
        Measurement(
            row.name,
            {key: value for key, value in row.varied.items() if key != "METHODS"},
            {metric.heading: row.interval(metric.column) for metric in point.workflow.metrics},
            len(row.runs),
            row.first["CASE"],
        )
        for point in points
        for row in point.rows
    ]
    return trends(measurements, "Method", _STYLES)


def gap_chart(point: PointResults) -> Chart:
    """Plot the gap between the levels' mean states at each step, before and after preprocessing."""

    def draw() -> Figure:
        styles = {"observed": SeriesStyle(charts.GREY, "o", line="--"), **_legend([point])}
        gaps = [point.rows[0].values("curve/gap_before")]
        gaps += [method.values("curve/gap_after") for method in point.rows]
        figure, (axes,) = titled_panels([""], "Step", styles, 2.2)
        for style, curves in zip(styles.values(), gaps, strict=True):
            axes.plot(np.mean(curves, axis=0), **style.style(markersize=4))
        axes.set(ylabel="Gap (standard deviations)", ylim=(0, None))
        return figure

    title = point.titled("The gap between levels, before and after preprocessing")
    return Chart(f"gap {point.name}", title, GAP, draw)


def convergence_charts(point: PointResults) -> Iterator[Chart]:
    """Plot the change in Q at each iteration, if any method trained an FQI agent."""
    curves = [(r.name, c) for r in point.rows for c in r.values("curve/q_change") if c.any()]

    def draw() -> Figure:
        styles = {method: SeriesStyle(_STYLES[method].colour, line="-") for method, _ in curves}
        figure, (axes,) = titled_panels([""], "Iteration", styles, 2.0)
        for method, changes in curves:
            styles[method].plot(axes, np.arange(len(changes)) + 2, changes)
        axes.set(ylabel="Relative change in Q", yscale="log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        return figure

    caption = "One line for each trial. An early spike is where cross-validation changed the model."
    if curves:
        yield Chart(f"convergence {point.name}", point.titled("Convergence of Q"), caption, draw)
