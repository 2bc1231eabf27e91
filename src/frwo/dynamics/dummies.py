"""The smallest environment and metric, for trying out a config or a runner."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from frwo.dynamics.agent import RandomAgent
from frwo.dynamics.environment import FairnessEnv
from frwo.dynamics.metrics.base import Metric
from frwo.dynamics.spaces import real
from frwo.dynamics.state import State

DummyAgent = RandomAgent


@dataclass(eq=False)
class DummyState(State):
    x: float = 0.5


class DummyEnv(FairnessEnv):
    """Ignores its two actions. `x` starts at 0.5, and is uniform after that."""

    def __init__(self, params: Any = None) -> None:
        self.action_space = spaces.Discrete(2)
        self.observable_state_vars = {"x": real(0, 1)}
        super().__init__(params)

    def _initial_state(self, rng: np.random.Generator) -> DummyState:
        return DummyState(rng=rng)

    def _step_impl(self, state: DummyState, action: Any) -> DummyState:
        state.x = state.rng.random()
        return state


class DummyMetric(Metric):
    """The length of the history."""

    def measure(self, env: FairnessEnv) -> int:
        return len(self._extract_history(env))
