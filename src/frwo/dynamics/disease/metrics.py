"""How much illness there was, and when."""

from dataclasses import dataclass

import numpy as np

from frwo.core.checks import check_choice
from frwo.dynamics import checks
from frwo.dynamics.environment import FairnessEnv
from frwo.dynamics.history import column
from frwo.dynamics.metrics.base import BuiltInMetric
from frwo.dynamics.state import Array


class HealthStateHistory(BuiltInMetric):
    """Steps by people: everyone's health state."""

    def measure(self, env: FairnessEnv) -> Array:
        return np.array(column(self._some_history(env), "health_states"))


class HealthStateCounts(BuiltInMetric):
    """Steps by health states: how many people are in each."""

    def measure(self, env: FairnessEnv) -> Array:
        n_states = len(env.initial_params.state_names)
        logged = column(self._some_history(env), "health_states")
        return np.array([np.bincount(health, minlength=n_states) for health in logged])


@dataclass(eq=False)
class PersonStepsInHealthState(BuiltInMetric):
    """The sum over steps of the people in one health state, given by its index or its name."""

    health_state: int | str

    def __post_init__(self) -> None:
        super().__post_init__()
        names, given = self.env.initial_params.state_names, self.health_state
        if isinstance(given, str):
            given = names.index(check_choice("health_state", given, names))
        self._index = checks.whole("health_state", given, 0, len(names) - 1)

    def measure(self, env: FairnessEnv) -> int:
        logged = column(self._extract_history(env), "health_states")
        return int(np.count_nonzero(np.array(logged) == self._index))


class DiseasePrevalence(BuiltInMetric):
    """The share of people who are infectious in the last logged state."""

    def measure(self, env: FairnessEnv) -> float:
        state = self._some_history(env)[-1].state
        return float(np.mean(state.health_states == state.params.infectious_index))
