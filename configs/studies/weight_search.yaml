# When does FRWO's search beat equal weights? Under per_split, the expert of the test rows has
# learned from far fewer rows than the one that the search was fitted to. Under full it has not.
SELECTED_DATASETS: [COMPAS]
EXPERT_ALGOS: [OptClfMDPPol]

common:
  N_TEST_SPLITS: 30
  N_TRIALS: 1
  TUNING: none
  FRWO_SEARCH: bagged
  ALGORITHMS: [Fairness Reward Weight Optimization, FRWO Published Search]

grid:
  EXPERT_FIT: [per_split, full]
