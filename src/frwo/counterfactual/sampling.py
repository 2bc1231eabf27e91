"""Trajectories under a policy: factual ones, and those of the same individuals at other levels."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from frwo.core.arrays import Bools, Floats, Ints
from frwo.core.checks import check_whole
from frwo.core.errors import InputError
from frwo.core.seeds import stream
from frwo.counterfactual.agents import Agent, decide, history
from frwo.counterfactual.coverage import refuse_unlogged
from frwo.counterfactual.levels import Level, Levels, as_attributes
from frwo.counterfactual.logs import NO_ACTION, Log, check_log
from frwo.counterfactual.noise import Maker, action_noise, make_noise
from frwo.counterfactual.recursion import transitions, unroll
from frwo.counterfactual.simulated import SimulatedEnvironment
from frwo.counterfactual.synthetic import SyntheticEnvironment

Environment = SyntheticEnvironment | SimulatedEnvironment
# For each level: "Z", "X", "A" (the policy's proposals) and "R".
Counterfactuals = dict[Level, dict[str, NDArray[Any]]]


class Sampled(tuple[NDArray[Any], Floats, Ints, Floats]):
    """(Z, X, A, R), with `terminals` (N,): who reached a terminal state."""

    terminals: Bools


@dataclass(frozen=True)
class _Noise:
    f_ux: Maker | None
    f_ua: Maker | None
    f_ur: Maker | None
    seed: int

    def draw(self, env: Environment, zs: Any, step: int) -> tuple[Floats, Floats]:
        """The noise of the state at that step, and of the reward that comes with it."""
        rng, count, width = stream(self.seed, "noise", step), len(zs), env.state_dim
        if isinstance(env, SimulatedEnvironment):
            errors = env.draw_errors(env.learned.levels.numbers(zs), rng, first=step == 0)
        else:
            errors = rng.standard_normal((count, width + 1))
        states, rewards = errors[:, :width], errors[:, -1]
        if self.f_ux:
            states = make_noise(self.f_ux, stream(self.seed, "state", step), count, width)
        if self.f_ur and step:
            rewards = make_noise(self.f_ur, stream(self.seed, "reward", step), count)
        return states, rewards


class _World:
    def __init__(self, env: Environment, policy: Agent, zs: NDArray[Any], horizon: int) -> None:
        self.env, self.policy, self.zs = env, policy, zs
        self.states = np.empty((len(zs), horizon + 1, env.state_dim))
        self.proposals = np.empty((len(zs), horizon), dtype=np.int64)
        self.rewards = np.empty((len(zs), horizon))


def _play(worlds: Sequence[_World], own: Ints, zs: NDArray[Any], noise: _Noise) -> list[Sampled]:
    """All worlds share the noise, and follow the actions and the end of each individual's `own`."""
    (count, horizon), everyone = worlds[0].rewards.shape, np.arange(len(zs))
    first, _ = noise.draw(worlds[0].env, zs, 0)
    for world in worlds:
        seeded = {"seed": noise.seed} if isinstance(world.env, SimulatedEnvironment) else {}
        world.states[:, 0] = world.env.reset(world.zs, first.copy(), **seeded)[0]
    lengths, ended, taken = np.zeros(count, dtype=int), np.zeros(count, dtype=bool), None
    for t in range(horizon):
        luck = action_noise(noise.f_ua, count, noise.seed, t)
        for world in worlds:
            shown = world.states[:, t].copy(), world.states[:, t - 1].copy() if t else None
            world.proposals[:, t] = decide(world.policy, world.zs, *shown, taken, luck)
        taken = np.array([world.proposals[:, t] for world in worlds])[own, everyone]
        ux, ur = noise.draw(worlds[0].env, zs, t + 1)
        done = np.empty((len(worlds), count), dtype=bool)
        for number, world in enumerate(worlds):
            result = world.env.step(taken.copy(), ux.copy(), ur.copy())
            world.states[:, t + 1], world.rewards[:, t], done[number], _ = result
        lengths += ~ended
        ended |= done[own, everyone]
    played = []
    for world in worlds:
        arrays = world.states, world.proposals, world.rewards
        log = Log(world.zs, *arrays, lengths, ended)
        played.append(Sampled((world.zs, *map(log.padded, arrays))))
        played[-1].terminals = ended
    return played


