"""Performative gradient descent that learns the response from the batches alone."""

from collections import deque
from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor

from frwo.core.errors import InputError
from frwo.core.seeds import stream
from frwo.performative.optimizers.base import Optimizer
from frwo.performative.params import Params, Projection, as_tensor, identity
from frwo.performative.risk import Batch, Loss, NotDifferentiableError, finite, gradients
from frwo.performative.settings import check

_AT_REST = 1e-8
# Smaller differences between parameters are rounding, and say nothing of the response.
_ROUNDING = 1e-12


class PerfGDReinforce(Optimizer):
    """PerfGD (Izzo, Ying and Zou, 2021). It seeks the optimum without knowing the shift.

    After `H` rounds of RGD it regresses a statistic of the data on the last `H` parameters, or on
    all with `whole_history`. `jitter` adds noise in the warm-up, so that every direction is seen.

    `statistic(x)` is by default the mean row. `log_density(x, statistic)` gives one value for each
    row: by default a Gaussian's, with `density_std`, or each column's own if that is "batch".
    """

    def __init__(
        self,
        params: Params,
        lr: float,
        loss_fn: Loss,
        proj_fn: Projection = identity,
        *,
        H: int = 4,
        whole_history: bool = False,
        jitter: float = 0.0,
        density_std: float | Literal["batch"] = 1.0,
        statistic: Callable[[Tensor], Tensor] | None = None,
        log_density: Callable[[Tensor, Tensor], Tensor] | None = None,
        seed: int = 0,
        base_optimizer: str = "GD",
        momentum: float = 0.0,
    ) -> None:
        check(H=H, whole_history=whole_history, jitter=jitter, density_std=density_std, seed=seed)
        super().__init__(
            params, lr, loss_fn, proj_fn, base_optimizer=base_optimizer, momentum=momentum
        )
        self.H, self.jitter, self.density_std = H, jitter, density_std
        self.statistic = statistic or (lambda x: x.double().mean(0))
        self.log_density = log_density or self._gaussian
        # How the statistic follows the parameters, once that has been seen.
        self.jacobian: Tensor | None = None
        self._seen: deque[tuple[Tensor, Tensor]] = deque(maxlen=None if whole_history else H)
        self._rng = stream(seed, "jitter")

    def update(self, theta: Tensor, batch: Batch | None) -> Tensor:
        rows = self.required(batch)
        gradient = self.risk.model_gradient(theta, rows)
        statistic = finite(as_tensor(self.statistic(rows.x), "statistic"), "the statistic").detach()
        if self.i >= self.H:
            self._estimate(theta, statistic.flatten())
        if self.jacobian is not None:
            gradient = gradient + self._score(theta, rows, statistic) @ self.jacobian
        self._seen.append((theta, statistic.flatten()))
        moved = self.descend(theta, gradient)
        if self.i < self.H and self.jitter:
            noise = torch.from_numpy(self._rng.normal(0, self.jitter, len(theta)))
            return self.risk.project(moved + noise)
        return moved

    def _estimate(self, theta: Tensor, statistic: Tensor) -> None:
        thetas, statistics = (torch.stack(part) for part in zip(*self._seen, strict=True))
        moves, changes = thetas - theta, statistics - statistic
        if moves.abs().max() > _AT_REST:
            self.jacobian = (torch.linalg.pinv(moves, atol=_ROUNDING, rtol=_ROUNDING) @ changes).T

    @torch.enable_grad()
    def _score(self, theta: Tensor, batch: Batch, statistic: Tensor) -> Tensor:
        """The mean of loss times score. One backward pass gives it, with no Jacobian by row."""
        statistic = statistic.clone().requires_grad_()
        losses = self.risk.losses(theta, batch)
        density = as_tensor(self.log_density(batch.x, statistic), "log_density")
        for name, values in (("loss_fn", losses), ("log_density", density)):
            if values.ndim == 0 or values.numel() != len(batch.x):
                raise InputError(
                    f"PerfGDReinforce needs one value from {name} for each of the {len(batch.x)} "
                    f"rows, not the shape {tuple(values.shape)}."
                )
        if not density.requires_grad:
            raise NotDifferentiableError(
                "log_density has no gradient in the statistic. Write it with torch operations."
            )
        return gradients((losses * density.flatten()).mean(), statistic)[0].flatten()

    def _gaussian(self, x: Tensor, mean: Tensor) -> Tensor:
        if mean.shape != x.shape[1:]:
            raise InputError(
                f"The statistic has the shape {tuple(mean.shape)}, so it is not the mean of rows "
                f"of the shape {tuple(x.shape[1:])}. Give a log_density that goes with it."
            )
        if self.density_std == "batch":
            variance = x.double().var(0, correction=0)
            if torch.equal(x, x[:1].expand_as(x)):
                raise InputError("PerfGDReinforce needs noise, and all rows are equal. Raise std.")
            # A constant column has no score, whatever it is divided by.
            variance = torch.where(variance > 0, variance, 1.0)
        else:
            variance = torch.tensor(self.density_std**2, dtype=torch.float64)
        return ((x - mean).square() / (-2 * variance)).reshape(len(x), -1).sum(1)
