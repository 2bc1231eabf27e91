"""Q functions, and learners that refit one to new targets on the same transitions."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from frwo.core.arrays import Floats, Ints
from frwo.core.seeds import derive_seed, stream
from frwo.counterfactual.models.bases import Basis
from frwo.counterfactual.models.network import train_network
from frwo.counterfactual.models.recipe import Recipe, fit_estimator
from frwo.counterfactual.models.ridge import Solver, cell_sums
from frwo.counterfactual.models.rows import Layout, Rows, chunks, groups
from frwo.counterfactual.models.selection import Choice, choose, plain_choice

# The targets bend more as the horizon grows, so "auto" chooses again at these iterations.
_CHOOSING_AT = (0, 3, 15)


@dataclass(frozen=True)
class Sample:
    """Logged states, and the transitions: from states[source] by `action` to states[source + 1]."""

    states: Floats
    level: Ints
    person: Ints
    source: Ints
    action: Ints
    layout: Layout

    def rows(self) -> Rows:
        source = self.source
        return Rows(self.states[source], self.level[source], self.action, self.person[source])


class QFunction(Protocol):
    @property
    def name(self) -> str: ...

    def values(self, x: Floats, level: Ints) -> Floats:
        """One row for each action."""


@dataclass(frozen=True)
class BasisQ:
    basis: Basis
    # (levels, actions, width)
    coefficients: Floats

    @property
    def name(self) -> str:
        return self.basis.name

    def values(self, x: Floats, level: Ints) -> Floats:
        values = np.empty((self.coefficients.shape[1], len(x)))
        for number, members in groups(level):
            for chunk in chunks(len(members)):
                features = self.basis(x[members[chunk]])
                values[:, members[chunk]] = self.coefficients[number] @ features.T
        return values


@dataclass(frozen=True)
class FlatQ:
    """A network with an output for each action, or an estimator for each."""

    name: str
    level_features: Floats
    parts: tuple[Any, ...]

    def values(self, x: Floats, level: Ints) -> Floats:
        inputs = np.column_stack([x, self.level_features[level]])
        return np.vstack([part.predict(inputs).T for part in self.parts])


class Learner(Protocol):
    # For each network so far, whether its loss had settled.
    settled: list[bool]

    @property
    def choice(self) -> Choice | None: ...

    def fit(self, targets: Floats, iteration: int) -> tuple[QFunction, Floats]:
        """The fit, and its values at all of the sample's states."""

    def may_change(self, iteration: int) -> bool:
        """Whether a later iteration could fit other values to the same targets."""


class BasisLearner:
    """Keeps the features and the solver, so that an iteration is two matrix products."""

    def __init__(
        self, sample: Sample, choice: Choice | None, max_iter: int, damping: float
    ) -> None:
        self.settled: list[bool] = []
        self._sample, self._damping = sample, damping
        self._choosing = [] if choice else [at for at in _CHOOSING_AT if at < max_iter]
        self._members = dict(groups(sample.level))
        self._spread = np.zeros((sample.layout.num_actions, len(sample.states)))
        self._features: dict[int, Floats] = {}
        if choice:
            self._adopt(choice)

    def _adopt(self, choice: Choice) -> None:
        sample, rows = self._sample, self._sample.rows()
        choice = Choice(choice.basis, choice.penalty.at_least(self._damping * len(rows)))
        layout, nothing = sample.layout, np.empty((len(rows), 0))
        grams, _ = cell_sums(choice.basis, rows.x, nothing, rows.cells(layout), layout.n_cells)
        self.choice, self._solve = choice, Solver(grams, choice.basis, choice.penalty, layout)
        self._features.clear()
        for level, members in self._members.items():
            self._features[level] = _features(choice.basis, sample.states[members])

    def fit(self, targets: Floats, iteration: int) -> tuple[QFunction, Floats]:
        sample, layout = self._sample, self._sample.layout
        if iteration in self._choosing:
            is_final = not self.may_change(iteration)
            self._adopt(choose(sample.rows(), targets[:, None], layout, is_final)[0])
        self._spread[sample.action, sample.source] = targets
        moments = np.zeros((layout.n_levels, layout.num_actions, self.choice.basis.width))
        if layout.n_levels == 1:  # Spares gathering and scattering every state.
            moments[0] = self._spread @ self._features[0]
            coefficients = self._coefficients(moments)
            return BasisQ(self.choice.basis, coefficients), coefficients[0] @ self._features[0].T
        for level, members in self._members.items():
            moments[level] = self._spread[:, members] @ self._features[level]
        coefficients, values = self._coefficients(moments), np.empty_like(self._spread)
        for level, members in self._members.items():
            values[:, members] = coefficients[level] @ self._features[level].T
        return BasisQ(self.choice.basis, coefficients), values

    def _coefficients(self, moments: Floats) -> Floats:
        return self._solve(moments.reshape(-1, moments.shape[2], 1)).reshape(moments.shape)

    def may_change(self, iteration: int) -> bool:
        return any(later > iteration for later in self._choosing)


def _features(basis: Basis, x: Floats) -> Floats:
    features = np.empty((len(x), basis.width))
    for chunk in chunks(len(x)):
        features[chunk] = basis(x[chunk])
    return features


class FlatLearner:
    """Fits a fresh network, or fresh estimators, at every iteration."""

    choice = None

    def __init__(self, sample: Sample, recipe: Recipe, seed: int) -> None:
        self.settled: list[bool] = []
        self._sample, self._recipe, self._seed = sample, recipe, seed
        rows = sample.rows()
        self._inputs = np.column_stack([rows.x, sample.layout.level_features[rows.level]])

    def fit(self, targets: Floats, iteration: int) -> tuple[QFunction, Floats]:
        sample, recipe, x = self._sample, self._recipe, self._inputs
        if recipe.name == "nn":
            taken = np.eye(sample.layout.num_actions)[sample.action]
            rng = stream(self._seed, iteration)
            y, person = taken * targets[:, None], sample.person[sample.source]
            parts = [train_network(x, y, recipe.training, rng, taken, person)]
            self.settled.append(parts[0].settled)
        else:
            parts = [
                fit_estimator(recipe.model, x[own], targets[own], derive_seed(self._seed, action))
                for action, own in groups(sample.action)
            ]
        q = FlatQ(recipe.name, sample.layout.level_features, tuple(parts))
        return q, q.values(sample.states, sample.level)

    def may_change(self, iteration: int) -> bool:
        return self._recipe.name == "nn"


def make_learner(
    recipe: Recipe, sample: Sample, seed: int, max_iter: int, damping: float
) -> Learner:
    """`damping` is a least ridge penalty, as a share of the rows, for least squares."""
    if recipe.name == "auto":
        return BasisLearner(sample, None, max_iter, damping)
    if recipe.name == "lm":
        return BasisLearner(sample, plain_choice(sample.states, quadratic=True), max_iter, damping)
    return FlatLearner(sample, recipe, seed)
