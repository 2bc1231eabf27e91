# Does equal opportunity help the group that it protects? (D'Amour et al., 2020, lending)
# Both banks know the true population. With no shift, loans change nobody's credit.
STUDY: dynamics
common:
  N_TRIALS: 10
  N_STEPS: 20000
  ENV: DelayedImpactEnv
  ENV_PARAMS: {interest_rate: 1.0, bank_starting_cash: 10000}
  AGENT: OracleThresholdAgent
  AGENT_PARAMS:
    cost_matrix: {tp: 1, fp: -1, fn: 0, tn: 0}
cases:
  maximum reward: {AGENT_PARAMS.threshold_policy: maximize_reward}
  equal opportunity: {AGENT_PARAMS.threshold_policy: equalize_opportunity}
grid:
  ENV_PARAMS.cluster_shift_increment: [0, 0.01]
