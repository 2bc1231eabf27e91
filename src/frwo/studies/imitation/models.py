"""Fitting an estimator on a trial's rows. Every technique goes through `fit_technique`."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from frwo.classifiers.inputs.baseline_encoder import BaselineEncoder
from frwo.classifiers.inputs.features import FeatureCoder, GapFiller
from frwo.classifiers.inputs.raw_encoder import RawEncoder
from frwo.core.arrays import Floats, Ints
from frwo.core.errors import warn
from frwo.core.predictions import checked_decisions
from frwo.core.signatures import takes, wanted_by
from frwo.pipeline.jobs import load_function
from frwo.studies.imitation.trial import People
from frwo.techniques.recipe import Features, Recipe, SeedOf

# Turns people into the X of an estimator. Whatever it learns, it learns from the training rows.
Encode = Callable[[People], Any]


def learn_encoding(
    features: Features, training: People, with_group: bool = True, is_raw: bool = False
) -> Encode:
    """Return the encoding into one of the forms of `X` that `Technique` describes."""
    table_of = attrgetter("inputs" if with_group else "features")
    if features == "table":
        return lambda people: table_of(people).copy()
    if features == "baseline":
        encoder = _baselines_encoder(is_raw).fit(table_of(training))
        return lambda people: encoder.transform(table_of(people))
    coder = FeatureCoder.learn(table_of(training), training.persons)
    filler = GapFiller.learn(coder.codes(table_of(training)))
    return lambda people: filler.indicators(coder, coder.codes(table_of(people)))


def _baselines_encoder(is_raw: bool) -> BaselineEncoder | RawEncoder:
    # The study saves no model, so its baselines keep rare text, as published.
    return (RawEncoder if is_raw else BaselineEncoder)(min_people=1)


@dataclass(frozen=True)
class FittedTechnique:
    """A fitted estimator, with the encoding and the seed that it decides by."""

    estimator: Any
    recipe: Recipe
    encode: Encode
    training: People
    seed: int

    def decide(self, people: People) -> Ints:
        """Return a 0 or a 1 for each row."""
        return checked_decisions(self._call(self.estimator.predict, people), len(people.z))

    def scores(self, people: People) -> Floats | None:
        """Return each row's probability of a 1, or else its decision function, if there is one."""
        try:
            if hasattr(self.estimator, "predict_proba"):
                scores = self._call(self.estimator.predict_proba, people)
            elif hasattr(self.estimator, "decision_function"):
                scores = self._call(self.estimator.decision_function, people)
            else:
                return None
            return np.asarray(scores, dtype=float).reshape(len(people.z), -1)[:, -1]
        except Exception as error:  # A technique owes only decisions, so those are still kept.
            warn(f"The run has no test_scores: {type(error).__name__}: {error}")
            return None

    def _call(self, method: Any, people: People) -> Any:
        arguments = _arguments_for(method, people, random_state=self.seed)
        if not self.recipe.decides_by_group:
            arguments.pop("sensitive_features", None)
        return method(self.encode(people), **arguments)

    def training_decisions(self) -> Ints:
        """Return the training rows' decisions, out of bag if the technique declares that."""
        if not self.recipe.out_of_bag:
            return self.decide(self.training)
        decided = self.estimator.decide(self.estimator.training_proba_, self.training.ids)
        return checked_decisions(decided, len(self.training.z))

    def record(self) -> dict[str, Any]:
        """Return the numbers and arrays that the technique records of its fit."""
        return load_function(self.recipe.record)(self.estimator) if self.recipe.record else {}


def fit_technique(
    recipe: Recipe, training: People, y: Ints, seed_of: SeedOf, **demonstrations: Any
) -> FittedTechnique:
    """Build a technique's estimator, and fit it with whichever extra arguments its `fit` names.

    Parameters
    ----------
    recipe : Recipe
        The technique, with its settings filled in.
    training, y : People, array of 0 and 1
        The rows to learn from, and their labels.
    seed_of : callable
        Gives the seed of the random stream with a name.
    **demonstrations
        `demonstrations` and `demonstration_rows`, if there is an expert to imitate.
    """
    features, extra = recipe.features, {}
    if features == "baseline" and takes(load_function(recipe.estimator), "encoder"):
        features, extra = "table", {"encoder": _baselines_encoder(recipe.raw_features)}
    estimator = recipe.build(seed_of, **extra)
    encode = learn_encoding(features, training, recipe.decides_by_group, recipe.raw_features)
    arguments = _arguments_for(estimator.fit, training, **demonstrations)
    estimator.fit(encode(training), y.copy(), **arguments)
    return FittedTechnique(estimator, recipe, encode, training, seed_of(recipe.seed_name))


def _arguments_for(method: Any, people: People, **more: Any) -> dict[str, Any]:
    """Return those of the people's groups, their ids and `more` that a method names."""
    wanted = wanted_by(method, sensitive_features=people.z, row_ids=people.ids, **more)
    # Other runs share these arrays, and a user's estimator might write to them.
    return {name: copy.deepcopy(value) for name, value in wanted.items()}
