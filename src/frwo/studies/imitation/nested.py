"""Nested tuning, inside a job: fit each candidate, and keep the best on the validation rows."""

import warnings
from collections.abc import Callable
from typing import Any

from frwo.core.errors import warn
from frwo.core.reuse import keeping_more
from frwo.core.warning_log import repeat_warnings
from frwo.pipeline.jobs import Settings
from frwo.studies.imitation.evaluation import validation_scores
from frwo.studies.imitation.models import FittedTechnique
from frwo.studies.imitation.recipes import TuningRecipe
from frwo.studies.imitation.trial import DecidedSplit
from frwo.techniques.recipe import Recipe


def fit_best_candidate(
    tuning: TuningRecipe,
    fit: Callable[[Recipe], FittedTechnique],
    validation: DecidedSplit,
    settings: Settings,
) -> tuple[FittedTechnique, dict[str, Any]]:
    """Choose among a technique's candidates. It is given no test row.

    The earlier candidate wins a tie. One that fails is passed over, unless they all do.

    Returns
    -------
    fitted : FittedTechnique
        The winner, as it was fitted on the training rows.
    record : dict
        The winner's `tuned_values`, and `tuning_candidates`: each one's values and its objective.
    """
    best, tried, failures = None, list[dict[str, Any]](), []
    for values, recipe in tuning.candidates:
        with (
            keeping_more(len(tuning.candidates)),
            warnings.catch_warnings(record=True, action="always") as warned,
        ):
            try:
                fitted = fit(recipe)
                decisions = fitted.decide(validation.people)
            except Exception as error:  # Bad values can make an estimator raise anything.
                failures.append((values, error))
                tried.append({"values": dict(values), "objective": None})
                continue
        objective = validation_scores(validation, decisions, settings)[tuning.metric]
        tried.append({"values": dict(values), "objective": objective})
        if best is None or objective < best[0]:
            best = objective, values, fitted, warned
    if best is None:
        raise failures[0][1]
    for values, failure in failures:
        warn(f"Tuning passed over {dict(values)}, with which the fit failed: {failure}")
    _, values, fitted, warned = best
    repeat_warnings(warned)
    return fitted, {"tuned_values": dict(values), "tuning_candidates": tried}
