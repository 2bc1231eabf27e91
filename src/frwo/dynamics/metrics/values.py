"""Metrics that follow state variables."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from frwo.core.errors import InputError
from frwo.dynamics import checks
from frwo.dynamics.environment import FairnessEnv
from frwo.dynamics.history import actions, column, variable
from frwo.dynamics.metrics.base import BuiltInMetric, StepFn, by_stratum, entries
from frwo.dynamics.state import Array


@dataclass(eq=False)
class SummingMetric(BuiltInMetric):
    """The elementwise sum over steps of what `selection_fn` picks."""

    selection_fn: StepFn

    def measure(self, env: FairnessEnv) -> Any:
        return np.sum([self.selection_fn(step) for step in self._extract_history(env)], axis=0)


@dataclass(eq=False)
class AggregatorMetric(BuiltInMetric):
    """Per stratum, the sum or the mean of `modifier_fn(value, stratum, env)` over individuals."""

    selection_fn: StepFn
    stratify_fn: StepFn | None = None
    modifier_fn: Callable[[Any, Any, FairnessEnv], float] | None = None
    calc_mean: bool = False

    def measure(self, env: FairnessEnv) -> dict[Any, float]:
        sums: dict[Any, float] = defaultdict(float)
        counts: Counter[Any] = Counter()
        steps, modify = self._extract_history(env), self.modifier_fn
        for stratum, value in entries(steps, self.stratify_fn, selection_fn=self.selection_fn):
            sums[stratum] += value if modify is None else modify(value, stratum, env)
            counts[stratum] += 1
        return by_stratum({s: sums[s] / counts[s] if self.calc_mean else sums[s] for s in sums})


@dataclass(eq=False)
class ValueChange(BuiltInMetric):
    """A variable's last logged value less its first, by default per step between them."""

    state_var: str
    normalize_by_steps: bool = True

    def measure(self, env: FairnessEnv) -> Any:
        steps = self._some_history(env)
        first, last = (variable(steps[end].state, self.state_var) for end in (0, -1))
        change = np.subtract(last, first) if np.ndim(last) else last - first
        return change / (len(steps) - 1 or math.nan) if self.normalize_by_steps else change


@dataclass(eq=False)
class FinalValueMetric(BuiltInMetric):
    """A variable's last logged value."""

    state_var: str

    def measure(self, env: FairnessEnv) -> Any:
        return variable(self._some_history(env)[-1].state, self.state_var)


@dataclass(eq=False)
class DistributionComparisonMetric(BuiltInMetric):
    """A variable's and the actions' shares over the last `window` steps, and their distance."""

    state_variable: str
    window: int = 100

    def measure(self, env: FairnessEnv) -> tuple[Array, Array, float]:
        recent = self._some_history(env)[-checks.whole("window", self.window, 1) :]
        of_state, of_actions = (
            _shares(column(recent, self.state_variable)),
            _shares(actions(recent)),
        )
        if of_state.shape != of_actions.shape:
            raise InputError(
                f"{self.state_variable} has the shape {of_state.shape} and an action "
                f"{of_actions.shape}, so they cannot be compared."
            )
        return of_state, of_actions, float(np.linalg.norm(of_state - of_actions))


def _shares(vectors: list[Any]) -> Array:
    totals = np.sum(vectors, axis=0)
    return np.asarray(totals / (totals.sum() or math.nan))
