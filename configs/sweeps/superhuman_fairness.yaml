name: Superhuman Fairness
method: bayes
metric: {name: sum_abs_subdominance_val, goal: minimize}
run_cap: 40
parallel_sweeps: 2
parameters:
  SH_ITERS: {distribution: int_uniform, min: 5, max: 60}
  SH_LR_THETA: {distribution: log_uniform_values, min: 1e-7, max: 0.1}
  SH_LAMDA: {distribution: log_uniform_values, min: 1e-7, max: 0.1}
