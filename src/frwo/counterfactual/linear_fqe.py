"""Fitted Q evaluation of a least-squares model under many weightings of the individuals.

For a fixed policy and basis, an iteration is an affine map of the coefficients. A resample then
costs one pass over the rows, instead of one for each iteration.
"""

from collections.abc import Callable

import numpy as np

from frwo.core.arrays import Floats, Ints
from frwo.counterfactual.logs import Log
from frwo.counterfactual.models.ridge import Solver
from frwo.counterfactual.models.rows import Layout, groups
from frwo.counterfactual.models.selection import Choice


def reweighted_means(
    choice: Choice, layout: Layout, log: Log, level: Ints, chances: Floats, gamma: float, steps: int
) -> Callable[[Floats], tuple[float, float]]:
    """From a weight for each individual to the mean value of all states, and of the first."""
    basis, num_actions = choice.basis, layout.num_actions
    count, block = len(log), num_actions * basis.width
    features = basis(log.states.reshape(-1, log.states.shape[2])).reshape(count, -1, basis.width)
    # A state's value is this, times its level's coefficients.
    live = chances * log.is_live[:, :, None]
    valued = (live[..., None] * features[:, :, None]).reshape(count, -1, block)
    person, step = np.nonzero(log.has_action)
    cells = [
        (cell, person[own], step[own])
        for cell, own in groups(level[person] * num_actions + log.actions[person, step])
    ]
    summed, n_states = valued.sum(axis=1), log.is_live.sum(axis=1)

    def means(weights: Floats) -> tuple[float, float]:
        grams = np.zeros((layout.n_cells, basis.width, basis.width))
        # The last column is for the reward, and the others for the next state's value.
        moments = np.zeros((layout.n_cells, basis.width, layout.n_levels * block + 1))
        for cell, who, when in cells:
            rows, start = features[who, when], cell // num_actions * block
            weighted = rows.T * weights[who]
            grams[cell] = weighted @ rows
            moments[cell, :, start : start + block] = gamma * weighted @ valued[who, when + 1]
            moments[cell, :, -1] = weighted @ log.rewards[who, when]
        update = Solver(grams, basis, choice.penalty, layout)(moments).reshape(-1, moments.shape[2])
        coefficients = np.append(np.zeros(len(update)), 1.0)
        for _ in range(steps):
            # A resample that diverges must widen the interval, not overflow.
            coefficients[:-1] = np.clip(update @ coefficients, -1e100, 1e100)
        own = coefficients[:-1].reshape(layout.n_levels, block)[level]
        overall = weights @ (summed * own).sum(axis=1) / (weights @ n_states)
        return float(overall), float(weights @ (valued[:, 0] * own).sum(axis=1) / weights.sum())

    return means
