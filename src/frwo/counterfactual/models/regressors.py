"""Regressions of several targets on state, level and action, for any recipe."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from frwo.core.arrays import Floats
from frwo.core.seeds import derive_seed, stream
from frwo.counterfactual.models.network import Network, train_network
from frwo.counterfactual.models.recipe import Recipe, fit_estimator
from frwo.counterfactual.models.ridge import CellModel, Solver, cell_sums
from frwo.counterfactual.models.rows import Layout, Rows, Scaler, groups
from frwo.counterfactual.models.selection import Choice, choose, plain_choice


class Regressor(Protocol):
    def predict(self, rows: Rows) -> Floats: ...


@dataclass(frozen=True)
class Fit:
    model: Regressor
    # The kind of model behind each target.
    names: tuple[str, ...]
    # For each network, whether its loss had settled.
    settled: tuple[bool, ...] = ()


@dataclass(frozen=True)
class SideBySide:
    """Models of different targets. `order` puts their columns back as the targets were given."""

    parts: tuple[Regressor, ...]
    order: tuple[int, ...]

    def predict(self, rows: Rows) -> Floats:
        return np.hstack([part.predict(rows) for part in self.parts])[:, self.order]


@dataclass(frozen=True)
class PerLevel:
    parts: tuple[Regressor, ...]
    width: int

    def predict(self, rows: Rows) -> Floats:
        predicted = np.empty((len(rows), self.width))
        for level, members in groups(rows.level):
            predicted[members] = self.parts[level].predict(_levelless(rows[members]))
        return predicted


@dataclass(frozen=True)
class FlatModel:
    """A network, or an estimator for each target, on state, level and action side by side."""

    layout: Layout
    is_action_onehot: bool
    states: Scaler
    targets: Scaler
    parts: tuple[Any, ...] = ()

    def inputs(self, rows: Rows) -> Floats:
        onehot = np.eye(self.layout.num_actions)
        action = onehot[rows.action] if self.is_action_onehot else rows.action
        level = self.layout.level_features[rows.level]
        return np.column_stack([self.states.apply(rows.x), level, action])

    def predict(self, rows: Rows) -> Floats:
        inputs = self.inputs(rows)
        return self.targets.undo(np.column_stack([part.predict(inputs) for part in self.parts]))


def fit_regressor(recipe: Recipe, rows: Rows, y: Floats, layout: Layout, seed: int) -> Fit:
    """One model for all levels."""
    if recipe.name == "auto":
        return _fit_cells(choose(rows, y, layout), rows, y, layout)
    if recipe.name == "lm":
        return _fit_cells([plain_choice(rows.x, quadratic=False)] * y.shape[1], rows, y, layout)
    states, targets = (
        Scaler.of(values) if recipe.is_normalized else Scaler(np.zeros(1), np.ones(1))
        for values in (rows.x, y)
    )
    model = FlatModel(layout, recipe.is_action_onehot, states, targets)
    x, y = model.inputs(rows), targets.apply(y)
    if recipe.name == "nn":
        parts = [train_network(x, y, recipe.training, stream(seed), person=rows.person)]
    else:
        parts = [fit_estimator(recipe.model, x, column, seed) for column in y.T]
    settled = tuple(part.settled for part in parts if isinstance(part, Network))
    return Fit(replace(model, parts=tuple(parts)), (recipe.name,) * y.shape[1], settled)


def fit_per_level(recipe: Recipe, rows: Rows, y: Floats, layout: Layout, seed: int) -> Fit:
    """A separate model for each level, all of which must have rows."""
    alone = Layout.without_levels(layout.num_actions)
    fits = [
        fit_regressor(recipe, _levelless(rows[own]), y[own], alone, derive_seed(seed, level))
        for level, own in groups(rows.level)
    ]
    names = zip(*(fit.names for fit in fits), strict=True)
    return Fit(
        PerLevel(tuple(fit.model for fit in fits), y.shape[1]),
        tuple("/".join(dict.fromkeys(own)) for own in names),
        tuple(settled for fit in fits for settled in fit.settled),
    )


def _levelless(rows: Rows) -> Rows:
    return replace(rows, level=np.zeros_like(rows.level))


def _fit_cells(choices: list[Choice], rows: Rows, y: Floats, layout: Layout) -> Fit:
    """Targets that chose the same basis share its features, in fitting and in predicting."""
    by_basis: dict[int, list[int]] = {}
    for target, choice in enumerate(choices):
        by_basis.setdefault(id(choice.basis), []).append(target)
    parts = []
    for targets in by_basis.values():
        basis = choices[targets[0]].basis
        grams, moments = cell_sums(basis, rows.x, y[:, targets], rows.cells(layout), layout.n_cells)
        columns = [
            Solver(grams, basis, choices[target].penalty, layout)(moments[:, :, [position]])
            for position, target in enumerate(targets)
        ]
        parts.append(CellModel(basis, layout, np.concatenate(columns, axis=2)))
    order = np.argsort([target for targets in by_basis.values() for target in targets])
    model = SideBySide(tuple(parts), tuple(order.tolist()))
    return Fit(model, tuple(choice.basis.name for choice in choices))
