# Where does each optimizer end, on five problems whose stable and optimal points are known?
STUDY: performative

common:
  N_TRIALS: 2
  ROUNDS: 200
  EXPORT_ROWS: 100

cases:
  # With the default a0 = 5, both points lie on the boundary.
  linear: {SCENARIO: linear, SCENARIO_PARAMS: {a0: 0.5}}
  nonlinear: {SCENARIO: nonlinear}
  mixture: {SCENARIO: mixture, ROUNDS: 500}
  cosine: {SCENARIO: cosine, SCENARIO_PARAMS: {theta0: 2}}
  one price: {SCENARIO: pricing, SCENARIO_PARAMS: {d: 1}}
  ten prices:
    SCENARIO: pricing
    SCENARIO_PARAMS: {d: 10}
    # PerfGDReinforce must see every direction before it can learn the response.
    OPTIMIZER_PARAMS: {H: 20, whole_history: true, jitter: 0.1}

grid:
  OPTIMIZER: [RGD, RRM, RegRRM, PerfGDReinforce, PerfGDReparam, DPerfGD, DFO]
