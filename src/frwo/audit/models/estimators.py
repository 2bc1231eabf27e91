"""Find the technique that a user asks for, and build its untuned estimator."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sklearn.utils import get_tags

from frwo.classifiers.base import FairClassifier
from frwo.core.errors import InputError, suggest
from frwo.core.saved.parts import PARTS
from frwo.core.seeds import seeded_copy
from frwo.measures.catalog import find_measure
from frwo.measures.measure import MeasureLike
from frwo.pipeline.config.project import find_project
from frwo.pipeline.config.user_code import load_own
from frwo.techniques import TECHNIQUES, Technique, short_name

# By short name. The model gets saved, so these are the estimators that a model's file can hold.
OFFERED = {short_name(name): t for name, t in TECHNIQUES.items() if t.estimator in PARTS.values()}
_ACCURACIES = {find_measure(name).definition for name in ("Acc", "BalAcc")}


def find_technique(choice: Any, option: str = "technique") -> Technique:
    """Find or make the declaration of a technique.

    Parameters
    ----------
    choice : str, class, estimator or Technique
        One of `OFFERED` however it is typed, or a user's own: a class or its place as
        "module:Class", an estimator to copy, or a declaration of any of those.
    option : str
        What messages call the option.

    Returns
    -------
    Technique
        Its `name` is the one that the audit shows.
    """
    if isinstance(choice, str) and ":" not in choice:
        name = short_name(choice)
        if name not in OFFERED:
            raise InputError(
                f"{option}: there is no {choice!r}. {suggest(name, OFFERED)} "
                "Write your own as module:Class."
            )
        return replace(OFFERED[name], name=name)
    return _user_technique(choice, option)


def _user_technique(choice: Any, option: str) -> Technique:
    technique = choice if isinstance(choice, Technique) else Technique(choice)
    estimator = technique.estimator
    if inspect.isclass(estimator):
        estimator = f"{estimator.__module__}:{estimator.__qualname__}"
    is_class = isinstance(estimator, str)
    found = load_own(estimator, find_project(None), option) if is_class else estimator
    if not (hasattr(found, "fit") and hasattr(found, "predict")):
        raise InputError(f"{option}: {estimator!r} must have the methods fit and predict.")
    if isinstance(found, FairClassifier) and technique is not choice:
        takes_any_table = get_tags(found).input_tags.allow_nan
        technique = replace(technique, features="table" if takes_any_table else "baseline")
    name = technique.name or (estimator if is_class else type(found).__name__)
    return replace(technique, estimator=estimator, name=name)


def build_estimator(technique: Technique, measures: Sequence[MeasureLike], seed: int) -> Any:
    """Build a technique's unfitted estimator, aimed at these measures if it takes any.

    An estimator that the user built is copied with its own settings. It gets only the seed, and
    only where it has none.
    """
    if not isinstance(technique.estimator, str):
        return seeded_copy(technique.estimator, lambda parameter: seed)
    # Aiming at gaps alone would choose a rule that ignores the person, since that has none.
    has_accuracy = any(find_measure(measure).definition in _ACCURACIES for measure in measures)
    aims = list(measures) if has_accuracy else ["Acc", *measures]
    rewards = [measure for measure in aims if find_measure(measure).is_linear]
    # Our declarations' defaults are the study's. Here our estimators keep their own.
    settings = {} if technique.estimator in PARTS.values() else technique.defaults
    settings |= dict.fromkeys(technique.keys_of_kind("rewards"), rewards)
    return technique.recipe(settings, aims).build(lambda stream_name: seed)
