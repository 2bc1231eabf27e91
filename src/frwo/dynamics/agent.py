"""The base of every agent, and the one that acts at random."""

import copy
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from frwo.core.errors import InputError
from frwo.dynamics import checks
from frwo.dynamics.environment import EpisodeDoneError, FairnessEnv, seeded_generator
from frwo.dynamics.membership import Test, member_test, why_outside
from frwo.dynamics.rewards import NullReward, Observation, RewardFn


class InvalidObservationError(InputError):
    """An observation is outside the observation space."""


class Agent:
    """A decision-maker. A subclass gives `_act_impl`, and draws only from `self.rng`."""

    # An agent that reads hidden state sets this, and runners then pass it `env=`.
    needs_env: ClassVar[bool] = False

    def __init__(
        self, action_space: Any, reward_fn: RewardFn | None, observation_space: Any
    ) -> None:
        checks.functions(reward_fn=reward_fn)
        self.action_space, self.observation_space = action_space, observation_space
        self.reward_fn: RewardFn = NullReward() if reward_fn is None else reward_fn
        self.rng = np.random.default_rng()
        self._sampler: spaces.Space[Any] | None = None

    def _act_impl(self, observation: Observation, reward: float | None, done: bool) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define _act_impl.")

    @property
    def is_untrained(self) -> bool:
        """Whether it is meant to learn, and has yet to fit anything."""
        return False

    def seed(self, seed: int | None = None) -> None:
        self.rng, self._sampler = seeded_generator("agent", seed), None

    def initial_action(self) -> Any:
        """A move made before any observation, as the leader's in a Stackelberg game."""
        return self.random_action()

    def act(self, observation: Observation, done: bool = False) -> Any:
        if done:
            raise EpisodeDoneError(f"{type(self).__name__} cannot act: the episode is done.")
        if not self._allows(observation):
            what = f"{type(self).__name__}: the observation"
            raise InvalidObservationError(why_outside(what, observation, self.observation_space))
        return self._act_impl(observation, self.reward_fn(observation), done)

    def random_action(self) -> Any:
        """A sample of the action space that follows the agent's seed."""
        if self._sampler is None:
            self._sampler = self._seeded(self.action_space)
        return self._sampler.sample()

    def sample_from(self, space: spaces.Space[Any]) -> Any:
        """A sample of any space that follows the agent's seed. `space.sample()` would not."""
        return self.random_action() if space is self.action_space else self._seeded(space).sample()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_allows"}

    @cached_property
    def _allows(self) -> Test:
        return member_test(self.observation_space)

    def _seeded(self, space: spaces.Space[Any]) -> spaces.Space[Any]:
        own = copy.deepcopy(space)
        own.seed(int(self.rng.integers(2**31)))
        return own


class RandomAgent(Agent):
    """Samples the action space. Its `initial_action` is `default_action`, if there is one."""

    def __init__(
        self,
        action_space: Any,
        reward_fn: RewardFn | None,
        observation_space: Any,
        default_action: Any = None,
    ) -> None:
        super().__init__(action_space, reward_fn, observation_space)
        if default_action is not None and not member_test(action_space)(default_action):
            raise InputError(why_outside("default_action", default_action, action_space))
        self.default_action = default_action

    def initial_action(self) -> Any:
        return self.random_action() if self.default_action is None else self.default_action

    def _act_impl(self, observation: Observation, reward: float | None, done: bool) -> Any:
        return self.random_action()


def agent_for(env: FairnessEnv, agent_class: Any, /, **options: Any) -> Any:
    """An agent of that class with the environment's spaces, and its own default reward."""
    if getattr(agent_class, "needs_env", False):
        options["env"] = env
    return agent_class(env.action_space, None, env.observation_space, **options)
