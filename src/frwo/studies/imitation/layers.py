"""The layers of an experiment's settings.

Later ones win: the techniques' defaults, the base, the base's entry for a dataset, tuned values,
the experiment, its entry for a dataset, a case, the grid, and --set.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from frwo.core.caller import for_caller
from frwo.core.errors import InputError, unknown_name
from frwo.data.builtin import DATASETS
from frwo.data.dataset import Dataset
from frwo.pipeline.config import grid, settings
from frwo.pipeline.config.project import TUNED_FILE, Project, shipped_configs, shown
from frwo.pipeline.config.settings import Layer, LocatedValue, Schema, read_layer
from frwo.pipeline.config.yaml_files import Document, read_yaml
from frwo.studies.imitation.datasets import ENTRY_SCHEMA, OWN_DATASET, check_entry, open_dataset
from frwo.studies.imitation.declarations import read_declarations
from frwo.studies.imitation.schema import DECLARATION_SCHEMA, SCHEMA, study_schema
from frwo.studies.imitation.trial import SPLIT_KEYS
from frwo.techniques import Technique, full_names

# The settings that a file may give outside 'common:'.
_BASE_TOP = ["RANDOM_SEED", "EXPERT_ALGOS", *DECLARATION_SCHEMA]
_EXPERIMENT_TOP = ["SELECTED_DATASETS", "DEVELOPMENT_DATASETS", *_BASE_TOP]
_UNLESS_UNTUNED = (
    "That file is not used if TUNING is none or nested, and a config that itself sets TUNING so "
    "may set this too."
)


@dataclass(frozen=True)
class Layers:
    """One experiment's checked layers. The tuned one is missing, as it differs by technique.

    `below_tuned` has, for each dataset that can be selected, the defaults, the base and the
    dataset's entry. `experiment` has the config's settings for each of them. `overrides` has the
    --set values, over those of a case and the grid once `at` has chosen a point. `declared` has
    TECHNIQUES, EXPERTS, BIASES and MEASURES, each merged over all the layers.
    """

    project: Project
    config: Document
    below_tuned: dict[str, Layer]
    experiment: dict[str, Layer]
    overrides: Layer
    declared: Layer
    schema: dict[str, Any]
    techniques: dict[str, Technique]

    def at(self, point: grid.Point) -> "Layers":
        """Return the layers of one point of the config's cases and grid."""
        layer = {
            key: settings.check_value(self.schema, key, entry.value, entry.item, entry.text)
            for key, entry in point.settings.items()
        }
        _refuse(layer, DECLARATION_SCHEMA, "holds for all cases and the whole grid")
        return replace(self, overrides=layer | self.overrides)

    @property
    def selected(self) -> list[str]:
        """The datasets that the experiment runs on."""
        # No dataset's entry can set this, so any dataset's layer will do.
        layer = next(iter(self.experiment.values()), {}) | self.overrides
        listed = layer.get("SELECTED_DATASETS")
        if listed is None:
            raise InputError(
                f"{self.config.where()}: SELECTED_DATASETS is missing. "
                f"Add a line such as 'SELECTED_DATASETS: [{', '.join(self.below_tuned)}]'."
            )
        for position, name in enumerate(listed.value):
            if name not in self.below_tuned:
                fault = unknown_name(name, "a dataset", self.below_tuned, OWN_DATASET)
                if name in DATASETS:
                    fault = _missing_from_base(name, self.project)
                raise InputError(f"{listed.item(position)}: SELECTED_DATASETS: {fault}")
        return list(listed.value)

    def data(self, dataset: str) -> Dataset:
        """Load a dataset, with the features that the settings ask for."""
        layer = self.below_tuned[dataset] | self.above_tuned(dataset)
        return open_dataset(dataset, settings.values(layer), self.project)

    def above_tuned(self, dataset: str) -> Layer:
        """Merge the layers that win over a dataset's tuned values."""
        return self.experiment[dataset] | self.overrides

    def untuned(self, dataset: str) -> Layer:
        """Merge all of a dataset's layers but the tuned one."""
        layer = self.below_tuned[dataset] | self.above_tuned(dataset) | self.declared
        listed = layer["ALGORITHMS"]
        layer["ALGORITHMS"] = LocatedValue(full_names(listed.value, self.techniques), listed.item)
        return layer


def read_layers(project: Project, config: Document, overrides: Mapping[str, Any]) -> Layers:
    """Read and check the base, an experiment's config and the --set values."""
    base = read_yaml(project.base_file)
    _check_top_level(base, [*_BASE_TOP, "common", "datasets"])
    _check_top_level(config, [*_EXPERIMENT_TOP, *grid.SECTIONS, "datasets", "experiments"])
    declared = _merged_declarations(base, config, overrides)
    declarations = read_declarations(declared, project)
    schema = study_schema(**vars(declarations))
    defaults = {
        key: settings.check_value(schema, key, default, partial(_declaration_of, name))
        for name, technique in declarations.techniques.items()
        for key, default in technique.defaults.items()
    }
    # A base written for an earlier release lacks newer keys, and gets the shipped values for them.
    shipped = read_yaml(shipped_configs() / "base.yaml")
    defaults |= _common(shipped, schema, _BASE_TOP) | _common(base, schema, _BASE_TOP)
    common = _common(config, schema, _EXPERIMENT_TOP)
    datasets = _dataset_entries(base, config, overrides, schema)
    for name in config.section("experiments"):
        if name in DATASETS and name not in datasets:
            place = config.where("experiments", name)
            raise InputError(f"{place}: {_missing_from_base(name, project)}")
    config.allow_only(list(datasets), "experiments", what="dataset")
    return Layers(
        project,
        config,
        {name: defaults | _per_dataset(entry) for name, entry in datasets.items()},
        {n: common | _per_dataset(read_layer(config, schema, "experiments", n)) for n in datasets},
        settings.override_layer(overrides, schema),
        declared,
        schema,
        declarations.techniques,
    )


