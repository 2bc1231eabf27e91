"""How much accuracy each gap costs: the best rules over the plain forest's scores."""

import warnings

import numpy as np

from frwo.audit.fitting import Fit
from frwo.classifiers.policy.solver import PolicySolver
from frwo.classifiers.states import score_states
from frwo.core.arrays import Floats, Ints
from frwo.core.errors import FrwoWarning
from frwo.measures import losses_from_counts

# The gap's share of the reward. Most of a trade-off happens at small ones.
_SHARES = (0, *np.geomspace(0.005, 0.95, 24))


def frontier(fit: Fit, y: Ints, groups: Ints, gap: str) -> Floats:
    """Expected (gap, error) on the held-out rows, of rules that the training rows alone chose."""
    bins, table = score_states(fit.pool_scores, fit.pool)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FrwoWarning)  # The fit has named groups that lack a label.
        solver = PolicySolver(table.counts, table.groups, ["Acc", gap])
    states, n_groups = bins.locate(fit.forest_scores, groups), fit.pool.n_groups
    cells = groups * 2 + y
    totals = np.bincount(cells, minlength=2 * n_groups)
    points = []
    for share in _SHARES:
        ones = np.bincount(cells, solver.solve([1 - share, share])[states], 2 * n_groups)
        counts = np.column_stack([totals - ones, ones]).reshape(n_groups, 2, 2)
        points.append(losses_from_counts(counts, [gap, "Acc"], "skip"))
    return np.array(points)
