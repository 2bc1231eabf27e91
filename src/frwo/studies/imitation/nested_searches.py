"""What nested tuning searches: each technique's sweep, within the config's TUNING_RANGES."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from frwo.core.errors import InputError, suggest
from frwo.pipeline.config.settings import LocatedValue, Schema, check_value, values
from frwo.studies.imitation.layers import Layers
from frwo.studies.imitation.technique_runs import searches as weight_searches
from frwo.studies.imitation.tuned import sweep_documents
from frwo.techniques.search.space import DISTRIBUTIONS, Parameter, count_values
from frwo.techniques.search.sweep_files import read_sweep


def nested_searches(layers: Layers, dataset: str, names: Sequence[str]) -> dict[str, Any]:
    """Return the "metric" and the "space" of each of these techniques that has a sweep.

    A setting that --set, a case or the grid fixes is not searched. Nor is the optimizer, if they
    fix WEIGHT_ADJUST_LIST or if that list compares several: each run is labelled with its own.
    """
    sources = {name: layers.techniques[name].tuned_as or name for name in names}
    documents = sweep_documents(layers.project, layers.techniques, sources.values())
    layer, fixed = layers.untuned(dataset), set(layers.overrides)
    optimizers = {optimizer for optimizer, _ in weight_searches(values(layer))}
    if "WEIGHT_ADJUST_LIST" in fixed or len(optimizers) > 1:
        fixed.add("OPT_DEBIAS_OPTIMIZER")
    ranges = layer["TUNING_RANGES"]
    known = [key for technique in layers.techniques.values() for key in technique.keys]
    for key in ranges.value.keys() - known:
        fault = f"{key} is no technique's setting. {suggest(key, known)}"
        raise InputError(f"{ranges.item(key)}: TUNING_RANGES: {fault}")
    searches = {}
    for name, source in sources.items():
        if source not in documents:
            continue
        spec = read_sweep(documents[source], layers.schema, layers.techniques[source])
        keys = [key for key in layers.techniques[name].keys if key not in fixed]
        space = {key: spec.parameters[key] for key in keys if key in spec.parameters}
        for key in ranges.value.keys() & keys:
            space[key] = _narrowed(space.get(key), key, ranges, layers.schema)
        searches[name] = {"metric": spec.metric, "space": space}
    return searches


def _narrowed(
    parameter: Parameter | None, key: str, ranges: LocatedValue, schema: Schema
) -> dict[str, Any]:
    """Give a sweep's parameter the bounds that TUNING_RANGES has for it."""
    where = partial(ranges.item, key)
    if parameter is None or "min" not in DISTRIBUTIONS[parameter["distribution"]].fields:
        raise InputError(
            f"{where()}: TUNING_RANGES: the sweep of {key} has no min and max to replace. "
            "Change what it tries in its sweep file."
        )
    low, high = (check_value(schema, key, end, where).value for end in ranges.value[key])
    narrowed = {**parameter, "min": low, "max": high}
    floor = 0 if DISTRIBUTIONS[parameter["distribution"]].is_logarithmic else -float("inf")
    if not floor < low < high or not count_values(narrowed):
        raise InputError(
            f"{where()}: TUNING_RANGES: write {key} as [lowest, highest], with a value that its "
            "sweep can take between them, and both above 0 on a log scale."
        )
    return narrowed
