# Workflow 1: replace each logged state by the states that the individual would have had at every
# level. To write the new table:
#   frwo-export counterfactual_preprocess FOLDER
# For a table of your own, see counterfactual_real_data.yaml.
STUDY: counterfactual
common:
  WORKFLOW: preprocess
  ENVIRONMENT: default
  LOGGING_POLICY: random
cases:
  five_folds: {CROSS_FOLDS: 5}
  fitted_on_half: {CROSS_FOLDS: 1, PREPROCESSOR_SHARE: 0.5}
