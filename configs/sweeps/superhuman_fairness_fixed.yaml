name: Superhuman Fairness Fixed
method: bayes
metric: {name: sum_abs_subdominance_val, goal: minimize}
run_cap: 40
parallel_sweeps: 2
parameters:
  SH_FIXED_ITERS: {distribution: int_uniform, min: 5, max: 60}
  SH_FIXED_LR_THETA: {distribution: log_uniform_values, min: 1e-5, max: 1}
  SH_FIXED_LAMDA: {distribution: log_uniform_values, min: 1e-5, max: 1}
