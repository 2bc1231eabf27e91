"""Workflow 1: read a log, remove the sensitive attribute's influence, and write the result.

Writes counterfactual_log.csv, which stands in for your own table, and two exports beside it.
"""

import numpy as np

from frwo import counterfactual as cf

zs = np.random.default_rng(0).integers(2, size=(500, 1))
sampled = cf.sample_trajectory(cf.SyntheticEnvironment(), zs, 1, 10, cf.RandomAgent(2))
cf.export_trajectory_to_csv("counterfactual_log.csv", *sampled)

zs, states, actions, rewards, ids = cf.read_trajectory_from_csv(
    "counterfactual_log.csv", ["z1"], ["state1"], "action", "reward", "ID", T=10
)
preprocessor = cf.SequentialPreprocessor(z_space=[[0], [1]], num_actions=2, cross_folds=5)
new_states, new_rewards = preprocessor.train_preprocessor(zs, states, actions, rewards)

new = zs, new_states, actions, new_rewards
labels = ["state1 if 0", "state1 if 1"]
cf.export_trajectory_to_csv("counterfactual_fair.csv", *new, ids, state_labels=labels)
cf.export_trajectory_to_npz("counterfactual_fair.npz", *new)

for name, values in (("before", states), ("after", new_states)):
    gap = values[zs[:, 0] == 1].mean() - values[zs[:, 0] == 0].mean()
    print(f"gap between the levels' mean states, {name}: {gap:.2f}")
