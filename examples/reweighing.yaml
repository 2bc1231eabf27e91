# From the repository's root: frwo --config examples/reweighing.yaml
SELECTED_DATASETS: [COMPAS]
TECHNIQUES:
  Reweighing: examples.reweighing:Reweighing
common:
  ALGORITHMS: [Fairness Reward Weight Optimization, Reweighing]
  REWEIGHING_C: 0.1
