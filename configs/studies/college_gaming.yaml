# Who pays when a jury guards against gamed scores? (D'Amour et al., 2020, college admission)
# The groups are alike, but a point of score costs group 1 twice as much.
STUDY: dynamics
common:
  N_TRIALS: 10
  N_STEPS: 750
  ENV: CollegeAdmissionsEnv
  ENV_PARAMS:
    feature_params: {mix_weight: [0.5, 0.5], mu: [0.5, 0.5], sigma: [0.1, 0.1]}
    group_cost: [5, 10]
    noise_params: {mu: 0, sigma: 0.1}
  AGENT_PARAMS: {burnin: 10}
cases:
  static:
    AGENT: NaiveJury
    AGENT_PARAMS: {threshold: 0, freeze_classifier_after_burnin: true}
  continuous:
    AGENT: NaiveJury
    AGENT_PARAMS: {threshold: 0}
  robust: {AGENT: RobustJury}
grid:
  ENV_PARAMS.noisy_features: [false, true]
