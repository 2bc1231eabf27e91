"""A custom preprocessor for the shipped config to assess, and a pattern for your own."""

from typing import Any

import numpy as np

from frwo.counterfactual import Preprocessor


class CentringPreprocessor(Preprocessor):
    """Subtracts each level's mean state. That evens out the groups, but not the individuals."""

    def train_preprocessor(self, zs: Any, xs: Any, actions: Any, rewards: Any) -> None:
        self.means = {
            level: np.nanmean(xs[(zs == level).all(axis=1)], axis=(0, 1))
            for level in set(map(tuple, zs))
        }

    def preprocess_single_step(
        self, z: Any, xt: Any, xtm1: Any = None, atm1: Any = None, rtm1: Any = None
    ) -> Any:
        state = np.array(xt, dtype=float)
        for level, mean in self.means.items():
            state[(np.asarray(z) == level).all(axis=1)] -= mean
        return state if rtm1 is None else (state, rtm1)
