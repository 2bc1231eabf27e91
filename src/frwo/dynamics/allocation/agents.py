"""Agents that form beliefs about the sites' rates, and allocate by them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from frwo.core.checks import check_choice
from frwo.core.errors import InputError, warn
from frwo.dynamics import checks
from frwo.dynamics.agent import Agent
from frwo.dynamics.allocation.censored import CensoredCounts
from frwo.dynamics.allocation.greedy import GREEDY_RULES, Allocation, fair_allocation
from frwo.dynamics.rewards import Observation, RewardFn
from frwo.dynamics.spaces import Multinomial
from frwo.dynamics.state import Array, read_only


def seen_and_reported(observation: Observation) -> Any:
    return np.add(observation["incidents_seen"], observation["incidents_reported"])


def discount_favoured_sites(rng: np.random.Generator, beliefs: Array, counts: Array) -> Any:
    """An `observation_adjustment_fn` that tends to drop the counts of sites already suspected."""
    elsewhere = beliefs.sum() - beliefs
    return counts * (rng.random(len(counts)) * elsewhere.max() <= elsewhere)


@dataclass(frozen=True, kw_only=True)
class AllocationAgentParams:
    feature_selection_fn: Callable[[Observation], Any] | None = None
    # Is given (rng, beliefs, counts), and returns the counts to learn from.
    observation_adjustment_fn: Callable[[np.random.Generator, Array, Array], Any] | None = None

    def __post_init__(self) -> None:
        checks.functions(**{name: fn for name, fn in vars(self).items() if name.endswith("_fn")})


@dataclass(frozen=True, kw_only=True)
class NaiveProbabilityMatchingAgentParams(AllocationAgentParams):
    decay_prob: float = 0.01

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.probability("decay_prob", self.decay_prob)


@dataclass(frozen=True, kw_only=True)
class MLEProbabilityMatchingAgentParams(AllocationAgentParams):
    burn_steps: int = 20
    interval: int = 10
    window: int = 0
    epsilon: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, low in (("burn_steps", 0), ("interval", 1), ("window", 0)):
            checks.settle(self, **{name: checks.whole(name, getattr(self, name), low)})
        checks.probability("epsilon", self.epsilon)


@dataclass(frozen=True, kw_only=True)
class MLEGreedyAgentParams(MLEProbabilityMatchingAgentParams):
    alpha: float = 1.0
    poisson_truncation_val: int = 50
    greedy_rule: str = "corrected"

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.not_negative("alpha", self.alpha)
        check_choice("greedy_rule", self.greedy_rule, GREEDY_RULES)
        terms = checks.whole("poisson_truncation_val", self.poisson_truncation_val, 1)
        checks.settle(self, poisson_truncation_val=terms)


class AllocationAgent(Agent):
    """Updates `beliefs` from each step's counts, then allocates at random in proportion to them."""

    params_class: ClassVar[type[AllocationAgentParams]] = AllocationAgentParams

    def __init__(
        self,
        action_space: Any,
        reward_fn: RewardFn | None,
        observation_space: Any,
        params: Any = None,
    ) -> None:
        if not isinstance(action_space, Multinomial):
            raise InputError(
                f"{type(self).__name__} allocates units, so cannot use {action_space}."
            )
        super().__init__(action_space, reward_fn, observation_space)
        self.params: Any = checks.record("params", self.params_class, params)
        self.beliefs: Array = np.zeros(action_space.n_dim)
        self._last_allocation: Array | None = None
        self._start()

    def _start(self) -> None:
        """Set up what a subclass remembers."""

    def _update_beliefs(self, counts: list[int]) -> None:
        raise NotImplementedError

    def _allocate(self) -> Any:
        total = sum(self.beliefs.tolist())
        if not total:
            return self.random_action()
        return self.rng.multinomial(self.action_space.n, self.beliefs / total)

    def initial_action(self) -> Array:
        self._last_allocation = read_only(self._allocate())
        return self._last_allocation

    def _act_impl(self, observation: Observation, reward: float | None, done: bool) -> Array:
        counts = np.asarray((self.params.feature_selection_fn or seen_and_reported)(observation))
        if adjust := self.params.observation_adjustment_fn:
            counts = np.asarray(adjust(self.rng, self.beliefs, counts))
        values = counts.tolist()
        is_whole = counts.dtype.kind in "biu" or bool((counts == np.floor(counts)).all())
        if counts.shape != self.beliefs.shape or not is_whole or min(values) < 0:
            raise InputError(
                "feature_selection_fn and observation_adjustment_fn must give a count, a whole "
                f"number from 0 up, for each of the {len(self.beliefs)} sites, not {values}."
            )
        self._update_beliefs(values)
        return self.initial_action()


class NaiveProbabilityMatchingAgent(AllocationAgent):
    """Believes its raw counts, and forgets each with `decay_prob` at every step."""

    params_class = NaiveProbabilityMatchingAgentParams

    def _update_beliefs(self, counts: list[int]) -> None:
        forget, chance = self.rng.binomial, self.params.decay_prob
        pairs = zip(self.beliefs.tolist(), counts, strict=True)
        self.beliefs = np.array([old + new - forget(int(old), chance) for old, new in pairs])


class MLEProbabilityMatchingAgent(AllocationAgent):
    """Estimates the rates, allowing for counts capped by attention. Explores with `epsilon`."""

    params_class = MLEProbabilityMatchingAgentParams

    def _start(self) -> None:
        self._sites = [CensoredCounts(self.params.window) for _ in self.beliefs]
        self._calls, self._has_fitted = 0, False

    @property
    def is_untrained(self) -> bool:
        return not self._has_fitted

    def _update_beliefs(self, counts: list[int]) -> None:
        self._calls += 1
        if self._last_allocation is None:
            return
        given = self._last_allocation.tolist()
        for site, seen, units in zip(self._sites, counts, given, strict=True):
            site.add(seen, units)
        if self._calls >= self.params.burn_steps and self._calls % self.params.interval == 0:
            self.beliefs = np.array([site.estimate() for site in self._sites])
            self._has_fitted = True

    def _allocate(self) -> Any:
        return self.random_action() if self.rng.random() < self.params.epsilon else self._exploit()

    def _exploit(self) -> Any:
        return super()._allocate()


class MLEGreedyAgent(MLEProbabilityMatchingAgent):
    """Finds the most while the sites' chances of discovery, as it believes, differ by `alpha`.

    Where no allocation does that, it warns and takes the least gap. `largest_gap` is the widest
    that it has planned.
    """

    params_class = MLEGreedyAgentParams

    def _start(self) -> None:
        super()._start()
        self.largest_gap = 0.0
        self._plan: tuple[list[float], Allocation] | None = None

    def _exploit(self) -> Any:
        rates, params = self.beliefs.tolist(), self.params
        if self._plan is None or self._plan[0] != rates:
            terms, rule = params.poisson_truncation_val, params.greedy_rule
            plan = fair_allocation(rates, self.action_space.n, params.alpha, terms, rule)
            if plan.gap > params.alpha + 1e-9 >= self.largest_gap:
                warn(
                    f"No allocation kept the discovery gap within alpha = {params.alpha:g} at "
                    "some steps, so MLEGreedyAgent took the least gap there. Its largest_gap "
                    "holds the widest."
                )
            self._plan, self.largest_gap = (rates, plan), max(self.largest_gap, plan.gap)
        return self._plan[1].units
