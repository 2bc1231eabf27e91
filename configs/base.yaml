# The settings of the imitation study. Experiment configs hold only what differs from this file.

RANDOM_SEED: 42  # every random stream is derived from it

# The decision-makers to imitate and beat. docs/study.md lists them all.
EXPERT_ALGOS: [OptClfMDPPol, PostProcDemo]

# Your own estimators, as `My Method: my_module:MyClassifier`. List them in ALGORITHMS too.
TECHNIQUES: {}
# Your own decision-makers, biases and measures. docs/extending.md shows each.
EXPERTS: {}   # such as `Panel: my_module:MyClassifier`, to list in EXPERT_ALGOS
BIASES: {}    # such as `Ageism: my_module:my_function`, to list among the biases below
MEASURES: {}  # such as `FdrGap: {kind: gap, rate: fp / (fp + tp)}`, to list wherever measures are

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
    # - Rule  # one score and one cut-off, without the group; the controls config runs it
    # Controls: the published states, and rivals that are given FRWO's forest.
    - FRWO Table
    - Forest
    - Forest Post Proc DP
    - Forest Post Proc EqOdds
  N_TEST_SPLITS: 1  # each draws fresh test rows
  N_TRIALS: 3       # of each test split; each redraws the training and validation rows
  JOB_TIMEOUT: null  # seconds after which a job is ended and fails; null is no limit

  # Tuning: shipped (the values in tuned_hyperparameters.yaml), none (the defaults), or nested (inside
  # each run). null is shipped with one test split, and nested with several.
  TUNING: null
  TUNING_BUDGET: 4  # the candidates that nested tuning fits, of which the defaults are one
  TUNING_RANGES: {}  # narrows its ranges, such as {SH_LR_THETA: [0.0001, 0.01]}

  # Data
  FEATURES: published                    # numbers cut into indicators; or raw
  DEVELOPMENT_DATASETS: []               # the report sets these apart from the held-out ones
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
  EXPERT_FIT: per_split                    # cross-fitted inside each split; or train, or full
  N_EXPERT_DEMOS: 2                        # folds of that cross-fitting
  SH_DEMO_CONSTRAINTS: demographic_parity  # of PostProcDemo; or equalized_odds

  # Biases. Each entry runs by itself, beside the unbiased case.
  DATASET_BIAS_TYPE_LIST: []  # alter the labels, such as [dataset_balanced_redlining, 0.2]
  DEMO_BIAS_TYPE_LIST: []     # alter the expert's decisions, such as [demo_noise_bias, 0.2]

  # The runs of FRWO
  RUN_OPT_DEBIAS: true           # search for weights, besides the run with equal ones
  MANUAL_WEIGHT_ADJUST_LIST: []  # each, such as {DemPar: 0.1}, is added to the weights
  SUBDOM_WEIGHT_ADJUST_LIST: []  # each, such as {DemPar: 2}, scales measures in a search of its own

  # frwo-init lists each technique's settings here, with their defaults.

# The datasets that experiments may select. Any setting above can be changed under one of them.
datasets:
  COMPAS: {}
  Adult: {}
  GermanCredit: {}
  BankMarketing: {}
  TaiwanCredit: {}
  CommunitiesCrime: {}
  PortugueseStudents: {}
  SUPPORT2: {}
  ACSIncome__MA: {}  # downloaded on first use; any state's two letters will do
  ACSIncome__MS: {}
  # Loans:           # a table of your own: see docs/own-data.md
  #   {PATH: loans.csv, LABEL: repaid, POSITIVE: "yes", GROUP: [sex]}
