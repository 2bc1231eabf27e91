"""The three-layer network and its Adam steps, on a CPU or a GPU.

The gradient and Adam are written out: at these sizes autograd and `torch.optim` spend longer on
bookkeeping than on arithmetic. A softmax over two outputs is the sigmoid of their difference.

Each layer is one matrix, with a column for each unit. Its last row holds the biases, so every
layer's input ends with a constant 1. Activations have a row for each unit, and a column for each
row of the data.

Training is in double precision. In single precision, the rounding that differs between processors
grows over a thousand epochs into a different model.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from sklearn.utils import gen_batches

from frwo.classifiers.superhuman.device import Array, open_device
from frwo.core.arrays import Floats, Ints, distinct_rows, views
from frwo.core.reuse import shared
from frwo.core.seeds import stream

_BETA_1, _BETA_2, _EPSILON = 0.9, 0.999, 1e-8


@dataclass(frozen=True)
class Checkpoint:
    """A network's state: each layer's weights and biases, Adam's moments, and its step count."""

    parameters: list[Floats]
    moments: Floats
    steps: int


@dataclass(frozen=True)
class _Block:
    """Some rows' inputs, less the columns that are 0 in all of them, and their activations."""

    rows: slice
    columns: Array
    x: Array
    first: Array
    second: Array


class Network:
    """A network in training on fixed inputs."""

    def __init__(self, start: Checkpoint, x: Floats, device: str) -> None:
        self._device, self._steps = open_device(device), start.steps
        self._mean, self._square = map(self._device.send, start.moments)
        weights, biases = start.parameters[::2], start.parameters[1::2]
        layers = [np.vstack([w.T, b]) for w, b in zip(weights, biases, strict=True)]
        # The layers are views of one vector, so that Adam updates them all at once.
        self._flat = self._device.send(np.concatenate([layer.ravel() for layer in layers]))
        self._flat_gradient = self._device.xp.zeros_like(self._flat)
        shapes = [layer.shape for layer in layers]
        self._layers = views(self._flat, shapes)
        self._gradients = views(self._flat_gradient, shapes)

        self._order = _rare_columns_together(x)
        batches = gen_batches(len(x), self._device.block_rows)
        self._blocks = [self._block(rows, x[self._order[rows]]) for rows in batches]
        self._forward_all()

    def _block(self, rows: slice, x: Floats) -> _Block:
        x = np.column_stack([x, np.ones(len(x))])
        columns = np.flatnonzero(x.any(axis=0))
        n_first, n_second = (layer.shape[1] for layer in self._layers[:2])
        room = (np.ones((n_units, len(x))) for n_units in (n_first + 1, n_second))
        return _Block(rows, *map(self._device.send, (columns, x[:, columns].T, *room)))

    def fit_labels(self, shares: Floats, positive_shares: Floats, epochs: int, rate: float) -> None:
        """Take Adam steps on the cross-entropy, given each input's share of all rows, and of 1s."""
        rows, positives = (
            self._device.send(2 * each[self._order]) for each in (shares, positive_shares)
        )
        # A block's errors need no other block, so all the full ones can use the first one's memory.
        *full, last = self._blocks
        blocks = [replace(full[0], rows=b.rows, columns=b.columns, x=b.x) for b in full] + [last]

        def slope(block: _Block) -> Array:
            # As published, the cross-entropy is given probabilities, so softmax is applied twice.
            p = self._forward(block)
            errors = self._device.sigmoid(2 * p - 1) * rows[block.rows] - positives[block.rows]
            return errors * p * (1 - p)

        for _ in range(epochs):
            self._backward(blocks, slope)
            self._adam_step(rate)
        self._forward_all()

    def descend(self, slope: Floats, rate: float) -> None:
        """Take one Adam step, given the loss's derivative by each input's log-odds."""
        in_order = self._device.send(slope[self._order])
        self._backward(self._blocks, lambda block: in_order[block.rows])
        self._adam_step(rate)
        self._forward_all()

    def _outward(self) -> Array:
        """Return the last layer's weights and bias for the log-odds of a 1."""
        return self._layers[2][:, 1] - self._layers[2][:, 0]

    def _forward(self, block: _Block) -> Array:
        """Fill in a block's activations, and return its rows' chances."""
        xp, (w1, w2, _) = self._device.xp, self._layers
        first, second, zero = block.first[:-1], block.second, xp.zeros_like(w1[0, 0])
        xp.maximum(xp.matmul(w1[block.columns].T, block.x, out=first), zero, out=first)
        xp.maximum(xp.matmul(w2.T, block.first, out=second), zero, out=second)
        outward = self._outward()
        return self._device.sigmoid(outward[:-1] @ second + outward[-1])

    def _forward_all(self) -> None:
        self._p = self._device.xp.concatenate([self._forward(block) for block in self._blocks])

    def _backward(self, blocks: list[_Block], slope_of: Callable[[_Block], Array]) -> None:
        """Fill in the gradient. This overwrites the second layer's activations."""
        xp, w2, outward = self._device.xp, self._layers[1], self._outward()[:-1]
        self._flat_gradient[:] = 0
        by_w1, by_w2, by_w3 = self._gradients
        # A second-layer unit's outward weight multiplies all of its errors, so it is applied to
        # their sums at the end, and not to each row.
        inward = w2[:-1] * outward
        for block in blocks:
            slope = slope_of(block)
            second_errors = xp.multiply(block.second > 0, slope, out=block.second)
            first_errors = inward @ second_errors
            first_errors *= block.first[:-1] > 0
            by_w1[block.columns] += block.x @ first_errors.T
            by_w2 += block.first @ second_errors.T
            by_w3[-1, 1] += slope.sum()
        # An active unit is linear in its weights, so their sums give its outward weight's too.
        by_w3[:-1, 1] = (w2 * by_w2).sum(0)
        by_w3[:, 0] = -by_w3[:, 1]
        by_w2 *= outward

    def _adam_step(self, rate: float) -> None:
        self._steps += 1
        gradient = self._flat_gradient
        self._mean += (1 - _BETA_1) * (gradient - self._mean)
        self._square += (1 - _BETA_2) * (gradient * gradient - self._square)
        spread = self._device.xp.sqrt(self._square / (1 - _BETA_2**self._steps)) + _EPSILON
        self._flat -= rate / (1 - _BETA_1**self._steps) * self._mean / spread

    def chances(self) -> Floats:
        """Return each input's probability of a 1."""
        p = np.empty(len(self._order))
        p[self._order] = self._device.fetch(self._p)
        return p

    def parameters(self) -> list[Floats]:
        """Return a copy of each layer's weights, with a row for each unit, and of its biases."""
        layers = map(self._device.fetch, self._layers)
        return [part.copy() for layer in layers for part in (layer[:-1].T, layer[-1])]

    def checkpoint(self) -> Checkpoint:
        """Return all that it takes to go on training from here."""
        moments = np.stack([self._device.fetch(each) for each in (self._mean, self._square)])
        return Checkpoint(self.parameters(), moments, self._steps)


