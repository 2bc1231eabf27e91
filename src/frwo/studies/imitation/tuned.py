"""Tuned values: which settings are tuned, their values, and what they were tuned against."""

import json
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from frwo.core.caller import for_caller
from frwo.core.errors import InputError, suggest, warn
from frwo.core.grouping import grouped
from frwo.core.hashing import digest
from frwo.data.dataset import Dataset
from frwo.data.splits import split_rows
from frwo.pipeline.config.project import TUNED_FILE, Project, shipped_configs, shown
from frwo.pipeline.config.settings import Layer, Schema, read_layer, values
from frwo.pipeline.config.yaml_files import Document, parse_yaml, read_yaml
from frwo.studies.imitation.experts.catalog import EXPERTS
from frwo.studies.imitation.named_measures import subdominance_names
from frwo.studies.imitation.plan import SCORING_KEYS, experts_on, measures_named_by
from frwo.studies.imitation.schema import DECLARATION_SCHEMA
from frwo.studies.imitation.trial import SPLIT_KEYS, split_rule
from frwo.techniques import TECHNIQUES, Technique
from frwo.techniques.config_files import sweep_text

FORMAT_VERSION = 1
_OF_EVERY_SWEEP = (*SCORING_KEYS, "N_TRIALS", "DATASET_BIAS_TYPE_LIST", "DEMO_BIAS_TYPE_LIST")


@dataclass(frozen=True)
class Entry:
    """One technique's tuned values for one dataset, and the `context` in which they were found.

    `overrides` has the settings that `frwo-tune --set` changed for their sweep.
    """

    values: dict[str, Any]
    tuned_against: str | None
    overrides: dict[str, Any] = field(default_factory=dict)


# By dataset and technique.
Entries = dict[tuple[str, str], Entry]


def sweep_documents(
    project: Project, techniques: Mapping[str, Technique], requested: Collection[str] = ()
) -> dict[str, Document]:
    """Return the sweep of each technique that has one: its file, or else its declared space.

    A project with a base of its own chooses by its files which of frwo's techniques it tunes.
    There, their declared spaces are used only for those that are `requested` by name.
    """
    files = project.config_files("sweeps")
    has_own_base = project.base_file != shipped_configs() / "base.yaml"
    documents = {}
    for name, technique in techniques.items():
        is_left_out = has_own_base and technique is TECHNIQUES.get(name) and name not in requested
        if technique.sweep in files:
            documents[name] = read_yaml(files[technique.sweep])
        elif technique.space and not is_left_out:
            documents[name] = parse_yaml(sweep_text(technique), Path(f"{name}'s declared space"))
    return documents


def searched_keys(project: Project, techniques: Mapping[str, Technique]) -> dict[str, list[str]]:
    """Return the settings that each technique's sweep searches, for those that have a sweep."""
    documents = sweep_documents(project, techniques)
    return {name: list(document.section("parameters")) for name, document in documents.items()}


def read_tuned(project: Project, schema: Schema, techniques: Mapping[str, Technique]) -> Entries:
    """Read the tuned values, by dataset and technique. Those of unknown techniques are skipped."""
    entries = {}
    for document in map(read_yaml, project.tuned_files):
        version = document.data.get("format_version", FORMAT_VERSION)
        if not isinstance(version, int) or version > FORMAT_VERSION:
            raise InputError(
                f"{document.where('format_version')}: this frwo reads format versions up to "
                f"{FORMAT_VERSION}, not {version!r}. Upgrade frwo."
            )
        for dataset in (key for key in document.data if key != "format_version"):
            for name in document.section(dataset).keys() & techniques.keys():
                entries[dataset, name] = _entry(document, dataset, techniques[name], schema)
    return entries


def _entry(document: Document, dataset: str, technique: Technique, schema: Schema) -> Entry:
    name, keys = technique.name, technique.keys
    document.allow_only(
        ["values", "objective", "sweep", "tuned_against", "overrides"], dataset, name
    )
    layer = read_layer(document, schema, dataset, name, "values")
    for key in layer.keys() - keys:
        place = layer[key].where
        raise InputError(f"{place}: {key} is not a setting of {name}. {suggest(key, keys)}")
    against = document.section(dataset, name).get("tuned_against")
    # A tuned search names its optimizer, which the base's swap must not undo.
    no_swap = {"OPT_DEBIAS_OPTIMIZER": None} if "WEIGHT_ADJUST_LIST" in layer else {}
    # Other overrides may name what only that sweep declared, so this schema cannot judge them.
    splits = read_layer(document, schema, dataset, name, "overrides", only=SPLIT_KEYS)
    overrides = {**document.section(dataset, name, "overrides"), **values(splits)}
    return Entry(no_swap | values(layer), None if against is None else str(against), overrides)


