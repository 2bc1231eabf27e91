"""Fitted Q evaluation (Le, Voloshin and Yue, 2019): a policy's value from a log alone."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from frwo.core.arrays import Floats, Ints
from frwo.core.checks import check_whole
from frwo.core.errors import InputError
from frwo.core.intervals import resample_weights
from frwo.core.seeds import stream
from frwo.counterfactual.agents import Agent, replay
from frwo.counterfactual.coverage import (
    action_counts,
    logged_actions,
    refuse_unlogged,
    warn_of_gaps,
)
from frwo.counterfactual.estimates import Estimate
from frwo.counterfactual.fitted_q import FittedQ, QFit
from frwo.counterfactual.levels import Levels
from frwo.counterfactual.linear_fqe import reweighted_means
from frwo.counterfactual.logs import Log, check_log
from frwo.counterfactual.models.rows import Layout
from frwo.counterfactual.noise import Maker

# What a value is averaged over.
AVERAGES = ("all_states", "initial_states")


@dataclass(eq=False)
class FQE(FittedQ):
    """Learns the policy's Q function of the raw state and the level, with the raw rewards.

    Its values are over an unending horizon. For a policy with a memory, such as one with a
    sequential preprocessor, a function of the present state is only an approximation.
    """

    num_actions: int
    policy: Agent
    model_type: Any = "auto"
    hidden_dims: Sequence[int] = (32,)
    learning_rate: float = 0.1
    epochs: int = 500
    gamma: float = 0.9
    _: KW_ONLY
    seed: int = 1

    def __post_init__(self) -> None:
        self._fit: QFit | None = None
        self._recipe()

    def fit(
        self,
        zs: Any,
        states: Any,
        actions: Any,
        rewards: Any,
        max_iter: int = 1000,
        f_ua: Maker | None = None,
        *,
        terminals: Any = None,
    ) -> "FQE":
        log = check_log(
            zs, states, actions, rewards, num_actions=self.num_actions, terminals=terminals
        )
        self._learn(log, replay(self.policy, log, self.num_actions, f_ua, self.seed), max_iter)
        return self

    def _learn(self, log: Log, chances: Floats, max_iter: int) -> QFit:
        self._levels, self._state_dim = Levels.of(log.zs), log.states.shape[2]
        level = self._levels.numbers(log.zs)
        counts = action_counts(log, level, len(self._levels), self.num_actions)
        wanted = np.zeros(counts.shape, dtype=bool)
        np.logical_or.at(wanted, level, (chances * log.is_live[:, :, None]).any(axis=1))
        refuse_unlogged(np.flatnonzero(wanted.any(axis=0)), logged_actions(counts))
        warn_of_gaps(counts, self._levels, wanted)
        self._fit = self._iterate(log, level, self._levels.features(), max_iter, chances)
        self.chosen_model_, self.q_changes_ = self._fit.function.name, np.array(self._fit.changes)
        self._fit.warn("FQE")
        return self._fit

    def evaluate(
        self,
        zs: Any,
        states: Any,
        actions: Any,
        f_ua: Maker | None = None,
        *,
        terminals: Any = None,
    ) -> Floats:
        """The value of each logged state that is not terminal, individual by individual."""
        log, values = self._replayed(zs, states, actions, f_ua, terminals)
        return values[log.is_live]

    def evaluate_initial_states(
        self, zs: Any, states: Any, actions: Any, f_ua: Maker | None = None
    ) -> Floats:
        """The value of each individual's first state, (N,)."""
        return self._replayed(zs, states, actions, f_ua, None)[1][:, 0]

    def _replayed(
        self, zs: Any, states: Any, actions: Any, f_ua: Maker | None, terminals: Any
    ) -> tuple[Log, Floats]:
        if self._fit is None:
            raise InputError("FQE is not fitted. Call fit first.")
        sizes = {"num_actions": self.num_actions, "state_dim": self._state_dim}
        log = check_log(zs, states, actions, terminals=terminals, **sizes)
        level = self._levels.numbers(log.zs)
        chances = replay(self.policy, log, self.num_actions, f_ua, self.seed)
        logged = np.isin(np.arange(self.num_actions), self._fit.actions)
        refuse_unlogged(np.flatnonzero(chances[log.is_live].any(axis=0)), logged)
        return log, _state_values(self._fit, log, level, chances)

    def estimate(
        self,
        zs: Any,
        states: Any,
        actions: Any,
        rewards: Any,
        max_iter: int = 200,
        f_ua: Maker | None = None,
        *,
        terminals: Any = None,
        resamples: int = 0,
    ) -> dict[str, Estimate]:
        """Fit, and give the mean value over "all_states" and over "initial_states".

        Each resample of the individuals fits Q afresh, with the model that the whole log chose.
        """
        check_whole(0, resamples=resamples)
        log = check_log(
            zs, states, actions, rewards, num_actions=self.num_actions, terminals=terminals
        )
        chances = replay(self.policy, log, self.num_actions, f_ua, self.seed)
        fit = self._learn(log, chances, max_iter)
        level = self._levels.numbers(log.zs)
        means = np.full((1 + resamples, len(AVERAGES)), np.nan)
        means[0] = _means(fit, log, level, chances)
        if resamples:
            refit = self._refitter(fit, log, level, chances, max_iter)
            draws = resample_weights(len(log), resamples, stream(self.seed, "resamples"))
            for number, times in enumerate(draws[1:].astype(float), start=1):
                # A resample that lost a rare action cannot value it.
                if np.isin(fit.actions, log.actions[log.has_action & (times > 0)[:, None]]).all():
                    means[number] = refit(times)
        return dict(zip(AVERAGES, map(Estimate.of, means.T), strict=True))

    def _refitter(
        self, fit: QFit, log: Log, level: Ints, chances: Floats, max_iter: int
    ) -> Callable[[Floats], tuple[float, float]]:
        """From how often each individual is drawn to the two means."""
        features = self._levels.features()
        if fit.choice is not None:
            layout, steps = Layout(features, len(fit.actions)), len(fit.changes) + 1
            compact = replace(log, actions=np.searchsorted(fit.actions, log.actions))
            known = chances[:, :, fit.actions]
            return reweighted_means(fit.choice, layout, compact, level, known, self.gamma, steps)

        def refit(times: Floats) -> tuple[float, float]:
            people = np.repeat(np.arange(len(log)), times.astype(int))
            drawn, own, known = log.take(people), level[people], chances[people]
            refitted = self._iterate(drawn, own, features, max_iter, known, copy_of=people)
            return _means(refitted, drawn, own, known)

        return refit


def _state_values(fit: QFit, log: Log, level: Ints, chances: Floats) -> Floats:
    person, step = np.nonzero(log.is_live)
    q = fit.function.values(log.states[person, step], level[person])
    values = np.zeros(log.is_live.shape)
    values[person, step] = (chances[person, step][:, fit.actions] * q.T).sum(axis=1)
    return values


def _means(fit: QFit, log: Log, level: Ints, chances: Floats) -> tuple[float, float]:
    values = _state_values(fit, log, level, chances)
    return values[log.is_live].mean(), values[:, 0].mean()
