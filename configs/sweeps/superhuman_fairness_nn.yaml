name: Superhuman Fairness Neural Network
method: bayes
metric: {name: sum_abs_subdominance_val, goal: minimize}
run_cap: 40
parallel_sweeps: 2
parameters:
  SH_NN_ITERS: {distribution: int_uniform, min: 5, max: 60}
  SH_NN_LR_THETA: {distribution: log_uniform_values, min: 1e-6, max: 1e-3}
  SH_NN_LAMDA: {distribution: log_uniform_values, min: 1e-5, max: 0.1}
  SH_NN_HIDDEN_NODES: {values: [16, 32, 64]}
  SH_NN_BASE_FIT_EPOCHS: {distribution: int_uniform, min: 100, max: 1000}
  SH_NN_BASE_FIT_LR: {distribution: log_uniform_values, min: 1e-4, max: 1e-2}
  SH_NN_LR_BOOST_FACTOR: {distribution: log_uniform_values, min: 1, max: 30}
  SH_NN_LR_DECAY_GAMMA_FRAC: {distribution: uniform, min: 0.5, max: 1.1}
