name: Fair LogLoss DP
method: bayes
metric: {name: sum_abs_subdominance_val, goal: minimize}
run_cap: 40
parallel_sweeps: 2
parameters:
  FAIR_LOGLOSS_DP_C: {distribution: log_uniform_values, min: 1e-4, max: 1}
