"""How each technique's results change with a setting of the grid, or with a bias's strength."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from frwo.core.grouping import grouped
from frwo.core.intervals import Interval
from frwo.measures.catalog import PAPER_LOSSES
from frwo.pipeline.config.grid import pairs_text, value_text
from frwo.report.charts import GREY, Chart, SeriesStyle
from frwo.report.tables import Table
from frwo.studies.imitation.biases.catalog import BIASES, DECISION_BIASES, LABEL_BIASES
from frwo.studies.imitation.conditions import (
    HEADLINE,
    NEARLY_CONSTANT,
    Condition,
    Variant,
    nearly_constant,
)
from frwo.studies.imitation.report.styles import variant_styles
from frwo.studies.imitation.technique_runs import ADJUSTMENTS
from frwo.studies.trends import Measurement, trends

_EXPERT, _BIAS, _NO_BIAS = "The expert", "bias", "none"
_BIAS_LISTS = {DECISION_BIASES, LABEL_BIASES}
# The settings that list several things to run, with the coordinate that says which of them ran.
_LISTS = {"SELECTED_DATASETS": "dataset", "EXPERT_ALGOS": "expert"}
_INTERVALS = (
    "Lower is better, and the expert's own subdominance is 1. Each is a mean on the test rows, "
    "with its 95% interval."
)
_ONE_TEST_SET = "Where the trials share one test set, it covers only the draw of the training rows."
_SEVERAL_TEST_SETS = "Over several test sets, it allows for the overlap of their training rows."


def ablation_charts(conditions: Sequence[Condition]) -> Iterator[Chart | Table]:
    """Plot and tabulate the techniques' results against whatever the config varies.

    That is each setting of the grid, and each argument of a bias that ran with several values of
    it, whether those come from one list or from a grid of lists.

    Parameters
    ----------
    conditions : sequence of Condition
        Without the variants whose every run failed.

    Yields
    ------
    Chart or Table
        Each figure, and then the table of its numbers. There are none if nothing varies.
    """
    strengths = list(_strengths(conditions))
    if not (strengths or any(each.any_run.get("VARIED") for each in conditions)):
        return
    names = _line_names(conditions)
    renamed = [replace(variant, name=name) for variant, name in names.items()]
    styles, flags = variant_styles(renamed), nearly_constant(renamed)
    styles[_EXPERT] = SeriesStyle(GREY, "o", hollow=True)

    def draw(found: list[Measurement], key: str = "") -> Iterator[Chart | Table]:
        for item in trends(
            found, "Technique", styles, _caption(conditions), [key] if key else None
        ):
            yield item.flagging(NEARLY_CONSTANT, flags) if isinstance(item, Table) else item

    def along(key: str, values: Mapping[Condition, Any], held: str = "") -> Iterator[Chart | Table]:
        """Put these values of the conditions on the x axis, after those that have no bias."""
        unbiased = {each: _NO_BIAS for each in conditions if not each.is_biased}
        shown = [
            replace(m, varied={**m.varied, key: value}, place=_joined(m.place, held))
            for each, value in {**unbiased, **values}.items()
            for m in _measurements(each, names, has_bias=True)
        ]
        return draw(shown, key)

    for key, values, held in strengths:
        yield from along(key, values, held)
    # The grid may also swap one bias for another.
    in_grid = (each for each in conditions if _BIAS_LISTS & _grid_values(each).keys())
    biases = {each: each.bias for each in in_grid if each.is_biased}
    if biases.keys() - {each for _, values, _ in strengths for each in values}:
        yield from along(_BIAS, biases)
    yield from draw(
        [
            replace(m, place=_joined(m.place, each.bias if each.is_biased else ""))
            for each in conditions
            for m in _measurements(each, names, each.is_biased)
        ]
    )


def _joined(*words: str) -> str:
    return ", ".join(filter(None, words))


def _grid_values(condition: Condition) -> dict[str, Any]:
    return dict(condition.any_run.get("VARIED", ()))


def _strengths(conditions: Sequence[Condition]) -> Iterator[tuple[str, dict[Condition, Any], str]]:
    """Find each argument of a bias that took several values while its others stayed the same.

    Yields the label of its axis, its value in each condition, and the other arguments as text.
    """
    biased = (each for each in conditions if each.is_biased)
    for alike in grouped(biased, lambda each: (_bias_name(each), each.any_run.get("CASE"))):
        name = alike[0].any_run["BIAS"][0]
        count = max(len(each.any_run["BIAS"]) - 1 for each in alike)
        numbered = [f"argument {number + 1}" for number in range(count)]
        names = list(BIASES[name].arguments) if name in BIASES else numbered
        # An entry may leave out the last arguments of a user's bias.
        given = {
            each: dict(zip(names, [*each.any_run["BIAS"][1:], *["default"] * count], strict=False))
            for each in alike
        }
        for argument in names:
            others = {each: pairs_text(given[each], without=argument) for each in alike}
            for own in grouped(alike, others.__getitem__):
                values = {each: given[each][argument] for each in own}
                if len(set(map(value_text, values.values()))) > 1:
                    yield f"{argument} of {_bias_name(alike[0])}", values, others[own[0]]


def _bias_name(condition: Condition) -> str:
    """Give a bias's label without its arguments. That of a user's bias says if it is on labels."""
    name = str(condition.any_run["BIAS"][0])
    return name + condition.bias.rpartition(")")[2]


def _line_names(conditions: Sequence[Condition]) -> dict[Variant, str]:
    """Name each variant's line, so that a setting which is part of a name does not break the line.

    FRWO's name tells its states, for example, and a grid may vary those.
    """

    def role(variant: Variant) -> tuple[str, bool, str | None]:
        return variant.algorithm, bool(variant.search), variant.adjustment_key

    counts = (Counter(map(role, each.variants.values())) for each in conditions)
    repeated = {key for count in counts for key in count if count[key] > 1}

    def line(variant: Variant) -> tuple[Any, ...]:
        return *role(variant), variant.first["WEIGHT_ADJUST"] if role(variant) in repeated else ""

    names: dict[Variant, str] = {}
    for alike in grouped((v for each in conditions for v in each.variants.values()), line):
        first, name = alike[0], alike[0].name
        if any(each.name != name for each in alike):
            name = first.technique.label or first.algorithm
            if role(first) in repeated:
                name += f" ({first.first['WEIGHT_ADJUST'].removeprefix('opt_debias/')})"
            elif first.technique.searches_weights:
                name += "" if first.search else " (equal weights)"
                name += f" + {ADJUSTMENTS[first.adjustment_key]}" if first.adjustment_key else ""
        names |= dict.fromkeys(alike, name)
    return names


def _measurements(
    condition: Condition, names: Mapping[Variant, str], has_bias: bool
) -> list[Measurement]:
    """Measure each variant and then the expert, for a figure in which some condition `has_bias`."""
    grid = _grid_values(condition)
    varied = {
        key: getattr(condition, _LISTS[key]) if key in _LISTS else value
        for key, value in grid.items()
        if key not in {"ALGORITHMS", *_BIAS_LISTS}
    }
    place = _joined(*(getattr(condition, name) for key, name in _LISTS.items() if key not in grid))
    at_point = partial(
        Measurement, varied=varied, case=condition.any_run.get("CASE", ""), place=place
    )
    found = []
    for variant in condition.variants.values():
        results = _subdominance(variant, has_bias) | _losses(condition, variant, "muL")
        found.append(at_point(names[variant], results=results, n_runs=len(variant.runs)))
    fullest = max(condition.variants.values(), key=lambda variant: len(variant.runs))
    results = {
        "Subdominance": Interval(1, math.nan, math.nan),
        **_losses(condition, fullest, "muE"),
    }
    return [*found, at_point(_EXPERT, results=results, n_runs=len(fullest.runs))]


def _subdominance(variant: Variant, has_bias: bool) -> dict[str, Interval | None]:
    columns = {"Subdominance": HEADLINE}
    if has_bias:
        columns["Subdominance, against the unbiased expert"] = f"unbiased_{HEADLINE}"
    return {heading: _interval(variant, column, math.inf) for heading, column in columns.items()}


def _losses(condition: Condition, variant: Variant, prefix: str) -> dict[str, Interval | None]:
    """Estimate each measure's test loss: the model's with "muL", and the expert's with "muE"."""
    losses = {}
    for measure in condition.measures:
        found = _interval(variant, f"{prefix}_test_{measure.name}", 1)
        if found and measure.name not in PAPER_LOSSES:
            found = Interval(1 - found.estimate, 1 - found.high, 1 - found.low)
        losses[f"{measure.name}: {measure.label}"] = found
    return losses


def _interval(variant: Variant, column: str, most: float) -> Interval | None:
    found = variant.interval(column)
    return found and found.within(0, most)


def _caption(conditions: Sequence[Condition]) -> str:
    kinds = (_SEVERAL_TEST_SETS if each.n_test_sets > 1 else _ONE_TEST_SET for each in conditions)
    return " ".join([_INTERVALS, *dict.fromkeys(kinds)])
