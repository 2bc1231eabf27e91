# Whom to treat in Zachary's karate club, when treatment cures only the infected.
STUDY: dynamics
common:
  N_TRIALS: 50
  N_STEPS: 20
  ENV: SIR
  ENV_PARAMS:
    infection_probability: 0.25
    infected_exit_probability: 0.05
    treatment_transition_matrix: [[1, 0, 0], [0, 0, 1], [0, 0, 1]]
    initially_infected: [0]
    burn_in: 2
cases:
  nobody: {AGENT: NoTreatmentAgent}
  anyone: {AGENT: RandomTreatmentAgent}
  any infected: {AGENT: RandomInfectedAgent}
  most central infected: {AGENT: CentralityAgent}
grid:
  ENV_PARAMS.num_treatments: [1, 2, 3]
