# FRWO, its eight baselines and four controls, against two unbiased experts. This is the published
# protocol, so it rests on one test set of each dataset. benchmark.yaml is the strict comparison.
SELECTED_DATASETS: [COMPAS, Adult]
