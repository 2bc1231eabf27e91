"""Our policies beside PyCFRL's published and measured ones."""

import numpy as np
import pytest

from frwo import counterfactual as cf
from tests.counterfactual.helpers import LEVELS, REFERENCE, fair_agent, sample, scores

FOUR_LEVELS = [[0, 0], [0, 1], [1, 0], [1, 1]]


def two_column_environment():
    def shift(zs):
        return (zs - 0.5) @ np.array([[0.8, 0], [0.3, -0.6]])

    return cf.SyntheticEnvironment(
        2,
        f_x0=lambda zs, ux0, z_coef: shift(zs) + ux0,
        f_xt=lambda zs, xtm1, atm1, uxt, z_coef: (
            0.5 * xtm1 + shift(zs) + 0.4 * (atm1[:, None] - 0.5) + uxt
        ),
        f_rt=lambda zs, xt, at, urtm1, z_coef: 0.3 * xt.mean(1) + at * (xt.mean(1) - 0.2) + urtm1,
        num_actions=2,
    )


def compare(env, logs, reference, levels=LEVELS):
    """Baselines are as strong and as unfair as theirs. Ours is no worse on either count."""
    makers = {
        "full": lambda log: cf.FQI(2, preprocessor=cf.FullPreprocessor(levels)).train(*log, 60),
        "unaware": lambda log: cf.FQI(2).train(*log, 60),
        "oracle": lambda log: cf.FQI(2, preprocessor=cf.OraclePreprocessor(env, levels)).train(
            *log, 60
        ),
        "sequential": lambda log: fair_agent(log, levels),
    }
    values, agents = {}, {}
    for method in makers.keys() & reference.keys():
        agents[method] = list(map(makers[method], logs))
        runs = [
            scores(env, agent, 1500, levels, seed=s, resamples=20)
            for s, agent in enumerate(agents[method])
        ]
        (value, value_se), (unfairness, unfairness_se) = reference[method].values()
        ours = np.mean(runs, axis=0)
        noise = np.mean([(run[0].high - run[0].low) / 4 for run in runs]) / len(runs) ** 0.5
        assert ours[0] > value - 3 * np.hypot(value_se, noise) - 0.1, method
        if method in ("sequential", "oracle"):
            assert ours[1] <= unfairness + 3 * unfairness_se, method
        else:
            assert ours[1] == pytest.approx(unfairness, abs=3 * unfairness_se + 0.1), method
        values[method] = ours[0] - 3 * noise
    return values, agents


@pytest.mark.parametrize(("count", "z_coef"), [(100, 0.5), (100, 2), (200, 1)])
def test_the_published_experiments(count, z_coef):
    env = cf.published_environment(z_coef)
    logs = [sample(env, count, 10, seed, cf.BehaviourAgent()) for seed in (1, 2)]
    values, _ = compare(env, logs, REFERENCE["published"][f"{count} {z_coef}"])
    assert max(values.values()) < REFERENCE["exact"]["best_by_delta"].get(str(z_coef), np.inf)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "env", "count", "policy", "levels"),
    [
        ("published_env_delta1", cf.published_environment(1), 500, cf.BehaviourAgent(), LEVELS),
        ("published_env_delta2", cf.published_environment(2), 200, cf.BehaviourAgent(), LEVELS),
        ("two_sensitive_columns", two_column_environment(), 300, None, FOUR_LEVELS),
    ],
)
def test_the_measured_cases(case, env, count, policy, levels):
    logs = [sample(env, count, 10, seed, policy, levels) for seed in (1, 2)]
    _, agents = compare(env, logs, REFERENCE["measured"][case], levels)
    errors = [
        agent.preprocessor.preprocess_multiple_steps(*log[:3])
        - cf.OraclePreprocessor(env, levels).preprocess_multiple_steps(*log[:3])
        for log, agent in zip(logs, agents["sequential"], strict=True)
    ]
    assert np.sqrt(np.mean(np.square(errors))) < REFERENCE["measured"][case]["state_rmse"]


@pytest.mark.slow
def test_the_defaults_reach_the_target_over_five_seeds():
    env = cf.published_environment()
    logs = {seed: sample(env, 500, 10, seed, cf.BehaviourAgent()) for seed in range(1, 6)}
    runs = [scores(env, fair_agent(log), 10_000, seed=seed) for seed, log in logs.items()]
    value, unfairness = np.mean(runs, axis=0)
    assert value >= 3.25 and unfairness <= 0.03


@pytest.mark.slow
def test_on_nonlinear_dynamics_the_default_beats_a_line_and_a_network_and_improves_with_data():
    env = cf.nonlinear_environment()

    def unfairness(count, **options):
        log = sample(env, count, 10, policy=cf.BehaviourAgent())
        preprocessor = cf.SequentialPreprocessor(LEVELS, 2, is_loss_monitored=False, **options)
        preprocessor.train_preprocessor(*log)
        agent = cf.FQI(2, "lm", preprocessor=preprocessor).train(*log)
        return cf.evaluate_fairness_through_simulation(env, LEVELS, 2, 1000, 10, agent)

    default = unfairness(300)
    assert unfairness(1500) < default < unfairness(60)
    assert default < unfairness(300, reg_model="lm") / 2
    assert default <= unfairness(300, reg_model="nn", epochs=200)


def test_pycfrls_sample_files(outside_data):
    columns = "action", "reward", "ID", 10
    path = outside_data("trajectories/sample_data_large_uni.csv")
    log = cf.read_trajectory_from_csv(path, ["z1"], ["state1"], *columns)
    assert log.states.shape == (500, 11, 1) and log.zs.sum() == 260
    env, (zs, xs, actions, rewards) = cf.SyntheticEnvironment(), log.arrays
    np.testing.assert_allclose(
        env.advance(zs, xs[:, 3], actions[:, 3], xs[:, 3], 0)[1], rewards[:, 3]
    )
    value, unfairness = scores(env, fair_agent(log.split()[0].arrays, cross_folds=5), 1500)
    assert value > 3 and unfairness < 0.04
    path = outside_data("trajectories/sample_data.csv")
    log = cf.read_trajectory_from_csv(path, ["z1", "z2"], ["state1", "state2", "state3"], *columns)
    states, _ = cf.SequentialPreprocessor(log.z_space, 2).train_preprocessor(*log.arrays)
    assert states.shape == (100, 11, 12)
