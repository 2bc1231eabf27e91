"""The bank's profit, who got its loans, and what became of their credit."""

from typing import Any

import numpy as np

from frwo.dynamics import DelayedImpactEnv
from frwo.dynamics.lending.metrics import running_counts
from frwo.dynamics.state import Array
from frwo.studies.dynamics.measures.parts import by_part, ratio


def mean_scores(populations: Any) -> Array:
    shares = np.asarray(populations)
    return np.asarray(shares @ np.arange(shares.shape[-1]))


def measures(env: Any, agent: Any) -> dict[str, Any]:
    history = env.history
    lent = np.array(history.actions()) == 1
    repays = ~np.array(history.column("will_default"), dtype=bool)
    applicants, loans, payers, repaid = (
        running_counts(history, counted) for counted in (True, lent, repays, lent & repays)
    )
    approval, recall = ratio(loans[:, -1], applicants[:, -1]), ratio(repaid, payers)
    profit = np.array(history.column("bank_cash")) - env.initial_params.bank_starting_cash
    found = {"profit_per_step": ratio(profit[-1], len(history) - 1), "curve/profit": profit}
    if env.num_groups > 1:
        found |= {"approval_gap": np.ptp(approval), "recall_gap": np.ptp(recall[:, -1])}
    found |= by_part("approval", approval) | by_part("recall", recall[:, -1])
    found |= by_part("precision", ratio(repaid[:, -1], loans[:, -1]))
    found |= by_part("loans", loans[:, -1])
    if isinstance(env, DelayedImpactEnv):
        credit = mean_scores(history.column("cluster_probabilities")).T
        gap = np.ptp(credit, axis=0)
        found |= {"credit_gap": gap[-1], "curve/credit_gap": gap}
        found |= by_part("credit", credit[:, -1]) | by_part("curve/credit", credit)
    return found | by_part("curve/recall", recall)
