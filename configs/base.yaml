# The settings of the imitation study, in which techniques try to beat a decision-maker (the expert).
# An experiment's config holds only the settings that differ from this file.

RANDOM_SEED: 42  # fixes every random choice

# The experts: the decision-makers to imitate and beat. docs/study.md lists them all.
EXPERT_ALGOS: [OptClfMDPPol, PostProcDemo]

# Your own estimators, as `My Method: my_module:MyClassifier`. List them in ALGORITHMS too.
TECHNIQUES: {}
# Your own decision-makers, biases and measures. docs/extending.md has an example of each.
EXPERTS: {}   # such as `Panel: my_module:MyClassifier`; then list it in EXPERT_ALGOS
BIASES: {}    # such as `Ageism: my_module:my_function`; then list it among the biases below
MEASURES: {}  # such as `FdrGap: {kind: gap, rate: fp / (fp + tp)}`; then list it under Measures below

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
    # Controls, which show how much FRWO owes to its random forest: FRWO without the forest, as it
    # was published, then the forest alone, and then two rivals that are given the same forest.
    - FRWO Table
    - Forest
    - Forest Post Proc DP
    - Forest Post Proc EqOdds
  N_TEST_SPLITS: 1  # how many times the test rows are drawn anew
  N_TRIALS: 3       # trials for each test split; each redraws the training and validation rows
  JOB_TIMEOUT: null  # a job is stopped, and fails, after this many seconds; null means no limit

  # Where the hyperparameters come from: shipped (the values in tuned_hyperparameters.yaml), none
  # (the defaults), or nested (a search inside each run). null means shipped if there is one test
  # split, and nested if there are several.
  TUNING: null
  TUNING_BUDGET: 4  # how many candidates nested tuning tries, counting the defaults as one
  TUNING_RANGES: {}  # narrower ranges for nested tuning, such as {SH_LR_THETA: [0.0001, 0.01]}

  # Data
  FEATURES: published                    # published (numbers are cut into 0/1 columns) or raw
  DEVELOPMENT_DATASETS: []               # the report shows these apart from the held-out datasets
  N_DATASET_SAMPLES: null                # use a sample of this many rows; null means all
  DATA_SPLIT_FRACTIONS: [0.6, 0.2, 0.2]  # training, validation, test
  DATA_SPLIT_STRATIFY: zy                # stratify by group and label (zy), label (y), or not (false)

  # Measures. Subdominance, the study's score, sums up how far a technique falls short of the expert.
  SUBDOMINANCE_PERF_METRICS_LIST: [Acc]  # subdominance is measured on this list and the next
  SUBDOMINANCE_FAIR_METRICS_LIST: [AccPar, DemPar, EqOpp, TNRPar]
  N_SUBDOMINANCE_GROUPS: 50              # how many demonstrations (random halves of a split)
  PERF_MEAS_OBJECTIVE_NAMES:             # recorded for every run
    [Acc, AccPar, DemPar, EqOpp, TNRPar, FPRPar, FNRPar, EqOdds, PredPar, NegPredPar]

  # Experts. EXPERT_FIT says how the expert that decides the test rows is fitted: per_split
  # (cross-fitted inside each split, as published), train (the models that were cross-fitted on the
  # training rows), or full (one model of all the training rows).
  EXPERT_FIT: per_split
  N_EXPERT_DEMOS: 2                        # the number of folds in that cross-fitting
  SH_DEMO_CONSTRAINTS: demographic_parity  # what PostProcDemo enforces: this or equalized_odds

  # Biases. Each entry is run separately, in addition to the case with no bias.
  DATASET_BIAS_TYPE_LIST: []  # alter the labels, such as [dataset_balanced_redlining, 0.2]
  DEMO_BIAS_TYPE_LIST: []     # alter the expert's decisions, such as [demo_noise_bias, 0.2]

  # The runs of FRWO. One run always has equal reward weights.
  RUN_OPT_DEBIAS: true  # add a run that searches for the weights
  # Each entry, such as {DemPar: 0.1}, is added to a run's final weights, to make one more run.
  MANUAL_WEIGHT_ADJUST_LIST: []
  # Each entry, such as {DemPar: 2}, adds a search in which those measures count that many times.
  SUBDOM_WEIGHT_ADJUST_LIST: []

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
