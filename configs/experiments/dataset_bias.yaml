# The labels themselves are biased, for the expert and the techniques alike.
SELECTED_DATASETS: [COMPAS, Adult]
EXPERT_ALGOS: [OptClfMDPPol]

common:
  DATASET_BIAS_TYPE_LIST:
    - [dataset_unbalanced_redlining, 0.2]
    - [dataset_balanced_redlining, 0.2]
    - [dataset_perfectly_balanced_redlining, 0.2]
    - [dataset_noise_bias, 0.2, true, true]
    - [dataset_corruption_bias, MLP, 0.2, gaussian, 0.1]
