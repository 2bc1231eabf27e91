"""What a technique faces: a trial's rows and an expert's decisions, either of them biased."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from frwo.core.arrays import Ints
from frwo.core.reuse import shared
from frwo.core.seeds import stream
from frwo.data.splits import assign_folds, random_halves
from frwo.studies.imitation.biases.apply import apply_bias
from frwo.studies.imitation.models import fit_technique
from frwo.studies.imitation.recipes import BiasRecipe, ExpertRecipe
from frwo.studies.imitation.trial import DecidedSplit, People, Split, Trial, draw_splits
from frwo.techniques.recipe import Recipe

Splits = Mapping[str, DecidedSplit]


@shared(keep=48)
def demonstrate(trial: Trial, expert: ExpertRecipe, bias: BiasRecipe | None) -> Splits:
    """Let the expert decide each split. A bias alters the labels first, or else the decisions."""
    if bias and not bias.alters_labels:
        unbiased = demonstrate(trial, expert, None)
        altered = apply_bias(bias, trial, unbiased, {n: s.decisions for n, s in unbiased.items()})
        return {name: replace(unbiased[name], decisions=new) for name, (new, _) in altered.items()}
    splits = _with_biased_labels(trial, bias) if bias else draw_splits(trial)
    decided = _decide(trial, expert, splits)
    return {name: DecidedSplit(**vars(s), decisions=decided[name]) for name, s in splits.items()}


def _decide(trial: Trial, expert: ExpertRecipe, splits: Mapping[str, Split]) -> dict[str, Ints]:
    """Decide every row with a model that has not seen it, or else read the log."""
    if expert.model is None:
        return {name: np.array(s.people.logged_decisions, np.int64) for name, s in splits.items()}
    if expert.fit != "full":
        return _cross_fit(trial, expert, expert.model, splits)
    train, seed = splits["train"], trial.seed("expert", expert.name)
    decide = fit_expert(expert.model, train.people, train.y, seed, trial.n_demonstrations)
    unseen = {name: decide(split.people) for name, split in splits.items() if name != "train"}
    return _cross_fit(trial, expert, expert.model, {"train": train}) | unseen


def _cross_fit(
    trial: Trial, expert: ExpertRecipe, model: Recipe, splits: Mapping[str, Split]
) -> dict[str, Ints]:
    """Decide each fold of each split with a model that has learned from other folds."""
    decisions, deciders = dict[str, Ints](), {}
    for name, split in splits.items():
        people, rng = split.people, stream(trial.seed("folds", name))
        learns_here = name == "train" or expert.fit == "per_split"
        # Folds are balanced by label only where labels are learned from.
        strata = people.z * 2 + split.y * learns_here
        folds = assign_folds(strata, expert.n_folds, rng, people.persons)
        decisions[name] = np.empty(len(folds), dtype=np.int64)
        for fold in range(expert.n_folds):
            if learns_here:
                others = people.subset(folds != fold), split.y[folds != fold]
                seed = trial.seed("expert", expert.name, name, fold)
                deciders[fold] = fit_expert(model, *others, seed, trial.n_demonstrations)
            decisions[name][folds == fold] = deciders[fold](people.subset(folds == fold))
    return decisions


def fit_expert(
    model: Recipe, training: People, y: Ints, seed: int, n_demonstrations: int
) -> Callable[[People], Ints]:
    """Fit an expert, and return how it decides. One that imitates gets the labels to imitate."""
    demonstrations = {}
    if model.sees_demonstrations:
        rows = random_halves(len(y), n_demonstrations, stream(seed, "halves"), training.persons)
        demonstrations = {"demonstrations": y, "demonstration_rows": rows}
    return fit_technique(model, training, y, lambda _: seed, **demonstrations).decide


@shared(keep=6)
def _with_biased_labels(trial: Trial, bias: BiasRecipe) -> dict[str, Split]:
    splits = draw_splits(trial)
    altered = apply_bias(bias, trial, splits, {name: split.y for name, split in splits.items()})
    return {
        name: replace(splits[name], people=replace(splits[name].people, z=groups), y=labels)
        for name, (labels, groups) in altered.items()
    }
