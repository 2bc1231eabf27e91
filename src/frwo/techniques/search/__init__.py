"""The spaces in which a technique's settings are searched, by a sweep or by nested tuning.

`sweep_files` and `sweep_parameters` read a space from a file in W&B's format. `space` counts and
lists its points, `quantiles` handles distributions that are not uniform, and `latin_hypercube`
spreads a few points over it.
"""
