"""A policy's value and unfairness, in an environment or from a log.

Each gives an `Estimate`: a float that, with `resamples`, has a bootstrap interval over individuals.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from frwo.core.arrays import Floats
from frwo.core.checks import check_between, check_choice, check_whole
from frwo.core.errors import InputError
from frwo.core.intervals import resample_weights
from frwo.core.seeds import derive_seed, stream
from frwo.counterfactual.agents import Agent, replay
from frwo.counterfactual.estimates import Estimate
from frwo.counterfactual.fqe import AVERAGES, FQE
from frwo.counterfactual.levels import level_name, level_shares
from frwo.counterfactual.logs import NO_ACTION, check_log
from frwo.counterfactual.noise import Maker
from frwo.counterfactual.sampling import (
    Counterfactuals,
    Environment,
    estimate_counterfactual_trajectories_from_data,
    sample_counterfactual_trajectories,
    sample_trajectory,
)
from frwo.counterfactual.simulated import SimulatedEnvironment


def _resampled_sums(per_individual: Floats, resamples: int, seed: int) -> Floats:
    check_whole(0, resamples=resamples)
    weights = resample_weights(len(per_individual), resamples, stream(seed, "resamples"))
    return np.array([row @ per_individual for row in weights])


def unfairness(worlds: Counterfactuals, resamples: int = 0, seed: int = 1) -> Estimate:
    """The share of decisions on which two worlds differ, for the pair that differs most."""
    if len(worlds) < 2:
        raise InputError(
            f"Unfairness compares levels, but there is only {level_name(next(iter(worlds)))}. "
            "Give at least two."
        )
    proposals = [world["A"] for world in worlds.values()]
    differing = [(one != other).sum(axis=1) for one, other in combinations(proposals, 2)]
    counts = np.column_stack([(proposals[0] != NO_ACTION).sum(axis=1), *differing])
    sums = _resampled_sums(counts.astype(float), resamples, seed)
    return Estimate.of(sums[:, 1:].max(axis=1) / sums[:, 0], 0.0, 1.0)


def _newcomers(z_eval_levels: Any, z_probs: Any, count: int, seed: int) -> tuple[Any, int]:
    """Their levels, and a seed whose noise is not that of a log sampled with the same seed."""
    check_whole(1, N=count)
    check_whole(0, seed=seed)
    levels, shares = level_shares(z_eval_levels, z_probs, "z_eval_levels")
    drawn = stream(seed, "levels").choice(len(levels), count, p=shares)
    return levels.table()[drawn], derive_seed(seed, "evaluation")


def evaluate_fairness_through_simulation(
    env: Environment,
    z_eval_levels: Any,
    state_dim: int,
    N: int,
    T: int,
    policy: Agent,
    f_ux: Maker | None = None,
    f_ua: Maker | None = None,
    f_ur: Maker | None = None,
    z_probs: Any = None,
    seed: int = 1,
    *,
    resamples: int = 0,
) -> Estimate:
    """Unfairness from 0 to 1 over the first T decisions of N new individuals."""
    zs, seed = _newcomers(z_eval_levels, z_probs, N, seed)
    worlds = sample_counterfactual_trajectories(
        env, zs, z_eval_levels, state_dim, T, policy, f_ux, f_ua, f_ur, seed
    )
    return unfairness(worlds, resamples, seed)


def evaluate_reward_through_simulation(
    env: Environment,
    z_eval_levels: Any,
    state_dim: int,
    N: int,
    T: int,
    policy: Agent,
    f_ux: Maker | None = None,
    f_ua: Maker | None = None,
    f_ur: Maker | None = None,
    z_probs: Any = None,
    gamma: float = 0.9,
    seed: int = 1,
    *,
    resamples: int = 0,
) -> Estimate:
    """The mean discounted reward of N new individuals over T steps."""
    check_between(0, 1, ends=True, gamma=gamma)
    zs, seed = _newcomers(z_eval_levels, z_probs, N, seed)
    rewards = sample_trajectory(env, zs, state_dim, T, policy, f_ux, f_ua, f_ur, seed)[3]
    returns = np.nansum(rewards * gamma ** np.arange(T), axis=1)
    return Estimate.of(_resampled_sums(returns, resamples, seed) / N)


def evaluate_fairness_through_model(
    env: SimulatedEnvironment,
    zs: Any,
    states: Any,
    actions: Any,
    policy: Agent,
    f_ua: Maker | None = None,
    seed: int = 1,
    *,
    terminals: Any = None,
    resamples: int = 0,
) -> Estimate:
    """Unfairness at every logged state, if the learned environment is right.

    The interval does not cover the environment's own error.
    """
    worlds = estimate_counterfactual_trajectories_from_data(
        env, zs, states, actions, policy, f_ua, seed, terminals=terminals
    )
    return unfairness(worlds, resamples, seed)


def evaluate_reward_through_fqe(
    zs: Any,
    states: Any,
    actions: Any,
    rewards: Any,
    policy: Agent,
    model_type: Any = "auto",
    f_ua: Maker | None = None,
    hidden_dims: Sequence[int] = (32,),
    learning_rate: float = 0.1,
    epochs: int = 500,
    gamma: float = 0.9,
    max_iter: int = 200,
    seed: int = 1,
    *,
    over: str = "all_states",
    num_actions: int | None = None,
    terminals: Any = None,
    resamples: int = 0,
    **convergence: Any,
) -> Estimate:
    """The value over an unending horizon, averaged `over` "all_states" or "initial_states".

    Neither is the T-step value of a simulation. `num_actions` defaults to the policy's, and
    `convergence` takes FQE's monitoring and early-stopping arguments.
    """
    check_choice("over", over, AVERAGES)
    count = num_actions or getattr(policy, "num_actions", None)
    count = count or replay(policy, check_log(zs, states, actions), None, f_ua, seed).shape[2]
    settings = model_type, hidden_dims, learning_rate, epochs, gamma
    return FQE(count, policy, *settings, seed=seed, **convergence).estimate(
        zs, states, actions, rewards, max_iter, f_ua, terminals=terminals, resamples=resamples
    )[over]
