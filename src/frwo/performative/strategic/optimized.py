"""A classifier in torch that any of the optimizers updates from round to round."""

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor

from frwo.core.arrays import Floats
from frwo.performative.models import CrossEntropy, Logistic, Network, make_model
from frwo.performative.optimizers.base import Optimizer
from frwo.performative.optimizers.catalog import find_optimizer, make_optimizer
from frwo.performative.optimizers.known_shift import DPerfGD, PerfGDReparam
from frwo.performative.optimizers.minimise import minimise
from frwo.performative.params import Layout, Params, ball, identity
from frwo.performative.risk import Batch, NotDifferentiableError, Risk
from frwo.performative.settings import check
from frwo.performative.strategic.learners import Deployment, Responder, favours_last
from frwo.performative.strategic.people import People

# A logistic fit ends long before this. For a network it is the training budget.
_FIRST_FIT_STEPS = {"logistic": 2000, "NN": 200}


@dataclass(frozen=True)
class OptimizedClassifier:
    """For `simulate_strategic`: fitted once on the rows as they are, then stepped by `optimizer`.

    `model` is "logistic" or "NN". `l2` penalises the weights, by default with 1 / rows, and
    `radius` bounds each tensor's norm. `options` go to the optimizer.
    """

    optimizer: str | type[Optimizer] = "RGD"
    _: KW_ONLY
    model: str = "logistic"
    lr: float = 0.1
    hidden: int = 100
    l2: float | None = None
    radius: float | None = None
    options: Mapping[str, Any] = field(default_factory=dict)

    def deployments(self, train: People, respond: Responder, seed: int) -> Iterator[Deployment]:
        check(model=self.model, lr=self.lr, hidden=self.hidden, l2=self.l2, radius=self.radius)
        kind = find_optimizer(self.optimizer)
        if respond.kind != "gradient" and issubclass(kind, PerfGDReparam | DPerfGD):
            raise NotDifferentiableError(
                f"{kind.__name__} differentiates the response, and the {respond.kind} response "
                "jumps. Use the gradient response, or another optimizer, such as DFO."
            )
        sign = 1 if favours_last(train) else -1
        rows = Batch(torch.from_numpy(train.x), torch.from_numpy(train.favoured == (sign > 0)))
        model = make_model(self.model, rows.x.shape[1], self.hidden)
        loss = CrossEntropy(model, 1 / len(train) if self.l2 is None else self.l2, False)
        project = identity if self.radius is None else ball(self.radius)
        down, up = (torch.from_numpy(room[train.rows]) for room in (train.of.down, train.of.up))
        pull, movable = (
            torch.from_numpy(sign * train.epsilon[:, None]),
            torch.tensor(train.of.movable),
        )

        def shift(phi: Params) -> Batch:
            if respond.kind != "gradient":
                return Batch(torch.from_numpy(respond(_Fitted(model, phi, sign), train).x), rows.y)
            moves = (pull * model.slopes(phi, rows.x)[..., movable]).clamp(down, up)
            return Batch(rows.x.index_add(1, movable, moves), rows.y)

        layout = Layout(drawn := model.start(seed))
        risk = Risk(layout, loss, project, None, layout.flatten(drawn))
        static, _, _ = minimise(
            lambda theta: risk.losses(theta, rows).mean(),
            *(risk, risk.start, 0.1, 1e-10, _FIRST_FIT_STEPS[self.model]),
        )
        stepper = make_optimizer(
            *(kind, layout.unflatten(static), self.lr, loss, project),
            options=self.options,
            offered={"shift_fn": shift, "seed": seed},
        )
        while True:
            theta, phi = stepper.current_params, stepper.deployed_params
            yield Deployment(_Fitted(model, theta, sign), _Fitted(model, phi, sign))
            stepper.step(theta, *shift(phi))


@dataclass(frozen=True)
class _Fitted:
    model: Logistic | Network
    fitted: Params
    sign: int

    @property
    def theta(self) -> Floats:
        return Layout(self.fitted).flatten(self.fitted).numpy()

    def score(self, people: People) -> Floats:
        return self._towards_favour(self.model.logits(self.fitted, torch.from_numpy(people.x)))

    def acceptance(self, people: People) -> Floats:
        return (self.score(people) >= 0).astype(float)

    def belief(self, people: People) -> Floats:
        return np.asarray(expit(self.score(people)))

    def slopes(self, people: People) -> Floats:
        x = torch.from_numpy(people.x)
        slopes = self.model.slopes(self.fitted, x).expand_as(x)
        return self._towards_favour(slopes)[:, people.of.movable]

    def _towards_favour(self, values: Tensor) -> Floats:
        return (self.sign * values).numpy()
