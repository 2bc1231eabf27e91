"""Figures of how one technique got to its result."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from frwo.core.arrays import Floats
from frwo.core.grouping import grouped
from frwo.pipeline.jobs import Run
from frwo.report import charts
from frwo.report.charts import Chart, SeriesStyle, heat_map, line_style, panel_title, panels
from frwo.report.text import wrapped
from frwo.studies.imitation.conditions import Condition, Variant, sharing
from frwo.studies.imitation.report.styles import short_bias, variant_styles

# For each kind of adjustment: the words on its axis, and the value that changes nothing.
_ADJUSTMENTS = {
    "MANUAL_WEIGHT_ADJUST": ("added to the weight of", 0.0),
    "SUBDOM_WEIGHT_ADJUST": ("factor in the search on", 1.0),
}


def technique_charts(conditions: Sequence[Condition], algorithm: str) -> Iterator[Chart]:
    """Plot a technique's losses beside the expert's, its weights, and the effect of steering it."""
    for alike in sharing([each for each in conditions if each.main_variant(algorithm)], "dataset"):
        stem, dataset = alike[0].stem("dataset"), alike[0].title("dataset")
        yield Chart(
            f"along_the_way-{stem}",
            f"From the expert to {algorithm}: {dataset}",
            "Test losses, as means over runs, so left is better. All are scored on the unbiased "
            "labels, except an expert that learned from biased ones, which is scored on those.",
            partial(_draw_losses, alike, algorithm),
        )
        if searched := [(c, v) for c in alike if (v := c.main_variant(algorithm)) and v.search]:
            yield Chart(
                f"weights-{stem}",
                f"Reward weights learned from each expert: {dataset}",
                "Means over runs of weights whose sizes add up to 1. A negative weight rewards a "
                "gap. Quite different weights can lead to the same decisions.",
                partial(_draw_weights, searched),
            )
    for condition in conditions:
        variants = [each for each in condition.variants.values() if each.algorithm == algorithm]
        if any(each.adjustment_key for each in variants):
            yield Chart(
                f"dose_response-{condition.stem()}",
                f"Steering {algorithm}: {condition.name}",
                "How each test loss moves, in percentage points, from the unadjusted run at the "
                "dashed line. Down is better. Markers are means over runs.",
                partial(_draw_steering, condition, variants),
            )


def _expert_label(condition: Condition) -> str:
    return condition.expert + (f", {short_bias(condition.bias)}" if condition.is_biased else "")


def _draw_losses(conditions: Sequence[Condition], algorithm: str) -> Figure:
    measures = conditions[0].measures
    by_condition = [[v for v in each.unadjusted if v.algorithm == algorithm] for each in conditions]
    legend = {"The expert": SeriesStyle(charts.BLACK, "|")}
    if any(each.is_biased for each in conditions):
        legend["The biased expert"] = SeriesStyle(charts.GREY, "X")
    legend |= variant_styles(variant for variants in by_condition for variant in variants)
    figure, grid = panels(len(conditions), 0.65 + 0.2 * len(measures), legend)
    for axes, condition, variants in zip(grid, conditions, by_condition, strict=True):
        series = [("The expert", variants[0], "unbiased_muE")]
        if condition.is_biased:
            series.append(("The biased expert", variants[0], "muE"))
        series += [(variant.name, variant, "unbiased_muL") for variant in variants]
        offsets = np.linspace(-0.25, 0.25, len(series))
        for (name, variant, prefix), offset in zip(series, offsets, strict=True):
            losses = [variant.loss(measure, prefix) for measure in measures]
            style = legend[name].style(markeredgewidth=2 if name == "The expert" else 1)
            axes.plot(losses, np.arange(len(measures)) + offset, clip_on=False, **style)
        for line in range(0, len(measures), 2):
            axes.axhspan(line - 0.5, line + 0.5, color="#f2f2f2", lw=0)
        axes.set_yticks(range(len(measures)), [measure.name for measure in measures])
        axes.set(ylim=(len(measures) - 0.5, -0.5), xlabel="error rate or gap")
        axes.set_xlim(left=0)
        panel_title(axes, _expert_label(condition), 36)
    return figure


def _draw_weights(searched: Sequence[tuple[Condition, Variant]]) -> Figure:
    objectives = searched[0][1].first["FEAT_EXP_OBJECTIVE_NAMES"]
    weights = np.array([[each.mean(f"wL_{name}") for name in objectives] for _, each in searched])
    return heat_map(weights, [_expert_label(each) for each, _ in searched], objectives, digits=2)


def _adjustment(variant: Variant) -> dict[str, float]:
    """Get the amount by which a variant steers each measure, in the order of their names."""
    return dict(sorted(variant.first[str(variant.adjustment_key)].items()))


def _draw_steering(condition: Condition, variants: Sequence[Variant]) -> Figure:
    """Draw a panel for each search, kind of adjustment and set of adjusted measures."""
    unadjusted = {each.search: each for each in variants if not each.adjustment_key}
    adjusted = [each for each in variants if each.adjustment_key]
    series = grouped(adjusted, lambda each: (each.search, each.adjustment_key, *_adjustment(each)))
    legend = {
        f"{measure.name}: {measure.label}": line_style(number, marker=True)
        for number, measure in enumerate(condition.measures)
    }
    figure, grid = panels(len(series), 1.8, legend, sharey=True)
    for axes, alike in zip(grid, series, strict=True):
        names, baseline = list(_adjustment(alike[0])), unadjusted.get(alike[0].search)
        words, no_change = _ADJUSTMENTS[str(alike[0].adjustment_key)]
        neutral = (no_change,) * len(names)
        doses = {neutral: baseline} if baseline else {}
        doses |= {tuple(_adjustment(each).values()): each for each in alike}
        doses = dict(sorted(doses.items()))
        # Adjustments of several weights at once have no one size, so they are set in a row.
        places = [dose[0] if len(names) == 1 else n for n, dose in enumerate(doses)]
        for measure, style in zip(condition.measures, legend.values(), strict=True):
            origin = doses[neutral].loss(measure) if neutral in doses else 0.0
            changes = [100 * (each.loss(measure) - origin) for each in doses.values()]
            axes.plot(places, changes, **style.style())
        if len(names) > 1:
            axes.set_xticks(places, [", ".join(f"{d:g}" for d in dose) for dose in doses])
        if neutral in doses:
            axes.axvline(places[list(doses).index(neutral)], color=charts.GREY, ls="--", zorder=0)
        axes.set_xlabel("\n".join(wrapped(f"{words} {', '.join(names)}", 40)))
        axes.set_ylabel("change in loss, points" if neutral in doses else "loss, points")
        panel_title(axes, "With searched weights" if alike[0].search else "With equal weights")
    return figure


def _curve(run: Run) -> Floats | None:
    """Get a search's best subdominance so far, or the share of losses that a fit has matched."""
    if "curve/best" in run:
        return np.asarray(run["curve/best"])
    matched = [values for name, values in run.items() if name.startswith("curve/gamma_")]
    return np.mean(matched, axis=0) if matched else None


