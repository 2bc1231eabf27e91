"""One method in one trial of one of the four workflows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from frwo import counterfactual as cf
from frwo.core.arrays import Floats, Ints
from frwo.core.reuse import clock
from frwo.counterfactual.agents import decide, history
from frwo.counterfactual.levels import Levels
from frwo.counterfactual.logs import NO_ACTION, check_log
from frwo.pipeline.jobs import Outcome, Settings
from frwo.studies.counterfactual import methods
from frwo.studies.counterfactual.sources import Source, UserLog, action_names, seed_of, source_of


def run(settings: Settings, functions: Mapping[str, str], data: UserLog | None) -> Outcome:
    start, source = clock(), source_of(settings, data)
    outcome = _WORKFLOWS[settings["WORKFLOW"]](settings, source)
    log = source.log
    sizes = {"n_individuals": len(log.zs), "n_transitions": int(log.lengths.sum())}
    seconds = clock() - start
    return Outcome({**outcome.metrics, **sizes, "seconds": seconds}, outcome.arrays)


def _preprocess(settings: Settings, source: Source) -> Outcome:
    preprocessor, log, states, rewards = methods.preprocess(settings, source, source.log)
    states = np.where(np.isnan(log.states[:, :, :1]), np.nan, states)
    levels = Levels.of(source.log.zs)
    level = levels.numbers(log.zs)
    before, after = _level_gaps(log.states, level), _level_gaps(states, level)
    metrics: dict[str, Any] = {"gap_before": np.nanmean(before), "gap_after": np.nanmean(after)}
    labels = [f"state{number + 1}" for number in range(states.shape[2])]
    if settings["METHOD"] != "custom":
        labels = [f"{s} if {name}" for name in _plain_names(levels) for s in log.state_labels]
        if source.env:
            oracle = cf.OraclePreprocessor(source.env, levels.values, source.num_actions)
            truth = oracle.preprocess_multiple_steps(*log.arrays[:3])
            metrics["state_rmse"] = np.sqrt(np.nanmean((states - truth) ** 2))
    arrays = _table(settings, source, log) | {"states": states, "rewards": rewards}
    arrays |= {
        "state_labels": np.array(labels),
        "curve/gap_before": before,
        "curve/gap_after": after,
    }
    return Outcome(metrics | _chosen(preprocessor), arrays)


def _plain_names(levels: Levels) -> list[str]:
    """Without quotes and brackets, unless that would make two the same."""
    exact = [levels.name(number) for number in range(len(levels))]
    plain = [name.translate(str.maketrans("", "", "'()")) for name in exact]
    return plain if len(set(plain)) == len(plain) else exact


def _level_gaps(states: Floats, level: Ints) -> Floats:
    """At each step, the widest gap between two levels' means, in standard deviations."""
    gaps = np.full(states.shape[1], np.nan)
    for step in range(states.shape[1]):
        present = ~np.isnan(states[:, step, 0])
        values, own = states[present, step], level[present]
        if len(numbers := np.unique(own)) > 1:
            means = [values[own == number].mean(axis=0) for number in numbers]
            gaps[step] = (np.ptp(means, axis=0) / (values.std(axis=0) + 1e-12)).max()
    return gaps


def _table(settings: Settings, source: Source, log: cf.Trajectories) -> dict[str, Any]:
    """What an export needs. The store takes no arrays of objects."""
    zs, ids = (a.astype(str) if a.dtype == object else a for a in (log.zs, log.ids))
    names = action_names(settings, log) or range(source.num_actions)
    return {
        **{"zs": zs, "states": log.states, "actions": log.actions, "rewards": log.rewards},
        **{"ids": ids, "terminals": log.terminals, "state_labels": np.array(log.state_labels)},
        "action_names": np.array(list(map(str, names))),
    }


def _chosen(model: Any) -> dict[str, str]:
    if isinstance(model, cf.FQI):
        return {"q_model": model.chosen_model_} | _chosen(model.preprocessor)
    if isinstance(model, cf.SequentialPreprocessor):
        names = (name for fold in model.chosen_models_ for name in fold)
        return {"preprocessor_models": ", ".join(dict.fromkeys(names))}
    return {}


def _curve(policy: cf.Agent) -> dict[str, Floats]:
    return {"curve/q_change": policy.q_changes_} if isinstance(policy, cf.FQI) else {}


