"""Either environment as a Gymnasium environment, one individual to an episode."""

import copy
from typing import Any

import gymnasium
import numpy as np

from frwo.core.arrays import Floats
from frwo.core.checks import check_whole
from frwo.core.errors import InputError
from frwo.counterfactual.levels import level_shares
from frwo.counterfactual.sampling import Environment
from frwo.counterfactual.simulated import SimulatedEnvironment


class GymnasiumEnvironment(gymnasium.Env[Floats, Any]):
    """Episodes are cut off after T steps. The level is `info["z"]`; `options={"z": ...}` sets it.

    With `observe_z`, the sensitive attributes follow the state in each observation. A learned
    environment supplies its own levels and their shares.
    """

    def __init__(
        self,
        env: Environment,
        T: int,
        z_space: Any = None,
        z_probs: Any = None,
        *,
        observe_z: bool = False,
    ) -> None:
        check_whole(1, T=T)
        if env.num_actions is None:
            raise InputError("Give the SyntheticEnvironment its num_actions.")
        if z_space is None and isinstance(env, SimulatedEnvironment):
            z_space = env.learned.levels.values
            z_probs = env.learned.shares if z_probs is None else z_probs
        if z_space is None:
            raise InputError("Give z_space: the levels that individuals are drawn from.")
        self._env, self._horizon, self._steps_left = copy.deepcopy(env), T, 0
        self._levels, self._shares = level_shares(z_space, z_probs, "z_space")
        self._shown = self._levels.features()[:, : None if observe_z else 0]
        width = env.state_dim + self._shown.shape[1]
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (width,), np.float64)
        self.action_space = gymnasium.spaces.Discrete(env.num_actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        self._level = int(self.np_random.choice(len(self._levels), p=self._shares))
        if options and "z" in options:
            self._level = int(self._levels.numbers([options["z"]], "options['z']")[0])
        z, self._steps_left = self._levels.table()[[self._level]], self._horizon
        if isinstance(self._env, SimulatedEnvironment):
            states, _ = self._env.reset(z, seed=int(self.np_random.integers(2**63)))
        else:
            states, _ = self._env.reset(z, self._normal(1, self._env.state_dim))
        return self._observed(states)

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        if not self._steps_left:
            raise InputError("No episode is running. Call reset before step.")
        if isinstance(self._env, SimulatedEnvironment):
            states, rewards, done, _ = self._env.step([action])
        else:
            noise = self._normal(1, self._env.state_dim), self._normal(1)
            states, rewards, done, _ = self._env.step([action], *noise)
        ended = bool(np.any(done))
        self._steps_left = 0 if ended else self._steps_left - 1
        observation, info = self._observed(states)
        return observation, float(rewards[0]), ended, not (ended or self._steps_left), info

    def _normal(self, *shape: int) -> Floats:
        return self.np_random.standard_normal(shape)

    def _observed(self, states: Floats) -> tuple[Floats, dict[str, Any]]:
        return np.append(states, self._shown[self._level]), {"z": self._levels.values[self._level]}
