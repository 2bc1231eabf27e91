"""The sequential preprocessor, which learns the dynamics from a log."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from frwo.core.arrays import Floats, Ints
from frwo.core.checks import check_choice, check_whole
from frwo.core.errors import InputError
from frwo.core.seeds import derive_seed, stream
from frwo.counterfactual.convergence import LossSettings, warn_of_losses
from frwo.counterfactual.coverage import (
    action_counts,
    check_level_sizes,
    logged_actions,
    warn_of_gaps,
    warn_of_indicators,
)
from frwo.counterfactual.levels import Levels
from frwo.counterfactual.logs import Log, check_log
from frwo.counterfactual.models.recipe import Recipe, make_recipe
from frwo.counterfactual.models.regressors import fit_per_level, fit_regressor
from frwo.counterfactual.models.rows import Layout
from frwo.counterfactual.preprocessor import RecursivePreprocessor, Worlds
from frwo.counterfactual.recursion import Dynamics, mean_starts, transitions, unroll


@dataclass(eq=False)
class SequentialPreprocessor(LossSettings, RecursivePreprocessor):
    """Replaces a state by the states that the individual would have had at every level.

    That no longer depends on the level they do have, so a policy learned on it is
    counterfactually fair (Wang et al., 2025), as far as the dynamics are learned well and their
    noise is additive. The blocks follow the sorted levels of `z_space`.

    `mode` is "single" for one model with the level as an input, or "sensitive" for one per level.
    After training, `chosen_models_` names each fold's model of each state variable and the reward.
    """

    z_space: Any
    num_actions: int
    cross_folds: int = 1
    mode: str = "single"
    reg_model: Any = "auto"
    hidden_dims: Sequence[int] = (64, 64)
    epochs: int = 1000
    learning_rate: float = 0.005
    batch_size: int = 512
    is_action_onehot: bool = True
    is_normalized: bool = False
    _: KW_ONLY
    seed: int = 1

    def __post_init__(self) -> None:
        self._fitted: Worlds | None = None
        self._recipe()
        Levels.of(self.z_space, "z_space")

    def _recipe(self) -> Recipe:
        check_whole(1, num_actions=self.num_actions, cross_folds=self.cross_folds)
        check_whole(0, seed=self.seed)
        check_choice("mode", self.mode, ("single", "sensitive"))
        return make_recipe(
            "reg_model",
            self.reg_model,
            self.hidden_dims,
            self.epochs,
            self.learning_rate,
            self.batch_size,
            self._loss_watch(),
            is_action_onehot=self.is_action_onehot,
            is_normalized=self.is_normalized,
        )

    def _worlds(self) -> Worlds:
        if self._fitted is None:
            raise InputError("The preprocessor is not trained. Call train_preprocessor first.")
        return self._fitted

    def train_preprocessor(
        self, zs: Any, xs: Any, actions: Any, rewards: Any
    ) -> tuple[Floats, Floats]:
        """Fit, and return the new states (N, T + 1, levels * d) and rewards (N, T).

        With several folds, each individual is transformed by models that never saw them.
        """
        recipe, levels = self._recipe(), Levels.of(self.z_space, "z_space")
        log = check_log(zs, xs, actions, rewards, num_actions=self.num_actions)
        level = levels.numbers(log.zs)
        counts = action_counts(log, level, len(levels), self.num_actions)
        check_level_sizes(log, level, levels)
        warn_of_gaps(counts, levels, logged_actions(counts))
        warn_of_indicators(log)
        layout, folds = Layout(levels.features(), self.num_actions), self._folds(log, level)
        fit = fit_regressor if self.mode == "single" else fit_per_level
        states = np.empty((*log.states.shape[:2], len(levels), log.states.shape[2]))
        new_rewards = np.empty((*log.rewards.shape, len(levels)))
        fits, models = [], []
        for fold in range(self.cross_folds):
            own = folds == fold
            others = ~own if self.cross_folds > 1 else own
            taught = log.take(others), level[others]
            fits.append(fit(recipe, *transitions(*taught), layout, derive_seed(self.seed, fold)))
            models.append(Dynamics(mean_starts(*taught, len(levels)), fits[-1].model))
            states[own], new_rewards[own] = unroll(models[-1:], log.take(own), level[own])
        shares = np.bincount(level) / len(level)
        self._fitted, self._memory = (
            Worlds(levels, shares, tuple(models), logged_actions(counts)),
            None,
        )
        self.chosen_models_ = [fit.names for fit in fits]
        warn_of_losses("the preprocessor", [settled for fit in fits for settled in fit.settled])
        return self._fitted.output(log, states, new_rewards)

    def _folds(self, log: Log, level: Ints) -> Ints:
        """Each level is shuffled and dealt out in turn, so that every fold's model knows it."""
        if self.cross_folds > len(log):
            raise InputError(
                f"cross_folds is {self.cross_folds}, but there are only {len(log)} individuals."
            )
        luck = stream(self.seed, "folds").random(len(log))
        folds = np.empty(len(log), dtype=int)
        folds[np.lexsort((luck, log.lengths > 0, level))] = np.arange(len(log)) % self.cross_folds
        return folds
