"""A scenario: a loss, a domain, and how the data follow what is deployed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from frwo.core.arrays import Floats
from frwo.core.seeds import stream
from frwo.performative.params import Layout, Params, Projection, as_tensor, identity
from frwo.performative.risk import Loss, Risk, Shift


@dataclass(frozen=True)
class Units:
    """The columns of x, and the way back from standardised values."""

    columns: Sequence[str]
    mean: Floats
    scale: Floats


@dataclass(frozen=True)
class Scenario:
    """All that `simulate` needs to know of a problem.

    Parameters
    ----------
    theta0 : the first parameters.
    loss_fn : `(params, x, y)` to each row's loss.
    shift_fn : the deployed parameters to `(x, y)`, where y may be None. With `noise`, it takes that
        as its second argument.
    proj_fn : parameters to the nearest allowed ones.
    noise : an array, or a function that draws one from a NumPy generator.
    seed : fixes the noise, and the optimizer's own draws.
    stable, optimum : the known points, if any.
    predict_fn : `(params, x)` to labels, for the accuracy.
    units : the names and scales of x's columns, for `shifted_rows`.
    span : the range of a single parameter that a landscape covers.
    linear_in_data : whether the mean loss is the loss of the mean row. Landscapes are then quick.
    optimizer, rounds, lr, options : what `simulate` uses unless it is told otherwise. An optimizer
        gets those of the options that it knows.
    """

    theta0: Params
    loss_fn: Loss
    shift_fn: Callable[..., Any]
    proj_fn: Projection = identity
    _: KW_ONLY
    noise: Any = field(default=None, repr=False)
    seed: int = 0
    stable: Params = None
    optimum: Params = None
    predict_fn: Callable[[Params, Tensor], Tensor] | None = None
    units: Units | None = None
    span: tuple[float, float] | None = None
    linear_in_data: bool = False
    optimizer: str = "RGD"
    rounds: int = 100
    lr: float = 0.1
    options: Mapping[str, Any] = field(default_factory=dict)

    def distribution(self, draw: int = 0) -> Shift:
        """The map from parameters to `(x, y)`, with one draw of the noise held fixed."""
        if self.noise is None:
            return self.shift_fn
        drawn = self.noise(stream(self.seed, "noise", draw)) if callable(self.noise) else self.noise
        noise = as_tensor(drawn, "noise")
        return lambda params: self.shift_fn(params, noise)

    def risk(self, shift: Shift | None = None) -> Risk:
        layout = Layout(self.theta0)
        start = layout.flatten(self.theta0)
        return Risk(layout, self.loss_fn, self.proj_fn, shift or self.distribution(), start)

    def decoupled_risk(self, theta: Params, phi: Params) -> float:
        """The mean loss of `theta` on the data that `phi` brings about."""
        risk = self.risk()
        model, deployed = risk.layout.flatten(theta, "theta"), risk.layout.flatten(phi, "phi")
        return risk.mean(model, risk.sample(deployed)).item()

    def performative_risk(self, theta: Params) -> float:
        return self.decoupled_risk(theta, theta)

    def shifted_rows(self, params: Params) -> pd.DataFrame:
        """Each row under parameters of zero and under these, in the data's own units."""
        risk = self.risk()
        deployed, columns = risk.layout.flatten(params), {}
        batches = {"before": risk.sample(0 * deployed), "after": risk.sample(deployed)}
        for when, (x, y) in batches.items():
            values = x.detach().reshape(len(x), -1).numpy()
            names = [f"x{k}" for k in range(values.shape[1])] if values.shape[1] > 1 else ["x"]
            if self.units:
                names = list(self.units.columns)
                values = values[:, : len(names)] * self.units.scale + self.units.mean
            columns[when] = pd.DataFrame(values, columns=names)
            if y is not None and y.numel() == len(x):
                columns[when]["y"] = np.ravel(y.detach().numpy())
        return pd.concat([part.add_suffix(f" {when}") for when, part in columns.items()], axis=1)
