"""Optimizers that take each batch as it comes. If they settle, it is at a stable point."""

from torch import Tensor

from frwo.core.errors import warn
from frwo.performative.optimizers.base import Optimizer
from frwo.performative.optimizers.minimise import minimise
from frwo.performative.params import Params, Projection, identity
from frwo.performative.risk import Batch, Loss
from frwo.performative.settings import check


class RGD(Optimizer):
    """Repeated gradient descent (Perdomo et al., 2020): one step on each batch."""

    def update(self, theta: Tensor, batch: Batch | None) -> Tensor:
        return self.descend(theta, self.risk.model_gradient(theta, self.required(batch)))


class RRM(Optimizer):
    """Repeated risk minimisation (Perdomo et al., 2020): the best model for each batch.

    `lr` only sizes the first step of the inner search. That stops at a step of `tol`, or warns
    after `max_iterations`.
    """

    reg = 0.0

    def __init__(
        self,
        params: Params,
        lr: float,
        loss_fn: Loss,
        proj_fn: Projection = identity,
        *,
        tol: float = 1e-9,
        max_iterations: int = 1000,
    ) -> None:
        check(tol=tol, max_iterations=max_iterations)
        super().__init__(params, lr, loss_fn, proj_fn)
        self.tol, self.max_iterations = tol, max_iterations

    def update(self, theta: Tensor, batch: Batch | None) -> Tensor:
        rows = self.required(batch)

        def objective(candidate: Tensor) -> Tensor:
            loss = self.risk.losses(candidate, rows).mean()
            return loss + self.reg * (candidate - theta).square().sum() if self.reg else loss

        # This rate is exact for a linear loss under the penalty.
        rate = 1 / (2 * self.reg) if self.reg * self.lr >= 0.5 else self.lr
        best, gradient, reached = minimise(
            objective, self.risk, theta, rate, self.tol, self.max_iterations
        )
        if not reached:
            warn(
                f"{type(self).__name__} stopped short of the minimum after {self.max_iterations} "
                "inner steps. Raise max_iterations or tol."
            )
        self.grads = self.layout.unflatten(gradient)
        return best


class RegRRM(RRM):
    """RRM that pays `reg` times the squared distance from the last model, which damps cycles."""

    def __init__(
        self,
        params: Params,
        lr: float,
        loss_fn: Loss,
        proj_fn: Projection = identity,
        *,
        reg: float = 10.0,
        tol: float = 1e-9,
        max_iterations: int = 1000,
    ) -> None:
        check(reg=reg)
        super().__init__(params, lr, loss_fn, proj_fn, tol=tol, max_iterations=max_iterations)
        self.reg = reg
