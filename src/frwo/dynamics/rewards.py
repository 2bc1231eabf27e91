"""Rewards are functions of the observation, and belong to agents."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from frwo.core.errors import InputError, suggest

Observation = Mapping[str, Any]
RewardFn = Callable[[Observation], float | None]


def observed(observation: Observation, key: str) -> Any:
    try:
        return observation[key]
    except KeyError:
        raise InputError(f"The observation has no {key!r}. {suggest(key, observation)}") from None


class NullReward:
    """Always 0."""

    def __call__(self, observation: Observation) -> float:
        return 0


class ScalarDeltaReward:
    """The change of one variable since the previous call, or since `baseline`."""

    def __init__(self, key: str, baseline: float = 0) -> None:
        self.key, self.baseline = key, baseline
        self.reset()

    def reset(self) -> None:
        self._last = float(self.baseline)

    def __call__(self, observation: Observation) -> float | None:
        before, self._last = self._last, float(observed(observation, self.key))
        return self._last - before


class BinarizedScalarDeltaReward(ScalarDeltaReward):
    """1 for a rise, 0 for a fall and None for no change."""

    def __call__(self, observation: Observation) -> float | None:
        change = super().__call__(observation)
        return int(change > 0) if change else None


class VectorSumReward:
    """The sum of one variable."""

    def __init__(self, key: str) -> None:
        self.key = key

    def __call__(self, observation: Observation) -> float:
        return float(np.sum(observed(observation, self.key)))
