"""The runs that one technique makes: its weight searches, its adjustments and its candidates."""

import json
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np

from frwo.classifiers.superhuman.device import choose_device
from frwo.core.seeds import stream
from frwo.pipeline.jobs import Settings
from frwo.techniques import Technique
from frwo.techniques.search.latin_hypercube import latin_hypercube
from frwo.techniques.search.space import Point, Space

EQUAL_WEIGHTS, NO_WEIGHTS = "equal", "none"
# The settings that only a weight search reads, and so are no part of a run with equal weights.
_SEARCH_KEYS = (
    *("WEIGHT_ADJUST_LIST", "OPT_DEBIAS_OPTIMIZER", "OPT_DEBIAS_LAMDA"),
    *("FRWO_SEARCH", "N_RESTARTS"),
)
# The settings that steer a run of FRWO, with what a label calls each.
ADJUSTMENTS = {"MANUAL_WEIGHT_ADJUST": "manual", "SUBDOM_WEIGHT_ADJUST": "subdom"}


def with_devices(technique: Technique, values: Settings) -> dict[str, Any]:
    """Choose each device that is left open, since a result depends on it."""
    keys = technique.keys_of_kind("device")
    return {**values, **{key: values.get(key) or choose_device(None) for key in keys}}


def searches(settings: Settings) -> list[tuple[str, int]]:
    """List each weight search's optimizer and budget."""
    swap = settings["OPT_DEBIAS_OPTIMIZER"]
    listed = settings["WEIGHT_ADJUST_LIST"]
    return list(dict.fromkeys((swap or f"{lib}/{name}", budget) for _, lib, name, budget in listed))


def without_search(values: Settings) -> dict[str, Any]:
    """Drop the settings that only a weight search reads."""
    return {key: value for key, value in values.items() if key not in _SEARCH_KEYS}


def runs_of(name: str, technique: Technique, settings: Settings) -> Iterator[dict[str, Any]]:
    """Yield the settings that reach each of the technique's runs."""
    values = {key: settings[key] for key in technique.keys if key in settings}
    shared = with_devices(technique, {"ALGORITHM": name, **values, **technique.pinned})
    if not technique.searches_weights:
        yield shared | {"WEIGHT_ADJUST": NO_WEIGHTS}
        return
    search, shared = shared.get("FRWO_SEARCH", "published"), without_search(shared)
    searched = [
        {
            **shared,
            "WEIGHT_ADJUST": f"opt_debias/{optimizer}/{budget}",
            "OPT_DEBIAS_OPTIMIZER": optimizer,
            "OPT_DEBIAS_BUDGET": budget,
            "OPT_DEBIAS_LAMDA": settings["OPT_DEBIAS_LAMDA"],
            "FRWO_SEARCH": search,
            "N_RESTARTS": settings["N_RESTARTS"],
        }
        for optimizer, budget in searches(settings)
    ]
    equal = [shared | {"WEIGHT_ADJUST": EQUAL_WEIGHTS}] if technique.equal_weights_run else []
    for run in (*equal, *(searched if settings["RUN_OPT_DEBIAS"] else ())):
        yield run
        for shift in settings["MANUAL_WEIGHT_ADJUST_LIST"]:
            yield _relabelled(run | {"MANUAL_WEIGHT_ADJUST": shift})
    for run, scales in product(searched, settings["SUBDOM_WEIGHT_ADJUST_LIST"]):
        yield _relabelled(run | {"SUBDOM_WEIGHT_ADJUST": scales})


def _relabelled(run: dict[str, Any]) -> dict[str, Any]:
    return run | {"WEIGHT_ADJUST": run["WEIGHT_ADJUST"] + adjustment_label(run)}


def adjustment_label(run: Settings) -> str:
    """Word a run's adjustment for the end of its label, as in " + manual(Acc=0.5)"."""
    return "".join(f" + {word}({as_pairs(run[k])})" for k, word in ADJUSTMENTS.items() if k in run)


def candidates_of(
    run: Settings, technique: Technique, space: Space, budget: int, seed: int
) -> list[Point]:
    """List the values that nested tuning tries for a run: its own, and then points of the space.

    A setting's draws depend on the argument that it fills, and not on the technique. So a technique
    and its controls choose among the very same base models, and a worker fits each once.
    """

    def stream_of(key: str) -> np.random.Generator:
        return stream(seed, technique.settings[key].argument or key)

    read = {key: p for key, p in space.items() if key in run or key not in _SEARCH_KEYS}
    own = {key: run[key] for key in read if key in run}
    points = [own, *latin_hypercube(read, budget - 1, stream_of)]
    return [point for number, point in enumerate(points) if point not in points[:number]]


def as_label(value: Any) -> str:
    """Write a value as the label of a run shows it."""
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True)


def as_pairs(values: Mapping[str, Any]) -> str:
    """Write named values as the label of a run shows them, as in "Acc=2, DemPar=1"."""
    return ", ".join(f"{name}={as_label(value)}" for name, value in sorted(values.items()))
