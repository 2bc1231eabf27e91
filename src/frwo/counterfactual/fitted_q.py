"""Fitted Q iteration: the loop that both learning and evaluating a policy run."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from frwo.core.arrays import Floats, Ints
from frwo.core.checks import check_between, check_whole
from frwo.counterfactual.convergence import FluctuatingQValueWarning, QSettings, warn_of_losses
from frwo.counterfactual.logs import Log
from frwo.counterfactual.models.q_functions import QFunction, Sample, make_learner
from frwo.counterfactual.models.recipe import Recipe, make_recipe
from frwo.counterfactual.models.rows import Layout
from frwo.counterfactual.models.selection import Choice

_FIXED_POINT = 1e-10
_DIVERGED_SHARE = 0.01
# At the default gamma, a calm change leaves about this many of its size still to come.
_SHORTFALL_IN_DELTAS = 10


@dataclass(frozen=True)
class QFit:
    function: QFunction
    # The logged actions, which are the rows of the function's values.
    actions: Ints
    # The rest tells how the fit went, and is not saved.
    # After each iteration but the first, the change in Q over the size of Q, as root mean squares.
    changes: tuple[float, ...] = ()
    settled: tuple[bool, ...] = ()
    diverged: bool = False
    fault: str = ""
    # The basis and the penalties of a least-squares fit.
    choice: Choice | None = None

    def warn(self, owner: str) -> None:
        warn_of_losses(owner, self.settled)
        if self.fault:
            warnings.warn(f"In {owner}, {self.fault}", FluctuatingQValueWarning, stacklevel=3)


class FittedQ(QSettings):
    """The settings and the loop of FQI and FQE."""

    num_actions: int
    model_type: Any
    hidden_dims: Sequence[int]
    learning_rate: float
    epochs: int
    gamma: float
    seed: int

    def _recipe(self) -> Recipe:
        check_whole(1, num_actions=self.num_actions)
        check_whole(0, seed=self.seed)
        check_between(0, 1, ends=True, gamma=self.gamma)
        self._q_watch()
        network = self.hidden_dims, self.epochs, self.learning_rate, None, self._loss_watch()
        return make_recipe("model_type", self.model_type, *network)

    def _iterate(
        self,
        log: Log,
        level: Ints,
        level_features: Floats,
        max_iter: int,
        chances: Floats | None = None,
        damping: float = 0.0,
        copy_of: Ints | None = None,
    ) -> QFit:
        """The Q function of the policy with these `chances` (N, T + 1, K), or else of the best.

        For a resampled log, `copy_of` says which individual each trajectory is a copy of.
        """
        check_whole(1, max_iter=max_iter)
        person, step = np.nonzero(log.has_state)
        source = np.flatnonzero(step < log.lengths[person])
        logged, action = np.unique(log.actions[log.has_action], return_inverse=True)
        layout = Layout(level_features, len(logged))
        individual = person if copy_of is None else copy_of[person]
        sample = Sample(log.states[person, step], level[person], individual, source, action, layout)
        learner = make_learner(self._recipe(), sample, self.seed, max_iter, damping)
        watch = self._q_watch()
        weights = None if chances is None else chances[person, step][:, logged].T.copy()
        rewards, following = log.rewards[log.has_action], source + 1
        discount = self.gamma * log.is_live[person, step][following]
        # Twice what any policy could earn. Only a fit that diverges gets there.
        limit = 2 * np.abs(rewards).max() * (self.gamma ** np.arange(max_iter)).sum()
        function, values = learner.fit(rewards, 0)
        changes: list[float] = []
        done, runaway = False, 0.0
        for iteration in range(1, max_iter):
            worth = values.max(axis=0) if weights is None else (weights * values).sum(axis=0)
            runaway = float(np.mean(np.abs(worth) > limit))
            targets = rewards + discount * np.clip(worth, -limit, limit)[following]
            previous, (function, values) = values, learner.fit(targets, iteration)
            size = max(float(np.linalg.norm(values)), np.finfo(float).tiny)
            changes.append(float(np.linalg.norm(values - previous)) / size)
            fixed = changes[-1] < _FIXED_POINT and not learner.may_change(iteration)
            if done := fixed or bool(watch.stop and watch.stop.has_run_out(changes)):
                break
        fault = ""
        if diverged := runaway > _DIVERGED_SHARE:
            fault = (
                "the Q values diverged beyond what the rewards allow, so the result cannot be "
                "trusted. Use more data, another model_type or a lower gamma."
            )
        elif not done and watch.monitor and not watch.monitor.is_calm(changes):
            fault = (
                f"the Q values still changed by {max(changes[-watch.monitor.steps :]):.1%} in the "
                f"last of {max_iter} iterations. Raise max_iter, or use a steadier model_type."
            )
        elif chances is not None and watch.monitor:
            fault = _cut_short(self.gamma, changes, _SHORTFALL_IN_DELTAS * watch.monitor.delta)
        settled = tuple(learner.settled)
        return QFit(function, logged, tuple(changes), settled, diverged, fault, learner.choice)


def _cut_short(gamma: float, changes: Sequence[float], allowed: float) -> str:
    """Each iteration adds one step of reward. With gamma near 1, many small steps add up."""
    steps = len(changes) + 1
    still_to_come = changes[-1] * (gamma / (1 - gamma) if gamma < 1 else steps) if changes else 0
    if min(gamma**steps, still_to_come) <= allowed:
        return ""
    return (
        f"the values count only the first {steps} steps of reward, and at gamma = {gamma:g} the "
        "later ones still matter. Raise max_iter and do not stop early, or lower gamma."
    )
