"""The imitation study, in which techniques try to beat an expert on accuracy and fairness.

`study` is what the pipeline calls, and the work passes through three stages.

1. Settings. `layers` reads the base, the config and --set. `declarations` adds a user's techniques,
   `experts`, `biases` and measures to ours, and `datasets` loads the rows. `resolve` merges the
   layers for each point of the grid, checks them by `schema`, `protocol` and `checks`, and adds
   `tuned` values or `nested_searches`.
2. Jobs. `plan` makes a job of each of the `technique_runs`, with `recipes` for its expert, its bias
   and its tuning.
3. Results. `run` draws a `trial`, gets the expert's `demonstrations`, fits the technique through
   `models`, tunes it if that is `nested`, and scores it in `evaluation`. `refit` fits a stored
   run's model again.

`summary` and `report` arrange the stored runs into `conditions`, and get their intervals and
verdicts from `inference`. `sharing` says what of a run on a user's table may be sent to W&B.
"""
