"""The studies: each maps a config onto jobs for the pipeline, and their results onto a report.

`imitation`, `dynamics`, `performative` and `counterfactual` are the studies, and none imports
another. `registry` finds one by the name in a config, `sharing` gathers what each may send to W&B,
and `reports` builds a stored session's report. `user_tables` has the keys that describe a user's
table, and `overrides` turns Python objects into settings.

A study of a grid is made from three shared parts. `grid_study` reads its config and gathers its
jobs, `trials` arranges its finished runs into tables, and `trends` plots them against each setting
of the grid, on a `setting_axis`.
"""
