# The strict comparison: eight datasets, ten fresh test sets of each, and tuning inside every split.
# docs/benchmark.md gives the reasons. For a quicker run, add --set TUNING=none.
RUN_BY_DEFAULT: false  # it is long, so `frwo` without --config leaves it out

SELECTED_DATASETS:
  [COMPAS, Adult, GermanCredit, BankMarketing,
   TaiwanCredit, CommunitiesCrime, PortugueseStudents, SUPPORT2]
# The bagged search was designed on these four. The other four are held out.
DEVELOPMENT_DATASETS: [COMPAS, Adult, GermanCredit, BankMarketing]

# One expert that is made fair, and one that aims at accuracy alone.
EXPERT_ALGOS: [PostProcDemo, OptAcc]

common:
  N_TEST_SPLITS: 10
  N_TRIALS: 1
  TUNING: nested
  FEATURES: raw
  EXPERT_FIT: full
  N_EXPERT_DEMOS: 5
  FRWO_SEARCH: bagged  # the search that was frozen for this comparison; the published one runs too
  ALGORITHMS:
    - Fairness Reward Weight Optimization
    - FRWO Published Search
    - Rule
    - Superhuman Fairness
    - Superhuman Fairness Fixed
    - Superhuman Fairness Neural Network
    - Superhuman Fairness Neural Network Fixed
    - Post Proc DP
    - Post Proc EqOdds
    - Fair LogLoss DP
    - Fair LogLoss EqOdds
    # Controls: FRWO's base model, the rule's, each with group thresholds, and one decision for all.
    - Forest
    - Forest Post Proc DP
    - Forest Post Proc EqOdds
    - Boosting
    - Boosting Post Proc DP
    - Boosting Post Proc EqOdds
    - Constant

  # These give Superhuman Fairness its best chance on raw features: see docs/baselines.md. They were
  # chosen on the validation rows of the development datasets.
  SH_NN_BASE_FIT_EPOCHS: 100
  SH_NN_FIXED_BASE_FIT_EPOCHS: 100
  TUNING_RANGES:
    SH_LR_THETA: [0.00005, 0.003]
    SH_FIXED_LR_THETA: [0.02, 0.5]
    SH_NN_LR_THETA: [0.000003, 0.00003]
    SH_NN_FIXED_LR_THETA: [0.00002, 0.0005]
    SH_NN_BASE_FIT_EPOCHS: [50, 300]
    SH_NN_FIXED_BASE_FIT_EPOCHS: [50, 300]
    SH_NN_BASE_FIT_LR: [0.0003, 0.002]
    SH_NN_FIXED_BASE_FIT_LR: [0.0003, 0.002]

# Two datasets record what a real decision-maker decided: the COMPAS tool, and SUPPORT2's doctors.
experiments:
  COMPAS: {EXPERT_ALGOS: [PostProcDemo, OptAcc, Logged]}
  SUPPORT2: {EXPERT_ALGOS: [PostProcDemo, OptAcc, Logged]}
