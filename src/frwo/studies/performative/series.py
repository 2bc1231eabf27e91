"""Stored runs, arranged for reading: trials into series, and series under their problem."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from frwo.core.arrays import Floats
from frwo.core.grouping import grouped
from frwo.pipeline.jobs import Run
from frwo.report.tables import spread_cell
from frwo.studies.performative.schema import TABLE

_PROBLEM = ("SCENARIO", "SCENARIO_PARAMS", "DATA_CHECKSUM", "RANDOM_SEED")
_TABLE = ("SCENARIO", "DATASET", "DATA_CHECKSUM")
_VARIANT = (
    *("OPTIMIZER", "OPTIMIZER_PARAMS", "MODEL_PARAMS", "LR", "ROUNDS", "REDRAW_NOISE", "RESPONSE"),
    *("GAIN", "EPSILON", "GROUP_EPSILON", "MUTABLE", "BOUNDS", "N_DATASET_SAMPLES"),
    *("SCORER", "TEST_FRACTION", "RANDOM_SEED", "EXPORT_ROWS"),
)


@dataclass(frozen=True)
class Series:
    """The trials of one optimizer or model."""

    name: str
    runs: Sequence[Run]

    @property
    def first(self) -> Run:
        return self.runs[0]

    def values(self, name: str) -> list[float]:
        return [math.nan if run[name] is None else run[name] for run in self.runs if name in run]

    def mean(self, name: str) -> float:
        return fmean(self.values(name))

    def text(self, name: str) -> str:
        return spread_cell(self.values(name), 3).text

    @property
    def verdict(self) -> str:
        for key in ("verdict_text", "verdict"):
            counts = Counter(run[key] for run in self.runs)
            if len(counts) == 1:
                return str(self.first[key])
        return ", ".join(f"{kind} in {count}" for kind, count in counts.most_common())

    @property
    def verdict_in_words(self) -> str:
        return self.verdict.replace("neither", "neither converged nor cycling")

    @property
    def groups(self) -> list[str]:
        return list(dict.fromkeys(str(name) for run in self.runs for name in run["group_names"]))

    def curves(self, measure: str, group: str) -> Floats:
        """One line for each trial that has the group."""
        return np.array([curve for _, curve in self._of_group(measure, group)])

    def finals(self, measure: str, group: str) -> list[float]:
        """Each trial's mean over its final rounds."""
        pairs = self._of_group(measure, group)
        return [float(curve[-run["final_rounds"] :].mean()) for run, curve in pairs]

    def _of_group(self, measure: str, group: str) -> list[tuple[Run, Floats]]:
        return [
            (run, run[f"group_{measure}"][:, list(run["group_names"]).index(group)])
            for run in self.runs
            if group in run["group_names"]
        ]


@dataclass(frozen=True)
class Problem:
    """A scenario with its parameters, or a table."""

    name: str
    series: Sequence[Series]

    @property
    def first(self) -> Run:
        return self.series[0].first

    @property
    def is_table(self) -> bool:
        return bool(self.first["SCENARIO"] == TABLE)


def arrange(runs: Sequence[Run]) -> list[Problem]:
    """Those that did not fail, in the config's order."""
    done = [run for run in runs if run["converged"]]
    scenarios = _split([run for run in done if run["SCENARIO"] != TABLE], _PROBLEM)
    tables = _split([run for run in done if run["SCENARIO"] == TABLE], _TABLE)
    seeds = len({own[0]["RANDOM_SEED"] for own in scenarios}) > 1
    names = [
        _name(own[0]["SCENARIO"], own[0], ["SCENARIO_PARAMS", *["RANDOM_SEED"] * seeds])
        for own in scenarios
    ]
    names += [own[0]["DATASET"] for own in tables]
    pairs = zip(_distinct(names), [*scenarios, *tables], strict=True)
    return [Problem(name, _series(own)) for name, own in pairs]


def _series(runs: Sequence[Run]) -> list[Series]:
    parts = _split(runs, ("CASE", "MODEL", *_VARIANT))
    cases = Counter(own[0]["CASE"] for own in parts)
    names = []
    for own in parts:
        first = own[0]
        # A case's name says what its runs share, so only what varies within it is spelled out.
        named = first["CASE"] and len(cases) > 1
        peers = [run for run in runs if not named or run["CASE"] == first["CASE"]]
        # The model's name tells it from the others, whose arguments are bound to differ.
        alike = {"MODEL_PARAMS": [run for run in peers if run.get("MODEL") == first.get("MODEL")]}
        varied = [
            key
            for key in _VARIANT
            if len(_split([run for run in alike.get(key, peers) if key in run], [key])) > 1
        ]
        method = " by ".join(
            filter(None, [first.get("MODEL"), first.get("optimizer", first.get("OPTIMIZER"))])
        )
        if named and first["CASE"] != method:
            method = f"{method}, {first['CASE']}"
        names.append(_name(method, first, [key for key in varied if key != "OPTIMIZER"]))
    return [
        Series(name, sorted(own, key=lambda run: run["TRIAL"]))
        for name, own in zip(_distinct(names), parts, strict=True)
    ]


def _split(runs: Iterable[Run], keys: Sequence[str]) -> list[list[Run]]:
    return grouped(runs, lambda run: json.dumps([run.get(key) for key in keys], sort_keys=True))


def _name(stem: str, run: Run, keys: Sequence[str]) -> str:
    pairs = []
    for key in keys:
        value = run.get(key)
        if isinstance(value, dict) and key != "BOUNDS":
            prefix = "epsilon of " * (key == "GROUP_EPSILON")
            pairs += [f"{prefix}{entry}={_short(item)}" for entry, item in value.items()]
        elif value is not None:
            pairs.append(f"{key.lower()}={_short(value)}")
    return f"{stem} ({', '.join(pairs)})" if pairs else stem


def _short(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value).removesuffix(".0")
    return text if len(text) <= 40 else text[:37] + "..."


def _distinct(names: Sequence[str]) -> list[str]:
    return [
        f"{name} #{names[: position + 1].count(name)}" if names.count(name) > 1 else name
        for position, name in enumerate(names)
    ]
