"""Fairness Reward Weight Optimization (FRWO).

`classifier` is the estimator. It groups the training rows into `states`, and then `search` looks
for the reward weights whose optimal policy does best against the demonstrations, with one of the
`optimizers`. `bagging` chooses among the weights that it tried. The policy for given weights comes
from `frwo.classifiers.policy`.
"""
