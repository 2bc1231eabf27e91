"""One style for every figure, and the panels and plots that studies build theirs from."""

import base64
import io
import math
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, ClassVar

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from frwo.core.arrays import Floats
from frwo.report.fonts import font_families
from frwo.report.tables import figure_text
from frwo.report.templating import render
from frwo.report.text import wrapped

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
VERMILION, BLUE, GREEN, PURPLE = "#D55E00", "#0072B2", "#009E73", "#CC79A7"
ORANGE, SKY, BLACK, GREY = "#E69F00", "#56B4E9", "#222222", "#999999"
COLOURS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, BLACK)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">", "h", "p", "d", "*")

# The width of a paper's text, in inches. Type is 8 points at that size.
WIDTH = 6.0
_DPI = 170
_LEGEND_LINE = 0.165
_UNDATED: Any = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "figure.titlesize": 9,
    "figure.labelsize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.1,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "frwo",
    # A name with dollar signs is not a formula.
    "text.parse_math": False,
    "text.usetex": False,
}


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE | {"font.family": font_families()}):
        yield


@dataclass(frozen=True)
class SeriesStyle:
    """How one series of a plot is drawn, in matplotlib's codes. By default it has no line."""

    colour: str
    marker: str = ""
    hollow: bool = False
    line: str = "none"

    def style(self, **changes: Any) -> dict[str, Any]:
        """Give the keywords for matplotlib's `plot`, with any changes."""
        return {
            "color": self.colour,
            "marker": self.marker,
            "markerfacecolor": "none" if self.hollow else self.colour,
            "markersize": 5,
            "linestyle": self.line,
            **changes,
        }

    def plot(self, axes: Axes, x: Any, y: Any, band: Any = None, **changes: Any) -> None:
        """Draw the series. `band` is the lower and the upper edge of a shaded area around it."""
        axes.plot(x, y, **self.style(**changes))
        if band is not None:
            axes.fill_between(x, *band, color=self.colour, alpha=0.15, linewidth=0)


