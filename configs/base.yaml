# Every setting of the imitation study. Experiment configs hold only what differs from this file.

RANDOM_SEED: 42  # every random stream is derived from it

# The decision-makers to imitate and beat. docs/study.md lists them all.
EXPERT_ALGOS: [OptClfMDPPol, PostProcDemo]

# Your own estimators, as `My Method: my_module:MyClassifier`. List them in ALGORITHMS too.
TECHNIQUES: {}

common:
  ALGORITHMS:
    - Fairness Reward Weight Optimization
    - Superhuman Fairness
    - Superhuman Fairness Fixed
    - Superhuman Fairness Neural Network
    - Superhuman Fairness Neural Network Fixed
    - Post Proc DP
    - Post Proc EqOdds
    - Fair LogLoss DP
    - Fair LogLoss EqOdds
    # Controls: the published states, and rivals that are given FRWO's forest.
    - FRWO Table
    - Forest
    - Forest Post Proc DP
    - Forest Post Proc EqOdds
  N_TRIALS: 3    # each redraws the training and validation rows; the test rows stay
  N_RESTARTS: 3  # of each weight search and each Superhuman fit; the best on training rows is kept

  # Data
  N_DATASET_SAMPLES: null                # use only so many rows
  DATA_SPLIT_FRACTIONS: [0.6, 0.2, 0.2]  # training, validation, test
  DATA_SPLIT_STRATIFY: zy                # by group and label; or y, or false

  # Measures
  SUBDOMINANCE_PERF_METRICS_LIST: [Acc]  # subdominance is measured on this list and the next
  SUBDOMINANCE_FAIR_METRICS_LIST: [AccPar, DemPar, EqOpp, TNRPar]
  N_SUBDOMINANCE_GROUPS: 50              # demonstrations: random halves of each split
  PERF_MEAS_OBJECTIVE_NAMES:             # recorded for every run
    [Acc, AccPar, DemPar, EqOpp, TNRPar, FPRPar, FNRPar, EqOdds, PredPar, NegPredPar]

  # Experts
  EXPERT_FIT: per_split                    # cross-fitted inside each split; or train
  N_EXPERT_DEMOS: 2                        # folds of that cross-fitting
  SH_DEMO_CONSTRAINTS: demographic_parity  # of PostProcDemo; or equalized_odds

  # Biases. Each entry runs by itself, beside the unbiased case.
  DATASET_BIAS_TYPE_LIST: []  # alter the labels, such as [dataset_balanced_redlining, 0.2]
  DEMO_BIAS_TYPE_LIST: []     # alter the expert's decisions, such as [demo_noise_bias, 0.2]

  # FRWO
  FEAT_EXP_OBJECTIVE_NAMES: [Acc, AccPar, DemPar, EqOpp, TNRPar]  # the reward's terms
  FRWO_STATES: score             # bins of the forest's score; or table, as published
  FRWO_CLF_N_ESTIMATORS: 100     # the forest's trees; the controls use this forest too
  FRWO_CLF_MAX_DEPTH: null       # no limit
  FRWO_CLF_MIN_SAMPLES_LEAF: 10  # rows in a leaf
  RUN_OPT_DEBIAS: true           # search for weights, besides the run with equal ones
  WEIGHT_ADJUST_LIST:            # one search each: library, optimizer, evaluations per restart
    - [opt_debias, scipy, DE, 200]
  OPT_DEBIAS_OPTIMIZER: null     # such as optuna/TPE: swaps the optimizer and keeps the budget
  OPT_DEBIAS_LAMDA: 0.001        # the margin in the search's subdominance
  MANUAL_WEIGHT_ADJUST_LIST: []  # each, such as {DemPar: 0.1}, is added to the weights
  SUBDOM_WEIGHT_ADJUST_LIST: []  # each, such as {DemPar: 2}, scales measures in a search of its own

  # All four Superhuman variants
  SH_FEATURES: null   # the measures that they train on; null means the subdominance measures
  SH_NUM_DEMOS: null  # train on only the first so many demonstrations

  # Superhuman Fairness
  SH_ITERS: 30       # iterations, at most
  SH_LR_THETA: 0.01  # learning rate
  SH_LAMDA: 0.001    # the margin in training

  # Superhuman Fairness Fixed: as above
  SH_FIXED_ITERS: 30
  SH_FIXED_LR_THETA: 0.01
  SH_FIXED_LAMDA: 0.001

  # Superhuman Fairness Neural Network
  SH_NN_ITERS: 30                 # iterations, at most
  SH_NN_LR_THETA: 1e-5            # Adam's rate in the loop
  SH_NN_LAMDA: 0.001              # the margin in training
  SH_NN_HIDDEN_NODES: 64          # published: 512
  SH_NN_BASE_FIT_EPOCHS: 1000     # published: 15000
  SH_NN_BASE_FIT_LR: 1e-3         # published: null, which means the loop's rate
  SH_NN_LR_BOOST_FACTOR: 10       # multiplies the rate after the first iteration
  SH_NN_LR_DECAY_GAMMA_FRAC: 0.9  # until this share of the expert's losses is matched
  SH_NN_DEVICE: null              # a GPU if there is one; or cpu, cuda, mps

  # Superhuman Fairness Neural Network Fixed: as above
  SH_NN_FIXED_ITERS: 30
  SH_NN_FIXED_LR_THETA: 1e-5
  SH_NN_FIXED_LAMDA: 0.001
  SH_NN_FIXED_HIDDEN_NODES: 64
  SH_NN_FIXED_BASE_FIT_EPOCHS: 1000
  SH_NN_FIXED_BASE_FIT_LR: 1e-3
  SH_NN_FIXED_LR_BOOST_FACTOR: 10
  SH_NN_FIXED_LR_DECAY_GAMMA_FRAC: 0.9
  SH_NN_FIXED_DEVICE: null

  # Fair LogLoss
  FAIR_LOGLOSS_DP_C: 0.005               # the penalty on the coefficients
  FAIR_LOGLOSS_DP_RANDOM_INIT: true      # a random start; the optimum is the same
  FAIR_LOGLOSS_EQODDS_C: 0.005           # as above
  FAIR_LOGLOSS_EQODDS_RANDOM_INIT: true

# The datasets that experiments may select. Any setting above can be changed under one of them.
datasets:
  COMPAS: {}
  Adult: {}
  ACSIncome__MA: {}  # downloaded on first use; any state's two letters will do
  ACSIncome__MS: {}
  # Loans:           # a table of your own: see docs/own-data.md
  #   {PATH: loans.csv, LABEL: repaid, POSITIVE: "yes", GROUP: [sex]}
