# What `frwo-init --preset paper` changes in its copy of the configs: the published set-up.
# Tuning the networks at these sizes takes days on a CPU.

leave_out: [tuned_hyperparameters.yaml]

set:
  base.yaml:
    common:
      FRWO_STATES: table
      WEIGHT_ADJUST_LIST: [[opt_debias, optuna, TPE, 200]]
      SH_NN_HIDDEN_NODES: 512
      SH_NN_BASE_FIT_EPOCHS: 15000
      SH_NN_BASE_FIT_LR: null
      SH_NN_FIXED_HIDDEN_NODES: 512
      SH_NN_FIXED_BASE_FIT_EPOCHS: 15000
      SH_NN_FIXED_BASE_FIT_LR: null
  experiments/main.yaml: &published_datasets
    SELECTED_DATASETS: [COMPAS, Adult, ACSIncome__MA, ACSIncome__MS]
  experiments/dataset_bias.yaml: *published_datasets
  experiments/demo_bias.yaml: *published_datasets
  experiments/expert_irl.yaml: *published_datasets
  experiments/manual_adjust.yaml: *published_datasets
  sweeps/superhuman_fairness_nn.yaml:
    parameters:
      SH_NN_HIDDEN_NODES: {values: [64, 128, 256, 512, 1024]}
      SH_NN_BASE_FIT_EPOCHS: {distribution: int_uniform, min: 1000, max: 40000}
  sweeps/superhuman_fairness_nn_fixed.yaml:
    parameters:
      SH_NN_FIXED_HIDDEN_NODES: {values: [64, 128, 256, 512, 1024]}
      SH_NN_FIXED_BASE_FIT_EPOCHS: {distribution: int_uniform, min: 100, max: 20000}

remove:
  sweeps/superhuman_fairness_nn.yaml:
    parameters: [SH_NN_BASE_FIT_LR]
  sweeps/superhuman_fairness_nn_fixed.yaml:
    parameters: [SH_NN_FIXED_BASE_FIT_LR]
