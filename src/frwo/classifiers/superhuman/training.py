"""What the training loops of all four Superhuman Fairness variants share."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from frwo.classifiers.base import TrainingRows
from frwo.classifiers.demonstrations import Demonstrations
from frwo.classifiers.superhuman.encoding import Encoded
from frwo.core.arrays import Bools, Floats, Ints, distinct_rows
from frwo.measures.counts import losses_from_counts, tally
from frwo.measures.dominance import SubdominanceEvaluator
from frwo.measures.measure import MeasureLike

Measures = Sequence[MeasureLike]
# Numbers of rows by cell, in whichever type is the most compact.
Counts = NDArray[Any]
# A binomial draw costs about as much as so many draws for single rows.
_ROWS_WORTH_A_BINOMIAL = 60


class TrainingProblem:
    """The training rows and the demonstrations, as counts in cells.

    Where rows repeat often, a cell is a distinct triple of group, label and features. Otherwise
    each row is a cell. As published, a rate with an empty denominator counts as 0 in training.

    Parameters
    ----------
    encoded : Encoded
        The rows' features.
    train, demos, measures
        The rows' labels and groups, the demonstrations, and the losses to train on.
    n_used : int or None
        How many of the demonstrations train, counting from the first. None means all.

    Attributes
    ----------
    x, x_of_cell : ndarray
        The distinct features, which models score, and which of them each cell has.
    n_in_cell : ndarray of shape (n_cells,)
        The number of rows in each cell.
    n_in_all_demos, n_in_demos : ndarray of shape (n_demonstrations, n_cells)
        The same within each demonstration: all of them, and those that train. They are booleans
        where each row is a cell.
    demo_sizes : ndarray of shape (n_demonstrations,)
        The number of rows in each demonstration that trains.
    evaluator : SubdominanceEvaluator
        Measures losses against those of the demonstrations that train.
    """

    def __init__(
        self,
        encoded: Encoded,
        train: TrainingRows,
        demos: Demonstrations,
        measures: Measures,
        n_used: int | None,
    ) -> None:
        classes = train.groups * 2 + train.y
        first, cell = distinct_rows(classes, encoded.x_of_row)
        self.n_in_all_demos: Counts
        if len(cell) >= _ROWS_WORTH_A_BINOMIAL * len(first):
            self.n_in_cell = tally(cell, len(first))
            self.n_in_all_demos = tally(cell, len(first), demos.rows).astype(np.int64)
        else:
            first = np.argsort(cell, kind="stable")
            self.n_in_cell = np.ones(len(first))
            self.n_in_all_demos = demos.rows.take(first, axis=1)
        self.x, self.x_of_cell = encoded.x, encoded.x_of_row[first]
        self.n_in_demos = self.n_in_all_demos[:n_used]
        self.measures = measures
        self.threshold = float(train.y.mean())
        demo_losses = losses_from_counts(demos.counts[:n_used], measures, "zero")
        self.evaluator = SubdominanceEvaluator(demo_losses)
        # The cells are sorted by group and label, so each pair of those is one slice.
        bounds = np.searchsorted(classes[first], np.arange(2 * train.n_groups + 1))
        self._classes = [slice(*ends) for ends in pairwise(bounds)]
        self._class_sizes = self._by_class(self.n_in_cell)
        self._demo_class_sizes = demos.counts.sum(axis=-1)
        self.demo_sizes = self._demo_class_sizes[:n_used].sum(axis=(1, 2))

    def _by_class(self, cells: Counts) -> Floats:
        """Add up the cells of each group and label."""
        kind = np.uint32 if cells.dtype == bool else None  # The default is twice as wide and slow.
        sums = np.stack([cells[..., each].sum(axis=-1, dtype=kind) for each in self._classes], -1)
        return sums.reshape(*cells.shape[:-1], -1, 2).astype(float)

    def _counts(self, selected: Counts, class_sizes: Floats) -> Floats:
        ones = self._by_class(selected)
        return np.stack([class_sizes - ones, ones], axis=-1)

    def demo_counts(self, selected: Counts) -> Floats:
        """Return the first demonstrations' confusion counts, given each cell's rows decided 1."""
        return self._counts(selected, self._demo_class_sizes[: len(selected)])

    def demo_losses(self, selected: Counts) -> Floats:
        """Return the losses that go with `demo_counts`."""
        return losses_from_counts(self.demo_counts(selected), self.measures, "zero")

    def pool_losses(self, selected: Floats) -> Floats:
        """Return the losses on all rows, given each cell's rows that are decided 1."""
        return losses_from_counts(self._counts(selected, self._class_sizes), self.measures, "zero")

    def sample(self, p: Floats, rng: np.random.Generator) -> Counts:
        """Draw how many rows of each demonstration and cell are decided 1, with probability `p`."""
        p = p[self.x_of_cell]
        if self.n_in_demos.dtype != bool:
            return rng.binomial(self.n_in_demos, p)
        return bernoulli(p, len(self.n_in_demos), rng) & self.n_in_demos

    def weigh(self, weights: Floats, cells: Counts) -> Floats:
        """Add up the cells' counts for each distinct x, with a weight for each demonstration."""
        # A matrix product would first copy all the counts as floats.
        by_cell = np.einsum("d,dc->c", weights, cells)
        return np.asarray(np.bincount(self.x_of_cell, by_cell), dtype=float)

    @cached_property
    def n_in_demos_by_x(self) -> Counts:
        """The number of rows with each distinct x, in each demonstration that trains."""
        compact = np.min_scalar_type(int(np.bincount(self.x_of_cell, self.n_in_cell).max()))
        return np.array([np.bincount(self.x_of_cell, n).astype(compact) for n in self.n_in_demos])

    def decisions(self, p: Floats) -> Bools:
        """Decide each cell by whether its probability reaches the base rate."""
        return p[self.x_of_cell] >= self.threshold


