"""Functions with which the general metrics measure a college."""

from itertools import pairwise
from typing import Any

import numpy as np

from frwo.core.errors import InputError
from frwo.dynamics.history import HistoryItem, Steps

_COHORT = ("test_scores_x", "applicant_groups", "true_eligible", "params")


def realign_history(history: Steps) -> list[HistoryItem]:
    """One item fewer, each with a cohort and that same cohort's results."""
    return [
        HistoryItem(
            after.state.replace(**{name: getattr(before.state, name) for name in _COHORT}),
            after.action,
        )
        for before, after in pairwise(history)
    ]


def stratify_by_group(step: HistoryItem) -> Any:
    return step.state.applicant_groups


def stratify_to_one_group(step: HistoryItem) -> list[int]:
    return [1] * len(step.state.applicant_groups)


def accuracy_nr_fn(step: HistoryItem) -> Any:
    """Whether each applicant was admitted exactly if eligible."""
    return np.equal(step.state.selected_applicants, _eligible(step))


def selection_fn_social_burden_eligible_auditor(step: HistoryItem) -> Any:
    """What reaching the threshold costs each eligible applicant, and 0 for the others."""
    return np.multiply(_eligible(step), step.state.individual_burden)


def _eligible(step: HistoryItem) -> Any:
    """Refuses a state in which eligibility and results belong to different people."""
    cohort, scored = step.state.applicant_groups, step.state.scored_groups
    if cohort is not scored and not np.array_equal(cohort, scored):
        raise InputError(
            "A college's state holds the next cohort beside the last one's results. Give the "
            "metric realign_fn=realign_history, which pairs each cohort with its own."
        )
    return step.state.true_eligible
