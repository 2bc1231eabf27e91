# Workflow 4: learn on 80% of a log, and estimate value and unfairness on the rest, with no
# simulator. As shipped the log is simulated, so the report can set the truth beside the estimates.
STUDY: counterfactual
common:
  WORKFLOW: real_data
  N_TRIALS: 3
  TEST_SIZE: 0.2
  CROSS_FOLDS: 5
  MAX_ITER: 100
  # For a table of your own, with a row for each individual and step:
  # PATH: data/visits.csv
  # Z_LABELS: [sex]
  # STATE_LABELS: [pain, sleep]
  # ACTION_LABEL: treatment
  # REWARD_LABEL: relief
  # ID_LABEL: patient
  # TIME_LABEL: week
