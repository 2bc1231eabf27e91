"""Checks of settings against each other, the data and what is installed."""

import functools
from collections.abc import Mapping, Sequence

import numpy as np

from frwo.classifiers.superhuman.device import choose_device
from frwo.core.errors import InputError, MissingExtraError, require_extra, unknown_name, warn
from frwo.data.dataset import Dataset
from frwo.pipeline.config.settings import Layer, values
from frwo.studies.imitation.biases.catalog import BIASES, DECISION_BIASES, LABEL_BIASES
from frwo.studies.imitation.experts.catalog import EXPERTS, built_in_expert
from frwo.studies.imitation.named_measures import MEASURE_KEYS, find_measures, subdominance_names
from frwo.studies.imitation.plan import can_decide, expert_entry, measures_named_by
from frwo.studies.imitation.technique_runs import searches
from frwo.studies.imitation.trial import split_rule
from frwo.techniques import Technique
from frwo.techniques.catalog import TORCH_OPTIMIZERS

_MIN_SPLIT_ROWS = 10
_REPEAT_ROWS = "Give the dataset CUTS and leave FEATURES as published"


def runnable_techniques(
    data: Dataset, names: Sequence[str], techniques: Mapping[str, Technique]
) -> list[str]:
    """Keep the techniques that suit the data's number of groups, and warn of the others."""
    skipped = [name for name in names if techniques[name].two_groups_only and data.n_groups > 2]
    for name in skipped:
        warn(f"{name} is for two groups only, so is skipped on {data.name}, with {data.n_groups}.")
    return [name for name in names if name not in skipped]


def check_settings(data: Dataset, layer: Layer, techniques: Mapping[str, Technique]) -> None:
    """Refuse one dataset's merged settings if they cannot run, and warn of doubtful ones."""
    _check_techniques(layer, techniques)
    _check_table_states(data, layer, techniques)
    _check_experts(data, layer, techniques)
    _check_splits(data, layer)
    _check_measures(data, layer, techniques)
    _check_adjustments(layer)
    _check_biases(layer)


def _check_biases(layer: Layer) -> None:
    for listed in (layer[LABEL_BIASES], layer[DECISION_BIASES]):
        for position, (name, *arguments) in enumerate(listed.value):
            models = BIASES[name].models if name in BIASES else {}
            if models and (package := models[arguments[0]].package):
                require_extra(package, "boosting", f"{listed.item(position)}: {arguments[0]}")


def _check_techniques(layer: Layer, techniques: Mapping[str, Technique]) -> None:
    listed = layer["ALGORITHMS"]
    for position, name in enumerate(listed.value):
        if name not in techniques:
            own_goes = "under TECHNIQUES, as 'Name: my_module:MyClass'"
            fault = unknown_name(name, "a technique", techniques, own_goes)
            raise InputError(f"{listed.item(position)}: ALGORITHMS: {fault}")
    for name in listed.value:
        keys = techniques[name].keys_of_kind("device")
        for device in (layer[key] for key in keys if key in layer):
            try:
                choose_device(device.value)
            except MissingExtraError as error:
                raise MissingExtraError(f"{device.where}: {error}") from None
            except InputError as error:
                warn(f"{device.where}: {error} Its runs will fail unless their workers have one.")
    for optimizer, _ in searches(values(layer)):
        if optimizer in TORCH_OPTIMIZERS:
            require_extra("torch", "nn", f"The {optimizer} optimizer")


def _check_table_states(data: Dataset, layer: Layer, techniques: Mapping[str, Technique]) -> None:
    listed = (techniques[name] for name in layer["ALGORITHMS"].value)
    uses_table = any(
        technique.pinned.get("FRWO_STATES", layer["FRWO_STATES"].value) == "table"
        for technique in listed
        if technique.searches_weights
    )
    if uses_table and _rows_seldom_repeat(data):
        warn(
            f"Most rows of {data.name} are one of a kind. FRWO with table states leaves a row that "
            "it has not seen to the forest, so will score as that does. "
            f"{_REPEAT_ROWS}."
        )


