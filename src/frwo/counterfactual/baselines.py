"""Preprocessors for the baselines. The unaware baseline is FQI with none."""

from typing import Any

import numpy as np

from frwo.core.arrays import Floats
from frwo.core.checks import check_whole
from frwo.counterfactual.levels import Levels, level_shares
from frwo.counterfactual.logs import step_states
from frwo.counterfactual.models.rows import Rows
from frwo.counterfactual.preprocessor import Preprocessor, RecursivePreprocessor, Worlds
from frwo.counterfactual.recursion import Dynamics
from frwo.counterfactual.synthetic import SyntheticEnvironment


class FullPreprocessor(Preprocessor):
    """Appends the sensitive attributes to the state, so that the policy may use them freely."""

    def __init__(self, z_space: Any) -> None:
        self._levels = Levels.of(z_space, "z_space")
        self.z_space = self._levels.table()

    def preprocess_single_step(
        self, z: Any, xt: Any, xtm1: Any = None, atm1: Any = None, rtm1: Any = None
    ) -> Any:
        attributes = self._levels.features()[self._levels.numbers(z, "z")]
        state = np.column_stack([step_states("xt", xt, len(attributes), None), attributes])
        return state if rtm1 is None else (state, rtm1)


class _TrueModel:
    """With additive noise of mean 0, the rules give the means when the noise is 0."""

    def __init__(self, env: SyntheticEnvironment, levels: Levels) -> None:
        self.env, self.levels = env, levels

    def predict(self, rows: Rows) -> Floats:
        zs, quiet = self.levels.table()[rows.level], (np.zeros_like(rows.x), np.zeros(len(rows)))
        return np.column_stack(self.env.advance(zs, rows.x, rows.action, *quiet))


class OraclePreprocessor(RecursivePreprocessor):
    """The sequential preprocessor with an environment's true rules. It needs no training."""

    def __init__(
        self, env: SyntheticEnvironment, z_space: Any, num_actions: int = 2, z_probs: Any = None
    ) -> None:
        check_whole(1, num_actions=num_actions)
        levels, shares = level_shares(z_space, z_probs, "z_space")
        self.env, self.num_actions = env, num_actions
        self.z_space, self.z_probs = levels.table(), shares
        starts = env.start(self.z_space, np.zeros((len(levels), env.state_dim)))
        truth = Dynamics(starts, _TrueModel(env, levels))
        self._truth = Worlds(levels, shares, (truth,), np.ones(num_actions, dtype=bool))

    def _worlds(self) -> Worlds:
        return self._truth
