"""ReLU perceptrons, trained by Adam (Kingma and Ba, 2015) on squared loss.

The networks are so small that a framework's overhead would be most of each step, so this is plain
NumPy. Arrays hold one example per column, and a last row of ones carries the biases.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from frwo.core.arrays import Floats, Ints, views
from frwo.core.errors import InputError
from frwo.counterfactual.models.convergence import Patience
from frwo.counterfactual.models.covariates import chunks, split_units

_BETAS, _EPSILON = (0.9, 0.999), 1e-8


@dataclass(frozen=True)
class NetworkSettings:
    """The size of a network, and how to train it."""

    hidden_dims: Sequence[int]
    epochs: int
    learning_rate: float
    # None is the full batch.
    batch_size: int | None
    # When to warn and when to stop, by the loss on the share `test_size` of the individuals.
    monitor: Patience
    stop: Patience
    test_size: float


@dataclass(frozen=True)
class Network:
    """A trained network. Each layer is a matrix of weights, whose last column is the biases."""

    layers: tuple[Floats, ...]
    # False if its validation loss was watched and still changing.
    settled: bool = True

    def predict(self, x: Floats) -> Floats:
        predicted = np.empty((len(x), len(self.layers[-1])))
        for chunk in chunks(len(x)):
            signal = x[chunk]
            for layer in self.layers[:-1]:
                signal = np.maximum(signal @ layer[:, :-1].T + layer[:, -1], 0)
            predicted[chunk] = signal @ self.layers[-1][:, :-1].T + self.layers[-1][:, -1]
        return predicted


class _Batch:
    """Buffers for passes over a fixed number of examples, so that a step allocates nothing."""

    def __init__(self, layers: list[Floats], size: int) -> None:
        self._layers = layers
        self._hidden = [np.ones((len(layer) + 1, size), np.float32) for layer in layers[:-1]]
        self._errors = [np.empty((len(layer), size), np.float32) for layer in layers]
        # NumPy compares with an array of zeros much faster than with the number.
        self._zeros = [np.zeros_like(error) for error in self._errors[:-1]]

    def residuals(self, x: Floats, y: Floats, mask: Floats) -> Floats:
        for layer, hidden, zeros in zip(self._layers, self._hidden, self._zeros, strict=False):
            units = np.dot(layer, x, out=hidden[:-1])
            np.maximum(units, zeros, out=units)
            x = hidden
        residuals = np.dot(self._layers[-1], x, out=self._errors[-1])
        residuals -= y
        residuals *= mask
        return np.asarray(residuals)

    def backward(self, x: Floats, y: Floats, mask: Floats, gradients: list[Floats]) -> None:
        """Write the gradients of half the summed squared residuals into `gradients`."""
        error = self.residuals(x, y, mask)
        for depth in range(len(self._hidden), 0, -1):
            hidden = self._hidden[depth - 1]
            np.dot(error, hidden.T, out=gradients[depth])
            error = np.dot(self._layers[depth][:, :-1].T, error, out=self._errors[depth - 1])
            error *= hidden[:-1] > 0
        np.dot(error, x.T, out=gradients[0])


class _Adam:
    def __init__(self, widths: list[int], learning_rate: float, rng: np.random.Generator) -> None:
        shapes = [(after, before + 1) for before, after in pairwise(widths)]
        draws = [rng.uniform(-1, 1, b * (a + 1)) / math.sqrt(a) for a, b in pairwise(widths)]
        self._weights = np.concatenate(draws).astype(np.float32)
        self._gradient, self._mean, self._square = np.zeros((3, len(self._weights)), np.float32)
        self.layers, self.gradients = views(self._weights, shapes), views(self._gradient, shapes)
        self._rate, self._steps = learning_rate, 0

    def step(self, scale: float) -> None:
        self._steps += 1
        first, second = _BETAS
        self._gradient *= scale
        self._mean += (1 - first) * (self._gradient - self._mean)
        self._square += (1 - second) * (self._gradient**2 - self._square)
        unbias = math.sqrt(1 - second**self._steps)
        rate = self._rate * unbias / (1 - first**self._steps)
        self._weights -= rate * self._mean / (np.sqrt(self._square) + _EPSILON * unbias)


def _hold_out(units: Ints, share: float, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Return the validation rows and the training rows, with each unit wholly in one of them."""
    n_units = int(units.max()) + 1
    place = np.argsort(rng.permutation(n_units))[units]
    is_held_out = place < min(math.ceil(share * n_units), n_units - 1)
    held_out, used = np.split(np.argsort(place, kind="stable"), [is_held_out.sum()])
    return held_out, used


@np.errstate(over="ignore", invalid="ignore", under="ignore")
def train_network(
    x: Floats,
    y: Floats,
    settings: NetworkSettings,
    rng: np.random.Generator,
    mask: Floats | None = None,
    person: Ints | None = None,
) -> Network:
    """Train a fresh network.

    `mask`, shaped like y, is 1 at the outputs that count and 0 elsewhere. `person` says whose each
    row is, so that the validation loss is that of individuals whom the network is not trained on.
    """
    adam = _Adam([x.shape[1], *settings.hidden_dims, y.shape[1]], settings.learning_rate, rng)
    counted = y.shape[1] if mask is None else mask.sum() / len(x)
    blocks = np.column_stack([x, np.ones(len(x))]), y, np.ones_like(y) if mask is None else mask
    columns = [np.ascontiguousarray(block.T, dtype=np.float32) for block in blocks]

    def take(examples: Ints) -> tuple[Floats, Floats, Floats]:
        inputs, targets, kept = (block.take(examples, axis=1) for block in columns)
        return inputs, targets, kept

    monitor, stop = settings.monitor, settings.stop
    share = settings.test_size if monitor.is_on or stop.is_on else 0.0
    held_out, used = _hold_out(split_units(person if share else None, len(x)), share, rng)
    n_held_out = len(held_out)
    size = min(settings.batch_size or len(used), len(used))
    passes = {n: _Batch(adam.layers, n) for n in {size, len(used) % size, n_held_out}}
    validation, batches = take(held_out), [take(used)]
    # Without early stopping, only the last epochs' losses are ever looked at.
    first_monitored = settings.epochs - monitor.steps - 1
    changes: list[float] = []
    gains: list[float] = []
    last, least, stopped = math.nan, math.inf, False
    for epoch in range(settings.epochs):
        if size < len(used):
            order = rng.permutation(used)
            batches = [take(order[start : start + size]) for start in range(0, len(used), size)]
        for batch in batches:
            passes[batch[0].shape[1]].backward(*batch, adam.gradients)
            adam.step(2 / (float(counted) * batch[0].shape[1]))
        if n_held_out and (stop.is_on or epoch >= first_monitored):
            loss = float(np.square(passes[n_held_out].residuals(*validation)).mean()) + 1e-12
            changes += [] if math.isnan(last) else [abs(loss - last) / last]
            gains.append(1 - loss / least)
            last, least = loss, min(least, loss)
            if stopped := stop.should_stop(gains):
                break
    if not all(np.isfinite(layer).all() for layer in adam.layers):
        raise InputError(
            "A network's weights overflowed. Rescale the states and rewards, or lower "
            "learning_rate."
        )
    settled = stopped or monitor.has_settled(changes)
    return Network(tuple(layer.astype(float) for layer in adam.layers), settled)
