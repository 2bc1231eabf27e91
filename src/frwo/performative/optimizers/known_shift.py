"""Optimizers that are given the shift, and so ignore the batch."""

import torch
from torch import Tensor

from frwo.core.seeds import stream
from frwo.performative.optimizers.base import Optimizer
from frwo.performative.optimizers.rules import Rule
from frwo.performative.params import Params, Projection, identity
from frwo.performative.risk import Batch, Loss, Shift, finite
from frwo.performative.settings import check
from frwo.performative.verdict import DivergenceError


class PerfGDReparam(Optimizer):
    """Gradient descent on the performative risk, through `shift_fn(params) -> (x, y)`."""

    def __init__(
        self,
        params: Params,
        lr: float,
        loss_fn: Loss,
        proj_fn: Projection = identity,
        *,
        shift_fn: Shift,
        base_optimizer: str = "GD",
        momentum: float = 0.0,
    ) -> None:
        super().__init__(params, lr, loss_fn, proj_fn, shift_fn=shift_fn)
        self.rule = Rule(base_optimizer, momentum)

    def update(self, theta: Tensor, batch: Batch | None) -> Tensor:
        self.slopes = self.risk.slopes(theta, theta)
        return self.descend(theta, self.slopes.model + self.slopes.distribution)


class DPerfGD(Optimizer):
    """Decoupled descent (Sanguino et al., 2025): one model decides, and another is deployed.

    It seeks a minimum of the decoupled risk, which is in general neither stable nor optimal.
    `rho` makes both steps sharpness-aware. `reg` weighs a penalty on the distance between the two:
    its "l1" norm, or a "barrier" at `barrier_radius`. `deployed_history` has the second's path.
    """

    def __init__(
        self,
        params: Params,
        lr: float,
        loss_fn: Loss,
        proj_fn: Projection = identity,
        *,
        shift_fn: Shift,
        rho: float = 0.0,
        reg: float = 0.0,
        penalty: str = "l1",
        barrier_radius: float = 0.9,
        base_optimizer: str = "GD",
        momentum: float = 0.0,
    ) -> None:
        check(rho=rho, reg=reg, penalty=penalty, barrier_radius=barrier_radius)
        super().__init__(params, lr, loss_fn, proj_fn, shift_fn=shift_fn)
        self.rho, self.reg, self.penalty, self.barrier_radius = rho, reg, penalty, barrier_radius
        self.rule, self._deployed_rule = (Rule(base_optimizer, momentum) for _ in range(2))
        self.deployed_history = [self.layout.unflatten(self.risk.start.clone())]

    @property
    def deployed_params(self) -> Params:
        return self.deployed_history[-1]

    def update(self, theta: Tensor, batch: Batch | None) -> Tensor:
        phi = self.layout.flatten(self.deployed_params)
        self.slopes = self.risk.slopes(theta, phi)
        pull = self._pull(theta - phi)
        model, distribution = self.slopes.model + pull, self.slopes.distribution - pull
        if self.rho:
            theta_up = theta + self.rho * self.layout.unit(model)
            phi_up = phi + self.rho * self.layout.unit(distribution)
            model = self.risk.model_gradient(theta_up, self.risk.sample(phi)) + pull
            distribution = self.risk.slopes(theta, phi_up).distribution - pull
        step = self._deployed_rule.direction(phi, finite(distribution, "the gradient"))
        self.deployed_history.append(self.layout.unflatten(self.risk.project(phi - self.lr * step)))
        return self.descend(theta, model)

    def _pull(self, apart: Tensor) -> Tensor:
        """The penalty's gradient in theta. That in phi is its opposite."""
        distance = float(apart.norm())
        if self.penalty == "l1" or not (self.reg and distance):
            return self.reg * apart.sign()
        if distance >= self.barrier_radius:
            raise DivergenceError(
                f"the models are {distance:.3g} apart, past the barrier at {self.barrier_radius}"
            )
        return apart * (self.reg / (distance * (self.barrier_radius - distance)))


class DFO(Optimizer):
    """Derivative-free descent (Flaxman, Kalai and McMahan, 2004) on the performative risk.

    Each round it tries `samples` new directions at the distance `delta`: on both sides, or with
    `one_point` on one, as published. Those trials can lie just outside the domain.
    """

    def __init__(
        self,
        params: Params,
        lr: float,
        loss_fn: Loss,
        proj_fn: Projection = identity,
        *,
        shift_fn: Shift,
        samples: int = 10,
        delta: float = 0.1,
        one_point: bool = False,
        seed: int = 0,
        base_optimizer: str = "GD",
        momentum: float = 0.0,
    ) -> None:
        check(samples=samples, delta=delta, one_point=one_point, seed=seed)
        super().__init__(params, lr, loss_fn, proj_fn, shift_fn=shift_fn)
        self.rule = Rule(base_optimizer, momentum)
        self.samples, self.delta, self.one_point = samples, delta, one_point
        self._rng = stream(seed, "directions")

    def update(self, theta: Tensor, batch: Batch | None) -> Tensor:
        directions = torch.from_numpy(self._rng.standard_normal((self.samples, len(theta))))
        directions /= directions.norm(dim=1, keepdim=True)
        rises = self._risks(theta + self.delta * directions)
        if not self.one_point:
            rises = (rises - self._risks(theta - self.delta * directions)) / 2
        return self.descend(theta, rises @ directions * (len(theta) / (self.delta * self.samples)))

    def _risks(self, trials: Tensor) -> Tensor:
        return torch.tensor(list(map(self.risk.performative, trials)), dtype=torch.float64)
