# FRWO, its eight baselines and four controls, against two unbiased experts.
SELECTED_DATASETS: [COMPAS, Adult]
