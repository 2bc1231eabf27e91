"""How good and how fair the counterfactual policies are, and how honest their estimates.

python -m benchmarks.counterfactual_quality [published] [nonlinear] [sizes] [estimates]
"""

import sys
import warnings

import numpy as np
from threadpoolctl import threadpool_limits

from frwo import counterfactual as cf

LEVELS, T = [[0], [1]], 10
# The uniform policy's value, averaged over the 11 states of its own log.
RANDOM_VALUE = -1.97577


def sample(env: cf.SyntheticEnvironment, count: int, seed: int) -> tuple:
    zs = np.random.default_rng(seed).integers(2, size=(count, 1))
    return cf.sample_trajectory(env, zs, env.state_dim, T, cf.BehaviourAgent(), seed=seed)


def scores(
    env: cf.SyntheticEnvironment, count: int, seed: int, model: str = "auto", judged: int = 10_000
) -> tuple[float, float]:
    """As published: the preprocessor is fitted on a second sample of the same size."""
    preprocessor = cf.SequentialPreprocessor(LEVELS, 2, reg_model=model, seed=seed)
    preprocessor.train_preprocessor(*sample(env, count, 1000 + seed))
    agent = cf.FQI(2, model, preprocessor=preprocessor, seed=seed)
    agent.train(*sample(env, count, seed), max_iter=100)
    place = env, LEVELS, env.state_dim, judged, T, agent
    return (
        cf.evaluate_reward_through_simulation(*place, seed=seed),
        cf.evaluate_fairness_through_simulation(*place, seed=seed),
    )


def show(label: str, results: list[tuple[float, float]]) -> None:
    mean, error = np.mean(results, axis=0), np.std(results, axis=0, ddof=1) / len(results) ** 0.5
    print(
        f"{label}, {len(results)} seeds: value {mean[0]:.3f} (se {error[0]:.3f}), "
        f"unfairness {mean[1]:.4f} (se {error[1]:.4f})",
        flush=True,
    )


def published() -> None:
    results = [scores(cf.published_environment(), 500, seed) for seed in range(1, 51)]
    show("published experiment (targets 3.25 and 0.03)", results[:5])
    show("published experiment (PyCFRL: 3.12 and 0.045)", results)


def nonlinear() -> None:
    for model in ("auto", "lm", "nn"):
        env = cf.nonlinear_environment()
        show(f"non-linear, N = 500, {model}", [scores(env, 500, s, model) for s in (1, 2, 3)])


def sizes() -> None:
    for name, env in (
        ("published", cf.published_environment()),
        ("non-linear", cf.nonlinear_environment()),
    ):
        for count in (100, 500, 2500):
            show(f"{name}, N = {count}", [scores(env, count, s, judged=3000) for s in range(1, 6)])


def estimates() -> None:
    env, policy = cf.published_environment(), cf.RandomAgent(2)
    for count in (100, 500):
        logs = (
            cf.sample_trajectory(
                env, np.random.default_rng(s).integers(2, size=count), 1, T, policy, seed=s
            )
            for s in range(100)
        )
        values = [cf.evaluate_reward_through_fqe(*log, policy, resamples=100) for log in logs]
        covered = sum(value.low <= RANDOM_VALUE <= value.high for value in values)
        print(f"FQE's 95% interval holds the true value in {covered} of 100 logs of {count}")
    rows = []
    for seed in range(1, 21):
        arrays = sample(env, 500, seed)
        log = cf.Trajectories(*arrays, np.arange(500), arrays.terminals)
        train, test = log.split(seed=seed)
        preprocessor = cf.SequentialPreprocessor(LEVELS, 2, cross_folds=5, seed=seed)
        states, rewards = preprocessor.train_preprocessor(*train.arrays)
        agent = cf.FQI(2, preprocessor=preprocessor)
        agent.train(train.zs, states, train.actions, rewards, 100, preprocess=False)
        models = (cf.SimulatedEnvironment(2).fit(*part.arrays) for part in (log, test))
        rows.append(
            [
                *(cf.evaluate_fairness_through_model(m, *test.arrays[:3], agent) for m in models),
                cf.evaluate_fairness_through_simulation(env, LEVELS, 1, 3000, T, agent, seed=seed),
            ]
        )
    shared, held_out, true = np.mean(rows, axis=0)
    print(
        f"Unfairness over 20 logs: {shared:.3f} by a model of everyone, {held_out:.3f} by a model "
        f"of the test individuals, {true:.3f} in truth"
    )


def main() -> None:
    parts = {part.__name__: part for part in (published, nonlinear, sizes, estimates)}
    warnings.simplefilter("ignore", cf.DecreasingLossWarning)
    warnings.simplefilter("ignore", cf.FluctuatingQValueWarning)
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()


if __name__ == "__main__":
    main()
