# Does a technique still do well when its teacher's decisions are biased? The labels stay true.
SELECTED_DATASETS: [COMPAS, Adult]
EXPERT_ALGOS: [OptClfMDPPol]

common:
  DEMO_BIAS_TYPE_LIST:
    - [demo_unbalanced_redlining, 0.2]
    - [demo_balanced_redlining, 0.2]
    - [demo_perfectly_balanced_redlining, 0.2]
    - [demo_noise_bias, 0.2]
    - [demo_corruption_bias, MLP, 0.2, gaussian, 0.1]
