"""Estimators that the imitation study uses as controls, to show what our own techniques add.

`constant` decides everyone alike. Two are on FRWO's base model: `unconstrained` is that model's own
decision, and `reduction` is fairlearn's exponentiated gradient over it. `boosting` has the base
model of `RuleClassifier`, alone and with post-processing.
"""