def _check_experts(data: Dataset, layer: Layer, techniques: Mapping[str, Technique]) -> None:
    listed = layer["EXPERT_ALGOS"]
    entries = list(map(expert_entry, listed.value))
    if not any(can_decide(name, data) for name, _ in entries):
        raise InputError(
            f"{listed.where}: no expert in EXPERT_ALGOS has decisions for {data.name}. "
            "Add a learned one such as OptClfMDPPol, or leave that dataset out."
        )
    for position, (name, entry_values) in enumerate(entries):
        expert, place = built_in_expert(name), f"{listed.item(position)}: {name}"
        technique = None if name in EXPERTS else techniques.get(name)
        if not can_decide(name, data):
            warn(f"The expert {name} has no decisions for {data.name}, and is skipped there.")
        elif expert.needs_repeated_rows and _rows_seldom_repeat(data):
            warn(
                f"Most rows of {data.name} are one of a kind, and {name} decides 0 for any "
                "row that it has not seen. "
                f"{_REPEAT_ROWS}, or choose another expert."
            )
        elif expert.package:
            require_extra(expert.package, "boosting", place)
        elif technique and technique.two_groups_only and data.n_groups > 2:
            raise InputError(f"{place} is for two groups, and {data.name} has {data.n_groups}.")
        named = measures_named_by(technique, entry_values) if technique else []
        for measure in entry_values if expert.takes_weights else named:
            _check_has_group(measure, data, layer, place)


@functools.lru_cache(maxsize=8)
def _rows_seldom_repeat(data: Dataset) -> bool:
    return bool(data.model_inputs(np.arange(len(data))).duplicated().mean() < 0.5)


def _check_splits(data: Dataset, layer: Layer) -> None:
    rule, unit = split_rule(values(layer)), "rows" if data.people is None else "people"
    sizes: tuple[int, ...] = rule.sizes(len(data))
    if data.people is not None:
        # People are drawn whole, in the shares that the rule gives for rows.
        n_people = int(data.people.max()) + 1
        sizes = tuple(size * n_people // len(data) for size in sizes)
    if min(sizes) < _MIN_SPLIT_ROWS:
        key = "N_DATASET_SAMPLES" if layer["N_DATASET_SAMPLES"].value else "DATA_SPLIT_FRACTIONS"
        raise InputError(
            f"{layer[key].where}: {key} leaves {data.name} with splits of {sizes} {unit}. "
            f"Each needs at least {_MIN_SPLIT_ROWS}."
        )
    folds = layer["N_EXPERT_DEMOS"]
    if folds.value > min(sizes):
        raise InputError(
            f"{folds.where}: N_EXPERT_DEMOS may be at most {min(sizes)}, the {unit} in a split."
        )
    used, drawn = layer["SH_NUM_DEMOS"], layer["N_SUBDOMINANCE_GROUPS"].value
    if used.value and used.value > drawn:
        raise InputError(
            f"{used.where}: SH_NUM_DEMOS may be at most N_SUBDOMINANCE_GROUPS, which is {drawn}."
        )


def _check_has_group(name: str, data: Dataset, layer: Layer, place: str) -> None:
    (measure,) = find_measures([name], {"MEASURES": layer["MEASURES"].value})
    if measure.min_groups > data.n_groups:
        raise InputError(
            f"{place}: {name} needs a group that {data.name} lacks. "
            f"Its groups are Z0 to Z{data.n_groups - 1}."
        )


def _check_measures(data: Dataset, layer: Layer, techniques: Mapping[str, Technique]) -> None:
    declared = (key for t in techniques.values() for key in t.keys_of_kind("measures", "rewards"))
    for key in dict.fromkeys([*(key for key in declared if key in layer), *MEASURE_KEYS]):
        for position, name in enumerate(layer[key].value or ()):
            _check_has_group(name, data, layer, f"{layer[key].item(position)}: {key}")
    measures = subdominance_names(values(layer))
    if not measures or len(set(measures)) < len(measures):
        raise InputError(
            f"{layer['SUBDOMINANCE_FAIR_METRICS_LIST'].where}: SUBDOMINANCE_PERF_METRICS_LIST and "
            "SUBDOMINANCE_FAIR_METRICS_LIST must name at least one measure, and none twice."
        )


def _check_adjustments(layer: Layer) -> None:
    rewards, measures = layer["FEAT_EXP_OBJECTIVE_NAMES"].value, subdominance_names(values(layer))
    adjustable = {
        "MANUAL_WEIGHT_ADJUST_LIST": (rewards, "reward's objectives"),
        "SUBDOM_WEIGHT_ADJUST_LIST": (measures, "subdominance measures"),
    }
    for key, (names, what) in adjustable.items():
        for position, entry in enumerate(layer[key].value):
            for name in entry.keys() - names:
                raise InputError(
                    f"{layer[key].item(position)}: {key}: {name} is not among the {what}. "
                    f"Choose from: {', '.join(names)}."
                )
    skews = layer["SUBDOM_WEIGHT_ADJUST_LIST"]
    if skews.value and not layer["WEIGHT_ADJUST_LIST"].value:
        raise InputError(
            f"{skews.where}: SUBDOM_WEIGHT_ADJUST_LIST needs a search, but WEIGHT_ADJUST_LIST is "
            "empty. Add one there, such as [opt_debias, scipy, DE, 200]."
        )
