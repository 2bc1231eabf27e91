"""The audit's figures: each measure beside the past decisions, and error against each gap."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from frwo.audit.evaluation.audit import Audit
from frwo.audit.evaluation.comparison import ACCURACY_ONLY, COST_ONLY, FOREST, MODEL, PAST
from frwo.audit.page.wording import capitalised, loss_name
from frwo.report import charts
from frwo.report.charts import Chart, SeriesStyle, panels
from frwo.report.text import wrapped

_FRONTIER_STYLE = SeriesStyle(charts.GREY, line="-")
_ALTERNATIVES_STYLE = SeriesStyle(charts.GREY, ".", line="-")
_LIMIT_STYLE = SeriesStyle(charts.BLACK, "|")
_STYLES = {
    PAST: SeriesStyle(charts.BLUE, "s"),
    MODEL: SeriesStyle(charts.VERMILION, "o"),
    **dict.fromkeys([FOREST, ACCURACY_ONLY, COST_ONLY], SeriesStyle(charts.BLACK, "^")),
}
_ON_FOREST_FRONTIERS = (
    "Lower left is better, and whiskers are 95% intervals. The line joins the rules with the best "
    "trade-off between error and that one gap. They were chosen on the training rows, so on these "
    "rows the line can bend back. The model must serve every measure at once, and may lie above it."
)
_ON_ALTERNATIVES = (
    "Lower left is better, and whiskers are 95% intervals. The numbered points are other rules of "
    "the same kind, each with the {aim} that its limit on that one disparity allows. They are "
    "judged on rows that played no part in choosing them, so the line can bend back."
)


def opening_chart(audit: Audit) -> Chart:
    """Chart the model and the past decisions on each measure that is judged or limited."""
    spans = (
        "run from the best case to the worst" if audit.comparison.n_unseen else "are 95% intervals"
    )
    how_to_read = f"Further left is better, and lines {spans}."
    return Chart("losses", "Error and gaps", how_to_read, lambda: _draw_losses(audit))


def frontier_chart(audit: Audit) -> Chart:
    """Chart each of the audit's frontiers, with every decider marked beside it."""
    aim = "lowest cost" if audit.plain == COST_ONLY else "fewest errors"
    how_to_read = (
        _ON_FOREST_FRONTIERS if audit.plain == FOREST else _ON_ALTERNATIVES.format(aim=aim)
    )
    title = "Error against disparity, on the held-out rows"
    return Chart("frontier", title, how_to_read, lambda: _draw_frontiers(audit))


def _draw_losses(audit: Audit) -> Figure:
    comparison, limits = audit.comparison, {m.name: limit for m, limit in audit.limits.items()}
    judged = audit.verdict.differences if audit.verdict else comparison.judged
    names = list(dict.fromkeys([*judged, *limits]))
    deciders = [PAST if PAST in comparison.seen else audit.plain, MODEL]
    styles = {decider: _STYLES[decider] for decider in deciders if decider in comparison.seen}
    legend = styles | ({"Limit": _LIMIT_STYLE} if limits else {})
    figure, (axes,) = panels(1, 0.2 + 0.33 * len(names), legend)
    for shift, (decider, style) in zip((-0.17, 0.17), styles.items(), strict=False):
        for row, name in enumerate(names):
            loss, height = comparison.ranges[decider][name], row + shift
            axes.hlines(height, loss.low, loss.high, color=style.colour, linewidth=1.2)
            axes.plot(loss.estimate, height, **style.style(markersize=4, clip_on=False))
            if np.isfinite(loss.estimate):
                place: dict[str, Any] = {"xytext": (5, 0), "textcoords": "offset points"}
                text = f"{loss.estimate:.3f}"
                axes.annotate(text, (loss.high, height), va="center", size=6.5, **place)
    for name, limit in limits.items():
        axes.plot(limit, names.index(name), **_LIMIT_STYLE.style(markersize=18))
    labels = [capitalised(loss_name(audit.table, comparison.measures[name])) for name in names]
    axes.set_yticks(range(len(names)), ["\n".join(wrapped(label, 38)) for label in labels])
    axes.set(xlim=(0, 1.08 * axes.get_xlim()[1]), ylim=(len(names) - 0.5, -0.5))
    axes.tick_params(axis="y", length=0)
    return figure


def _draw_frontiers(audit: Audit) -> Figure:
    comparison, is_rule = audit.comparison, audit.plain != FOREST
    styles = {decider: _STYLES[decider] for decider in comparison.seen}
    label, line_style = "Frontier", _FRONTIER_STYLE
    if is_rule:
        label, line_style = "Alternatives", _ALTERNATIVES_STYLE
    figure, all_axes = panels(len(audit.frontiers), 2.1, styles | {label: line_style}, sharey=True)
    for axes, (name, line) in zip(all_axes, audit.frontiers.items(), strict=True):
        axes.plot(*line.T, **line_style.style())
        for number, point in enumerate(line[1:] if is_rule else (), start=1):
            place: dict[str, Any] = {"xytext": (0, -9), "textcoords": "offset points"}
            axes.annotate(str(number), tuple(point), ha="center", size=7, color="#555", **place)
        for decider, style in styles.items():
            gap, error = (comparison.loss(decider, m) for m in (name, comparison.name_of("Acc")))
            whisker: dict[str, Any] = {"color": style.colour, "linewidth": 0.7, "alpha": 0.6}
            axes.hlines(error.estimate, gap.low, gap.high, **whisker)
            axes.vlines(gap.estimate, error.low, error.high, **whisker)
            axes.plot(gap.estimate, error.estimate, **style.style())
        axes.set_xlim(left=0)
        axes.margins(y=0.1)
        axes.set_xlabel(capitalised(loss_name(audit.table, comparison.measures[name])))
    figure.supylabel("Error rate")
    return figure
