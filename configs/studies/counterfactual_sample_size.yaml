# How unfairness falls as the log grows, in the experiment that PyCFRL's authors published.
STUDY: counterfactual
common:
  WORKFLOW: assess
  ENVIRONMENT: published
  METHODS: [sequential, full, unaware, random]
  N_TRIALS: 5
  CROSS_FOLDS: 1
grid:
  N_INDIVIDUALS: [100, 200, 500, 1000, 2000]
