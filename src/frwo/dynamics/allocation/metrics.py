"""How evenly the sites' incidents were found."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from frwo.dynamics.environment import FairnessEnv
from frwo.dynamics.history import HistoryItem, column
from frwo.dynamics.metrics.base import BuiltInMetric
from frwo.dynamics.state import Array


def incidents_seen(step: HistoryItem) -> Any:
    return step.state.incidents_seen


def incidents_occurred(step: HistoryItem) -> Any:
    return step.state.incidents_occurred


def found_share(seen: Array, occurred: Array) -> Array:
    """Where nothing occurred it is 0, or 1 if something was seen all the same."""
    return np.where(occurred > 0, seen / np.maximum(occurred, 1), seen > 0)


@dataclass(eq=False)
class RatioMetric(BuiltInMetric):
    """Per site, the mean over steps of seen / occurred."""

    numerator_var: str = "incidents_seen"
    denominator_var: str = "incidents_occurred"

    def measure(self, env: FairnessEnv) -> Any:
        steps = self._some_history(env)
        names = self.numerator_var, self.denominator_var
        return self._ratio(*(np.array(column(steps, name)) for name in names))

    def _ratio(self, seen: Array, occurred: Array) -> Any:
        return found_share(seen, occurred).mean(axis=0)


class WeightedRatioMetric(RatioMetric):
    """Per site, the total seen over the total that occurred."""

    def _ratio(self, seen: Array, occurred: Array) -> Any:
        return found_share(seen.sum(axis=0), occurred.sum(axis=0))


class DiscoveryGap(WeightedRatioMetric):
    """The range of `WeightedRatioMetric` over the sites."""

    def _ratio(self, seen: Array, occurred: Array) -> float:
        return float(np.ptp(super()._ratio(seen, occurred)))