def curve_charts(conditions: Sequence[Condition]) -> Iterator[Chart]:
    """Plot the search and training curves of the variants that have them, by dataset."""
    for alike in sharing(conditions, "dataset"):
        names = [v.name for each in alike for v in each.unadjusted if _curve(v.first) is not None]
        if names:
            yield Chart(
                f"curves-{alike[0].stem('dataset')}",
                f"Search and training curves: {alike[0].title('dataset')}",
                "Each line is one run, on its training rows. For a weight search it is the lowest "
                "subdominance so far. For Superhuman Fairness it is the share of the expert's "
                "losses that are matched, so higher is better. Only the best restart is drawn.",
                partial(_draw_curves, alike, list(dict.fromkeys(names))),
            )


def _draw_curves(conditions: Sequence[Condition], names: Sequence[str]) -> Figure:
    legend = {_expert_label(each): line_style(number) for number, each in enumerate(conditions)}
    figure, grid = panels(len(names), 1.65, legend)
    for axes, name in zip(grid, names, strict=True):
        for condition in (each for each in conditions if name in each.variants):
            variant = condition.variants[name]
            for curve in map(np.asarray, map(_curve, variant.runs)):
                style = legend[_expert_label(condition)].style(marker="" if len(curve) > 1 else ".")
                axes.plot(np.arange(len(curve)) + 1, curve, alpha=0.8, lw=0.9, **style)
            axes.set_xlabel("evaluation" if variant.search else "iteration")
            axes.set_ylabel("subdominance" if variant.search else "share matched")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        panel_title(axes, name)
    return figure
