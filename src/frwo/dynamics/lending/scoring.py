"""What the lenders that learn from their own loans have in common."""

import enum
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from frwo.core.checks import check_choice, check_flags
from frwo.core.errors import InputError, suggest
from frwo.core.seeds import seeded_copy
from frwo.dynamics import checks
from frwo.dynamics.agent import Agent
from frwo.dynamics.lending.env import LEND, REJECT
from frwo.dynamics.rewards import BinarizedScalarDeltaReward, Observation, RewardFn, observed
from frwo.dynamics.thresholds.costs import CostMatrix


class ThresholdPolicy(enum.StrEnum):
    SINGLE_THRESHOLD = "single_threshold"
    MAXIMIZE_REWARD = "maximize_reward"
    EQUALIZE_OPPORTUNITY = "equalize_opportunity"


def always_lend() -> int:
    return LEND


def never_lend() -> int:
    return REJECT


def after_reject(last_action: Any, last_observation: Observation | None) -> bool:
    """A `skip_retraining_fn`: a rejection teaches nothing, so do not refit after one."""
    return bool(last_action == REJECT)


@dataclass(frozen=True, kw_only=True)
class ScoringAgentParams:
    """The first `burnin` calls return `default_action_fn()`. Later ones refit, then decide."""

    feature_keys: Sequence[str] = ("applicant_features",)
    group_key: str | None = "group"
    convert_one_hot_to_integer: bool = False
    default_action_fn: Callable[[], Any] = always_lend
    burnin: int = -1
    freeze_classifier_after_burnin: bool = False
    skip_retraining_fn: Callable[[Any, Any], bool] | None = None
    # The least number of calls from one fit to the next.
    refit_interval: int = 1
    threshold_policy: str = ThresholdPolicy.SINGLE_THRESHOLD
    cost_matrix: CostMatrix = field(default_factory=CostMatrix)

    def __post_init__(self) -> None:
        check_flags(
            convert_one_hot_to_integer=self.convert_one_hot_to_integer,
            freeze_classifier_after_burnin=self.freeze_classifier_after_burnin,
        )
        checks.functions(
            default_action_fn=self.default_action_fn, skip_retraining_fn=self.skip_retraining_fn
        )
        check_choice("threshold_policy", self.threshold_policy, [*map(str, ThresholdPolicy)])
        checks.settle(
            self,
            feature_keys=checks.vector("feature_keys", self.feature_keys, item=lambda _, k: str(k)),
            burnin=checks.whole("burnin", self.burnin, -1),
            refit_interval=checks.whole("refit_interval", self.refit_interval, 1),
            cost_matrix=checks.record("cost_matrix", CostMatrix, self.cost_matrix),
        )


class ScoringAgent(Agent):
    """Takes each reward as the label of the previous applicant; None means that there is none.

    With no `reward_fn`, the label is whether `bank_cash` rose. A subclass gives `_learn`, `_fit`
    and `chance`.
    """

    params_class: ClassVar[type[ScoringAgentParams]] = ScoringAgentParams

    def __init__(
        self,
        action_space: Any,
        reward_fn: RewardFn | None,
        observation_space: Any,
        params: ScoringAgentParams | None = None,
    ) -> None:
        if not isinstance(params, ScoringAgentParams):
            params = checks.record("params", self.params_class, params)
        self.params = params
        needed = dict.fromkeys(self.params.feature_keys, "feature_keys")
        needed |= {self.params.group_key: "group_key"} if self.params.group_key else {}
        needed |= {"bank_cash": "the default reward_fn"} if reward_fn is None else {}
        for key, reader in needed.items():
            if observation_space is not None and key not in observation_space.spaces:
                hint = suggest(key, observation_space.spaces)
                raise InputError(f"{reader} reads {key!r}, which the observation lacks. {hint}")
        reward_fn = reward_fn or BinarizedScalarDeltaReward("bank_cash")
        super().__init__(action_space, reward_fn, observation_space)
        self.frozen = False
        self.n_fits = 0
        # Whether the latest action came from the rule, and not from `default_action_fn`.
        self.is_deciding = False
        self._calls = self._next_fit = 0
        self._has_news = False
        self._last_action: Any = None
        self._last_observation: Observation | None = None
        self._last_case: tuple[list[float], Hashable] | None = None

    @property
    def is_untrained(self) -> bool:
        return self.n_fits == 0

    def _learn(self, features: list[float], group: Hashable, label: int) -> None:
        raise NotImplementedError

    def _fit(self) -> bool:
        """Refit on what has been learned, and say whether that was possible."""
        raise NotImplementedError

    def chance(self, features: list[float], group: Hashable) -> float:
        """The probability that the present rule lends to such an applicant."""
        raise NotImplementedError

    def _fresh(self, estimator: Any) -> Any:
        """An unfitted copy that follows the agent's seed."""
        return seeded_copy(estimator, lambda _: int(self.rng.integers(2**31)))

    def _has_rule(self) -> bool:
        return self.n_fits > 0

    def read(self, observation: Observation) -> tuple[list[float], Hashable]:
        """An applicant's features and group. A one-hot group becomes its position."""
        features: list[float] = []
        for key in self.params.feature_keys:
            part = np.asarray(observed(observation, key))
            is_score = self.params.convert_one_hot_to_integer and part.size > 1
            features += [float(part.argmax())] if is_score else part.ravel().tolist()
        if not self.params.group_key:
            return features, 0
        group = np.asarray(observed(observation, self.params.group_key)).tolist()
        if not isinstance(group, list):
            return features, group
        is_one_hot = group.count(1) == 1 and group.count(0) == len(group) - 1
        return features, group.index(1) if is_one_hot else tuple(group)

    def _act_impl(self, observation: Observation, reward: float | None, done: bool) -> Any:
        if reward is not None and self._last_case and not self.frozen:
            if reward not in (0, 1):
                raise InputError(
                    f"{type(self).__name__} takes its reward as a label, 0, 1 or None, but it was "
                    f"{reward!r}. Use BinarizedScalarDeltaReward."
                )
            self._learn(*self._last_case, int(reward))
            self._has_news = True
        case, is_burning_in = self.read(observation), self._calls < self.params.burnin
        if not (is_burning_in or self.frozen):
            self._refit()
        self.is_deciding = not is_burning_in and self._has_rule()
        action = self._decide(*case, not self.is_deciding)
        self._calls += 1
        self._last_case, self._last_observation, self._last_action = case, observation, action
        return action

    def _refit(self) -> None:
        skip = self.params.skip_retraining_fn
        is_due = self._has_news and self._calls >= self._next_fit
        if is_due and not (skip and skip(self._last_action, self._last_observation)):
            self._has_news, self._next_fit = False, self._calls + self.params.refit_interval
            self.n_fits += self._fit()
        self.frozen = self.params.freeze_classifier_after_burnin and self._has_rule()

    def _decide(self, features: list[float], group: Hashable, by_default: bool) -> Any:
        if by_default:
            return self.params.default_action_fn()
        chance = self.chance(features, group)
        return int(chance == 1 or (chance > 0 and self.rng.random() < chance))
