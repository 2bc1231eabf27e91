"""Ablations: how each method's results change with one setting, while the others are held fixed.

A study turns its runs into a `Measurement` for each method at each point of the grid. From those,
`trends` makes a figure and a table for each setting, and for each combination of the others.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from frwo.core.checks import is_number
from frwo.core.grouping import grouped
from frwo.core.intervals import Interval
from frwo.pipeline.config.grid import pairs_text, value_text
from frwo.report.charts import Chart, SeriesStyle, line_style, titled_panels
from frwo.report.tables import Cell, Column, Table, figure_text, number_cell, text_column
from frwo.report.text import wrapped
from frwo.studies.setting_axis import SettingAxis

OVER_TRIALS = "Each is a mean over trials, with its 95% interval."
# For each setting. Drawing is slow, so any further combinations of the others get only a table.
MAX_FIGURES = 24
_UNKNOWN = Interval(math.nan, math.nan, math.nan)
# How many characters of tick labels fit across a figure, and of a title across its narrowest panel.
_CHARACTERS, _PANEL_CHARACTERS = 78, 27
# How far apart, in points, the first and the last line are moved, so that their bars all show.
_DODGE = 7


@dataclass(frozen=True)
class Measurement:
    """The results of one method at one point of the grid.

    Attributes
    ----------
    method : str
        The name of its line.
    varied : mapping
        The value here of each setting that varies.
    results : mapping
        Each mean with its interval, under its panel's title. One that is lacking is None.
    n_runs : int
        How many runs those come from.
    case : str
        The config's case. Each case has its own figures, unless no case has more than one method.
        Then the cases are the lines.
    place : str
        Whatever else two measurements must share to be in one figure, such as their dataset.
    """

    method: str
    varied: Mapping[str, Any]
    results: Mapping[str, Interval | None]
    n_runs: int
    case: str = ""
    place: str = ""


def trends(
    measurements: Sequence[Measurement],
    method_kind: str,
    styles: Mapping[str, SeriesStyle] | None = None,
    intervals: str = OVER_TRIALS,
    keys: Iterable[str] | None = None,
) -> Iterator[Chart | Table]:
    """Plot and tabulate the results against each setting that has several values.

    Parameters
    ----------
    measurements : sequence of Measurement
        In the order of the config. If one method has several at one point, the first is used.
    method_kind : str
        What the study calls a method, such as "Technique".
    styles : mapping, optional
        The colour and marker of each method. By default, they go by the methods' order.
    intervals : str
        The sentences of a caption that say what the means and their intervals are.
    keys : iterable of str, optional
        The settings to put on the x axis. By default, all that vary.

    Yields
    ------
    Chart or Table
        Each figure, and then the table of its numbers.

    Examples
    --------
    >>> found = [
    ...     Measurement("Tree", {"DEPTH": depth}, {"Error": Interval(error, 0.1, 0.4)}, n_runs=3)
    ...     for depth, error in [(1, 0.3), (2, 0.2)]
    ... ]
    >>> chart, table = trends(found, "Technique")
    >>> [cell.text for cell in table.columns[-1].cells]
    ['0.300 [0.100, 0.400]', '0.200 [0.100, 0.400]']
    """
    by_case = grouped(measurements, lambda each: each.case)
    if len(by_case) > 1 and all(len({each.method for each in own}) == 1 for own in by_case):
        measurements = [replace(each, method=each.case, case="") for each in measurements]
        method_kind = "Case"
    methods = dict.fromkeys(each.method for each in measurements)
    in_order = {name: line_style(number, marker=True) for number, name in enumerate(methods)}
    styles = {name: (styles or {}).get(name, style) for name, style in in_order.items()}
    if keys is None:
        keys = dict.fromkeys(key for each in measurements for key in each.varied)
    for key in keys:
        along = (each for each in measurements if key in each.varied)
        found = [_Trend(key, alike) for alike in grouped(along, partial(_held, key=key))]
        found = [trend for trend in found if len(trend.values) > 1 and trend.headings]
        caption = intervals
        if len(found) > MAX_FIGURES:
            caption += f" Of the {len(found)} tables of {key}, the first {MAX_FIGURES} are drawn."
        for number, trend in enumerate(found):
            if number < MAX_FIGURES:
                yield trend.chart(styles, caption)
            yield trend.table(method_kind, caption)


def _held(measurement: Measurement, key: str) -> str:
    """Name all that is held fixed while `key` varies."""
    rest = pairs_text(measurement.varied, without=key)
    return ", ".join(filter(None, [measurement.place, measurement.case, rest]))


@dataclass
class _Trend:
    """The measurements that differ only in their method, and in the setting `key`."""

    key: str
    measurements: Sequence[Measurement]
    # Each method's measurements, and the setting's values, under the text of each value.
    lines: dict[str, dict[str, Measurement]] = field(default_factory=dict, init=False)
    values: dict[str, Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        for each in self.measurements:
            text = value_text(each.varied[self.key])
            self.values.setdefault(text, each.varied[self.key])
            self.lines.setdefault(each.method, {}).setdefault(text, each)

    @cached_property
    def axis(self) -> SettingAxis:
        return SettingAxis(list(self.values.values()))

    @cached_property
    def headings(self) -> list[str]:
        """The results that some measurement has."""
        pairs = (pair for each in self.measurements for pair in each.results.items())
        return list(dict.fromkeys(heading for heading, interval in pairs if interval))

    @cached_property
    def unchanged(self) -> list[str]:
        """The methods that have exactly the same results at every value."""
        # As text, since NaN does not equal itself.
        return [
            method
            for method, line in self.lines.items()
            if len(line) == len(self.values) and len({repr(m.results) for m in line.values()}) == 1
        ]

    def _name_and_title(self) -> tuple[str, str]:
        held, title = _held(self.measurements[0], self.key), f"Results by {self.key}"
        return f"ablation-{self.key}-{held}".rstrip("-"), f"{title}: {held}" if held else title

    def chart(self, styles: Mapping[str, SeriesStyle], intervals: str) -> Chart:
        caption = [intervals]
        if self.axis.is_logarithmic:
            caption.append("The x axis is logarithmic.")
        if self.unchanged:
            caption.append("A dotted line has exactly the same results at every value.")
        own = {
            name: replace(styles[name], line=":" if name in self.unchanged else "-")
            for name in self.lines
        }
        return Chart(*self._name_and_title(), " ".join(caption), lambda: self._draw(own))

    def _draw(self, styles: Mapping[str, SeriesStyle]) -> Figure:
        legend = {
            f"{name} (no change)" if name in self.unchanged else name: style
            for name, style in styles.items()
        }
        titles = ["\n".join(wrapped(heading, _PANEL_CHARACTERS)) for heading in self.headings]
        figure, grid = titled_panels(titles, _axis_label(self.key), legend, 1.9)
        across = len({axes.get_position().x0 for axes in grid})
        shifts = (np.arange(len(styles)) - (len(styles) - 1) / 2) * _DODGE / max(len(styles), 4)
        for axes, heading in zip(grid, self.headings, strict=True):
            # In reverse, so that the first method is not hidden.
            for (name, style), shift in reversed(list(zip(styles.items(), shifts, strict=True))):
                self._draw_line(axes, self.lines[name], heading, style, shift)
            self.axis.apply(axes, _CHARACTERS // across)
        return figure

    def _draw_line(
        self,
        axes: Axes,
        line: Mapping[str, Measurement],
        heading: str,
        style: SeriesStyle,
        shift: float,
    ) -> None:
        """Draw one method's results, `shift` points to the right. A lacking one leaves a gap."""
        found = {text: each.results.get(heading) for text, each in line.items()}
        moved = ScaledTranslation(shift / 72, 0, axes.figure.dpi_scale_trans)
        apart = [[text] for text in self.axis.positions if text not in self.axis.joined]
        for texts in (self.axis.joined, *apart):
            mean, low, high = np.transpose([astuple(found.get(t) or _UNKNOWN) for t in texts])
            x, errors = [self.axis.positions[t] for t in texts], [mean - low, high - mean]
            look = style.style(markersize=3.5, elinewidth=0.6)
            drawn = axes.errorbar(x, mean, np.maximum(errors, 0), **look)
            axes.autoscale_view()
            for artist in drawn.get_children():
                artist.set_transform(axes.transData + moved)

    def table(self, method_kind: str, intervals: str) -> Table:
        rows = [
            (t, line[t]) for line in self.lines.values() for t in self.axis.positions if t in line
        ]
        setting = text_column(self.key, (text for text, _ in rows))
        if all(map(is_number, self.values.values())):
            setting = Column(self.key, [Cell(text, (self.values[text],)) for text, _ in rows])
        columns = [
            setting,
            Column("Runs", [number_cell(each.n_runs, 0) for _, each in rows]),
            *(_column(h, [each.results.get(h) for _, each in rows]) for h in self.headings),
        ]
        methods = [each.method for _, each in rows]
        return Table(*self._name_and_title(), intervals, method_kind, methods, columns)


def _axis_label(key: str) -> str:
    """Fit a key under a panel. The title has it whole, so "ENV_PARAMS." and the like are cut."""
    name = key.split(".", 1)[-1]
    # Capitals are wider than other letters.
    lines = wrapped(name.replace("_", "_ "), _PANEL_CHARACTERS - (4 if name.isupper() else 0))
    return "\n".join(lines).replace("_ ", "_")


def _column(heading: str, intervals: Sequence[Interval | None]) -> Column:
    are_large = any(abs(interval.estimate) >= 100 for interval in intervals if interval)
    cells = [
        _cell(interval, 1 if are_large else 3) if interval else Cell() for interval in intervals
    ]
    return Column(heading, cells, ("mean", "low", "high"))


def _cell(interval: Interval, digits: int) -> Cell:
    """Make a cell of a mean and its interval. One run gives no interval."""
    if math.isnan(interval.estimate):
        return number_cell(math.nan)
    mean, low, high = (figure_text(value, digits) for value in astuple(interval))
    if math.isnan(interval.low):
        return Cell(mean, (interval.estimate, None, None))
    return Cell(f"{mean} [{low}, {high}]", astuple(interval))
