"""The three-layer network and its Adam steps. This is the only module that needs torch.

The gradient and Adam are written out: at these sizes autograd and `torch.optim` spend longer on
bookkeeping than on arithmetic. A softmax over two outputs is the sigmoid of their difference.

Training is in double precision. In single precision, the rounding that differs between processors
grows over a thousand epochs into a different model.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import torch
from sklearn.utils import gen_batches

from frwo.classifiers.superhuman.device import BLOCK_ROWS
from frwo.core.arrays import Floats, Ints, distinct_rows
from frwo.core.reuse import shared
from frwo.core.seeds import stream

_BETA_1, _BETA_2, _EPSILON = 0.9, 0.999, 1e-8
# The backward pass of a ReLU, in one sweep.
_where_active = torch.ops.aten.threshold_backward.grad_input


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
    columns: torch.Tensor
    x: torch.Tensor
    first: torch.Tensor
    second: torch.Tensor


class Network:
    """A network in training on fixed inputs."""

    @torch.inference_mode()
    def __init__(self, start: Checkpoint, x: Floats, device: str) -> None:
        self._device, self._steps = device, start.steps
        self._mean, self._square = map(self._tensor, start.moments)
        # The layers are views of one vector, so that Adam updates them all at once.
        self._flat = self._tensor(np.concatenate([array.ravel() for array in start.parameters]))
        self._flat_gradient = torch.zeros_like(self._flat)
        self._layers = _views(self._flat, start.parameters)
        self._gradients = _views(self._flat_gradient, start.parameters)

        order = _rare_columns_together(x)
        self._order = torch.tensor(order, device=device)
        self._inverse = self._order.argsort()
        size = BLOCK_ROWS if device == "cpu" else len(x)
        self._blocks = [self._block(rows, x[order[rows]]) for rows in gen_batches(len(x), size)]
        self._errors = torch.empty_like(self._blocks[0].first)
        self._arrange_weights()
        self._forward_all()

    def _tensor(self, array: Floats) -> torch.Tensor:
        """Copy an array to the network's device, in double precision unless that is Apple's MPS."""
        precision = torch.float32 if self._device.startswith("mps") else torch.float64
        return torch.tensor(np.ascontiguousarray(array), dtype=precision, device=self._device)

    def _block(self, rows: slice, x: Floats) -> _Block:
        # A last column of ones carries the first layer's biases.
        x = np.column_stack([x, np.ones(len(x))])
        columns = np.flatnonzero(x.any(axis=0))
        first, second = (self._flat.new_empty(len(x), len(bias)) for bias in self._layers[1:4:2])
        used = torch.tensor(columns, device=self._device)
        return _Block(rows, used, self._tensor(x[:, columns]), first, second)

    @torch.inference_mode()
    def fit_labels(self, shares: Floats, positive_shares: Floats, epochs: int, rate: float) -> None:
        """Take Adam steps on the cross-entropy, given each input's share of all rows, and of 1s."""
        rows, positives = (
            self._tensor(2 * each)[self._order] for each in (shares, positive_shares)
        )
        # A block's errors need no other block, so all of them can use the first one's memory.
        first, second = self._blocks[0].first, self._blocks[0].second
        blocks = [
            replace(block, first=first[: len(block.x)], second=second[: len(block.x)])
            for block in self._blocks
        ]

        def slope(block: _Block) -> torch.Tensor:
            # As published, the cross-entropy is given probabilities, so softmax is applied twice.
            p = self._forward(block)
            against = 1 - p
            errors = (p - against).sigmoid_().mul_(rows[block.rows]).sub_(positives[block.rows])
            return errors.mul_(p).mul_(against)

        for _ in range(epochs):
            self._backward(blocks, slope)
            self._adam_step(rate)
        self._forward_all()

    @torch.inference_mode()
    def descend(self, slope: Floats, rate: float) -> None:
        """Take one Adam step, given the loss's derivative by each input's log-odds."""
        in_order = self._tensor(slope)[self._order]
        self._backward(self._blocks, lambda block: in_order[block.rows])
        self._adam_step(rate)
        self._forward_all()

    def _arrange_weights(self) -> None:
        """Put the weights in the form that the blocks multiply by."""
        w1, b1, _, _, w3, b3 = self._layers
        self._entering = torch.cat([w1.T, b1[None]])
        self._outward, self._offset = w3[1] - w3[0], b3[1] - b3[0]

    def _forward(self, block: _Block) -> torch.Tensor:
        """Fill in a block's activations, and return its rows' chances."""
        w2, b2 = self._layers[2:4]
        _product(block.x, self._entering.index_select(0, block.columns), block.first).relu_()
        _product(block.first, w2.T, block.second).add_(b2).relu_()
        return _product(block.second, self._outward).add_(self._offset).sigmoid_()

    def _forward_all(self) -> None:
        self._p = torch.cat([self._forward(block) for block in self._blocks])

    def _backward(self, blocks: list[_Block], slope_of: Callable[[_Block], torch.Tensor]) -> None:
        """Fill in the gradient. This overwrites the second layer's activations."""
        w2, b2 = self._layers[2:4]
        self._flat_gradient.zero_()
        by_w1, by_b1, by_w2, by_b2, by_w3, by_b3 = self._gradients
        by_entering = torch.zeros_like(self._entering)
        # A second-layer unit's outward weight multiplies all of its errors, so it is applied to
        # their sums at the end, and not to each row.
        inward = self._outward[:, None] * w2
        for block in blocks:
            slope, second = slope_of(block), block.second
            _where_active(slope[:, None].expand_as(second), second, 0, grad_input=second)
            first = _product(second, inward, self._errors[: len(second)])
            _where_active(first, block.first, 0, grad_input=first)
            by_entering.index_add_(0, block.columns, _product(block.x.T, first))
            by_w2 += _product(second.T, block.first)
            by_b2 += second.sum(dim=0)
            by_b3[1] += slope.sum()
        by_w1[:], by_b1[:] = by_entering[:-1].T, by_entering[-1]
        # An active unit is linear in its weights, so their sums give its outward weight's too.
        by_w3[1] = (w2 * by_w2).sum(dim=1) + b2 * by_b2
        by_w3[0], by_b3[0] = -by_w3[1], -by_b3[1]
        by_w2 *= self._outward[:, None]
        by_b2 *= self._outward

    def _adam_step(self, rate: float) -> None:
        self._steps += 1
        gradient = self._flat_gradient
        self._mean.lerp_(gradient, 1 - _BETA_1)
        self._square.mul_(_BETA_2).addcmul_(gradient, gradient, value=1 - _BETA_2)
        spread = self._square.sqrt().div_(math.sqrt(1 - _BETA_2**self._steps)).add_(_EPSILON)
        self._flat.addcdiv_(self._mean, spread, value=-rate / (1 - _BETA_1**self._steps))
        self._arrange_weights()

    def chances(self) -> Floats:
        """Return each input's probability of a 1."""
        return self._p[self._inverse].cpu().numpy().astype(float)

    def parameters(self) -> list[Floats]:
        """Return a copy of each layer's weights and biases."""
        return [layer.cpu().numpy().copy() for layer in self._layers]

    def checkpoint(self) -> Checkpoint:
        """Return all that it takes to go on training from here."""
        moments = torch.stack([self._mean, self._square]).cpu().numpy()
        return Checkpoint(self.parameters(), moments, self._steps)


def _product(a: torch.Tensor, b: torch.Tensor, out: torch.Tensor | None = None) -> torch.Tensor:
    """Multiply matrices. On a CPU, NumPy's library does it, which can be twice as fast."""
    if not a.is_cpu:
        return torch.matmul(a, b, out=out)
    return torch.from_numpy(np.matmul(a.numpy(), b.numpy(), None if out is None else out.numpy()))


def _rare_columns_together(x: Floats) -> Ints:
    """Order the rows so that those with a rare indicator meet, and most blocks can leave it out."""
    is_used = x != 0
    rarest_first = np.argsort(is_used.sum(axis=0), kind="stable")
    return np.lexsort(np.packbits(is_used[:, rarest_first], axis=1).T[::-1])


def _views(flat: torch.Tensor, like: list[Floats]) -> list[torch.Tensor]:
    parts = flat.split([array.size for array in like])
    return [part.view(array.shape) for part, array in zip(parts, like, strict=True)]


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
