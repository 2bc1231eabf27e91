"""The figures that a report can open with. Each has a line for each technique, best first."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from frwo.report import charts
from frwo.report.charts import Chart, SeriesStyle, line_style, log_scale, panel_title, panels
from frwo.report.tables import FLAG
from frwo.report.text import wrapped
from frwo.studies.imitation.conditions import (
    HEADLINE,
    Condition,
    count_nearly_constant,
)
from frwo.studies.imitation.report.answer import Infer
from frwo.studies.imitation.report.rank_tables import NO_VERDICT, place, stem, verdict_counts
from frwo.studies.imitation.report.styles import variant_styles
from frwo.studies.imitation.standings import ALL_DATASETS, Entrant, Standings

_VERDICT_COLOURS = {
    "better": charts.SKY,
    "cannot tell": "#dddddd",
    "not better": charts.ORANGE,
    NO_VERDICT: charts.PURPLE,
}
_VERDICTS = "The bars on the right count its verdicts against the expert."
_LABEL_WIDTH = 58
_MAX_SERIES = 6


def ranks_chart(standings: Standings, scope: str, infer: Infer) -> Chart:
    """Draw the critical-difference diagram of some datasets, beside the counts of verdicts."""
    return Chart(
        stem("ranks", standings, scope),
        f"Mean ranks over {place(standings, scope)}",
        "Left is better. A marker is a technique's mean rank by test subdominance, and the grey "
        "ticks are its ranks on single datasets. An upright line joins techniques that the ranks "
        f"cannot tell apart. {standings.rank_test(scope)} "
        f"{_VERDICTS}",
        partial(_draw_ranks, standings, scope, infer),
    )


def scores_chart(standings: Standings, infer: Infer) -> Chart:
    """Draw each technique's subdominance in each condition, beside the counts of verdicts."""
    return Chart(
        stem("overview", standings),
        f"Test subdominance on {place(standings)}",
        "Left is better, and the dashed line is the expert's own score. A marker is a technique's "
        "mean in one condition, and the techniques are in the order of their mean ranks. "
        f"{_VERDICTS}",
        partial(_draw_scores, standings, infer),
    )


def _label(entrant: Entrant, conditions: Sequence[Condition]) -> str:
    count, n_runs = count_nearly_constant(entrant.variants_in(conditions))
    return f"{entrant.name} {FLAG}\N{NO-BREAK SPACE}{count}/{n_runs}" if count else entrant.name


def _lines(
    standings: Standings,
    scope: str,
    entrants: Sequence[Entrant],
    infer: Infer,
    legend: Mapping[str, SeriesStyle],
    widths: Sequence[float],
) -> tuple[Figure, list[Axes]]:
    """Make panels with a labelled line for each entrant, and count the verdicts in the last."""
    counts = verdict_counts(standings, scope, entrants, infer)
    legend = {**legend, **{name: SeriesStyle(_VERDICT_COLOURS[name], "s") for name in counts}}
    if standings.nearly_constant(scope):
        legend[f"{FLAG} runs that decide nearly everyone alike"] = SeriesStyle("none")
    conditions = standings.conditions_in(scope)
    labels = [wrapped(_label(each, conditions), _LABEL_WIDTH) for each in entrants]
    height = 0.6 + len(entrants) * (0.06 + 0.12 * max(map(len, labels)))
    figure, grid = panels(
        len(widths), height, legend, len(widths), sharey=True, width_ratios=widths
    )
    lines = np.arange(len(entrants))
    grid[0].set_yticks(lines, map("\n".join, labels), fontsize=7.5)
    grid[0].set_ylim(len(entrants) - 0.5, -0.5)
    for label, entrant in zip(grid[0].get_yticklabels(), entrants, strict=True):
        label.set_fontweight("bold" if entrant in standings.ours else "normal")
    for axes in grid:
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
    for line in lines[::2]:
        grid[0].axhspan(line - 0.5, line + 0.5, color="#f4f4f4", lw=0, zorder=0)
    left = np.zeros(len(entrants))
    for outcome, widths_of_bars in counts.items():
        bars = grid[-1].barh(lines, widths_of_bars, 0.8, left, color=_VERDICT_COLOURS[outcome])
        texts = [str(count or "") for count in widths_of_bars]
        grid[-1].bar_label(bars, texts, label_type="center", fontsize=6.5)
        left = left + widths_of_bars
    grid[-1].set(xlim=(0, left.max()), xticks=[0, left.max()], xlabel="conditions")
    panel_title(grid[-1], "Verdicts")
    return figure, grid


