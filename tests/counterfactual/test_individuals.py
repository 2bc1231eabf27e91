"""Every split keeps an individual on one side, so that remembering people earns nothing."""

from dataclasses import replace

import numpy as np
import pytest

from frwo import counterfactual as cf
from frwo.counterfactual.models import q_functions

STOPPING = {"is_early_stopping": True, "is_loss_monitored": False}


def coin_flips(count=30, steps=20, seed=0):
    """Each individual keeps one state, which identifies them, and one reward, which is a coin's."""
    rng = np.random.default_rng(seed)
    states = np.repeat(rng.uniform(-2, 2, size=(count, 1, 2)), steps + 1, axis=1)
    rewards = np.repeat(rng.choice([-1.0, 1.0], size=(count, 1)), steps, axis=1)
    actions = rng.integers(2, size=(count, steps))
    return np.arange(count)[:, None] % 2, states, actions, rewards


def share_remembered(predicted, rewards):
    """The share of the coins' variance that the predictions explain."""
    return 1 - np.mean((predicted - rewards[:, 0]) ** 2) / rewards.var()


def predicted_rewards(env, zs, states):
    env.reset(zs, states[:, 0] - env.learned.dynamics.starts[zs[:, 0]])
    return env.step(np.zeros(len(zs)), errors_rewards=np.zeros(len(zs)))[1]


@pytest.mark.parametrize("seed", range(3))
def test_cross_validation_does_not_choose_a_model_that_remembers_people(seed):
    log = zs, states, _, rewards = coin_flips(seed=seed)
    env = cf.SimulatedEnvironment(2).fit(*log)
    assert share_remembered(predicted_rewards(env, zs, states), rewards) < 0.5
    agent = cf.FQI(2, gamma=0).train(*log, max_iter=1)
    assert share_remembered(agent.q_values(states[:, 0])[:, 0], rewards) < 0.5


@pytest.mark.parametrize("mode", ["single", "sensitive"])
def test_the_preprocessor_does_not_choose_a_model_that_remembers_people(mode):
    preprocessor = cf.SequentialPreprocessor([[0], [1]], 2, mode=mode)
    preprocessor.train_preprocessor(*coin_flips(count=60))
    assert set(preprocessor.chosen_models_[0][-1].split("/")) <= {"linear", "quadratic"}


def test_networks_stop_before_they_remember_people():
    log = zs, states, _, rewards = coin_flips()
    sizes = {"reward_model_hidden_dims": (64, 64), "learning_rate": 0.01, "batch_size": 32}
    env = cf.SimulatedEnvironment(2, "lm", reward_model_type="nn", **sizes, **STOPPING).fit(*log)
    assert share_remembered(predicted_rewards(env, zs, states), rewards) < 0.6
    stopping = {f"{name}_nn" if "stop" in name else name: on for name, on in STOPPING.items()}
    agent = cf.FQI(2, "nn", hidden_dims=(64, 64), learning_rate=0.02, gamma=0, **stopping)
    agent.train(*log, max_iter=1)
    assert share_remembered(agent.q_values(states[:, 0])[:, 0], rewards) < 0.6


def test_the_copies_of_a_resampled_individual_are_one_person(monkeypatch):
    seen, train = [], q_functions.train_network

    def watched(x, y, training, rng, mask, person):
        seen.append((len(np.unique(x, axis=0)), len(np.unique(person))))
        return train(x, y, training, rng, mask, person)

    monkeypatch.setattr(q_functions, "train_network", watched)
    fqe = cf.FQE(2, cf.RandomAgent(2), "nn", epochs=1, is_loss_monitored=False, gamma=0)
    fqe.estimate(*coin_flips(), max_iter=1, resamples=3)
    assert min(states for states, _ in seen) < 30
    assert all(states == people for states, people in seen)


@pytest.mark.parametrize("count", [1, 2, 4])
def test_a_few_long_trajectories_still_show_their_shape(count):
    rng = np.random.default_rng(0)
    states, actions = rng.normal(size=(count, 401, 1)), rng.integers(2, size=(count, 400))
    rewards = states[:, :-1, 0] ** 2 + rng.normal(0, 0.1, actions.shape)
    agent = cf.FQI(2, gamma=0).train(np.zeros((count, 1)), states, actions, rewards, max_iter=1)
    assert agent.q_values([[-1.0], [0.0], [1.0]])[:, 0] == pytest.approx([1, 0, 1], abs=0.1)


def test_trajectories_with_one_id_stay_on_one_side():
    log = cf.Trajectories(*coin_flips(), np.arange(30)[:, None], np.zeros(30, dtype=bool))
    train, test = replace(log, ids=log.ids % 10).split(0.4)
    assert len(set(test.ids.flat)) == 4 and not set(train.ids.flat) & set(test.ids.flat)
    assert (len(train.zs), len(test.zs)) == (18, 12)