def keys_that_reach(technique: Technique) -> list[str]:
    """List the settings that can change the objective of a technique's sweep."""
    of_experts = [key for expert in EXPERTS.values() for key in expert.keys]
    keys = [*_OF_EVERY_SWEEP, "FEATURES", "EXPERT_ALGOS", *of_experts]
    keys += [*DECLARATION_SCHEMA, *technique.keys]
    return [key for key in dict.fromkeys(keys) if key not in technique.keys_of_kind("device")]


def as_assignments(settings: Mapping[str, Any]) -> str:
    """Word some settings for a message, as in "N_TRIALS=1 and RANDOM_SEED=7"."""
    return " and ".join(f"{key}={json.dumps(value)}" for key, value in settings.items())


def context(
    data: Dataset, settings: Mapping[str, Any], technique: Technique, searched: Sequence[str]
) -> str:
    """Hash the data and the untuned settings that reach a technique's sweep.

    The hash is stored as `tuned_against`, so what goes into it is part of the tuned file's format.
    It leaves out the device, so that tuned values hold on any machine. Without `searched` keys, as
    when there is no sweep file, those of the declared space count.
    """
    untuned = [
        key
        for key, parameter in technique.settings.items()
        if key not in (searched or technique.space) and parameter.argument != "device"
    ]
    keys = [*_OF_EVERY_SWEEP, *untuned]
    experts = [columns for _, columns in experts_on(data, settings)]
    hashed = {key: settings.get(key) for key in keys}
    if hashed.get("FRWO_SEARCH") != "bagged":  # Version 1 of the format means the published one.
        hashed.pop("FRWO_SEARCH", None)
    named = {*subdominance_names(settings), *measures_named_by(technique, settings)}
    hashed |= {f"MEASURES.{n}": d for n, d in settings.get("MEASURES", {}).items() if n in named}
    return digest(data.checksum, experts, hashed)[:16]


def missing_message(missing: Sequence[tuple[str, str]], project: Project) -> str:
    """Say how to get the tuned values that these pairs of a dataset and a technique lack."""
    datasets, names = (list(dict.fromkeys(column)) for column in zip(*missing, strict=True))
    options = [("--dataset", datasets), ("--algorithm", names)]
    words = shlex.join(word for flag, items in options for item in items for word in (flag, item))
    tune = for_caller(f"frwo-tune {words}", f"frwo.tune(dataset={datasets}, algorithm={names})")
    allow = for_caller("--allow-untuned", "allow_untuned=True")
    proposed = project.root / "configs" / f"{TUNED_FILE}.new"
    hint = f" {shown(proposed)} may hold them: if so, rename it to {TUNED_FILE}."
    return (
        f"There are no tuned values for {', '.join(names)} on {', '.join(datasets)}. Find them "
        f"with\n  {tune}\nor run with the base's values by adding {allow}. "
        "With TUNING set to nested, the run tunes for itself."
        + (hint if proposed.is_file() else "")
    )


def untuned_notes(untuned: Sequence[tuple[str, str]]) -> list[str]:
    """Return a note for each dataset, given the pairs of a dataset and a technique run untuned."""
    return [
        f"On {pairs[0][0]} these ran untuned, which can favour one technique over another: "
        f"{', '.join(name for _, name in pairs)}."
        for pairs in grouped(untuned, lambda pair: pair[0])
    ]


def warn_of_other_settings(
    data: Dataset, base: Layer, run: Layer, overrides: Layer, used: Mapping[str, Entry]
) -> None:
    """Warn if a run differs from the sweeps of its tuned values in their overrides or test rows.

    Parameters
    ----------
    data : Dataset
        The run's dataset.
    base, run, overrides : Layer
        The base's settings, all of the run's, and those of its --set, its case and its grid.
    used : mapping
        The entry of each of its techniques that has tuned values.
    """
    settings = values(run)
    for alike in grouped(used, lambda name: digest(used[name].overrides)):
        in_tuning = used[alike[0]].overrides
        if other := {key: v for key, v in in_tuning.items() if settings.get(key) != v}:
            renew = for_caller("frwo-tune without --set", "frwo.tune without overrides")
            warn(
                f"The tuned values of {', '.join(alike)} for {data.name} were found with "
                f"{as_assignments(other)}, which this run does not have. To renew them: {renew}."
            )
        moved = [key for key in SPLIT_KEYS if key in overrides or key in other]
        if moved and _tests_on_other_rows(data, values(base) | in_tuning, settings):
            warn(
                f"{run[moved[0]].where}: {moved[0]} moves the test rows of {data.name}, and the "
                "tuned values have seen some of the new ones. The test figures may be too good."
            )


def _tests_on_other_rows(data: Dataset, tuning: Mapping[str, Any], run: Mapping[str, Any]) -> bool:
    before, after = (split_rows(data, split_rule(each), trial=0)["test"] for each in (tuning, run))
    return not np.isin(after, before).all()