def bernoulli(p: Floats, n_times: int, rng: np.random.Generator) -> Bools:
    """Draw, `n_times` over, whether an event happens with each probability in `p`.

    A uniform number's first byte nearly always tells whether it is below p. So the rest of the
    number is drawn only where that byte equals p's own, which spares most of the random bits.
    """
    scaled, size = 256 * p, n_times * len(p)
    first_of_p = np.minimum(scaled, 255).astype(np.uint8)
    first = rng.bit_generator.random_raw(size // 8 + 1).view(np.uint8)[:size].reshape(n_times, -1)
    happens = first < first_of_p
    ties = np.flatnonzero(first == first_of_p)
    happens.put(ties, rng.random(len(ties)) < (scaled - first_of_p)[ties % len(p)])
    return happens


def uncentred_weights(hinges: Floats, order: Ints | None = None) -> Floats:
    """Compute the demonstrations' weights in the gradient, as the published code does.

    Each is the demonstration's hinge loss, less the sum of the weights before it divided by the
    number of all demonstrations. With `order` they are visited in that order, and the one that is
    stored first has nothing taken off.
    """
    weights, total = np.empty(len(hinges)), 0.0
    for j in range(len(hinges)) if order is None else order.tolist():
        weights[j] = hinges[j] - (total / len(hinges) if j > 0 else 0.0)
        total += weights[j]
    return weights


class History:
    """The record of each iteration, and the published rule for stopping.

    The paper's gamma is the share of demonstrated losses that the model matches or beats.
    """

    def __init__(self, problem: TrainingProblem) -> None:
        self.problem = problem
        self.rows: list[dict[str, float]] = []
        # Gamma times the number of demonstrations. Whole numbers keep rounding out of ties.
        self.n_matched: list[int] = []

    def add(self, p: Floats, subdom_sum: float, slopes: Floats) -> None:
        """Record an iteration that ended with the probabilities `p`."""
        problem = self.problem
        selected = problem.decisions(p) * problem.n_in_cell
        losses = problem.pool_losses(selected)
        no_worse = losses <= problem.evaluator.demo_losses
        self.n_matched.append(int(no_worse.sum()))
        row = {"subdom_sum": subdom_sum, "positive_share": selected.sum() / problem.n_in_cell.sum()}
        by_measure = {"loss": losses, "gamma": no_worse.mean(axis=0), "alpha": slopes}
        for title, values in by_measure.items():
            row |= {f"{title}_{m}": v for m, v in zip(problem.measures, values, strict=True)}
        self.rows.append(row)

    @property
    def share_matched(self) -> float:
        return self.n_matched[-1] / self.problem.evaluator.demo_losses.size

    @property
    def has_stalled(self) -> bool:
        """Whether gamma fell three times running, counting from iteration 11."""
        return len(self.n_matched) >= 13 and bool((np.diff(self.n_matched[-4:]) < 0).all())

    def columns(self) -> dict[str, Floats]:
        """Return each recorded quantity as an array over the iterations."""
        names = self.rows[0] if self.rows else ()
        return {name: np.array([row[name] for row in self.rows]) for name in names}
