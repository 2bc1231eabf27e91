# Which weights does FRWO learn from different experts?
SELECTED_DATASETS: [COMPAS, Adult]
EXPERT_ALGOS:
  - OptClfMDPPol
  - OptClfMDPPol: {Acc: 2, DemPar: 1}
  - OptAcc
  - HardtDemPar
  - HardtEqOpp
  - HardtTNRPar
  - Dummy

common:
  ALGORITHMS: [Fairness Reward Weight Optimization]

experiments:
  COMPAS:  # adds a reduction, and the real tool's decisions
    EXPERT_ALGOS:
      - OptClfMDPPol
      - OptClfMDPPol: {Acc: 2, DemPar: 1}
      - OptAcc
      - HardtDemPar
      - HardtEqOpp
      - HardtTNRPar
      - Dummy
      - DemParRed
      - COMPAS
