"""The base of every environment."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from frwo.core.errors import InputError
from frwo.core.seeds import stream
from frwo.dynamics import checks
from frwo.dynamics.history import History
from frwo.dynamics.jsonable import to_json
from frwo.dynamics.membership import Test, member_test, why_outside
from frwo.dynamics.rewards import RewardFn
from frwo.dynamics.state import Params, kept

_HISTORY_VERSION = 1


class EpisodeDoneError(InputError):
    """Something was asked to move after the episode's end."""


class InvalidActionError(InputError):
    """An action is outside the action space."""


def seeded_generator(owner: str, seed: int | None) -> np.random.Generator:
    """The owner is part of the seed, so an agent and an environment never share their draws."""
    return np.random.default_rng() if seed is None else stream(owner, checks.whole("seed", seed))


class FairnessEnv:
    """A population that responds to decisions. `frwo.dynamics.template` shows how to write one.

    A subclass sets `action_space` and `observable_state_vars`, and gives `_initial_state` and
    `_step_impl`. After T steps, `history` holds the states before each, and `state` the one after.
    """

    action_space: spaces.Space[Any]
    # The state variables that agents see, each with its space.
    observable_state_vars: Mapping[str, spaces.Space[Any]] = {}
    state: Any = None

    def __init__(self, params: Any = None) -> None:
        self.initial_params: Any = Params() if params is None else kept(params)
        self.history = History()
        self.reward_fn: RewardFn | None = None
        self._done = False
        self.state = self._initial_state(np.random.default_rng())

    def _initial_state(self, rng: np.random.Generator) -> Any:
        """A new first state that holds `rng`. By default the subclass sets `state` itself."""
        # A subclass with its own `reset` has just rebuilt the state. Any other needs it put back.
        if self.history and type(self).reset is FairnessEnv.reset:
            return self.history[0].state.copy().replace(rng=rng)
        return self.state

    def _step_impl(self, state: Any, action: Any) -> Any:
        """The next state. It may change `state`, but nothing else, and draws from `state.rng`."""
        raise NotImplementedError(f"{type(self).__name__} must define _step_impl.")

    def _is_done(self) -> bool:
        return False

    def _get_observable_state(self) -> dict[str, Any]:
        state = self.state
        return {name: kept(getattr(state, name)) for name in self.observable_state_vars}

    @cached_property
    def observation_space(self) -> spaces.Dict:
        return spaces.Dict(dict(self.observable_state_vars))

    def seed(self, seed: int | None = None) -> None:
        """Replace the generator. Call `reset` next, for a first state that is drawn from it."""
        self._started().rng = seeded_generator("environment", seed)

    def reset(self) -> dict[str, Any]:
        """Start again with an empty history, and go on drawing from the same generator."""
        self.state = self._initial_state(self._started().rng)
        self.history, self._done = History(), False
        observation = self._get_observable_state()
        if hasattr(self.reward_fn, "reset"):
            self.reward_fn.reset()  # type: ignore[union-attr]
        return observation

    def step(self, action: Any) -> tuple[dict[str, Any], float | None, bool, dict[str, Any]]:
        """Log the state and the action, move, and return (observation, reward, done, info)."""
        if self._done:
            raise EpisodeDoneError(f"{type(self).__name__} is done. Call reset() to start again.")
        self._check_action(action)
        self.history.log(self.state, action)
        self.state = self._moved(self.state, action)
        observation = self._get_observable_state()
        reward = 0 if self.reward_fn is None else self.reward_fn(observation)
        self._done = bool(self._is_done())
        return observation, reward, self._done, {}

    def simulate(self, state: Any, action: Any) -> Any:
        """The state that `action` would lead to, with `state`'s own luck. Nothing is changed."""
        self._check_action(action)
        return self._moved(state.copy(), action)

    def set_scalar_reward(self, reward_fn: RewardFn | None) -> None:
        """Have `step` return `reward_fn(observation)` in place of 0."""
        checks.functions(reward_fn=reward_fn)
        self.reward_fn = reward_fn

    def trajectory(self) -> list[Any]:
        """Every state so far: those of the history, and the one after the last action."""
        return [*(step.state for step in self.history), self.state.copy()]

    def serialize_history(self) -> str:
        return to_json(
            {
                "format_version": _HISTORY_VERSION,
                "environment": type(self).__name__,
                "history": self.history,
                "final_state": self.state,
            }
        )

    def __getstate__(self) -> dict[str, Any]:
        """The membership test is a closure, which cannot be sent to another process."""
        return {name: value for name, value in vars(self).items() if name != "_allows"}

    @cached_property
    def _allows(self) -> Test:
        return member_test(self.action_space)

    def _check_action(self, action: Any) -> None:
        if not self._allows(action):
            what = f"{type(self).__name__}: the action"
            raise InvalidActionError(why_outside(what, action, self.action_space))

    def _moved(self, state: Any, action: Any) -> Any:
        moved = self._step_impl(state, action)
        if moved is None:
            raise InputError(f"{type(self).__name__}._step_impl must return the next state.")
        return moved

    def _started(self) -> Any:
        if self.state is None:
            raise InputError(f"{type(self).__name__} has no state. Define _initial_state(rng).")
        return self.state
