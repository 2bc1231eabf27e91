"""The study's settings. Each point is checked by building its environment and its agent."""

import json
import warnings
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator

from frwo.core.errors import InputError, suggest
from frwo.core.signatures import wanted_by
from frwo.data.tables import as_code, find_column, read_table
from frwo.pipeline.config.project import Project, shown
from frwo.pipeline.config.settings import Layer, blaming, one_of, values, whole
from frwo.pipeline.config.user_code import check_named_or_own, load_own, named_or_own
from frwo.pipeline.jobs import Settings
from frwo.studies import user_tables
from frwo.studies.dynamics import build, catalog
from frwo.studies.dynamics.measures import family_of
from frwo.studies.dynamics.run import LOOPS
from frwo.studies.grid_study import Declared


def _as_stored(params: dict[str, Any]) -> Any:
    try:
        return json.loads(json.dumps(params, allow_nan=False))
    except (TypeError, ValueError):
        raise InputError("use finite numbers, text and lists. For no limit, write null.") from None


_PARAMS: tuple[Any, Any] = (Annotated[dict[str, Any], AfterValidator(_as_stored)], {})
SETTINGS: Declared = {
    "RANDOM_SEED": (whole(0), 42),
    "N_TRIALS": (whole(1), 10),
    "N_STEPS": (whole(2), 1000),
    "ENV": (named_or_own(catalog.ENVIRONMENTS, "an environment") | None, None),
    "ENV_PARAMS": _PARAMS,
    "AGENT": (named_or_own(catalog.AGENTS, "an agent") | None, None),
    "AGENT_PARAMS": _PARAMS,
    "CLASSIFIER": (named_or_own(catalog.CLASSIFIERS, "a classifier") | None, None),
    "CLASSIFIER_PARAMS": _PARAMS,
    "LOOP": (one_of(("auto", *LOOPS), "a loop"), "auto"),
    "MEASURES": (named_or_own((), "a function") | None, None),
    **user_tables.FILE_SETTINGS,
}


def read_contacts(settings: Settings, project: Project) -> build.Contacts | None:
    """Read the contact graph that PATH names, if it names one."""
    if settings["PATH"] is None:
        return None
    path = shown(user_tables.table_path(settings, project))
    table = read_table(path, user_tables.read_options(settings))
    try:
        edges = table[[find_column(table, name) for name in ("source", "target")]]
    except InputError as error:
        raise InputError(f"{path} needs the headings source and target. {error}") from None
    if (is_incomplete := edges.isna().any(axis=1)).any():
        raise InputError(
            f"{path}: {is_incomplete.sum()} contacts lack a source or a target (first in row "
            f"{is_incomplete.idxmax()}). Fill them in, or remove them."
        )
    # One column can be read as numbers and the other as text, and still name the same people.
    people = edges.map(lambda value: as_code(str(value)))
    return build.Contacts(tuple(people.itertuples(index=False, name=None)))


def check_point(layer: Layer, project: Project) -> None:
    """Refuse a point whose environment or agent cannot be built, or do not suit each other."""
    settings = values(layer)
    _check_names(layer)
    code = catalog.code_of(settings)
    for key, target in code.items():
        load_own(target, project, layer[key].where if key in layer else layer["AGENT"].where)
    with blaming(layer, "PATH"):
        contacts = read_contacts(settings, project)
    with blaming(layer, "ENV", among="ENV_PARAMS"):
        env = build.build_env(settings, code, contacts)
    if settings["CLASSIFIER"]:
        with blaming(layer, "CLASSIFIER", among="CLASSIFIER_PARAMS"):
            _try_classifier(settings, code, getattr(env, "num_groups", 1))
    with blaming(layer, "AGENT", among="AGENT_PARAMS"):
        build.build_agent(settings, code, env)
    if not (family_of(env) or settings["MEASURES"]):
        raise InputError(
            f"{layer['ENV'].where}: an environment of your own needs MEASURES: module:function, "
            "which takes (env, agent) after a run and returns a dict of numbers."
        )


def _check_names(layer: Layer) -> None:
    """Check that the parts which the config names can work together."""
    env, agent, classifier = (layer[key] for key in ("ENV", "AGENT", "CLASSIFIER"))
    if env.value is None:
        raise InputError(f"{env.where}: ENV is not set. {suggest('', catalog.ENVIRONMENTS)}")
    suitable = catalog.agents_for(env.value)
    if agent.value is None or (agent.value in catalog.AGENTS and agent.value not in suitable):
        fault = f"{agent.value} cannot act in {env.value}" if agent.value else "AGENT is not set"
        raise InputError(f"{agent.where}: {fault}. {suggest('', suitable)}")
    if agent.value == catalog.FAIR_LENDER and classifier.value is None:
        hint = suggest("", catalog.CLASSIFIERS)
        raise InputError(f"{agent.where}: {catalog.FAIR_LENDER} needs a CLASSIFIER. {hint}")
    if classifier.value and agent.value in catalog.AGENTS and agent.value != catalog.FAIR_LENDER:
        raise InputError(f"{classifier.where}: CLASSIFIER needs AGENT: {catalog.FAIR_LENDER}.")
    if layer["CLASSIFIER_PARAMS"].value and classifier.value is None:
        raise InputError(f"{layer['CLASSIFIER_PARAMS'].where}: there is no CLASSIFIER to set.")
    has_graph = "population_graph" in layer["ENV_PARAMS"].value
    if layer["PATH"].value and (has_graph or env.value not in catalog.DISEASES):
        raise InputError(
            f"{layer['PATH'].where}: PATH is the contact graph of SI, SIR or SEIR, in place of "
            "population_graph."
        )
    for name, value in catalog.function_params(values(layer)).items():
        with blaming(layer, "AGENT_PARAMS", name):
            check_named_or_own(value, catalog.FUNCTIONS, "a known function")


def _try_classifier(settings: Settings, code: Mapping[str, str], n_groups: int) -> None:
    """Fit a quick built-in classifier on a few rows, since only `fit` checks its settings."""
    model, name = build.build_classifier(settings, code), settings["CLASSIFIER"]
    # A network is slow to fit, and its device may be one that only the workers have.
    if name in catalog.CLASSIFIERS and not hasattr(model, "device"):
        rows = np.arange(40 * n_groups)
        groups = wanted_by(model.fit, sensitive_features=rows // 40)
        with warnings.catch_warnings(action="ignore"):
            model.fit(rows[:, None] % 4, rows % 2, **groups)
