"""Borrowers who change their features to lower a classifier's estimate of default."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from frwo.core.errors import InputError
from frwo.core.seeds import stream
from frwo.performative.credit_data import (
    FEATURES,
    INTERCEPT,
    LABEL,
    balanced_rows,
    load_credit,
    moving_columns,
)
from frwo.performative.models import CrossEntropy, make_model
from frwo.performative.params import Layout, Params, ball, identity
from frwo.performative.scenario import Scenario, Units
from frwo.performative.settings import SCENARIOS, check, check_start


def credit(
    data: pd.DataFrame | str | Path | None = None,
    *,
    model: str = "NN",
    hidden: int = 100,
    epsilon: float = 10.0,
    l2: float = 0.0,
    radius: float | None = 10.0,
    mutable: Sequence[str | int] | None = None,
    n: int | None = None,
    theta0: float | Sequence[float] | None = None,
    seed: int = 10,
) -> Scenario:
    """Each row moves by `epsilon` times the logit's gradient, downhill. Labels stay.

    `data` is what `load_credit` takes. All ten features can change, unless `mutable` lists some.
    Listing "intercept" lets the logistic model's constant column move too, as it does in
    performativeGYM. `theta0` is flat.
    """
    check(model=model, hidden=hidden, epsilon=epsilon, l2=l2, radius=radius, mutable=mutable)
    check(n=1 if n is None else n, theta0=theta0, seed=seed)
    moving = moving_columns(mutable, model)
    # x has a constant column only if that is to move.
    columns = [*FEATURES, INTERCEPT] if INTERCEPT in moving else FEATURES
    mask = torch.from_numpy(np.isin(columns, moving) * float(epsilon))
    table = load_credit(data)
    features = table[list(FEATURES)].to_numpy()
    scale = features.std(axis=0)
    units = Units(FEATURES, features.mean(axis=0), np.where(scale > 0, scale, 1))
    rows = stream(seed, "order").permutation(balanced_rows(table))
    if n is not None and n > len(rows):
        raise InputError(f"n is {n:,}, but the balanced credit data have {len(rows):,} rows.")
    standard = (features[rows[:n]] - units.mean) / units.scale
    x = torch.from_numpy(np.column_stack([standard, np.ones(len(standard))])[:, : len(mask)].copy())
    y = torch.from_numpy(table[LABEL].to_numpy(dtype=float)[rows[:n]])
    classifier = make_model(model, len(FEATURES), hidden)
    return Scenario(
        theta0=_start(classifier.start(seed), theta0),
        loss_fn=CrossEntropy(classifier, l2 or 0.0, penalise_intercepts=True),
        shift_fn=lambda phi: (x - mask * classifier.slopes(phi, x), y),
        proj_fn=identity if radius is None else ball(radius),
        seed=seed,
        predict_fn=lambda params, x: classifier.logits(params, x) > 0,
        units=units,
        optimizer=SCENARIOS["credit"][0],
        rounds=5000,
    )


def _start(drawn: Params, theta0: float | Sequence[float] | None) -> Params:
    if theta0 is None:
        return drawn
    layout = Layout(drawn)
    size = sum(layout.sizes)
    check_start(theta0, size)
    return layout.unflatten(torch.from_numpy(np.full(size, theta0, dtype=float)))
