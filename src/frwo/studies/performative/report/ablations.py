"""How each optimizer's or model's results change with a setting of the grid.

A run stores only the settings that it uses, and not the grid's values. So the grid is found again
from them: it varies whatever differs between the runs of one case.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from frwo.core.grouping import grouped
from frwo.pipeline.config.grid import value_text
from frwo.report.charts import Chart
from frwo.report.tables import Table
from frwo.studies.performative.series import Problem, Series
from frwo.studies.performative.settings import SETTINGS
from frwo.studies.trends import OVER_TRIALS, Measurement, trends
from frwo.studies.trials import UNBOUNDED

_SHARE, _SIZE = (0, 1), (0, math.inf)
# Each result's heading, and the values that it can take. A scenario has the first three.
_RESULTS = {
    "final_performative_risk": ("Performative risk", UNBOUNDED),
    "final_distance_to_stable": ("Distance to the stable point", _SIZE),
    "final_distance_to_optimum": ("Distance to the optimum", _SIZE),
    "final_accuracy": ("Accuracy", _SHARE),
    "final_acceptance_gap": ("Acceptance gap", _SHARE),
    "final_tpr_gap": ("TPR gap", _SHARE),
    "final_cost": ("Mean cost paid", _SIZE),
}
# These choose a figure's lines, and never its x axis.
_METHOD_KEYS = ("MODEL", "OPTIMIZER")
_MAPPINGS = [key for key, (_, default) in SETTINGS.items() if isinstance(default, dict)]


def ablation_charts(problems: Sequence[Problem]) -> Iterator[Chart | Table]:
    """Plot and tabulate the final results against each setting of the grid."""
    for alike in grouped(problems, lambda problem: problem.row_kind):
        settings = {row: _settings(row, problem) for problem in alike for row in problem.rows}
        measurements = []
        for rows in grouped(settings, lambda row: row.first["CASE"]):
            for key in _MAPPINGS:
                _name_the_entries(key, {row: settings[row] for row in rows if key in settings[row]})
            axes = _axes(settings[row] for row in rows)
            measurements += [m for row in rows for m in _measurements(row, settings[row], axes)]
        caption = f"The results are those at the end. {OVER_TRIALS}"
        yield from trends(measurements, alike[0].row_kind, intervals=caption)


def _settings(series: Series, problem: Problem) -> dict[str, Any]:
    """Gather the settings that a series used. Two readings of one table are named apart."""
    used = {key: series.first[key] for key in SETTINGS if key in series.first}
    # A whole number is stored as 1.0 where the config said 1.
    used |= {key: int(v) for key, v in used.items() if isinstance(v, float) and v.is_integer()}
    return used | {"DATASET": problem.name if problem.is_table else ""}


def _name_the_entries(key: str, settings: Mapping[Series, dict[str, Any]]) -> None:
    """In each one's settings, replace a mapping by its entries, such as "MODEL_PARAMS.l2".

    The mapping stays whole unless its entries are crossed in every way, as separate axes are.
    """
    entries: dict[Series, dict[str, Any]] = {}
    # Which entries a run takes depends on its scenario and its method.
    for rows in grouped(settings, lambda row: (row.first["SCENARIO"], _method(row))):
        given = [settings[row][key] for row in rows]
        names = sorted({name for mapping in given for name in mapping})
        filled = [{f"{key}.{n}": mapping.get(n, "default") for n in names} for mapping in given]
        if math.prod(map(len, _axes(filled).values())) != len(set(map(value_text, filled))):
            return
        entries |= dict(zip(rows, filled, strict=True))
    for row, own in settings.items():
        del own[key]
        own |= entries[row]


def _method(series: Series) -> str:
    optimizer = series.first.get("optimizer", series.first.get("OPTIMIZER"))
    return " by ".join(filter(None, [series.first.get("MODEL"), optimizer]))


def _axes(settings: Iterable[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """List the values of each setting that has several."""
    values: dict[str, dict[str, Any]] = {}
    for key, value in (pair for each in settings for pair in each.items()):
        values.setdefault(key, {})[value_text(value)] = value
    several = {key: list(own.values()) for key, own in values.items() if len(own) > 1}
    return {key: own for key, own in several.items() if key not in _METHOD_KEYS}


def _measurements(
    series: Series, settings: Mapping[str, Any], axes: Mapping[str, Sequence[Any]]
) -> Iterator[Measurement]:
    """Measure a series. One that does not use a setting stands at all of that setting's values."""
    first = series.first
    results = {
        heading: interval.within(*bounds)
        for column, (heading, bounds) in _RESULTS.items()
        if (interval := series.interval(column))
    }
    place = (
        "" if {"SCENARIO", "DATASET"} & axes.keys() else settings["DATASET"] or first["SCENARIO"]
    )
    for values in product(*([settings[key]] if key in settings else axes[key] for key in axes)):
        varied = dict(zip(axes, values, strict=True))
        yield Measurement(_method(series), varied, results, len(series.runs), first["CASE"], place)
