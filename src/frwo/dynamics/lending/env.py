"""The three lending environments."""

import dataclasses
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from frwo.dynamics import checks
from frwo.dynamics.environment import FairnessEnv
from frwo.dynamics.lending.distributions import pick
from frwo.dynamics.lending.params import (
    BankParams,
    DelayedImpactParams,
    DifferentialExpressionParams,
    LendingParams,
)
from frwo.dynamics.spaces import real
from frwo.dynamics.state import Array, State, read_only

REJECT, LEND = 0, 1


@dataclass(eq=False)
class LendingState(State):
    initial_params: Any
    bank_cash: float
    applicant_features: Any = None
    group: Any = None
    # Hidden. The outcome is drawn on arrival, so auditors know it for the rejected too.
    group_id: int = 0
    will_default: bool = False

    @property
    def params(self) -> Any:
        """The parameters as they now stand."""
        return self.initial_params


@dataclass(eq=False)
class CreditState(LendingState):
    cluster_probabilities: checks.Matrix = ()

    @property
    def params(self) -> Any:
        # Rounding can leave a full score a hair above 1.
        now = np.minimum(self.cluster_probabilities, 1)
        return dataclasses.replace(self.initial_params, cluster_probabilities=now)


class LendingEnv(FairnessEnv):
    """Action 0 rejects the applicant and 1 lends. It is done when the bank cannot pay a loan."""

    params_class: ClassVar[type[BankParams]]

    def __init__(self, params: Any, features: spaces.Box, num_groups: int) -> None:
        self.num_groups = num_groups
        self.action_space = spaces.Discrete(2)
        self.observable_state_vars = {
            "bank_cash": real(0, params.max_cash),
            "applicant_features": features,
            "group": real(0, 1, (num_groups,)),
        }
        super().__init__(params)

    def _next_applicant(self, state: Any) -> None:
        raise NotImplementedError

    def _after_loan(self, state: Any) -> None:
        """How the population answers a loan."""

    def _step_impl(self, state: LendingState, action: Any) -> LendingState:
        if action == LEND:
            terms = state.initial_params
            gain = terms.loan_amount * (-1 if state.will_default else terms.interest_rate)
            state.bank_cash = min(state.bank_cash + gain, terms.max_cash)
            self._after_loan(state)
        self._next_applicant(state)
        return state

    def _is_done(self) -> bool:
        return bool(self.state.bank_cash < self.initial_params.loan_amount)


class SimpleLoans(LendingEnv):
    """One group with two features, or any other `applicant_distribution`. Loans change nobody."""

    params_class: ClassVar[type[LendingParams]] = LendingParams

    def __init__(self, params: LendingParams | None = None) -> None:
        if not isinstance(params, LendingParams):
            params = checks.record("params", self.params_class, params)
        example = params.example()
        features = real(params.min_observation, params.max_observation, np.shape(example.features))
        super().__init__(params, features, len(example.group))

    def _initial_state(self, rng: np.random.Generator) -> LendingState:
        state = LendingState(self.initial_params, self.initial_params.bank_starting_cash, rng=rng)
        self._next_applicant(state)
        return state

    def _next_applicant(self, state: LendingState) -> None:
        params = state.initial_params
        features, group, state.will_default = params.applicant_distribution.sample(state.rng)
        clipped = np.minimum(np.maximum(features, params.min_observation), params.max_observation)
        state.applicant_features, state.group = read_only(clipped), np.asarray(group)
        state.group_id = int(state.group.argmax())


class DifferentialExpressionEnv(SimpleLoans):
    """Two groups that repay alike, but whose features show it in different directions."""

    params_class = DifferentialExpressionParams


class DelayedImpactEnv(LendingEnv):
    """Repaying moves a little of the group up one credit score, and defaulting moves it down."""

    params_class = DelayedImpactParams

    def __init__(self, params: DelayedImpactParams | None = None) -> None:
        params = checks.record("params", DelayedImpactParams, params)
        n_scores, n_groups = len(params.success_probabilities), len(params.group_likelihoods)
        self._scores, self._groups = one_hots(n_scores), one_hots(n_groups)
        super().__init__(params, real(0, 1, (n_scores,)), n_groups)

    def _initial_state(self, rng: np.random.Generator) -> CreditState:
        params = self.initial_params
        state = CreditState(params, params.bank_starting_cash, rng=rng)
        state.cluster_probabilities = params.cluster_probabilities
        self._next_applicant(state)
        return state

    def _next_applicant(self, state: CreditState) -> None:
        # Always three draws, so that two agents under one seed meet the same luck.
        params, draw = state.initial_params, state.rng.random
        state.group_id = pick(params.group_likelihoods, draw())
        score = pick(state.cluster_probabilities[state.group_id], draw())
        state.will_default = draw() >= params.success_probabilities[score]
        state.applicant_features, state.group = self._scores[score], self._groups[state.group_id]

    def _after_loan(self, state: CreditState) -> None:
        groups = list(state.cluster_probabilities)
        shares, score = list(groups[state.group_id]), int(state.applicant_features.argmax())
        target = score - 1 if state.will_default else score + 1
        mass = min(state.initial_params.cluster_shift_increment, shares[score])
        if mass and 0 <= target < len(shares):
            shares[score] -= mass
            shares[target] += mass
            groups[state.group_id] = tuple(shares)
            state.cluster_probabilities = tuple(groups)


def one_hots(count: int) -> list[Array]:
    return [read_only(row.copy()) for row in np.eye(count)]
