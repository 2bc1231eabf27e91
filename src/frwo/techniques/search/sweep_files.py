"""Reading and checking a sweep file, which is in W&B's format."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from frwo.core.caller import for_caller
from frwo.core.errors import InputError, require_extra, suggest, warn
from frwo.pipeline.config.settings import Schema, check_value, number, one_of, whole
from frwo.pipeline.config.yaml_files import Document
from frwo.pipeline.storage.records import SweepTrial
from frwo.techniques import Technique
from frwo.techniques.search.space import (
    DISTRIBUTIONS,
    count_points,
    count_untried,
    count_values,
    grid_values,
)
from frwo.techniques.search.sweep_parameters import read_parameter, refuse_nested

SAMPLERS = ("sweeps", "optuna/TPE", "optuna/GP")
# Validation figures only, so that no test row can steer a sweep.
_METRICS = [f"{a}_{k}_subdominance_val" for a in ("sum", "max") for k in ("abs", "rel")]

_OPTIONS = {
    "method": one_of(("bayes", "random", "grid"), "a method"),
    "run_cap": whole(1),
    "parallel_sweeps": whole(1),
    "sampler": one_of(SAMPLERS, "a sampler"),
}
# W&B's agents use these. They mean nothing to a local search, and may stay in the file.
_IGNORED = (
    *("name", "description", "program", "command", "project", "entity"),
    *("controller", "apiVersion", "kind"),
)
# The distributions of which W&B makes a grid.
_IN_A_GRID = ("constant", "categorical", "int_uniform", "q_uniform")
_MAX_NAMED = 5


@dataclass(frozen=True)
class SweepSpec:
    """The checked content of a sweep file. Its fields are stored with a paused sweep."""

    method: str
    metric: str
    # Each has its `distribution` spelled out.
    parameters: dict[str, dict[str, Any]]
    run_cap: int = 40
    parallel_sweeps: int = 2
    sampler: str = "sweeps"
    # An objective that is good enough. It is left out of hashes, so older sweeps keep their ids.
    target: float | None = field(default=None, compare=False)

    def total_trials(self, begun: Sequence[SweepTrial] = ()) -> int:
        """Count the whole sweep's trials. It stops early at its target, or with no new point left.

        The trials that could begin before the target was reached always run, so that timing cannot
        change the count.
        """
        left = count_untried(self.parameters, [trial.parameters for trial in begun])
        reached = self.first_on_target(begun)
        needed = reached.number + self.parallel_sweeps if reached else math.inf
        return int(min(self.run_cap, len(begun) + left, needed))

    def first_on_target(self, begun: Sequence[SweepTrial]) -> SweepTrial | None:
        """Return the earliest trial whose objective is at or below the target, if there is one."""
        target = -math.inf if self.target is None else self.target
        return next((t for t in begun if t.objective is not None and t.objective <= target), None)

    def left_out(self) -> str | None:
        """Describe the points of a grid that `run_cap` cuts off, if there are any."""
        size = count_points(self.parameters)
        if self.method != "grid" or size <= self.run_cap:
            return None
        never_tried, later = [], size
        for key, parameter in sorted(self.parameters.items()):
            # Each value of this parameter is kept for as many points as the later ones make.
            later //= count_values(parameter)
            n_used = math.ceil(self.run_cap / later)
            if unused := grid_values(parameter, n_used, _MAX_NAMED):
                n_more = count_values(parameter) - n_used - len(unused)
                more = f" and {n_more:,} more" if n_more else ""
                never_tried.append(f"{key} = {', '.join(map(json.dumps, unused))}{more}")
        values = f" It never tries {'; '.join(never_tried)}." if never_tried else ""
        return (
            f"run_cap is {self.run_cap}, which leaves out {size - self.run_cap:,} of the grid's "
            f"{size:,} points.{values} To try them all, write 'run_cap: {size}' in its sweep file."
        )

    def used_up(self) -> str | None:
        """Say so if the space has fewer points than `run_cap` allows trials."""
        size = count_points(self.parameters)
        if self.method == "grid" or size >= self.run_cap:
            return None
        return (
            f"its space has only {size} points, so it tries each of them once, and stops short of "
            f"its run_cap of {self.run_cap}."
        )

    def as_wandb(self) -> dict[str, Any]:
        """Return the search as the config of a W&B sweep."""
        metric = {"name": self.metric, "goal": "minimize"}
        target = {} if self.target is None else {"target": self.target}
        parameters = {key: _as_written(parameter) for key, parameter in self.parameters.items()}
        return {"method": self.method, "metric": metric | target, "parameters": parameters}


def _as_written(parameter: dict[str, Any]) -> dict[str, Any]:
    """Leave out the bounds that frwo gave to a normal or beta distribution."""
    fields = ("distribution", *DISTRIBUTIONS[parameter["distribution"]].fields)
    return {name: value for name, value in parameter.items() if name in fields}


def read_sweep(document: Document, schema: Schema, technique: Technique) -> SweepSpec:
    """Check a technique's sweep file against the settings' types, and return what it asks for."""
    document.allow_only([*_OPTIONS, "metric", "parameters", "early_terminate", *_IGNORED])
    for key in ("method", "parameters"):
        if not document.data.get(key):
            fault = f"a sweep needs method and parameters. Add {key}."
            raise InputError(f"{document.where(key)}: {fault}")
    options = {
        key: check_value(_OPTIONS, key, value, partial(document.where, key)).value
        for key, value in document.data.items()
        if key in _OPTIONS
    }
    parameters = {}
    for key in document.section("parameters"):
        refuse_nested(document, key)
        if key not in technique.keys:
            raise InputError(
                f"{document.where('parameters', key)}: {key} is not a setting of "
                f"{technique.name}. {suggest(key, technique.keys)}"
            )
        parameters[key] = read_parameter(document, key, schema)
    spec = SweepSpec(parameters=parameters, **_metric(document), **options)
    _check_method(document, spec)
    if "early_terminate" in document.data:
        fewer = for_caller("frwo-tune --set N_TRIALS=1", 'overrides={"N_TRIALS": 1}')
        warn(
            f"{document.where('early_terminate')}: early_terminate has no effect, because a trial "
            "has no objective until it ends. To spend less, write a lower 'run_cap' or a 'target' "
            f"under 'metric:' instead, or make each trial shorter, as with {fewer}."
        )
    return spec


def _metric(document: Document) -> dict[str, Any]:
    """Return the fields `metric` and `target` of the sweep."""
    # Each way to impute falls back on the worst objective for a trial that has none.
    document.allow_only(["name", "goal", "target", "impute"], "metric")
    metric = document.section("metric") or {"name": _METRICS[0]}
    if metric.get("name") not in _METRICS or metric.get("goal", "minimize") != "minimize":
        raise InputError(
            f"{document.where('metric')}: the metric's goal must be minimize, and its name one of "
            f"{', '.join(_METRICS)}."
        )
    where = partial(document.where, "metric", "target")
    target = check_value({"target": number() | None}, "target", metric.get("target"), where)
    return {"metric": metric["name"], "target": target.value}


def _check_method(document: Document, spec: SweepSpec) -> None:
    where = partial(document.where, "parameters")
    for key, parameter in spec.parameters.items():
        if spec.method == "grid" and parameter["distribution"] not in _IN_A_GRID:
            raise InputError(
                f"{where(key)}: a grid cannot take the distribution {parameter['distribution']}. "
                f"For {key}, give a list of values, a whole min and max, or q_uniform with its q. "
                "Or write 'method: random'."
            )
    if spec.sampler != "sweeps" and spec.method != "bayes":
        raise InputError(f"{document.where('sampler')}: {spec.sampler} needs 'method: bayes'.")
    if all("value" in parameter for parameter in spec.parameters.values()):
        raise InputError(f"{where()}: give some parameter more than one value.")
    if spec.sampler == "optuna/GP":
        require_extra("torch", "nn", f"{document.where('sampler')}: optuna/GP")