def _check(env: Environment, zs: Any, state_dim: int, horizon: int, seed: int) -> NDArray[Any]:
    check_whole(1, T=horizon)
    check_whole(0, seed=seed)
    if state_dim != env.state_dim:
        raise InputError(f"state_dim is {state_dim!r}, but the environment's is {env.state_dim}.")
    return as_attributes(zs)


def sample_trajectory(
    env: Environment,
    zs: Any,
    state_dim: int,
    T: int,
    policy: Agent,
    f_ux: Maker | None = None,
    f_ua: Maker | None = None,
    f_ur: Maker | None = None,
    seed: int = 1,
) -> Sampled:
    """T steps for each row of `zs`. Noise is standard normal, and uniform for the policy."""
    zs = _check(env, zs, state_dim, T, seed)
    world, noise = _World(env, policy, zs, T), _Noise(f_ux, f_ua, f_ur, seed)
    return _play([world], np.zeros(len(zs), dtype=int), zs, noise)[0]


def sample_simulated_env_trajectory(
    env: SimulatedEnvironment,
    zs: Any,
    state_dim: int,
    T: int,
    policy: Agent,
    f_ua: Maker | None = None,
    f_errors_states: Maker | None = None,
    f_errors_rewards: Maker | None = None,
    seed: int = 1,
) -> Sampled:
    """The same in a learned environment, whose errors are its residuals unless you make others."""
    return sample_trajectory(
        env, zs, state_dim, T, policy, f_errors_states, f_ua, f_errors_rewards, seed
    )


def sample_counterfactual_trajectories(
    env: Environment,
    zs: Any,
    z_eval_levels: Any,
    state_dim: int,
    T: int,
    policy: Agent,
    f_ux: Maker | None = None,
    f_ua: Maker | None = None,
    f_ur: Maker | None = None,
    seed: int = 1,
) -> Counterfactuals:
    """One world for each level, with the same noise and its own copy of the policy.

    The policy proposes an action in each world, and all advance with the factual proposal.
    """
    zs, levels = _check(env, zs, state_dim, T, seed), Levels.of(z_eval_levels, "z_eval_levels")
    attributes = [np.tile(level, (len(zs), 1)) for level in levels.table()]
    if set(Levels.of(zs).values) <= set(levels.values):
        own = levels.numbers(zs)
    else:
        attributes, own = [*attributes, zs], np.full(len(zs), len(levels))
    worlds = [_World(copy.deepcopy(env), copy.deepcopy(policy), z, T) for z in attributes]
    played = _play(worlds, own, zs, _Noise(f_ux, f_ua, f_ur, seed))
    return {
        level: dict(zip("ZXAR", sampled, strict=True))
        for level, sampled in zip(levels.values, played, strict=False)
    }


def estimate_counterfactual_trajectories_from_data(
    env: SimulatedEnvironment,
    zs: Any,
    states: Any,
    actions: Any,
    policy: Agent,
    f_ua: Maker | None = None,
    seed: int = 1,
    *,
    rewards: Any = None,
    terminals: Any = None,
) -> Counterfactuals:
    """The logged individuals at each level in `zs`, with a proposal at all T + 1 steps.

    States follow the logged actions. "R" holds counterfactual rewards if the logged `rewards` are
    given, and otherwise the model's expected rewards in each world.
    """
    if not isinstance(env, SimulatedEnvironment):
        raise InputError("env must be a fitted SimulatedEnvironment, which estimates the worlds.")
    learned, sizes = env.learned, {"num_actions": env.num_actions, "state_dim": env.state_dim}
    log = check_log(zs, states, actions, rewards, terminals=terminals, **sizes)
    level = learned.levels.numbers(log.zs)
    refuse_unlogged(log.actions[log.has_action], learned.logged)
    if rewards is None:
        expected = np.zeros(log.rewards.shape)
        expected[log.has_action] = learned.dynamics.model.predict(transitions(log, level)[0])[:, -1]
        log = replace(log, rewards=expected)
    all_states, all_rewards = unroll([learned.dynamics], log, level)
    worlds = {}
    for number in np.unique(level):
        z, own = np.tile(learned.levels.table()[number], (len(log), 1)), copy.deepcopy(policy)
        steps = history(all_states[:, :, number], log.actions, f_ua, seed)
        proposals = np.column_stack([decide(own, z, *step) for step in steps])
        worlds[learned.levels.values[number]] = {
            "Z": z,
            "X": log.padded(all_states[:, :, number]),
            "A": np.where(log.is_live, proposals, NO_ACTION),
            "R": log.padded(all_rewards[:, :, number]),
        }
    return worlds
