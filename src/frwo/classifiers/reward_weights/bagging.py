"""Bagging (Breiman, 1996) of the weight search.

The candidate that does best on the training rows is partly fitted to their noise. So each draw of a
bootstrap chooses a candidate for itself, and the model averages the policies that the draws chose.
"""

import numpy as np

from frwo.classifiers.reward_weights.search import SearchProblem
from frwo.core.arrays import Floats, Ints, distinct_rows
from frwo.core.bootstrap import Resamples
from frwo.measures.counts import losses_from_counts
from frwo.measures.dominance import SubdominanceEvaluator

N_DRAWS = 32
# The draws choose among so many policies, the best in training. This bounds the cost.
_SHORTLIST = 128


def bagged_weights(
    problem: SearchProblem, candidates: Floats, values: Floats, past: Ints, resamples: Resamples
) -> Floats:
    """Let each draw choose the candidate with the lowest subdominance on its reweighted rows.

    Parameters
    ----------
    problem : SearchProblem
        What the candidates were searched for.
    candidates, values : ndarray
        The weights that the search tried, and the training subdominance of each.
    past : ndarray of shape (n_rows,)
        The decision-maker's decisions, which each draw judges afresh too.
    resamples : Resamples
        The draws.

    Returns
    -------
    ndarray of shape (n_draws, n_objectives)
    """
    # Many weights give one policy, and so one value. The earliest stands for them all.
    first = np.sort(distinct_rows(values[:, None])[0])
    shortlist = candidates[first[np.argsort(values[first], kind="stable")[:_SHORTLIST]]]
    policies = np.array([problem.solver.solve(weights) for weights in shortlist])
    tables = _tables(problem, past, resamples)
    return shortlist[[_subdominances(problem, table, policies).argmin() for table in tables]]


def _tables(problem: SearchProblem, past: Ints, resamples: Resamples) -> Floats:
    """Add up the rows' weights by draw, demonstration, label, past decision and state."""
    n_states = len(problem.states.counts)
    cells = (problem.y * 2 + past) * n_states + problem.states.of_row
    ends = np.cumsum(np.bincount(cells, minlength=4 * n_states))
    sums = [
        resamples.weights[:, resamples.unit_of_row[rows]].astype(float)
        @ problem.demonstration_rows[:, rows].T
        for rows in np.split(np.argsort(cells, kind="stable"), ends[:-1])
    ]
    return np.stack(sums, axis=-1).reshape(*sums[0].shape, 2, 2, n_states)


def _subdominances(problem: SearchProblem, table: Floats, policies: Floats) -> Floats:
    """Compute each policy's subdominance in one draw, up to a factor that they share."""
    in_group = [problem.states.groups == group for group in range(len(problem.solver.groups))]
    # By demonstration, group, label and decision, with the policy after the demonstration.
    past_counts = np.stack([table[..., own].sum(axis=-1) for own in in_group], axis=1)
    by_label = table.sum(axis=2)
    selected = np.stack([by_label[..., own] @ policies[:, own].T for own in in_group], axis=1)
    selected = np.moveaxis(selected, -1, 1)
    counts = np.stack([past_counts.sum(axis=-1)[:, None] - selected, selected], axis=-1)

    past_losses = losses_from_counts(past_counts, problem.measures, "skip")
    losses = losses_from_counts(counts, problem.measures, "skip")
    # A slope is found for each column by itself, so the policies can lie side by side.
    evaluator = SubdominanceEvaluator(np.tile(past_losses, len(policies)))
    flat = losses.reshape(len(losses), -1)
    terms = evaluator.terms(flat, evaluator.slopes(flat, problem.lamda)).reshape(losses.shape)
    n_defined = (~np.isnan(past_losses)).sum(axis=1).clip(1)
    return np.asarray((1 / n_defined) @ (terms @ problem.emphasis))
