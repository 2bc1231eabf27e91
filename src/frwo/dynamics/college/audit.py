"""Functions with which the general metrics measure a college."""

from itertools import pairwise
from typing import Any

import numpy as np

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
    return np.equal(step.state.selected_applicants, step.state.true_eligible)


def selection_fn_social_burden_eligible_auditor(step: HistoryItem) -> Any:
    """What reaching the threshold costs each eligible applicant, and 0 for the others."""
    return np.multiply(step.state.true_eligible, step.state.individual_burden)
