# How do the techniques fare as the expert's decisions get noisier, and do FRWO's states matter?
# The report draws the strength of the noise, and then FRWO_STATES, on the x axis.
SELECTED_DATASETS: [COMPAS]
EXPERT_ALGOS: [PostProcDemo]

common:
  ALGORITHMS: [Fairness Reward Weight Optimization, Post Proc DP, Fair LogLoss DP]
  DEMO_BIAS_TYPE_LIST:
    - [demo_noise_bias, 0.1]
    - [demo_noise_bias, 0.2]
    - [demo_noise_bias, 0.4]

grid:
  FRWO_STATES: [table, score]
