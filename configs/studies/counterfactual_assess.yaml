# Workflow 3: judge a preprocessor of your own where the truth is known, beside every baseline.
STUDY: counterfactual
common:
  WORKFLOW: assess
  # module:Class. Your module may lie in the project folder.
  CUSTOM_PREPROCESSOR: frwo.studies.counterfactual.centring:CentringPreprocessor
  N_TRIALS: 5
  N_INDIVIDUALS: 500
  CROSS_FOLDS: 1
cases:
  published: {ENVIRONMENT: published}
  nonlinear: {ENVIRONMENT: nonlinear, N_TRIALS: 3}
