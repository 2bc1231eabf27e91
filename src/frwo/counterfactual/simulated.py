"""An environment learned from a log."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from frwo.core.arrays import Bools, Floats, Ints
from frwo.core.checks import check_flags, check_whole
from frwo.core.errors import InputError
from frwo.core.seeds import derive_seed, stream
from frwo.counterfactual.convergence import LossSettings, warn_of_losses
from frwo.counterfactual.coverage import (
    action_counts,
    check_level_sizes,
    logged_actions,
    refuse_unlogged,
    warn_of_gaps,
)
from frwo.counterfactual.levels import Levels
from frwo.counterfactual.logs import check_log, step_actions, step_numbers, step_states
from frwo.counterfactual.models.recipe import Recipe, make_recipe
from frwo.counterfactual.models.regressors import (
    Fit,
    Regressor,
    SideBySide,
    fit_per_level,
    fit_regressor,
)
from frwo.counterfactual.models.rows import Layout, Rows, groups
from frwo.counterfactual.recursion import Dynamics, mean_starts, transitions


@dataclass(frozen=True)
class Learned:
    levels: Levels
    shares: Floats
    dynamics: Dynamics
    logged: Bools
    # For each level, what the model left unexplained of the first states and of the transitions.
    start_errors: tuple[Floats, ...]
    step_errors: tuple[Floats, ...]
    # The least and the greatest of each state variable and of the reward.
    bounds: Floats
    # The chance that the state which an action led to is terminal.
    ending: Regressor | None


@dataclass(eq=False)
class SimulatedEnvironment(LossSettings):
    """Each step is a fitted mean plus errors: by default, a logged residual of the same level."""

    num_actions: int
    state_model_type: Any = "auto"
    state_model_hidden_dims: Sequence[int] = (32, 32)
    reward_model_type: Any = "auto"
    reward_model_hidden_dims: Sequence[int] = (32, 32)
    is_action_onehot: bool = True
    epochs: int = 1000
    batch_size: int = 128
    learning_rate: float = 0.001
    _: KW_ONLY
    enforce_min_max: bool = False
    seed: int = 1

    def __post_init__(self) -> None:
        self._learned: Learned | None = None
        self._now: tuple[Ints, Floats, int, int] | None = None
        check_whole(1, num_actions=self.num_actions)
        check_whole(0, seed=self.seed)
        check_flags(enforce_min_max=self.enforce_min_max)
        self._recipe("state"), self._recipe("reward")

    def _recipe(self, part: str) -> Recipe:
        return make_recipe(
            f"{part}_model_type",
            getattr(self, f"{part}_model_type"),
            getattr(self, f"{part}_model_hidden_dims"),
            self.epochs,
            self.learning_rate,
            self.batch_size,
            self._loss_watch(),
            is_action_onehot=self.is_action_onehot,
        )

    @property
    def learned(self) -> Learned:
        if self._learned is None:
            raise InputError("The environment is not fitted. Call fit first.")
        return self._learned

    @property
    def state_dim(self) -> int:
        return int(self.learned.dynamics.starts.shape[1])

    def fit(
        self, zs: Any, states: Any, actions: Any, rewards: Any, *, terminals: Any = None
    ) -> "SimulatedEnvironment":
        log = check_log(
            zs, states, actions, rewards, num_actions=self.num_actions, terminals=terminals
        )
        levels = Levels.of(log.zs)
        level, layout = levels.numbers(log.zs), Layout(levels.features(), self.num_actions)
        counts = action_counts(log, level, len(levels), self.num_actions)
        check_level_sizes(log, level, levels)
        warn_of_gaps(counts, levels, logged_actions(counts))
        rows, y = transitions(log, level)
        fits = [
            self._fit("state", rows, y[:, :-1], layout),
            self._fit("reward", rows, y[:, -1:], layout),
        ]
        model = SideBySide((fits[0].model, fits[1].model), tuple(range(y.shape[1])))
        if log.terminals.any():
            ended = ~log.is_live[:, 1:][log.has_action, None]
            fits.append(self._fit("reward", replace(rows, x=y[:, :-1]), 1.0 * ended, layout))
        starts, residuals = mean_starts(log, level, len(levels)), y - model.predict(rows)
        bounds = [np.append(f(log.states, axis=(0, 1)), f(y[:, -1])) for f in (np.min, np.max)]
        self._learned = Learned(
            levels,
            np.bincount(level) / len(level),
            Dynamics(starts, model),
            logged_actions(counts),
            tuple(log.states[own, 0] - starts[number] for number, own in groups(level)),
            tuple(residuals[own] for _, own in groups(rows.level)),
            np.array(bounds),
            fits[2].model if log.terminals.any() else None,
        )
        self._now, self.chosen_models_ = None, fits[0].names + fits[1].names
        warn_of_losses("the environment", [settled for fit in fits for settled in fit.settled])
        return self

    def _fit(self, part: str, rows: Rows, y: Floats, layout: Layout) -> Fit:
        recipe = self._recipe(part)
        # Least squares has a fit for each level already, and can borrow where one has few rows.
        fit = fit_regressor if recipe.is_least_squares else fit_per_level
        return fit(recipe, rows, y, layout, derive_seed(self.seed, part))

    def draw_errors(self, level: Ints, rng: np.random.Generator, first: bool) -> Floats:
        """Residuals of the first state, or of the next state and the reward together."""
        pools = self.learned.start_errors if first else self.learned.step_errors
        errors, luck = np.empty((len(level), pools[0].shape[1])), rng.random(len(level))
        for number, own in groups(level):
            errors[own] = pools[number][(luck[own] * len(pools[number])).astype(int)]
        return errors

    def _bounded(self, values: Floats) -> Floats:
        low, high = self.learned.bounds[:, : values.shape[1]]
        return np.asarray(np.clip(values, low, high)) if self.enforce_min_max else values

    def reset(self, z: Any, errors_states: Any = None, seed: int = 1) -> tuple[Floats, None]:
        """The seed fixes the whole episode, in which every step has fresh noise."""
        level = self.learned.levels.numbers(z, "z")
        if errors_states is None:
            errors_states = self.draw_errors(level, stream(seed, "start"), first=True)
        errors = step_states("errors_states", errors_states, len(level), self.state_dim)
        states = self._bounded(self.learned.dynamics.starts[level] + errors)
        self._now = level, states, seed, 0
        return states, None

    def step(
        self, action: Any, errors_states: Any = None, errors_rewards: Any = None, seed: int = 1
    ) -> tuple[Floats, Floats, Any, bool]:
        """Next states, rewards, who reached a terminal state (False if none was logged), False."""
        learned = self.learned
        if self._now is None:
            raise InputError("The environment has not been reset. Call reset before step.")
        level, states, episode, step = self._now
        actions = step_actions("action", action, len(level), self.num_actions)
        refuse_unlogged(actions, learned.logged)
        rng = stream(episode, seed, step)
        errors = self.draw_errors(level, rng, first=False)
        if errors_states is not None:
            errors[:, :-1] = step_states("errors_states", errors_states, len(level), self.state_dim)
        if errors_rewards is not None:
            errors[:, -1] = step_numbers("errors_rewards", errors_rewards, len(level))
        after = self._bounded(learned.dynamics.model.predict(Rows(states, level, actions)) + errors)
        states, rewards = after[:, :-1], after[:, -1]
        self._now = level, states, episode, step + 1
        if learned.ending is None:
            return states, rewards, False, False
        chance = learned.ending.predict(Rows(states, level, actions))[:, 0]
        return states, rewards, rng.random(len(level)) < chance, False
