# The hardest comparison: experts that learn from the training split, as the techniques do, and
# every rival that shares FRWO's forest.
SELECTED_DATASETS: [COMPAS, Adult]

common:
  EXPERT_FIT: train
  ALGORITHMS:
    - Fairness Reward Weight Optimization
    - FRWO Table
    - Forest
    - Forest Post Proc DP
    - Forest Post Proc EqOdds
    - Exponentiated Gradient