def _rare_columns_together(x: Floats) -> Ints:
    """Order the rows so that those with a rare indicator meet, and most blocks can leave it out."""
    is_used = x != 0
    rarest_first = np.argsort(is_used.sum(axis=0), kind="stable")
    return np.lexsort(np.packbits(is_used[:, rarest_first], axis=1).T[::-1])


def random_start(n_inputs: int, hidden_nodes: int, seed: int) -> Checkpoint:
    """Draw an untrained network, uniformly within one over the root of each layer's inputs."""
    rng = stream(seed, "network")
    parameters: list[Floats] = []
    for fan_in, fan_out in pairwise([n_inputs, hidden_nodes, hidden_nodes // 2, 2]):
        bound = fan_in**-0.5
        parameters += [rng.uniform(-bound, bound, s) for s in ((fan_out, fan_in), (fan_out,))]
    return Checkpoint(parameters, np.zeros((2, sum(array.size for array in parameters))), 0)


@shared(keep=12)
def base_fit(
    x: Floats, y: Ints, hidden_nodes: int, epochs: int, rate: float, device: str, seed: int
) -> Checkpoint:
    """Train the supervised start by full-batch steps on the distinct rows and their counts."""
    first, row = distinct_rows(x)
    network = Network(random_start(x.shape[1], hidden_nodes, seed), x[first], device)
    network.fit_labels(np.bincount(row) / len(y), np.bincount(row, y) / len(y), epochs, rate)
    return network.checkpoint()
