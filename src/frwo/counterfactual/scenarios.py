"""Two ready-made environments, each with the levels 0 and 1 and two actions."""

from typing import Any

import numpy as np

from frwo.core.arrays import Floats, Ints
from frwo.counterfactual.synthetic import SyntheticEnvironment, default_reward


def published_environment(z_coef: float = 1.0) -> SyntheticEnvironment:
    """PyCFRL's experiment: the default rules, with standard normal noise on the reward."""
    return SyntheticEnvironment(1, z_coef, f_rt=noisy_reward)


def noisy_reward(zs: Any, xt: Floats, at: Ints, urtm1: Floats, z_coef: float) -> Floats:
    return default_reward(zs, xt, at, urtm1, z_coef) + np.ravel(urtm1)


def nonlinear_environment(z_coef: float = 1.0) -> SyntheticEnvironment:
    """Two state variables whose dynamics have a wave, a kink and a saturating product."""
    return SyntheticEnvironment(2, z_coef, wavy_start, wavy_step, wavy_reward, num_actions=2)


def wavy_start(zs: Any, ux0: Floats, z_coef: float) -> Floats:
    return np.asarray(z_coef * (zs - 0.5) * [1.0, -0.5] + ux0)


def wavy_step(zs: Any, xtm1: Floats, atm1: Ints, uxt: Floats, z_coef: float) -> Floats:
    (s, v), shift, b = xtm1.T, z_coef * (zs[:, 0] - 0.5), atm1 - 0.5
    first = np.sin(1.5 * s) + 0.4 * np.tanh(s * v) + shift * (0.8 + 0.4 * np.tanh(v)) + 0.5 * b
    second = 0.6 * np.abs(s) - 0.6 + 0.4 * v - 0.5 * shift + 0.6 * b * np.cos(s)
    return np.asarray(np.column_stack([first, second]) + 0.6 * uxt)


def wavy_reward(zs: Any, xt: Floats, at: Ints, urtm1: Floats, z_coef: float) -> Floats:
    (s, v), shift = xt.T, z_coef * (zs[:, 0] - 0.5)
    gain = 1.5 * np.tanh(s) - 0.5 * v - 0.3
    return np.asarray(0.3 * np.cos(v) + 0.3 * shift + at * gain + 0.5 * np.ravel(urtm1))
