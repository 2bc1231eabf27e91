"""The threshold, how often it admits the right people, and what reaching it costs them."""

from typing import Any

import numpy as np

from frwo.dynamics.state import Array
from frwo.studies.dynamics.measures.parts import by_part, ratio


def measures(env: Any, agent: Any) -> dict[str, Any]:
    # As in realign_history: a cohort's results lie in the state after its own.
    groups, eligible = (
        np.array(env.history.column(name))[:-1] for name in ("applicant_groups", "true_eligible")
    )
    admitted, burden, threshold = (
        np.array(env.history.column(name))[1:]
        for name in ("selected_applicants", "individual_burden", "decision_threshold")
    )
    members = [groups == group for group in range(len(env.initial_params.group_cost))]

    def so_far(values: Array, counted: Array) -> Array:
        means = ratio((values * counted).sum(axis=1).cumsum(), counted.sum(axis=1).cumsum())
        return np.append(np.nan, means)

    threshold = np.append(np.nan, threshold)
    found = {"threshold": threshold[-1], "curve/threshold": threshold}
    for name, values in (("accuracy", admitted == eligible), ("social_burden", eligible * burden)):
        curves = [so_far(values, counted) for counted in members]
        found[name] = so_far(values, groups >= 0)[-1]
        found |= by_part(name, (curve[-1] for curve in curves)) | by_part(f"curve/{name}", curves)
    return found | by_part("admitted", (so_far(admitted, counted)[-1] for counted in members))
