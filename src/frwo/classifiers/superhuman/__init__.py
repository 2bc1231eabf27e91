"""Superhuman Fairness (Memarrast, Vu and Ziebart, ICML 2023), linear and neural.

`linear` and `neural` are the two estimators, each with its published update and a corrected one.
`base` is the fit that they share, `encoding` makes each restart's features, and `training` gives
their loops the draws, the losses and the stopping rule. `network` is the network's arithmetic, and
`device` chooses where it runs.
"""
