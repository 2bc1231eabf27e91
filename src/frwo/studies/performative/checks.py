"""Refusing a config before any work, at the line of the setting that is at fault."""

from collections.abc import Sequence

from frwo.core.errors import InputError, require_extra, suggest
from frwo.data.builtin import DATASETS, RESERVED_DATASETS
from frwo.data.dataset import Dataset
from frwo.performative.credit_data import PERDOMO_MUTABLE, moving_columns
from frwo.performative.settings import OPTIMIZERS, SCENARIOS, check, check_known
from frwo.performative.strategic.encoding import column_limits, mutable_columns
from frwo.pipeline.config.project import Project
from frwo.pipeline.config.settings import Layer, blaming, values
from frwo.pipeline.jobs import Settings, load_function
from frwo.studies.grid_study import refuse
from frwo.studies.performative import settings
from frwo.studies.performative.settings import CREDIT, SETTINGS, TABLE, is_stepped, model_of
from frwo.studies.performative.sources import data_keys, load_rows, with_table_names
from frwo.studies.user_tables import named_table

_PARAMS = ("SCENARIO_PARAMS", "OPTIMIZER_PARAMS", "MODEL_PARAMS")
_BUILT_IN = (*DATASETS, CREDIT)


def check_all_used(layers: Sequence[Layer]) -> None:
    """Refuse a setting, or an entry of a mapping of parameters, that applies to no run."""
    written: dict[str, str] = {}
    applied, accepted = {"N_TRIALS"}, {key: set[str]() for key in _PARAMS}
    for layer in layers:
        given = values(layer)
        used = settings.used_settings(given)
        applied.update(_places(layer, used), data_keys(given))
        written |= _places(layer, {k: v for k, v in given.items() if v != SETTINGS[k][1]})
        for key, names in settings.accepted_params(used).items():
            accepted[key].update(names or ())
    for name, place in written.items():
        if name not in applied:
            key, _, entry = name.partition(".")
            others = sorted(accepted.get(key, ()))
            hint = suggest(entry, others) if others else "Remove it, or see docs/performative.md."
            raise InputError(f"{place}: {name} applies to no run of this config. {hint}")


def _places(layer: Layer, given: Settings) -> dict[str, str]:
    """Find where each setting was written, and each entry of the mappings of parameters."""
    places = {key: layer[key].where for key in given if key not in _PARAMS}
    entries = ((key, entry) for key in _PARAMS for entry in given.get(key, ()))
    return places | {f"{key}.{entry}": layer[key].item(entry) for key, entry in entries}


def check_point(layer: Layer, project: Project) -> None:
    """Check one point of the grid. If it names a table of the base config, add that one's keys."""
    used = settings.used_settings(values(layer))
    if used.get("DATASET") not in (None, CREDIT, *RESERVED_DATASETS):
        layer |= named_table(layer["DATASET"], project, _BUILT_IN)
    scenario = used["SCENARIO"]
    if is_stepped(used):
        with blaming(layer, "OPTIMIZER" if scenario == TABLE else "SCENARIO"):
            require_extra("torch", "nn", used["OPTIMIZER"] or scenario)
    is_built_in = {
        "SCENARIO_PARAMS": scenario in SCENARIOS,
        "OPTIMIZER_PARAMS": used.get("OPTIMIZER") in OPTIMIZERS,
        "MODEL_PARAMS": scenario == TABLE and is_stepped(used),
    }
    for key in filter(is_built_in.get, is_built_in):
        with blaming(layer, key, among=key):
            check(**used[key])
    source = next((key for key in ("PATH", "DATASET") if layer[key].value), "SCENARIO")
    with blaming(layer, source):
        rows = load_rows(values(layer), project)
    if scenario in SCENARIOS:
        _check_scenario(layer, scenario, used["SCENARIO_PARAMS"], rows)
    elif rows is not None:
        _check_model(layer, used)
        _check_table(layer, with_table_names(used, rows), rows)


def _check_scenario(layer: Layer, name: str, params: Settings, rows: Dataset | None) -> None:
    """Check the parameters that depend on the data, or on the size of the model."""
    if rows is not None:
        with blaming(layer, "SCENARIO_PARAMS", "mutable"):
            moving_columns(params.get("mutable"), params.get("model", "NN"))
        if params.get("n", 0) > (most := min(2 * rows.y.sum(), len(rows))):
            fault = f"n is too large: the balanced credit data have {most:,} rows."
            refuse(layer, "SCENARIO_PARAMS", fault, "n")
    if isinstance(params.get("theta0"), list):
        # Only the scenario knows its number of parameters, and building it imports torch.
        from frwo.studies.performative.run_scenario import build_scenario

        with blaming(layer, "SCENARIO_PARAMS", "theta0"):
            build_scenario(name, params, 0, rows)


def _check_model(layer: Layer, used: Settings) -> None:
    name, model, response = used["MODEL"], model_of(used["MODEL"]), used["RESPONSE"]
    if response not in model.responses:
        fault = f"the {response} response does not work on {name}. Set RESPONSE: search."
        refuse(layer, "MODEL", fault)
    optimizer = used.get("OPTIMIZER", "")
    needs_gradient = optimizer in OPTIMIZERS and OPTIMIZERS[optimizer].differentiates_shift
    if needs_gradient and response != "gradient":
        refuse(layer, "OPTIMIZER", f"{optimizer} needs RESPONSE: gradient, not {response}.")
    if is_stepped(used):
        return
    if model.scorer and "estimator" in used["MODEL_PARAMS"]:
        fault = "name the estimator with SCORER, as in SCORER: logistic."
        refuse(layer, "MODEL_PARAMS", fault, "estimator")
    with blaming(layer, "MODEL_PARAMS" if used["MODEL_PARAMS"] else "MODEL"):
        estimator = load_function(model.estimator)(**used["MODEL_PARAMS"])
        if hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()
        if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
            raise InputError(f"{name} must make a classifier, with fit and predict methods.")


def _check_table(layer: Layer, used: Settings, rows: Dataset) -> None:
    for group in used["GROUP_EPSILON"]:
        with blaming(layer, "GROUP_EPSILON", group):
            check_known(group, rows.group_names, f"a group of {rows.name}")
    preset = PERDOMO_MUTABLE if used["DATASET"] == CREDIT else None
    with blaming(layer, "MUTABLE"):
        mutable = mutable_columns(rows.features, used["MUTABLE"] or preset, rows.z)
    with blaming(layer, "BOUNDS"):
        column_limits(rows.features, mutable, used["BOUNDS"])
