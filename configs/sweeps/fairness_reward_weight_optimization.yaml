name: Fairness Reward Weight Optimization
method: bayes
metric: {name: sum_abs_subdominance_val, goal: minimize}
run_cap: 40
parallel_sweeps: 2
parameters:
  OPT_DEBIAS_OPTIMIZER: {values: [scipy/DE, optuna/TPE, optuna/CMA-ES, pybobyqa/Multi-Start BOBYQA]}
  OPT_DEBIAS_LAMDA: {distribution: log_uniform_values, min: 1e-5, max: 0.1}
  FRWO_CLF_N_ESTIMATORS: {values: [50, 100, 200, 400]}
  FRWO_CLF_MAX_DEPTH: {values: [null, 5, 10, 20]}
  FRWO_CLF_MIN_SAMPLES_LEAF: {values: [1, 2, 5, 10, 20, 50]}
