# Workflow 2: learn a fair policy, and ask it step by step about individuals that it has not seen.
# To write its advice and the policy itself:
#   frwo-export counterfactual_learn FOLDER
# For a table of your own, see counterfactual_real_data.yaml.
STUDY: counterfactual
common:
  WORKFLOW: learn
  CROSS_FOLDS: 5
  MAX_ITER: 100
