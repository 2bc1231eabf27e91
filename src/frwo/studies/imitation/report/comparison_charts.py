"""Figures that set the techniques beside each other."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from frwo.report.charts import GREY, Chart, SeriesStyle, heat_map, log_scale, panel_title, panels
from frwo.report.tables import FLAG
from frwo.report.text import wrapped
from frwo.studies.imitation.conditions import HEADLINE, Condition, sharing
from frwo.studies.imitation.inference import Inference
from frwo.studies.imitation.report.answer import Infer
from frwo.studies.imitation.report.styles import short_bias, variant_styles


def pareto_charts(conditions: Sequence[Condition], infer: Infer) -> Iterator[Chart]:
    """Plot each condition's first measure against each of its others."""
    for condition in conditions:
        first, *others = condition.measures
        if others:
            yield Chart(
                f"pareto-{condition.stem()}",
                f"{first.label[0].upper()}{first.label[1:]} against unfairness: {condition.name}",
                "Lower left is better. Each grey mark is the expert on one random half of the test "
                "rows. Each marker is a technique's mean over runs, with 95% intervals.",
                partial(_draw_pareto, condition, infer(condition)),
            )


def _draw_pareto(condition: Condition, inference: Inference) -> Figure:
    (first, *others), variants = condition.measures, condition.unadjusted
    clouds = {"The expert": ("D_test", SeriesStyle(GREY, "."))}
    if condition.is_biased:
        clouds["The unbiased expert"] = "unbiased_D_test", SeriesStyle(GREY, "o", hollow=True)
    styles = variant_styles(variants)
    figure, grid = panels(len(others), 2.0, {n: style for n, (_, style) in clouds.items()} | styles)
    # By variant, measure, and then the estimate and its two ends.
    intervals = np.array([list(map(astuple, inference.loss_intervals(v))) for v in variants])
    for k, (axes, measure) in enumerate(zip(grid, others, strict=True), 1):
        for column, style in clouds.values():
            cloud = np.vstack([run[column] for run in condition.repetitions])
            small = style.style(markersize=3.5, markeredgewidth=0.5 if style.hollow else 0)
            axes.plot(cloud[:, 0], cloud[:, k], alpha=0.6, **small)
        if variants:
            x, y = intervals[:, 0].T, intervals[:, k].T
            colours = [style.colour for style in styles.values()]
            axes.hlines(y[0], x[1], x[2], colors=colours, lw=0.6, alpha=0.5)
            axes.vlines(x[0], y[1], y[2], colors=colours, lw=0.6, alpha=0.5)
        # In reverse, so that FRWO is not hidden.
        for style, point in reversed(list(zip(styles.values(), intervals, strict=True))):
            axes.plot(point[0, 0], point[k, 0], **style.style())
        panel_title(axes, f"{measure.name}: {measure.label}")
        axes.set(xlabel=first.label, ylabel="gap" if measure.compares_groups else "loss")
        axes.locator_params(nbins=5)
    return figure


def lead_charts(conditions: Sequence[Condition]) -> Iterator[Chart]:
    """Show each variant's lead over the expert on every reported measure, as a heat map."""
    for condition in conditions:
        yield Chart(
            f"minus_expert-{condition.stem()}",
            f"Each technique's gain over the expert, in percentage points: {condition.name}",
            "Blue is better than the expert (more accurate, or a smaller gap) and orange is worse. "
            "Cells are means over runs on the test rows; n/a is a gap that is undefined. "
            f"A {FLAG} marks a technique that decides nearly everyone alike in some run.",
            partial(_draw_leads, condition),
        )


def _draw_leads(condition: Condition) -> Figure:
    measures = condition.reported_measures
    leads = np.array([list(map(each.lead, measures)) for each in condition.variants.values()])
    names = [f"{n} {FLAG}" if v.n_nearly_constant else n for n, v in condition.variants.items()]
    return heat_map(100 * leads, names, [m.name for m in measures], digits=1)


def bias_charts(conditions: Sequence[Condition]) -> Iterator[Chart]:
    """Plot subdominance by bias, where an expert met several."""
    for alike in sharing(conditions, "dataset", "expert"):
        if len(alike) > 1:
            yield Chart(
                f"across_biases-{alike[0].stem('dataset', 'expert')}",
                f"Test subdominance across biases: {alike[0].title('dataset', 'expert')}",
                "Left is better, and the dashed line is the expert's own score. Markers are means "
                "over runs. The right panel judges the same decisions with the bias taken away.",
                partial(_draw_biases, alike),
            )


def _draw_biases(conditions: Sequence[Condition]) -> Figure:
    styles = variant_styles(variant for each in conditions for variant in each.unadjusted)
    figure, grid = panels(2, 0.5 + 0.62 * len(conditions), styles, sharex=True, sharey=True)
    offsets = dict(zip(styles, np.linspace(-0.4, 0.4, len(styles) + 2)[1:-1], strict=True))
    columns = {HEADLINE: "the expert as imitated", f"unbiased_{HEADLINE}": "the unbiased expert"}
    scores = []
    for axes, (column, expert) in zip(grid, columns.items(), strict=True):
        for line, condition in enumerate(conditions):
            axes.axhspan(line - 0.5, line + 0.5, color="#f2f2f2" if line % 2 else "white", lw=0)
            for variant in condition.unadjusted:
                scores.append(variant.mean(column))
                axes.plot(scores[-1], line + offsets[variant.name], **styles[variant.name].style())
        axes.axvline(1, color=GREY, linestyle="--")
        panel_title(axes, f"Against {expert}")
        axes.set_xlabel("subdominance")
    log_scale(grid[0], "x", scores)
    labels = ["\n".join(wrapped(short_bias(each.bias), 16)) for each in conditions]
    grid[0].set_yticks(range(len(conditions)), labels)
    grid[0].set_ylim(len(conditions) - 0.5, -0.5)
    return figure
