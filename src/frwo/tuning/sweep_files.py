"""Reading and checking a sweep file, which is in W&B's format."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from frwo.core.errors import InputError, require_extra, suggest
from frwo.pipeline.settings import Schema, check_value, list_of, number, one_of, whole
from frwo.pipeline.yaml_files import Document, read_yaml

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
_IGNORED = ("name", "description", "program", "command", "project", "entity")

_FIELDS = {
    "constant": ("value",),
    "categorical": ("values",),
    "uniform": ("min", "max"),
    "int_uniform": ("min", "max"),
    "log_uniform_values": ("min", "max"),
    "q_uniform": ("min", "max", "q"),
    "q_log_uniform_values": ("min", "max", "q"),
    # The bounds of these two are natural logarithms.
    "log_uniform": ("min", "max"),
    "q_log_uniform": ("min", "max", "q"),
}
_FIELD_TYPES = {
    "distribution": one_of(_FIELDS, "a distribution that frwo searches"),
    "value": Any,
    "values": list_of(Any, 1),
    "min": number(),
    "max": number(),
    "q": number(gt=0),
}


@dataclass(frozen=True)
class SweepSpec:
    method: str
    metric: str
    # Each has its `distribution` spelled out.
    parameters: dict[str, dict[str, Any]]
    run_cap: int = 40
    parallel_sweeps: int = 2
    sampler: str = "sweeps"

    @property
    def n_trials(self) -> int:
        """A grid can run out of points before the cap."""
        if self.method != "grid":
            return self.run_cap
        return min(self.run_cap, math.prod(len(extremes(own)) for own in self.parameters.values()))

    def as_wandb(self) -> dict[str, Any]:
        metric = {"name": self.metric, "goal": "minimize"}
        return {"method": self.method, "metric": metric, "parameters": self.parameters}


def read_sweep(path: Path, schema: Schema, technique: str, keys: Collection[str]) -> SweepSpec:
    document = read_yaml(path)
    document.allow_only([*_OPTIONS, "metric", "parameters", *_IGNORED])
    for key in ("method", "metric", "parameters"):
        if not document.data.get(key):
            raise InputError(
                f"{document.where(key)}: a sweep needs method, metric and parameters. Add {key}."
            )
    options = {
        key: check_value(_OPTIONS, key, value, partial(document.where, key)).value
        for key, value in document.data.items()
        if key in _OPTIONS
    }
    parameters = {}
    for key in document.section("parameters"):
        if key not in keys:
            raise InputError(
                f"{document.where('parameters', key)}: {key} is not a setting of {technique}. "
                f"{suggest(key, keys)}"
            )
        parameters[key] = _parameter(document, key, schema)
    spec = SweepSpec(metric=_metric(document), parameters=parameters, **options)
    _check_method(document, spec)
    return spec


def _metric(document: Document) -> str:
    document.allow_only(["name", "goal"], "metric")
    metric = document.section("metric")
    if metric.get("name") not in _METRICS or metric.get("goal", "minimize") != "minimize":
        raise InputError(
            f"{document.where('metric')}: the metric's goal must be minimize, and its name one of "
            f"{', '.join(_METRICS)}."
        )
    return str(metric["name"])


def _parameter(document: Document, key: str, schema: Schema) -> dict[str, Any]:
    where, written = partial(document.where, "parameters", key), document.section("parameters", key)
    given = {
        field: check_value(_FIELD_TYPES, field, value, partial(where, field)).value
        for field, value in written.items()
    }
    is_whole = all(type(written.get(end)) is int for end in ("min", "max"))
    implied = "constant" if "value" in given else "categorical" if "values" in given else None
    kind = given.pop("distribution", implied or ("int_uniform" if is_whole else "uniform"))
    if kind.startswith("q_"):
        given.setdefault("q", 1.0)
    if set(given) != set(_FIELDS[kind]):
        raise InputError(
            f"{where()}: {key}: a {kind} parameter takes {' and '.join(_FIELDS[kind])}, and "
            "nothing else. Give values, value, or min and max."
        )
    if kind.endswith("log_uniform"):
        kind += "_values"
        given |= {end: math.exp(min(given[end], 700)) for end in ("min", "max")}
    if "min" in given:
        if given["min"] >= given["max"] or ("log" in kind and given["min"] <= 0):
            raise InputError(
                f"{where()}: {key}: min must be below max, and above 0 on a log scale."
            )
        if kind == "int_uniform":
            given = {
                end: check_value({end: whole(-(2**62))}, end, given[end], partial(where, end)).value
                for end in given
            }
    parameter = {"distribution": kind, **given}
    place = f"{where()}: a value that the sweep could try"
    checked = [check_value(schema, key, v, lambda *_: place).value for v in extremes(parameter)]
    if "min" not in parameter:
        parameter |= {"values": checked} if "values" in parameter else {"value": checked[0]}
    return parameter


def extremes(parameter: dict[str, Any]) -> list[Any]:
    """Values that stand for all that a parameter can take."""
    if "min" not in parameter:
        return list(parameter["values"]) if "values" in parameter else [parameter["value"]]
    low, high = parameter["min"], parameter["max"]
    if q := parameter.get("q"):
        return [round(end / q) * q for end in (low, min(low + q, high), high)]
    between = [] if parameter["distribution"] == "int_uniform" else [low + (high - low) / math.pi]
    return [low, high, *between]


def _check_method(document: Document, spec: SweepSpec) -> None:
    ranges = [key for key, parameter in spec.parameters.items() if "min" in parameter]
    if spec.method == "grid" and ranges:
        raise InputError(
            f"{document.where('parameters', ranges[0])}: a grid needs a list of values for "
            f"{ranges[0]}, not a range."
        )
    if spec.sampler != "sweeps" and spec.method != "bayes":
        raise InputError(f"{document.where('sampler')}: {spec.sampler} needs 'method: bayes'.")
    if all("value" in parameter for parameter in spec.parameters.values()):
        raise InputError(
            f"{document.where('parameters')}: give some parameter more than one value."
        )
    if spec.sampler == "optuna/GP":
        require_extra("torch", "nn", f"{document.where('sampler')}: optuna/GP")