def line_style(number: int, marker: bool = False) -> SeriesStyle:
    """Choose a colour and a dash for the series of this number, and a marker if asked."""
    dash = ("-", "--", ":")[number // len(COLOURS) % 3]
    shape = MARKERS[number % len(MARKERS)] if marker else ""
    return SeriesStyle(COLOURS[number % len(COLOURS)], shape, line=dash)


@dataclass(frozen=True)
class Chart:
    """A figure with its words. A notebook shows it as the page does.

    `name` is the stem of its files, and `how_to_read` is its caption on the page. `draw` returns
    the matplotlib figure, and is called when that is first needed. `footnote` is printed inside the
    figure, so that it stays with it outside the page. `rendered` keeps the bytes of each format
    that has been asked for.
    """

    name: str
    title: str
    how_to_read: str
    draw: Callable[[], Figure]
    footnote: str = ""
    rendered: dict[str, bytes] = field(default_factory=dict, init=False, repr=False, compare=False)
    # The format in which a page holds it.
    page_format: ClassVar[str] = "png"

    @_styled()
    def laid_out(self) -> Figure:
        """Draw the figure with its title and footnote, and fix its layout for every format."""
        figure, note = self.draw(), wrapped(self.footnote, 120)
        figure.suptitle("\n".join(wrapped(self.title, 80)))
        strip = 0.11 * len(note) + 0.05
        figure.set_figheight(figure.get_figheight() + strip)
        share = strip / figure.get_figheight()
        above = (0, share, 1, 1 - share)
        figure.text(0.5, share / 2, "\n".join(note), ha="center", va="center", size=6, color="#555")
        ConstrainedLayoutEngine(rect=above).execute(figure)
        figure.set_layout_engine(None)
        # Only now: the layout leaves no room for a legend that has an anchor.
        for legend in figure.legends:
            legend.set_bbox_to_anchor(above)
        return figure

    def render(self, formats: Iterable[str]) -> dict[str, bytes]:
        """Give the figure's bytes in each of these formats, which are "png", "pdf" or "svg"."""
        formats = list(formats)
        if missing := [each for each in dict.fromkeys(formats) if each not in self.rendered]:
            with _styled(), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph .* missing")
                figure = self.laid_out()
                for each in missing:
                    buffer = io.BytesIO()
                    figure.savefig(buffer, format=each, metadata=_UNDATED.get(each))
                    self.rendered[each] = buffer.getvalue()
        return {each: self.rendered[each] for each in formats}

    @property
    def data_uri(self) -> str:
        """The PNG, in a form that a page can hold."""
        return "data:image/png;base64," + base64.b64encode(self.render(["png"])["png"]).decode()

    def _repr_html_(self) -> str:
        return render("chart.html", chart=self)


class VectorChart(Chart):
    """A chart that a page holds as SVG, whose words a browser can then set in any script."""

    page_format = "svg"

    @property
    def data_uri(self) -> str:
        """The SVG, in a form that a page can hold."""
        # XML has no place for control characters.
        svg = re.sub(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]", b" ", self.render(["svg"])["svg"])
        return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def panels(
    count: int,
    height: float,
    legend: Mapping[str, SeriesStyle] | None = None,
    columns: int = 2,
    **sharing: Any,
) -> tuple[Figure, list[Axes]]:
    """Make a figure with `count` panels, each `height` inches tall, over a legend.

    `legend` has each series' style under its label.
    `sharing` goes to matplotlib's `subplots`. The panels are returned in reading order.
    """
    columns, legend = min(columns, count), legend or {}
    labels = ["\n".join(wrapped(label, 90)) for label in legend]
    longest = max(map(len, labels), default=0)
    across = 1 if longest > 48 else 2 if longest > 20 else min(len(labels), 4) or 1
    rows, lines = math.ceil(count / columns), math.ceil(len(labels) / across)
    size = WIDTH, rows * height + 0.45 + lines * _LEGEND_LINE
    figure = Figure(figsize=size, dpi=_DPI, layout="constrained")
    FigureCanvasAgg(figure)
    grid = figure.subplots(rows, columns, squeeze=False, **sharing).ravel().tolist()
    for unused in grid[count:]:
        unused.remove()
    if legend:
        handles = [Line2D([], [], **style.style()) for style in legend.values()]
        figure.legend(
            handles, labels, loc="outside lower center", ncols=across, fontsize=7.5, columnspacing=1
        )
    return figure, grid[:count]


def titled_panels(
    titles: Sequence[str],
    x: str,
    legend: Mapping[str, SeriesStyle],
    height: float,
    columns: int = 3,
    **sharing: Any,
) -> tuple[Figure, list[Axes]]:
    """Make `panels` with a title each, and with the label `x` under the lowest ones."""
    columns = 2 if len(titles) in (1, 2, 4) else columns
    figure, grid = panels(len(titles), height, legend, columns, **sharing)
    for axes, title in zip(grid, titles, strict=True):
        panel_title(axes, title, 42 if columns == 2 else 32)
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 2.5, 5, 10]))
    for axes in grid[-columns:]:
        axes.set_xlabel(x)
    return figure, grid


def panel_title(axes: Axes, text: str, width: int = 42) -> None:
    """Give a panel a title, wrapped at `width` characters."""
    # A fixed height spares matplotlib a slow search for it.
    axes.set_title("\n".join(wrapped(text, width)), y=1)


def log_scale(axes: Axes, which: str, values: Sequence[float]) -> None:
    """Use a log scale, with plain labels, if the values are positive and far apart."""
    low, high = min(values, default=0), max(values, default=0)
    if low > 0 and high > 8 * low:
        getattr(axes, f"set_{which}scale")("log")
        axis = getattr(axes, f"{which}axis")
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 60 * low else (1,), numticks=4))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_locator(NullLocator())


def heat_map(values: Floats, rows: Sequence[str], columns: Sequence[str], digits: int) -> Figure:
    """Draw a table of values, blue above zero and orange below, with each one printed."""
    labels = ["\n".join(wrapped(row, 48)) for row in rows]
    lines = max(label.count("\n") for label in labels) + 1
    figure, (axes,) = panels(1, 0.55 + len(rows) * (0.07 + 0.13 * lines))
    known = np.abs(values[np.isfinite(values)])
    # A few extreme cells must not wash out the rest.
    limit = (known.size and float(np.quantile(known, 0.9))) or 1.0
    palette = matplotlib.colors.LinearSegmentedColormap.from_list("", [ORANGE, "white", SKY])
    axes.pcolormesh(values, cmap=palette, vmin=-limit, vmax=limit, edgecolors="white", linewidth=1)
    for (row, column), value in np.ndenumerate(values):
        text = "n/a" if np.isnan(value) else figure_text(float(value), digits, signed=True)
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", size=7, in_layout=False)
    slant: Any = {"rotation": 40, "ha": "left", "rotation_mode": "anchor"}
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns, **(slant if len(columns) > 5 else {}))
    axes.set_yticks(np.arange(len(rows)) + 0.5, labels, fontsize=7.5)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    return figure
