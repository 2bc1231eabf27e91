"""One run: get the expert's decisions, fit a technique on the training split, and score it."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from frwo.core.reuse import clock
from frwo.data.dataset import Dataset
from frwo.pipeline.jobs import Outcome, Settings
from frwo.studies.imitation.demonstrations import demonstrate
from frwo.studies.imitation.evaluation import score
from frwo.studies.imitation.models import FittedTechnique, fit_technique
from frwo.studies.imitation.nested import fit_best_candidate
from frwo.studies.imitation.recipes import BiasRecipe, ExpertRecipe, TuningRecipe
from frwo.studies.imitation.trial import DecidedSplit, Trial, trial_of
from frwo.techniques.recipe import Recipe


def run(
    settings: Settings,
    functions: Mapping[str, str],
    dataset: Dataset,
    *,
    recipe: Recipe,
    expert: ExpertRecipe,
    bias: BiasRecipe | None,
    tuning: TuningRecipe | None = None,
) -> Outcome:
    """Fit the recipe's technique, and score its decisions on all three splits.

    They are scored against the splits as the technique met them, and again without the bias.
    With `tuning`, the best of its candidates takes the recipe's place.
    """
    trial = trial_of(settings, dataset)
    unbiased = demonstrate(trial, expert, None)
    observed = demonstrate(trial, expert, bias) if bias else unbiased
    start = clock()
    fit = partial(fit_on_training_split, trial=trial, train=observed["train"])
    if tuning:
        fitted, tuned = fit_best_candidate(tuning, fit, observed["val"], settings)
    else:
        fitted, tuned = fit(recipe), {}
    decisions = {
        name: fitted.training_decisions() if name == "train" else fitted.decide(split.people)
        for name, split in observed.items()
    }
    seconds = clock() - start

    metrics, arrays = score(observed, decisions, settings, dataset.group_names)
    if bias:
        true_metrics, true_arrays = score(unbiased, decisions, settings, dataset.group_names)
        metrics |= _as_unbiased(true_metrics)
        arrays |= _as_unbiased(true_arrays)
    else:
        metrics |= _as_unbiased(metrics)
    for name, split in observed.items():
        metrics[f"bias_changed_share_{name}"] = _changed_share(split, unbiased[name], bias)
    for name, value in fitted.record().items():
        if np.ndim(value):
            arrays[name] = np.asarray(value)
        else:
            metrics[name] = value
    metrics["seconds"], arrays["test_decisions"] = seconds, np.packbits(decisions["test"])
    if (scores := fitted.scores(observed["test"].people)) is not None:
        arrays["test_scores"] = scores.astype(np.float32)
    shared = _test_rows(observed["test"], unbiased["test"])
    shared["group_names"] = np.array(dataset.group_names, str)
    return Outcome(metrics | tuned, arrays, shared)


def fit_on_training_split(recipe: Recipe, trial: Trial, train: DecidedSplit) -> FittedTechnique:
    """Fit a technique. Its seed varies with the trial, and never with the expert or the bias."""
    demonstrations = {"demonstrations": train.decisions, "demonstration_rows": train.demonstrations}
    offered = demonstrations if recipe.sees_demonstrations else {}
    return fit_technique(recipe, train.people, train.y, trial.seed, **offered)


def _as_unbiased(values: Mapping[str, Any]) -> dict[str, Any]:
    return {f"unbiased_{name}": value for name, value in values.items()}


def _changed_share(split: DecidedSplit, before: DecidedSplit, bias: BiasRecipe | None) -> float:
    """Return the share of a split's rows that the bias altered."""
    if bias and bias.alters_labels:
        return float(np.mean((split.y != before.y) | (split.people.z != before.people.z)))
    return float(np.mean(split.decisions != before.decisions))


def _test_rows(test: DecidedSplit, unbiased: DecidedSplit) -> dict[str, Any]:
    """Return what a report needs to resample the test rows."""
    rows = {
        "test_row_ids": test.people.rows.astype(np.int32),
        "test_demonstrations": np.packbits(test.demonstrations, axis=1),
    }
    if test.people.persons is not None:
        rows["test_people"] = test.people.persons.astype(np.int32)
    for prefix, split in (("", test), ("unbiased_", unbiased)):
        rows[f"{prefix}test_labels"] = split.y.astype(np.int8)
        rows[f"{prefix}test_groups"] = split.people.z.astype(np.int16)
        rows[f"{prefix}test_expert_decisions"] = split.decisions.astype(np.int8)
    return rows
