# Steering FRWO: adding to a learned weight, or making one measure count more in the search.
SELECTED_DATASETS: [COMPAS, Adult]
EXPERT_ALGOS: [OptClfMDPPol]

common:
  ALGORITHMS: [Fairness Reward Weight Optimization]
  MANUAL_WEIGHT_ADJUST_LIST:
    - {DemPar: -0.1}
    - {DemPar: 0.1}
    - {DemPar: 0.3}
    - {Acc: 0.3}
    - {Acc: 1}
  SUBDOM_WEIGHT_ADJUST_LIST:
    - {DemPar: 4}
    - {Acc: 4}
