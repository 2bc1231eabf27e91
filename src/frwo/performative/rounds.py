"""The loop: deploy, sample, step, and what is recorded on the way."""

import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from frwo.core.arrays import Floats
from frwo.core.errors import InputError, warn
from frwo.performative.optimizers.base import Optimizer
from frwo.performative.optimizers.catalog import make_optimizer
from frwo.performative.params import Params, as_tensor
from frwo.performative.risk import Batch, Risk, Slopes
from frwo.performative.scenario import Scenario
from frwo.performative.settings import check
from frwo.performative.verdict import DivergenceError, Verdict, judge

_FAR = 100


@dataclass(frozen=True)
class Trajectory:
    """A finished run.

    Attributes
    ----------
    thetas, phis : the model and what was deployed, as one flat row for the start and each round.
    risks : the performative risk of each of `thetas`.
    history : one row for each round. `loss_before`, `loss_after` and the gradients' norms are on
        that round's data; the other columns describe the model that it ended with. `accuracy`, like
        the performative risk, is on the data that this model would bring about. A gradient that the
        scenario does not have is left out.
    """

    optimizer: Optimizer = field(repr=False)
    thetas: Floats = field(repr=False)
    phis: Floats = field(repr=False)
    risks: Floats = field(repr=False)
    history: pd.DataFrame = field(repr=False)
    verdict: Verdict
    seconds: float

    @property
    def params(self) -> Params:
        return self.optimizer.current_params


def simulate(
    scenario: Scenario,
    optimizer: str | type[Optimizer] | None = None,
    *,
    rounds: int | None = None,
    lr: float | None = None,
    redraw_noise: bool = False,
    **options: Any,
) -> Trajectory:
    """Run an optimizer, given by name or class, with its `options`. None takes the scenario's."""
    rounds, began = scenario.rounds if rounds is None else rounds, time.perf_counter()
    check(rounds=rounds)
    if redraw_noise and not callable(scenario.noise):
        raise InputError("Noise can be redrawn only if the scenario has a function that draws it.")
    current = [scenario.distribution()]
    risk = scenario.risk(lambda params: current[0](params))
    stepper = make_optimizer(
        scenario.optimizer if optimizer is None else optimizer,
        *(scenario.theta0, scenario.lr if lr is None else lr, scenario.loss_fn, scenario.proj_fn),
        options=options,
        offered={"shift_fn": risk.shift_fn, "seed": scenario.seed, **scenario.options},
    )
    log = _Log(scenario, risk)
    try:
        batch = log.arrive(stepper)
        for done in range(1, rounds + 1):
            stepper.step(stepper.current_params, *batch)
            log.leave(stepper, batch)
            if redraw_noise:
                current[0] = scenario.distribution(done)
            batch = log.arrive(stepper)
    except DivergenceError as error:
        raise DivergenceError(error.cause, error.round_number or max(stepper.i, 1)) from None
    return log.trajectory(stepper, time.perf_counter() - began)


class _Log:
    def __init__(self, scenario: Scenario, risk: Risk) -> None:
        self._scenario, self._risk = scenario, risk
        self._thetas: list[Tensor] = []
        self._phis: list[Tensor] = []
        self._columns: dict[str, list[float]] = defaultdict(list)
        known = {"stable": scenario.stable, "optimum": scenario.optimum}
        self._known = {k: risk.layout.flatten(v, k) for k, v in known.items() if v is not None}

    def arrive(self, stepper: Optimizer) -> Batch:
        """Deploy the optimizer's parameters, and record how they fare."""
        risk, columns = self._risk, self._columns
        theta, phi = map(risk.layout.flatten, (stepper.current_params, stepper.deployed_params))
        coupled = torch.equal(theta, phi)
        self._thetas.append(theta)
        self._phis.append(theta if coupled else phi)
        batch = risk.sample(phi)
        loss = risk.mean(theta, batch).item()
        own = batch if coupled else risk.sample(theta)
        columns["performative_risk"].append(loss if coupled else risk.mean(theta, own).item())
        columns["decoupled_risk"].append(loss)
        if self._scenario.predict_fn and own.y is not None:
            said = self._scenario.predict_fn(stepper.current_params, own.x)
            said = as_tensor(said, "What predict_fn returns")
            if said.numel() != own.y.numel():
                raise InputError(
                    f"predict_fn gave {said.numel()} labels, and y has {own.y.numel()}."
                )
            columns["accuracy"].append((said.flatten() == own.y.flatten()).double().mean().item())
        return batch

    def leave(self, stepper: Optimizer, batch: Batch) -> None:
        """Record the step that was just taken on this batch."""
        risk, theta = self._risk, self._thetas[-1]
        after = risk.mean(risk.layout.flatten(stepper.current_params), batch)
        self._columns["loss_after"].append(after.item())
        slopes: Slopes | None = stepper.slopes
        found = {}
        # DFO accepts a loss with no gradient, and that must not fail for the sake of a record.
        with suppress(InputError):
            if slopes or not risk.shift_fault:
                _, model, shift = slopes or risk.slopes(theta, self._phis[-1])
                found = {"model": model, "distribution": shift, "performative": model + shift}
            else:
                found = {"model": risk.model_gradient(theta, batch)}
        for name, gradient in found.items():
            self._columns[f"{name}_gradient"].append(float(gradient.norm()))

    def trajectory(self, stepper: Optimizer, seconds: float) -> Trajectory:
        thetas, phis = torch.stack(self._thetas).numpy(), torch.stack(self._phis).numpy()
        rounds = len(thetas) - 1
        columns: dict[str, Any] = {"loss_before": self._columns["decoupled_risk"][:-1]}
        for name, values in self._columns.items():
            if len(values) >= rounds:
                columns[name] = values[-rounds:]
        columns["step"] = np.linalg.norm(np.diff(thetas, axis=0), axis=1)
        for name, point in self._known.items():
            columns[f"distance_to_{name}"] = np.linalg.norm(thetas[1:] - point.numpy(), axis=1)
        history = pd.DataFrame(columns, index=pd.RangeIndex(1, rounds + 1, name="round"))
        for name in history.columns[~np.isfinite(history.to_numpy()).all(axis=0)]:
            warn(f"{name} is not finite in some rounds: the shift has no derivative there.")
        states = thetas if np.array_equal(thetas, phis) else np.hstack([thetas, phis])
        verdict, size = judge(states), np.abs(states).max(axis=1)
        if verdict.kind == "neither" and size[-1] == size.max() > _FAR * (1 + size[0]):
            warn(
                f"The run seems to be diverging: a parameter has reached {size[-1]:.3g} and is "
                "still growing. Lower lr, or bound the parameters with proj_fn."
            )
        risks = np.array(self._columns["performative_risk"])
        return Trajectory(stepper, thetas, phis, risks, history, verdict, seconds)
