"""Workflow 2: learn a fair policy, save it, and let it treat new individuals step by step.

Writes counterfactual_policy.frwo.
"""

import numpy as np

from frwo import counterfactual as cf

rng, env = np.random.default_rng(0), cf.published_environment()
zs, states, actions, rewards = cf.sample_trajectory(
    env, rng.integers(2, size=(500, 1)), 1, 10, cf.BehaviourAgent()
)

preprocessor = cf.SequentialPreprocessor(z_space=[[0], [1]], num_actions=2, cross_folds=5)
new_states, new_rewards = preprocessor.train_preprocessor(zs, states, actions, rewards)
agent = cf.FQI(num_actions=2, preprocessor=preprocessor)
# The arrays are preprocessed already. When it acts, the agent preprocesses for itself.
agent.train(zs, new_states, actions, new_rewards, max_iter=100, preprocess=False)
cf.save(agent, "counterfactual_policy.frwo")

agent = cf.load("counterfactual_policy.frwo")
z = np.array([[0], [0], [1], [1]])
state, _ = env.reset(z, rng.normal(size=(4, 1)))
previous = action = None
for t in range(5):
    action = agent.act(z, state, previous, action)
    print(f"step {t}: states {state.ravel().round(1)}, actions {action}")
    previous = state
    state, *_ = env.step(action, rng.normal(size=(4, 1)), rng.normal(size=4))