def _draw_ranks(standings: Standings, scope: str, infer: Infer) -> Figure:
    ranking, mean_ranks = standings.ranking(scope), standings.mean_ranks(scope)
    entrants, cliques = list(mean_ranks), ranking.cliques()
    widths = [3, 0.1 + 0.07 * len(cliques), 1.3]
    figure, (axes, joins, _) = _lines(standings, scope, entrants, infer, {}, widths)
    styles = variant_styles(each.example for each in standings.entrants)
    for line, (entrant, rank) in enumerate(mean_ranks.items()):
        single = ranking.ranks[:, standings.entrants.index(entrant)]
        axes.plot(single, np.full(len(single), line), "|", color=charts.GREY, markersize=4, mew=0.7)
        axes.plot(rank, line, **styles[entrant.example.name].style(marker="o", markersize=6))
    # The critical difference is drawn above the lines, from the best mean rank.
    start, last = mean_ranks[entrants[0]], len(entrants) + 0.5
    end = min(start + ranking.critical_difference, last)
    above = axes.get_xaxis_transform()
    ends = [0] if end == last else [0, 1]
    style = SeriesStyle(charts.BLACK, "|", line="-").style(markevery=ends, clip_on=False)
    axes.plot([start, end], [1.01, 1.01], transform=above, **style)
    if end < last:
        axes.axvline(end, color=charts.GREY, linestyle=":", lw=0.8)
    axes.set_title(f"Critical difference: {ranking.critical_difference:.1f}", loc="left", y=1.01)
    axes.set(xlim=(0.5, last), xlabel="mean rank")
    axes.set_xticks(range(1, len(entrants) + 1, 1 + len(entrants) // 11))
    for number, clique in enumerate(cliques):
        lines = [entrants.index(standings.entrants[k]) for k in clique]
        joins.vlines(number, min(lines) - 0.2, max(lines) + 0.2, color=charts.BLACK, lw=1.6)
    joins.set_xlim(-0.7, len(cliques))
    joins.set_axis_off()
    return figure


def _draw_scores(standings: Standings, infer: Infer) -> Figure:
    def means(entrant: Entrant) -> list[float]:
        return [variant.mean(HEADLINE) for variant in entrant.variants.values() if variant.runs]

    ranked = standings.mean_ranks() if standings.entrants[1:] else standings.entrants
    entrants = list(filter(means, ranked))
    is_few = len(standings.conditions) <= _MAX_SERIES
    series = {each: each.name if is_few else each.dataset for each in standings.conditions}
    names = list(dict.fromkeys(series.values()))
    legend = {name: line_style(k, marker=True) for k, name in enumerate(names)}
    legend = {name: SeriesStyle(style.colour, style.marker) for name, style in legend.items()}
    figure, (axes, _) = _lines(standings, ALL_DATASETS, entrants, infer, legend, [3, 1])
    offsets = dict(zip(names, np.linspace(-0.35, 0.35, len(names) + 2)[1:-1], strict=True))
    for line, entrant in enumerate(entrants):
        for condition, variant in entrant.variants.items():
            if variant.runs:
                name = series[condition]
                style = legend[name].style(markersize=4, alpha=0.9)
                axes.plot(variant.mean(HEADLINE), line + offsets[name], **style)
    axes.axvline(1, color=charts.GREY, linestyle="--", zorder=1)
    log_scale(axes, "x", [1, *(score for entrant in entrants for score in means(entrant))])
    axes.set_xlabel("test subdominance")
    return figure
