"""What loans did to each group."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from frwo.core.errors import InputError
from frwo.dynamics.environment import FairnessEnv
from frwo.dynamics.history import HistoryItem, Steps, actions, column, variable
from frwo.dynamics.lending.env import LEND
from frwo.dynamics.metrics.base import BuiltInMetric
from frwo.dynamics.state import Array


def was_lent(step: HistoryItem) -> int:
    return int(step.action)


def would_repay(step: HistoryItem) -> bool:
    return not step.state.will_default


def group_id(step: HistoryItem) -> Any:
    return step.state.group_id


@dataclass(eq=False)
class CreditDistribution(BuiltInMetric):
    """Each group's shares of the credit scores at one logged step."""

    step: int = -1

    def measure(self, env: FairnessEnv) -> dict[int, list[float]]:
        steps = self._some_history(env)
        if not -len(steps) <= self.step < len(steps):
            raise InputError(f"step is {self.step}, but the history has {len(steps)} steps.")
        return dict(enumerate(map(list, variable(steps[self.step].state, "cluster_probabilities"))))


def running_counts(steps: Steps, counted: Any) -> Array:
    """Groups by steps: how many of the group's applicants so far are `counted`."""
    groups = np.arange(len(steps[0].state.group))[:, None]
    return np.cumsum((np.array(column(steps, "group_id")) == groups) & counted, axis=1)


class CumulativeLoans(BuiltInMetric):
    """Groups by steps: the loans so far."""

    def measure(self, env: FairnessEnv) -> Array:
        steps = self._some_history(env)
        return running_counts(steps, np.array(actions(steps)) == LEND)


class CumulativeRecall(BuiltInMetric):
    """Groups by steps: the share so far of those who would repay that got a loan, or NaN."""

    def measure(self, env: FairnessEnv) -> Array:
        steps = self._some_history(env)
        repays = ~np.array(column(steps, "will_default"), dtype=bool)
        lent = running_counts(steps, repays & (np.array(actions(steps)) == LEND))
        with np.errstate(invalid="ignore"):
            return np.asarray(lent / running_counts(steps, repays))
