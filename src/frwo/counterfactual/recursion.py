"""The counterfactual recursion of Wang et al. (2025), which assumes additive noise.

What a model of the dynamics does not explain of an observed step is the individual's own noise.
Adding it to the model's prediction for another level gives the state they would have had there.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from frwo.core.arrays import Floats, Ints
from frwo.counterfactual.logs import Log
from frwo.counterfactual.models.regressors import Regressor
from frwo.counterfactual.models.rows import Rows


@dataclass(frozen=True)
class Dynamics:
    # Each level's mean first state.
    starts: Floats
    # Predicts the next state, and in a last column the reward.
    model: Regressor


def mean_starts(log: Log, level: Ints, n_levels: int) -> Floats:
    return np.array([log.states[level == number, 0].mean(axis=0) for number in range(n_levels)])


def transitions(log: Log, level: Ints) -> tuple[Rows, Floats]:
    """Every logged transition, with its next state and reward."""
    person, step = np.nonzero(log.has_action)
    rows = Rows(log.states[person, step], level[person], log.actions[person, step], person)
    return rows, np.column_stack([log.states[person, step + 1], log.rewards[person, step]])


def first_states(models: Sequence[Dynamics], level: Ints, observed: Floats) -> Floats:
    """(N, levels, d). Several models are averaged."""
    starts = np.mean([dynamics.starts for dynamics in models], axis=0)
    return np.asarray(observed[:, None] + (starts - starts[level][:, None]))


def next_states(
    models: Sequence[Dynamics], factual: Rows, observed: Floats, previous: Floats
) -> tuple[Floats, Floats]:
    """From the `previous` states at every level, the next ones and the changes in reward."""
    count, n_levels, width = previous.shape
    rows = Rows(
        np.concatenate([factual.x[:, None], previous], axis=1).reshape(-1, width),
        np.column_stack([factual.level, np.tile(np.arange(n_levels), (count, 1))]).ravel(),
        np.repeat(factual.action, n_levels + 1),
    )
    total = np.sum([dynamics.model.predict(rows) for dynamics in models], axis=0)
    predicted = total.reshape(count, n_levels + 1, width + 1) / len(models)
    shifts = predicted[:, 1:] - predicted[:, :1]
    # Exactly the observed state at one's own level: chaotic dynamics would magnify any rounding.
    shifts[np.arange(count), factual.level] = 0
    return observed[:, None] + shifts[:, :, :-1], shifts[:, :, -1]


def unroll(models: Sequence[Dynamics], log: Log, level: Ints) -> tuple[Floats, Floats]:
    """States (N, T + 1, levels, d) and rewards (N, T, levels) under the logged actions."""
    first = first_states(models, level, log.states[:, 0])
    states = np.repeat(first[:, None], log.horizon + 1, axis=1)
    rewards = np.repeat(log.rewards[:, :, None], first.shape[1], axis=2)
    for step in range(log.lengths.max()):
        going = np.flatnonzero(log.lengths > step)
        factual = Rows(log.states[going, step], level[going], log.actions[going, step])
        states[going, step + 1], shifts = next_states(
            models, factual, log.states[going, step + 1], states[going, step]
        )
        rewards[going, step] += shifts
    return states, rewards