def train_on_split(settings: Settings, source: Source) -> tuple[cf.Agent, cf.Trajectories]:
    """The policy, and the individuals that it has not seen."""
    train, test = source.log.split(settings["TEST_SIZE"], seed_of(settings, "split"))
    return methods.train_policy(settings, source, train), test


def recommend(settings: Settings, policy: cf.Agent, test: cf.Trajectories) -> Ints:
    """The policy's action at each logged state, asked for one step at a time."""
    log = check_log(*test.arrays, terminals=test.terminals)
    steps = history(log.states, log.actions, None, seed_of(settings, "acting"))
    actions = np.column_stack([decide(policy, log.zs, *step) for step in steps])
    return np.where(log.is_live, actions, NO_ACTION)


def _learn(settings: Settings, source: Source) -> Outcome:
    policy, test = train_on_split(settings, source)
    recommended, logged = recommend(settings, policy, test), test.actions != NO_ACTION
    levels, advised = Levels.of(test.zs), recommended[:, :-1]
    cells = levels.numbers(test.zs)[:, None] * source.num_actions
    counts = [
        np.bincount((cells + actions)[logged], minlength=len(levels) * source.num_actions)
        for actions in (test.actions, advised)
    ]
    arrays = {
        "recommended": recommended,
        "action_counts": np.reshape(counts, (2, len(levels), -1)),
        "level_names": np.array(_plain_names(levels)),
    }
    metrics = {"agreement": (advised == test.actions)[logged].mean(), **_chosen(policy)}
    return Outcome(metrics, _table(settings, source, test) | arrays | _curve(policy))


def _with_intervals(**estimates: cf.Estimate) -> dict[str, float]:
    return {
        name + suffix: float(value)
        for name, estimate in estimates.items()
        for suffix, value in (("", estimate), ("_low", estimate.low), ("_high", estimate.high))
        if not np.isnan(value)
    }


def _simulate(
    settings: Settings, env: cf.SyntheticEnvironment, policy: cf.Agent
) -> tuple[cf.Estimate, cf.Estimate]:
    """The true value and unfairness, on new individuals."""
    place = env, settings["Z_SPACE"], env.state_dim, settings["N_EVALUATION"], settings["HORIZON"]
    more: dict[str, Any] = {
        "seed": seed_of(settings, "truth"),
        "resamples": settings["N_RESAMPLES"],
    }
    return (
        cf.evaluate_reward_through_simulation(*place, policy, gamma=settings["GAMMA"], **more),
        cf.evaluate_fairness_through_simulation(*place, policy, **more),
    )


def _assess(settings: Settings, source: Source) -> Outcome:
    assert source.env is not None
    policy = methods.train_policy(settings, source, source.log)
    value, unfairness = _simulate(settings, source.env, policy)
    metrics = _with_intervals(value=value, unfairness=unfairness)
    return Outcome({**metrics, **_chosen(policy)}, _curve(policy))


def _real_data(settings: Settings, source: Source) -> Outcome:
    policy, test = train_on_split(settings, source)
    fqe = methods.make_fqe(settings, source.num_actions, policy)
    # Each resample fits Q again, which only least squares can afford.
    refits = settings["N_RESAMPLES"] if fqe.model_type in ("auto", "lm") else 0
    values = fqe.estimate(
        *test.arrays, settings["FQE_MAX_ITER"], terminals=test.terminals, resamples=refits
    )

    def unfairness(taught: cf.Trajectories) -> cf.Estimate:
        return cf.evaluate_fairness_through_model(
            methods.make_simulator(settings, source.num_actions).fit(*taught.arrays),
            *test.arrays[:3],
            policy,
            seed=seed_of(settings, "unfairness"),
            terminals=test.terminals,
            resamples=settings["N_RESAMPLES"],
        )

    metrics = _with_intervals(
        value=values["all_states"],
        initial_value=values["initial_states"],
        unfairness=unfairness(source.log),
        held_out_unfairness=unfairness(test),
    )
    if source.env:
        truth = _simulate(settings, source.env, policy)
        metrics |= _with_intervals(true_value=truth[0], true_unfairness=truth[1])
    return Outcome({**metrics, **_chosen(policy)}, _curve(policy))


_WORKFLOWS = {
    "preprocess": _preprocess,
    "learn": _learn,
    "assess": _assess,
    "real_data": _real_data,
}
