"""Repeatable hyperparameter sweeps over the pipeline, and the tuned values that they find.

`sweep` joins a search space, which `frwo.techniques.search` reads, to the settings of one technique
on one dataset. `engines` suggests each next point. `sweep_session` stores the trials, and `tuner`
runs many sweeps on one pool. `proposal` writes the winners to a file, and `report` draws them.
`frwo.tune` drives it all.
"""
