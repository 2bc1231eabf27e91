"""From an experiment's layers to the checked settings and tuned values that its session freezes."""

from collections.abc import Mapping
from typing import Any

from frwo.core.caller import for_caller
from frwo.core.errors import InputError, warn
from frwo.pipeline.config.grid import read_points
from frwo.pipeline.config.project import Project
from frwo.pipeline.config.settings import values
from frwo.pipeline.config.yaml_files import Document
from frwo.pipeline.jobs import Settings
from frwo.pipeline.study import Resolved
from frwo.studies.imitation import tuned
from frwo.studies.imitation.checks import check_settings, runnable_techniques
from frwo.studies.imitation.layers import Layers, main_layers, read_layers, refuse_locked
from frwo.studies.imitation.nested_searches import nested_searches
from frwo.studies.imitation.plan import expert_entry
from frwo.studies.imitation.protocol import check_protocol, tuning_of


def resolve(
    project: Project, config: Document, overrides: Mapping[str, Any], allow_untuned: bool
) -> Resolved:
    """Merge and check an experiment's settings, for each point of its grid and each dataset.

    Returns
    -------
    Resolved
        A point's settings are ``{"datasets": {name: {"settings": ..., "tuned": ...}}}``, where
        "tuned" has values by technique. Under nested tuning, "searches" is a third entry, with each
        technique's metric and space. A config with cases or a grid lists its "points", and any
        other has the settings of its one point at the top.
    """
    layers = read_layers(project, config, overrides)
    searched = tuned.searched_keys(project, layers.techniques)
    refuse_locked(layers, searched)
    entries = tuned.read_tuned(project, layers.schema, layers.techniques)
    points = read_points(config, layers.overrides)
    resolved = [_resolve_point(layers.at(point), entries) for point in points]

    used = [(dataset, on["settings"]) for r in resolved for dataset, on in r["datasets"].items()]
    # For each dataset and technique that runs, the entry that its tuned values would be under.
    sources = {
        (dataset, name): (dataset, layers.techniques[name].tuned_as or name)
        for dataset, settings in used
        if settings["TUNING"] == "shipped"
        for name in settings["ALGORITHMS"]
    }
    untuned = {run: s for run, s in sources.items() if s not in entries and s[1] in searched}
    if untuned and not allow_untuned:
        raise InputError(tuned.missing_message(list(untuned.values()), project))
    _warn_of_stale({s: entries[s] for s in sources.values() if s in entries}, searched, project)
    _warn_of_unlisted(used, layers)

    settings = resolved[0]
    if not points[0].is_default:
        settings = {"points": [p.freeze(found) for p, found in zip(points, resolved, strict=True)]}
    if notes := tuned.untuned_notes(list(untuned)):
        settings["notes"] = notes
    return Resolved(settings, [*layers.schema, "datasets"])


def _resolve_point(layers: Layers, entries: tuned.Entries) -> dict[str, Any]:
    """Check one point's settings on each of its datasets."""
    datasets: dict[str, Any] = {}
    for dataset in layers.selected:
        data, layer = layers.data(dataset), layers.untuned(dataset)
        check_protocol(layer, list(layers.below_tuned))
        check_settings(data, layer, layers.techniques)
        listed, above = layer["ALGORITHMS"], layers.above_tuned(dataset)
        names = runnable_techniques(data, listed.value, layers.techniques)
        settings = values(layer) | {"ALGORITHMS": names, "TUNING": tuning_of(values(layer))}
        datasets[dataset] = {"settings": settings, "tuned": {}}
        if settings["TUNING"] == "nested":
            datasets[dataset]["searches"] = nested_searches(layers, dataset, names)
        if settings["TUNING"] != "shipped":
            continue
        places = {name: (dataset, layers.techniques[name].tuned_as or name) for name in names}
        used = {name: entries[place] for name, place in places.items() if place in entries}
        tuned.warn_of_other_settings(
            data, layers.below_tuned[dataset], layer, layers.overrides, used
        )
        datasets[dataset]["tuned"] = {
            name: {key: value for key, value in entry.values.items() if key not in above}
            for name, entry in used.items()
        }
    if not any(each["settings"]["ALGORITHMS"] for each in datasets.values()):
        raise InputError(f"{listed.where}: no technique in ALGORITHMS takes this many groups.")
    return {"datasets": datasets}


def _warn_of_stale(used: tuned.Entries, searched: dict[str, list[str]], project: Project) -> None:
    """Warn of the tuned values that were found under other data or settings than main's."""
    if not used or "main" not in project.config_files("experiments"):
        return
    main, stale = main_layers(project), dict[str, list[str]]()
    for (dataset, name), entry in used.items():
        if entry.tuned_against and dataset in main.below_tuned and name in main.techniques:
            settings, keys = values(main.untuned(dataset)) | entry.overrides, searched.get(name, [])
            current = tuned.context(main.data(dataset), settings, main.techniques[name], keys)
            if entry.tuned_against != current:
                stale.setdefault(dataset, []).append(name)
    for dataset, names in stale.items():
        renew = for_caller(f"frwo-tune --dataset {dataset}", f"frwo.tune(dataset={dataset!r})")
        warn(
            f"The tuned values of {', '.join(names)} for {dataset} were found with other data or "
            f"settings than main has now. To renew them: {renew}"
        )


def _warn_of_unlisted(used: list[tuple[str, Settings]], layers: Layers) -> None:
    """Warn of each technique that the experiment itself declares, and never uses."""
    listed = {name for _, settings in used for name in settings["ALGORITHMS"]}
    listed |= {expert_entry(entry)[0] for _, settings in used for entry in settings["EXPERT_ALGOS"]}
    declared = layers.above_tuned(used[0][0]).get("TECHNIQUES")
    for name in declared.value if declared else ():
        if name not in listed:
            warn(f"{name!r} is under TECHNIQUES but not in ALGORITHMS, so it does not run.")
