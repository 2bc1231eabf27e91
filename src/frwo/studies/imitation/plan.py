"""From settings to jobs: one for each dataset, test split, trial, bias, expert and run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from frwo.core.seeds import derive_seed
from frwo.data.dataset import Dataset
from frwo.measures.catalog import DEFAULT_MEASURES
from frwo.pipeline.config.grid import Point, points
from frwo.pipeline.config.project import Project
from frwo.pipeline.config.settings import LocatedValue
from frwo.pipeline.config.timeout import JOB_TIMEOUT
from frwo.pipeline.jobs import Job, Settings
from frwo.studies.imitation.biases.catalog import DECISION_BIASES, LABEL_BIASES
from frwo.studies.imitation.datasets import open_dataset
from frwo.studies.imitation.declarations import Declarations, read_declarations
from frwo.studies.imitation.experts.catalog import EXPERTS, built_in_expert
from frwo.studies.imitation.named_measures import (
    MEASURE_KEYS,
    SUBDOMINANCE_KEYS,
    subdominance_names,
)
from frwo.studies.imitation.protocol import PUBLISHED_PROTOCOL, protocol_columns
from frwo.studies.imitation.recipes import ExpertRecipe, TuningRecipe
from frwo.studies.imitation.technique_runs import (
    as_label,
    as_pairs,
    candidates_of,
    runs_of,
    with_devices,
    without_search,
)
from frwo.studies.imitation.trial import SPLIT_KEYS
from frwo.techniques import Technique
from frwo.techniques.base_models import BASE_MODELS
from frwo.techniques.recipe import Recipe

UNBIASED = "unbiased"
# These reach every technique's subdominance.
SCORING_KEYS = (
    *(*SPLIT_KEYS, "N_SUBDOMINANCE_GROUPS", *SUBDOMINANCE_KEYS),
    *("EXPERT_FIT", "N_EXPERT_DEMOS"),
)
# The settings of one run of a weight search, with the argument of the estimator that takes each.
_SEARCH_ARGUMENTS = {
    "OPT_DEBIAS_BUDGET": "n_evaluations",
    "MANUAL_WEIGHT_ADJUST": "weight_adjustment",
    "SUBDOM_WEIGHT_ADJUST": "measure_weights",
}
_RUN = "frwo.studies.imitation.run:run"
# The columns that make up a job's name.
_COORDINATES = ("DATASET", "EXPERT_ALGO", "ALGORITHM", "BIAS_TYPE", "WEIGHT_ADJUST", "TRIAL")


@dataclass(frozen=True)
class _Factor:
    """What one technique's run, one expert or one bias adds to a job."""

    settings: Settings
    recipe: Any = None
    code: Mapping[str, str] = field(default_factory=dict)
    measure_names: Sequence[str] = ()
    tuning: TuningRecipe | None = None


def plan(resolved: Settings, project: Project) -> list[Job]:
    """Plan the jobs of every point, from the settings that `resolve.resolve` describes."""
    return [
        job if point.is_default else _labelled(job, point)
        for point in points(resolved)
        for name, entry in point.settings["datasets"].items()
        for job in _jobs_on(name, entry, project)
    ]


def _labelled(job: Job, point: Point) -> Job:
    name = f"{point.name} / {job.name}"
    return replace(job, name=name, settings={**point.columns, **job.settings})


def _jobs_on(dataset: str, entry: Settings, project: Project) -> Iterator[Job]:
    settings = PUBLISHED_PROTOCOL | entry["settings"]
    data = open_dataset(dataset, settings, project)
    layer = {key: LocatedValue(value, lambda *_: "the session") for key, value in settings.items()}
    declared = read_declarations(layer, project)
    common = {key: settings[key] for key in (*SCORING_KEYS, "PERF_MEAS_OBJECTIVE_NAMES")}
    common |= protocol_columns(dataset, settings)
    runs = [
        run
        for name in settings["ALGORITHMS"]
        for run in runs_of(name, declared.techniques[name], settings | entry["tuned"].get(name, {}))
    ]
    # Side by side, the runs that share a forest or a base fit find it still in memory.
    runs.sort(key=_base_model_of)
    experts = [_expert_factor(*expert, common, declared) for expert in experts_on(data, settings)]
    by_labels = _biases_by_labels(settings, declared)
    for test_split in range(settings["N_TEST_SPLITS"]):
        seed = derive_seed(settings["RANDOM_SEED"], "nested tuning", data.name, test_split)
        factors = [_technique_factor(run, common, declared) for run in runs]
        factors = [_with_tuning(factor, entry, seed, common, declared) for factor in factors]
        for trial, (labels, biases) in product(range(settings["N_TRIALS"]), by_labels.items()):
            repetition = {"DATASET": data.name, "TEST_SPLIT": test_split, "TRIAL": trial, **common}
            for run, bias, expert in product(factors, biases, experts):
                job = _job(data, settings, declared, repetition, run, expert, bias)
                yield replace(job, group=f"{data.name} {test_split} {trial} {labels}")


