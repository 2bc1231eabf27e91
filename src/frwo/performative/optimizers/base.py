"""What every optimizer shares: its state, its checks, and the projected step."""

from abc import ABC, abstractmethod
from typing import Any

from torch import Tensor

from frwo.core.errors import InputError
from frwo.performative.optimizers.rules import Rule
from frwo.performative.params import Layout, Params, Projection, identity
from frwo.performative.risk import Batch, Loss, Risk, Shift, Slopes, as_batch, finite
from frwo.performative.settings import check
from frwo.performative.verdict import DivergenceError

_BLOWN_UP = 1e12


class Optimizer(ABC):
    """Updates a model from the data that its deployment brought about.

    `loss_fn(params, x, y)` gives each row's loss, and `proj_fn(params)` the nearest allowed
    parameters. Both are written in torch. `params` is a tensor, or lists, tuples and dicts of
    tensors. A subclass gives `update`.

    Attributes
    ----------
    current_params : the model after the last step.
    params_history : the first parameters, as given, and those after each step.
    i : the number of steps taken.
    grads : the gradient of the last step, shaped like the parameters.
    """

    def __init__(
        self,
        params: Params,
        lr: float,
        loss_fn: Loss,
        proj_fn: Projection = identity,
        *,
        shift_fn: Shift | None = None,
        base_optimizer: str = "GD",
        momentum: float = 0.0,
    ) -> None:
        check(lr=lr)
        self.lr, self.rule, self.layout = lr, Rule(base_optimizer, momentum), Layout(params)
        start = self.layout.flatten(params)
        if not start.isfinite().all():
            raise InputError("params holds a number that is not finite.")
        self.risk = Risk(self.layout, loss_fn, proj_fn, shift_fn, start)
        self.current_params = self.layout.unflatten(start.clone())
        self.params_history = [self.layout.unflatten(start.clone())]
        self.i = 0
        self.grads: Params = None
        # Both gradients where the last step began, if the step had to find them anyway.
        self.slopes: Slopes | None = None
        self._limit = _BLOWN_UP * (1 + float(start.abs().max()))

    @property
    def deployed_params(self) -> Params:
        """What people respond to in the next round."""
        return self.current_params

    def step(self, params: Params, x: Any = None, y: Any = None) -> Params:
        """The next parameters, given those in use and the batch that they met."""
        try:
            batch = None if x is None else as_batch(x, y)
            theta = finite(self.update(self.layout.flatten(params), batch), "a parameter")
            if theta.abs().max() > self._limit:
                raise DivergenceError(f"a parameter has reached {theta.abs().max():.1e}")
        except DivergenceError as error:
            raise DivergenceError(error.cause, self.i + 1) from None
        self.i += 1
        self.current_params = self.layout.unflatten(theta)
        self.params_history.append(self.layout.unflatten(theta.clone()))
        return self.current_params

    @abstractmethod
    def update(self, theta: Tensor, batch: Batch | None) -> Tensor:
        """The next parameters. Both are one flat vector, as `self.risk` takes them."""

    def descend(self, theta: Tensor, gradient: Tensor) -> Tensor:
        """One step of the base rule, projected."""
        self.grads = self.layout.unflatten(finite(gradient, "the gradient"))
        return self.risk.project(theta - self.lr * self.rule.direction(theta, gradient))

    def required(self, batch: Batch | None) -> Batch:
        if batch is None:
            raise InputError(f"{type(self).__name__} learns from a batch: call step(params, x, y).")
        return batch
