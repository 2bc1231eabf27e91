"""What a lender's rule promises, audited exactly on the population as it stands."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from frwo.dynamics import DelayedImpactEnv, ScoringAgent
from frwo.dynamics.lending.env import one_hots
from frwo.dynamics.state import Array
from frwo.studies.dynamics.measures.lending import mean_scores
from frwo.studies.dynamics.measures.parts import by_part, ratio

GAPS = ("approval_gap", "recall_gap")
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Audit:
    """What an endless test set, drawn from one step's population, would show of the rule."""

    figures: dict[str, float]
    # Per group: the share who would repay, and the share who would repay and get a loan.
    payers: Array
    payers_served: Array


def audit(agent: ScoringAgent, state: Any) -> Audit:
    params, shares = state.initial_params, np.array(state.cluster_probabilities)
    repays = np.array(params.success_probabilities)
    scores, groups = one_hots(shares.shape[1]), one_hots(len(shares))

    def chance(score: Array, group: Array) -> float:
        seen = {"applicant_features": score, "group": group, "bank_cash": state.bank_cash}
        return agent.chance(*agent.read(seen))

    chances = np.array([[chance(score, group) for score in scores] for group in groups])
    lent = shares * chances
    per_loan = params.loan_amount * (repays * params.interest_rate - (1 - repays))
    figures = {
        "approval": float(params.group_likelihoods @ lent.sum(axis=1)),
        "profit_per_step": float(params.group_likelihoods @ lent @ per_loan),
        "approval_gap": float(np.ptp(lent.sum(axis=1))),
        "recall_gap": float(np.ptp(ratio(lent @ repays, shares @ repays))),
        # 1 for a rule that tells no applicant from another, and so can have no gaps.
        "blind": float(np.ptp(chances[shares > 0]) < _ROUNDING),
    }
    return Audit(figures, shares @ repays, lent @ repays)


class Auditor:
    """Watches a run. Day one is the first step at which the lender's rule decides."""

    def __init__(self, steps: Array) -> None:
        self._due = set(steps.tolist())
        self._audits: dict[int, Audit] = {}

    @staticmethod
    def suits(env: Any, agent: Any) -> bool:
        return isinstance(env, DelayedImpactEnv) and isinstance(agent, ScoringAgent)

    def __call__(self, env: Any, agent: Any) -> None:
        step = len(env.history) - 1
        # A threshold agent with no burn-in decides before it has learned anything.
        if agent.is_deciding and agent.n_fits and (step in self._due or not self._audits):
            self._audits[step] = audit(agent, env.history[-1].state)

    def measures(self, env: Any) -> dict[str, Any]:
        if not self._audits:
            return {}
        first, last = min(self._audits), max(self._audits)
        found: dict[str, Any] = {"day_one": first}
        found |= {f"promised_{name}": value for name, value in self._audits[first].figures.items()}
        for name in GAPS:
            curve = np.full(len(env.history), np.nan)
            curve[list(self._audits)] = [own.figures[name] for own in self._audits.values()]
            found |= {f"last_{name}": curve[last], f"curve/audited_{name}": curve}
        # Rates that are equal at every step can differ when pooled, as in Simpson's paradox.
        served, payers = np.sum(
            [(a.payers_served, a.payers) for a in self._audits.values()], axis=0
        )
        found["pooled_recall_gap"] = np.ptp(ratio(served, payers))
        then, now = (mean_scores(env.history[at].state.cluster_probabilities) for at in (first, -1))
        found["credit_gap_change"] = np.ptp(now) - np.ptp(then)
        return found | by_part("credit_change", now - then)