def _job(
    data: Dataset,
    settings: Settings,
    declared: Declarations,
    repetition: Settings,
    run: _Factor,
    expert: _Factor,
    bias: _Factor,
) -> Job:
    merged = {**repetition, **bias.settings, **expert.settings, **run.settings}
    merged["DATA_CHECKSUM"] = data.checksum
    scored_on = [name for key in MEASURE_KEYS for name in settings[key]]
    used = {*scored_on, *run.measure_names, *expert.measure_names}
    if definitions := sorted(used & declared.measures.keys()):
        merged["MEASURES"] = {name: settings["MEASURES"][name] for name in definitions}
    coordinates = {key: merged[key] for key in _COORDINATES}
    test_set = [f"test split {merged['TEST_SPLIT']}"] if settings["N_TEST_SPLITS"] > 1 else []
    arguments = {"recipe": run.recipe, "expert": expert.recipe, "bias": bias.recipe}
    n_fits = len(run.tuning.candidates) if run.tuning else 1
    n_rows = settings["N_DATASET_SAMPLES"] or len(data)
    return Job(
        name=" / ".join(map(str, [*coordinates.values(), *test_set])),
        functions={"run": _RUN, **run.code, **expert.code, **bias.code},
        settings=coordinates | merged,
        data=data,
        cost=declared.techniques[merged["ALGORITHM"]].cost * n_fits * n_rows**0.5,
        arguments=arguments | ({"tuning": run.tuning} if run.tuning else {}),
        timeout=settings.get(JOB_TIMEOUT),
    )


def _with_tuning(
    factor: _Factor, entry: Settings, seed: int, common: Settings, declared: Declarations
) -> _Factor:
    """Give a run its candidates for one test split, if nested tuning has any for it."""
    run = factor.settings
    if (search := entry.get("searches", {}).get(run["ALGORITHM"])) is None:
        return factor
    technique, budget = declared.techniques[run["ALGORITHM"]], entry["settings"]["TUNING_BUDGET"]
    points = candidates_of(run, technique, search["space"], budget, seed)
    if len(points) == 1:
        return factor
    recipes = [_technique_factor({**run, **point}, common, declared).recipe for point in points]
    tuning = TuningRecipe(search["metric"], tuple(zip(points, recipes, strict=True)))
    return replace(factor, tuning=tuning)


def _base_model_of(run: Settings) -> str:
    return str([run.get(p.key) for model in BASE_MODELS.values() for p in model.parameters])


def measures_named_by(technique: Technique, values: Settings) -> list[str]:
    """List the measures that these values of a technique's settings name."""
    keys = technique.keys_of_kind("measures", "rewards")
    return [name for key in keys for name in values.get(key) or ()]


def _recipe(
    technique: Technique, values: Settings, common: Settings, declared: Declarations
) -> Recipe:
    """Fill in a technique's recipe, with a user's measures in place of their names."""
    keys = technique.keys_of_kind("measures", "rewards")
    lists = {key: declared.as_measures(values[key]) for key in keys if values.get(key)}
    recipe = technique.recipe({**values, **lists}, declared.as_measures(subdominance_names(common)))
    return replace(recipe, raw_features=common["FEATURES"] == "raw")