def main_layers(project: Project, overrides: Mapping[str, Any] | None = None) -> Layers:
    """Read what tuning runs on: main over the base, without main's cases and grid."""
    return read_layers(project, read_yaml(project.experiment_file("main")), overrides or {})


def refuse_locked(layers: Layers, searched: Mapping[str, list[str]]) -> None:
    """Refuse an experiment that sets the splits, or a key that one of the sweeps has `searched`.

    A case or the grid may set them, as --set may, since the results are then labelled with it. An
    experiment that says itself that it takes no shipped values may set the searched keys too.
    """
    tunable = {key for keys in searched.values() for key in keys} | {"WEIGHT_ADJUST_LIST"}
    for layer in layers.experiment.values():
        is_untuned = "TUNING" in layer and layer["TUNING"].value in ("none", "nested")
        for key, entry in layer.items():
            if key in SPLIT_KEYS or (key in tunable and not is_untuned):
                what = "splits" if key in SPLIT_KEYS else "tuned hyperparameters"
                override = for_caller(f"--set {key}=...", "overrides")
                file = "base.yaml." if what == "splits" else f"{TUNED_FILE}. {_UNLESS_UNTUNED}"
                raise InputError(
                    f"{entry.where}: an experiment config may not set {key}, so that all configs "
                    f"share their {what}. For one run use {override}, to compare values list "
                    f"them under 'grid:', or else change it in configs/{file}"
                )


def _missing_from_base(dataset: str, project: Project) -> str:
    base = shown(project.base_file)
    return f"the base lacks {dataset}. Add '{dataset}: {{}}' under 'datasets:' in {base}."


def _declaration_of(name: str, *_: object) -> str:
    return f"the declaration of {name}"


def _check_top_level(document: Document, allowed: list[str]) -> None:
    for key in document.data:
        if key in SCHEMA and key not in allowed:
            fix = "in an experiment config" if key == "SELECTED_DATASETS" else "under 'common:'"
            raise InputError(f"{document.where(key)}: {key} belongs {fix}. Move it there.")
    document.allow_only(allowed)


def _common(document: Document, schema: Schema, top_keys: list[str]) -> Layer:
    top = read_layer(document, schema, only=top_keys)
    common = read_layer(document, schema, "common")
    for key in top.keys() & common.keys():
        raise InputError(f"{common[key].where}: {key} is also set at {top[key].where}. Keep one.")
    return top | common


def _refuse(layer: Layer, keys: Iterable[str], reason: str) -> None:
    for key in layer.keys() & keys:
        raise InputError(f"{layer[key].where}: {key} {reason}. Move it to the top level.")


def _per_dataset(layer: Layer) -> Layer:
    _refuse(layer, ["SELECTED_DATASETS", *DECLARATION_SCHEMA], "is not per dataset")
    return layer


def _merged_declarations(base: Document, config: Document, overrides: Mapping[str, Any]) -> Layer:
    """Merge each kind of declaration name by name, so that a config adds to the base's."""
    layers = [
        read_layer(document, DECLARATION_SCHEMA, *section, only=DECLARATION_SCHEMA)
        for document in (base, config)
        for section in ((), ("common",))
    ]
    merged = dict.fromkeys(DECLARATION_SCHEMA, LocatedValue({}, base.where))
    for layer in (*layers, settings.override_layer(overrides, DECLARATION_SCHEMA)):
        merged |= {key: grid.merge_entries(merged[key], entry) for key, entry in layer.items()}
    return merged


def _dataset_entries(
    base: Document, config: Document, overrides: Mapping[str, Any], schema: Schema
) -> dict[str, Layer]:
    """Merge each dataset's entries key by key. Only the base's may hold settings of `schema`."""
    overridden = settings.override_layer(overrides, {"datasets": dict[str, Any]}).get("datasets")
    sources = [
        (settings.read_entries(base, "datasets"), {**schema, **ENTRY_SCHEMA}),
        (settings.read_entries(config, "datasets"), ENTRY_SCHEMA),
        (_entries_of(overridden) if overridden else {}, ENTRY_SCHEMA),
    ]
    datasets: dict[str, Layer] = {}
    places = {}
    for entries, allowed in sources:
        for name, entry in entries.items():
            datasets[name] = datasets.get(name, {}) | _dataset_entry(name, entry, allowed)
            places[name] = entry.where
    for name, layer in datasets.items():
        check_entry(name, layer, places[name])
        if "DECISIONS" in layer:
            layer.setdefault("EXPERT_ALGOS", LocatedValue(["Logged"], layer["DECISIONS"].item))
    return datasets


def _entries_of(mapping: LocatedValue) -> Layer:
    return {
        key: LocatedValue(value, partial(mapping.item, key), mapping.text and mapping.text[key])
        for key, value in (mapping.value or {}).items()
    }


def _dataset_entry(name: str, entry: LocatedValue, schema: Schema) -> Layer:
    if isinstance(entry.value, str):
        entry = LocatedValue({"LOADER": entry.value}, entry.item)
    if not isinstance(entry.value, dict | None):
        raise InputError(f"{entry.where}: {name} is not a dataset's entry. One goes {OWN_DATASET}.")
    layer = {}
    for key, part in _entries_of(entry).items():
        if key in SCHEMA and key not in schema:
            raise InputError(f"{part.where}: {key} belongs under 'experiments:'. Move it there.")
        layer[key] = settings.check_value(schema, key, part.value, part.item, part.text)
    return layer
