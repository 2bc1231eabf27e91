"""The one gate to a user's loss, projection and shift: their values, gradients and faults."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor

from frwo.core.errors import InputError
from frwo.core.seeds import stream
from frwo.performative.params import Layout, Params, Projection, as_tensor
from frwo.performative.verdict import DivergenceError

Loss = Callable[[Params, Any, Any], Tensor]
Shift = Callable[[Params], Any]

_NO_GRADIENT = (
    "Write it with differentiable torch operations, or choose an optimizer that does not "
    "differentiate it: DFO, PerfGDReinforce, RGD, RRM or RegRRM."
)


class NotDifferentiableError(InputError):
    """A gradient is needed, and the user's function has none."""


class Batch(NamedTuple):
    x: Tensor
    y: Tensor | None


class Slopes(NamedTuple):
    """The decoupled risk, and its gradients in the model and in what was deployed."""

    risk: float
    model: Tensor
    distribution: Tensor


def as_batch(x: Any, y: Any) -> Batch:
    batch = Batch(as_tensor(x, "x"), None if y is None else as_tensor(y, "y"))
    if batch.x.ndim == 0 or len(batch.x) == 0:
        raise InputError(f"x must hold one or more rows, but has the shape {tuple(batch.x.shape)}.")
    if batch.y is not None and batch.y.shape[:1] != batch.x.shape[:1]:
        raise InputError(f"x has {len(batch.x)} rows, but y has the shape {tuple(batch.y.shape)}.")
    return batch


def finite(values: Tensor, what: str) -> Tensor:
    if not math.isfinite(values.detach().sum()):
        raise DivergenceError(f"{what} is not finite")
    return values


def gradients(value: Tensor, *inputs: Tensor) -> tuple[Tensor, ...]:
    """Zero for an input that the value does not depend on."""
    if not value.requires_grad:
        return tuple(map(torch.zeros_like, inputs))
    return torch.autograd.grad(value, inputs, materialize_grads=True)


@dataclass(frozen=True)
class Risk:
    """Takes flat vectors. `theta` is the model, and `phi` what people respond to."""

    layout: Layout
    loss_fn: Loss
    proj_fn: Projection
    shift_fn: Shift | None
    start: Tensor

    def project(self, theta: Tensor) -> Tensor:
        projected = self.proj_fn(self.layout.unflatten(theta.clone()))
        return self.layout.flatten(projected, "What proj_fn returns")

    def sample(self, phi: Tensor) -> Batch:
        if self.shift_fn is None:
            raise InputError("This optimizer needs shift_fn, the map from parameters to (x, y).")
        try:
            data = self.shift_fn(self.layout.unflatten(phi))
        except (RuntimeError, IndexError) as error:
            raise InputError(
                f"shift_fn failed on parameters of the shape {self.layout}: {error}"
            ) from error
        if not isinstance(data, tuple) or len(data) != 2:
            raise InputError("shift_fn must return a pair: (x, y), or (x, None) with no labels.")
        return as_batch(*data)

    def losses(self, theta: Tensor, batch: Batch) -> Tensor:
        """One for each row, or their mean if that is all that the user's loss gives."""
        try:
            losses = as_tensor(self.loss_fn(self.layout.unflatten(theta), *batch), "The loss")
        except (RuntimeError, IndexError) as error:
            raise InputError(f"loss_fn failed on {self._shapes(batch)}: {error}") from error
        if losses.shape not in ((), (len(batch.x),), (len(batch.x), 1)):
            raise InputError(
                f"loss_fn must return one loss for each row, but gave the shape "
                f"{tuple(losses.shape)} on {self._shapes(batch)}. Look for a broadcast between "
                "a column and a flat array, or a missing sum."
            )
        if theta.requires_grad and not losses.requires_grad:
            raise NotDifferentiableError(
                "loss_fn has no gradient in the parameters. Write it with differentiable torch "
                "operations, or choose DFO."
            )
        return losses.double().flatten() if losses.ndim else losses.double()

    def mean(self, theta: Tensor, batch: Batch) -> Tensor:
        value = self.losses(theta, batch).mean()
        if not math.isfinite(value.detach()):
            finite(batch.x, "x")
        return finite(value, "the loss")

    def performative(self, theta: Tensor) -> float:
        return self.mean(theta, self.sample(theta)).item()

    @torch.enable_grad()
    def model_gradient(self, theta: Tensor, batch: Batch) -> Tensor:
        theta = theta.detach().requires_grad_()
        return finite(gradients(self.mean(theta, batch), theta)[0], "the gradient")

    @torch.enable_grad()
    def slopes(self, theta: Tensor, phi: Tensor) -> Slopes:
        if self.shift_fault:
            raise NotDifferentiableError(f"{self.shift_fault} {_NO_GRADIENT}")
        theta, phi = theta.detach().requires_grad_(), phi.detach().requires_grad_()
        value = self.mean(theta, self.sample(phi))
        return Slopes(value.item(), *gradients(value, theta, phi))

    @cached_property
    def shift_fault(self) -> str:
        """Why autograd cannot follow the shift, if it cannot.

        Rounding and comparisons raise nothing: they change the data with a gradient of zero.
        """
        first = self.sample(self.start)
        try:
            noisy, followed = self._probe(self.start, first)
        except InputError as error:
            return f"shift_fn cannot be differentiated ({error.__cause__ or error})."
        away = torch.as_tensor(stream("probe").standard_normal(len(self.start)))
        changed = set(noisy)
        for distance in (1, -1, 4, -4):
            if len(followed) < sum(part is not None for part in first):
                # The shift need not be defined where the run never goes.
                with suppress(ValueError, ArithmeticError):
                    differ, follow = self._probe(self.project(self.start + distance * away), first)
                    changed, followed = changed | differ, followed | follow
        # A shift that draws its own noise may change one part without the parameters' help.
        if lost := " and ".join(sorted(changed - followed - (noisy if followed else set()))):
            return f"shift_fn changes {lost} with the parameters, but gives no gradient for that."
        return ""

    @torch.enable_grad()
    def _probe(self, phi: Tensor, first: Batch) -> tuple[set[str], set[str]]:
        """The parts of the data that differ here from `first`, and those that have a gradient."""
        phi, differ, follow = phi.clone().requires_grad_(), set(), set()
        for name, now, before in zip(Batch._fields, self.sample(phi), first, strict=True):
            if now is not None and before is not None and not torch.equal(now, before):
                differ.add(name)
            if now is not None and now.requires_grad:
                mixed = (now * torch.as_tensor(stream("probe").random(now.shape))).sum()
                (slope,) = torch.autograd.grad(mixed, phi, retain_graph=True, allow_unused=True)
                if slope is not None and slope.any():
                    follow.add(name)
        return differ, follow

    def _shapes(self, batch: Batch) -> str:
        labels = "no y" if batch.y is None else f"y {tuple(batch.y.shape)}"
        return f"parameters {self.layout}, x {tuple(batch.x.shape)} and {labels}"
