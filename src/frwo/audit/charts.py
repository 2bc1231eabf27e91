"""The audit's figure: error against each gap."""

from typing import Any

from matplotlib.figure import Figure

from frwo.audit.comparison import FOREST, MODEL, PAST, Comparison
from frwo.audit.fitting import Fit
from frwo.audit.frontier import frontier
from frwo.audit.words import measure_words
from frwo.data.cases import Cases
from frwo.measures import find_measure
from frwo.report import charts
from frwo.report.charts import Chart, Look, panels

_LINE = Look(charts.GREY, line="-")
_LOOKS = {
    PAST: Look(charts.BLUE, "s"),
    MODEL: Look(charts.VERMILION, "o"),
    FOREST: Look(charts.BLACK, "^"),
}


def frontier_chart(cases: Cases, compared: Comparison, fit: Fit) -> Chart | None:
    def is_gap(name: str) -> bool:
        return find_measure(name).kind == "gap" and find_measure(name).is_linear

    gaps = list(filter(is_gap, compared.measures)) or list(filter(is_gap, compared.shown))[:2]
    if len(cases.groups.names) == 1 or compared.n_unseen:
        return None
    accuracy = next(name for name in compared.shown if find_measure(name).kind == "accuracy")
    y, groups = cases.y[fit.held_out], cases.groups.of_row[fit.held_out]

    def draw() -> Figure:
        legend = {name: _LOOKS[name] for name in compared.seen} | {"Frontier": _LINE}
        figure, grid = panels(len(gaps), 2.1, legend, sharey=True)
        for axes, gap in zip(grid, gaps, strict=True):
            axes.plot(*frontier(fit, y, groups, gap).T, **_LINE.style())
            for decider in compared.seen:
                across, up, look = (
                    compared.loss(decider, gap),
                    compared.loss(decider, accuracy),
                    _LOOKS[decider],
                )
                whisker: dict[str, Any] = {"color": look.colour, "linewidth": 0.7, "alpha": 0.6}
                axes.hlines(up.estimate, across.low, across.high, **whisker)
                axes.vlines(across.estimate, up.low, up.high, **whisker)
                axes.plot(across.estimate, up.estimate, **look.style())
            axes.set_xlim(left=0)
            axes.set_xlabel(measure_words(cases, gap).capitalize())
        figure.supylabel("Error rate")
        return figure

    return Chart(
        "frontier",
        "Error against each gap, on the held-out rows",
        "Lower left is better, and whiskers are 95% intervals. The line joins the rules that trade "
        "error against that one gap best on the training rows, so on these rows it can bend back. "
        "The model must serve every measure at once, and may lie above it.",
        draw,
    )