def _technique_factor(run: Settings, common: Settings, declared: Declarations) -> _Factor:
    technique = declared.techniques[run["ALGORITHM"]]
    recipe = _recipe(technique, run, common, declared)
    search = {argument: run[key] for key, argument in _SEARCH_ARGUMENTS.items() if key in run}
    # Given demonstrations, the estimator would search, even in the run with equal weights.
    imitates = not technique.searches_weights or "OPT_DEBIAS_BUDGET" in run
    recipe = replace(recipe, arguments={**recipe.arguments, **search}, sees_demonstrations=imitates)
    return _Factor(run, recipe, recipe.code, measures_named_by(technique, run))


def expert_entry(entry: Any) -> tuple[str, Settings]:
    """Split a checked entry of EXPERT_ALGOS into the expert's name and the values that it gives."""
    return (entry, {}) if isinstance(entry, str) else next(iter(entry.items()))


def can_decide(name: str, data: Dataset) -> bool:
    """Return whether an expert has, or can learn, decisions for a dataset."""
    expert = built_in_expert(name)
    has_decisions = expert.model is not None or data.logged_decisions is not None
    return has_decisions and expert.only_on in (None, data.name)


def _expert_label(name: str, values: Settings | None) -> str:
    return f"{name}({as_pairs(values)})" if values else name


def expert_name(run: Settings) -> str:
    """Return the name of a run's expert if it is one of `EXPERTS`, and otherwise its label."""
    label, values = run["EXPERT_ALGO"], run.get("EXPERT_WEIGHTS") or run.get("EXPERT_SETTINGS")
    return next((name for name in EXPERTS if _expert_label(name, values) == label), str(label))


def experts_on(data: Dataset, settings: Settings) -> list[tuple[str, Settings]]:
    """List each expert that can decide a dataset: its name, and the settings that runs record."""
    experts = {}
    for name, values in map(expert_entry, settings["EXPERT_ALGOS"]):
        expert, label = built_in_expert(name), _expert_label(name, values)
        columns = {"EXPERT_ALGO": label, **{key: settings[key] for key in expert.keys}}
        if values:
            columns["EXPERT_WEIGHTS" if expert.takes_weights else "EXPERT_SETTINGS"] = values
        if can_decide(name, data):
            experts[label] = name, columns
    return [*experts.values()]


def _expert_factor(
    name: str, columns: Settings, common: Settings, declared: Declarations
) -> _Factor:
    expert, model, code, measure_names = declared.experts[name], None, {}, list[str]()
    if technique := expert.model:
        # A technique's configured and tuned values stay out, so a sweep cannot move its own target.
        values = {**technique.defaults, **columns, **columns.get("EXPERT_SETTINGS", {})}
        if technique.searches_weights:
            values = without_search(values)
        model = _recipe(technique, with_devices(technique, values), common, declared)
        arguments, measure_names = dict(model.arguments), measures_named_by(technique, values)
        if expert.takes_weights:
            weights = columns.get("EXPERT_WEIGHTS") or dict.fromkeys(DEFAULT_MEASURES, 1.0)
            measure_names = sorted(weights)
            arguments |= {"objectives": declared.as_measures(measure_names), "weights": weights}
        model = replace(
            model, arguments=arguments, record=None, sees_demonstrations=expert.imitates_labels
        )
        code = {f"expert_{role}": target for role, target in model.code.items()}
    fit, n_folds = common["EXPERT_FIT"], common["N_EXPERT_DEMOS"]
    recipe = ExpertRecipe(columns["EXPERT_ALGO"], model, fit, n_folds)
    return _Factor(columns, recipe, code, measure_names)


def _biases_by_labels(settings: Settings, declared: Declarations) -> dict[str, list[_Factor]]:
    """Group the biases by what they do to the labels. Each group shares its base models."""
    groups = {"": [_Factor({"BIAS_TYPE": UNBIASED, "BIAS": None})]}
    for listed_in in (DECISION_BIASES, LABEL_BIASES):
        for entry in settings[listed_in]:
            (name, *values), bias = entry, declared.biases[entry[0]]
            recipe = bias.recipe(entry, listed_in)
            label = f"{name}({', '.join(map(as_label, values))})"
            if recipe.alters_labels and DECISION_BIASES in bias.lists:
                label += " on labels"
            factor = _Factor({"BIAS_TYPE": label, "BIAS": entry}, recipe, recipe.code)
            groups.setdefault(label if recipe.alters_labels else "", []).append(factor)
    return groups
