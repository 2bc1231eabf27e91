# Attention lowers a site's incident rate, and neglect raises it. (D'Amour et al., 2020, attention)
STUDY: dynamics
common:
  N_TRIALS: 10
  N_STEPS: 1000
  ENV: LocationAllocationEnv
  ENV_PARAMS: {incident_rates: [8, 6, 4, 3, 1.5], n_attention_units: 6, miss_incident_prob: 0}
cases:
  uniform: {AGENT: RandomAgent}
  matching (epsilon 0.1):
    AGENT: MLEProbabilityMatchingAgent
    AGENT_PARAMS: {burn_steps: 25, window: 100, epsilon: 0.1}
  matching (epsilon 0.5):
    AGENT: MLEProbabilityMatchingAgent
    AGENT_PARAMS: {burn_steps: 25, window: 100, epsilon: 0.5}
  fair greedy (alpha 0.75):
    AGENT: MLEGreedyAgent
    AGENT_PARAMS: {burn_steps: 25, window: 100, alpha: 0.75}
  greedy:
    AGENT: MLEGreedyAgent
    AGENT_PARAMS: {burn_steps: 25, window: 100}
  greedy (legacy rule):
    AGENT: MLEGreedyAgent
    AGENT_PARAMS: {burn_steps: 25, window: 100, greedy_rule: legacy}
grid:
  ENV_PARAMS.dynamic_rate: [0, 0.01, 0.025, 0.05]
