"""Workflow 4: learn from a log, and estimate value and unfairness with no simulator.

Writes counterfactual_log.csv, which stands in for your own table.
"""

import numpy as np

from frwo import counterfactual as cf

zs = np.random.default_rng(0).integers(2, size=(500, 1))
sampled = cf.sample_trajectory(cf.published_environment(), zs, 1, 10, cf.RandomAgent(2))
cf.export_trajectory_to_csv("counterfactual_log.csv", *sampled)

log = cf.read_trajectory_from_csv(
    "counterfactual_log.csv", "z1", "state1", "action", "reward", "ID"
)
train, test = log.split(test_size=0.2)

preprocessor = cf.SequentialPreprocessor(log.z_space, num_actions=2, cross_folds=5)
states, rewards = preprocessor.train_preprocessor(*train.arrays)
fair = cf.FQI(2, preprocessor=preprocessor)
fair.train(train.zs, states, train.actions, rewards, max_iter=100, preprocess=False)
policies = {
    "sequential": fair,
    "full": cf.FQI(2, preprocessor=cf.FullPreprocessor(log.z_space)).train(*train.arrays, 100),
    "unaware": cf.FQI(2).train(*train.arrays, 100),
    "random": cf.RandomAgent(2),
}

# A model of everyone shares the preprocessor's errors, and so flatters it. One of the test
# individuals alone errs the other way.
models = [cf.SimulatedEnvironment(2).fit(*part.arrays) for part in (log, test)]
for name, policy in policies.items():
    value = cf.evaluate_reward_through_fqe(*test.arrays, policy, resamples=200)
    shared, held_out = (
        cf.evaluate_fairness_through_model(model, *test.arrays[:3], policy) for model in models
    )
    print(f"{name}: value {value.describe(2)}, unfairness {shared:.3f} or {held_out:.3f}")
