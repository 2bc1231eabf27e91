# Written by frwo-tune. Each objective is the winning trial's mean validation subdominance.
format_version: 1
COMPAS:
  Fairness Reward Weight Optimization:
    values:
      OPT_DEBIAS_LAMDA: 0.00502354
      FRWO_CLF_N_ESTIMATORS: 400
      FRWO_CLF_MAX_DEPTH: 10
      FRWO_CLF_MIN_SAMPLES_LEAF: 50
      WEIGHT_ADJUST_LIST: [[opt_debias, scipy, DE, 200]]
    objective: 0.882931
    sweep: fairness_reward_weight_optimization-COMPAS-fb215996
    tuned_against: 5071243301e4302f
  Superhuman Fairness:
    values:
      SH_ITERS: 18
      SH_LR_THETA: 0.0022911
      SH_LAMDA: 0.000654054
    objective: 2.526815
    sweep: superhuman_fairness-COMPAS-b389a390
    tuned_against: 801ce8b1039045be
  Superhuman Fairness Fixed:
    values:
      SH_FIXED_ITERS: 29
      SH_FIXED_LR_THETA: 0.0402284
      SH_FIXED_LAMDA: 0.0569728
    objective: 1.113213
    sweep: superhuman_fairness_fixed-COMPAS-621f83f0
    tuned_against: 801ce8b1039045be
  Superhuman Fairness Neural Network:
    values:
      SH_NN_ITERS: 7
      SH_NN_LR_THETA: 5.41884e-06
      SH_NN_LAMDA: 0.0151823
      SH_NN_HIDDEN_NODES: 64
      SH_NN_BASE_FIT_EPOCHS: 895
      SH_NN_BASE_FIT_LR: 0.00708908
      SH_NN_LR_BOOST_FACTOR: 1.38466
      SH_NN_LR_DECAY_GAMMA_FRAC: 0.829613
    objective: 1.393008
    sweep: superhuman_fairness_nn-COMPAS-a84d4668
    tuned_against: 801ce8b1039045be
  Superhuman Fairness Neural Network Fixed:
    values:
      SH_NN_FIXED_ITERS: 73
      SH_NN_FIXED_LR_THETA: 0.000559973
      SH_NN_FIXED_LAMDA: 0.0020932
      SH_NN_FIXED_HIDDEN_NODES: 16
      SH_NN_FIXED_BASE_FIT_EPOCHS: 145
      SH_NN_FIXED_BASE_FIT_LR: 0.000938543
      SH_NN_FIXED_LR_BOOST_FACTOR: 1.01958
      SH_NN_FIXED_LR_DECAY_GAMMA_FRAC: 0.724392
    objective: 0.993616
    sweep: superhuman_fairness_nn_fixed-COMPAS-665b37fa
    tuned_against: 801ce8b1039045be
  Fair LogLoss DP:
    values:
      FAIR_LOGLOSS_DP_C: 0.0180173
    objective: 0.96354
    sweep: fair_logloss_dp-COMPAS-1c156f82
    tuned_against: 418ed07fbbfac61f
  Fair LogLoss EqOdds:
    values:
      FAIR_LOGLOSS_EQODDS_C: 0.0739623
    objective: 0.762949
    sweep: fair_logloss_eqodds-COMPAS-9b7da545
    tuned_against: 43416aaf44c8f003
  Forest Post Proc DP:
    values:
      FRWO_CLF_N_ESTIMATORS: 100
      FRWO_CLF_MAX_DEPTH: 10
      FRWO_CLF_MIN_SAMPLES_LEAF: 50
    objective: 0.841957
    sweep: forest_post_proc_dp-COMPAS-0a9b59df
    tuned_against: 304b1106bc23d73b
  Forest Post Proc EqOdds:
    values:
      FRWO_CLF_N_ESTIMATORS: 100
      FRWO_CLF_MAX_DEPTH: 5
      FRWO_CLF_MIN_SAMPLES_LEAF: 50
    objective: 0.900763
    sweep: forest_post_proc_eqodds-COMPAS-0a9b59df
    tuned_against: 304b1106bc23d73b
Adult:
  Fairness Reward Weight Optimization:
    values:
      OPT_DEBIAS_LAMDA: 0.000167788
      FRWO_CLF_N_ESTIMATORS: 50
      FRWO_CLF_MAX_DEPTH: null
      FRWO_CLF_MIN_SAMPLES_LEAF: 20
      WEIGHT_ADJUST_LIST: [[opt_debias, optuna, CMA-ES, 200]]
    objective: 0.538453
    sweep: fairness_reward_weight_optimization-Adult-aaff99b7
    tuned_against: 3f74e6a99f3207f4
  Superhuman Fairness:
    values:
      SH_ITERS: 59
      SH_LR_THETA: 0.00130943
      SH_LAMDA: 4.79074e-05
    objective: 2.675243
    sweep: superhuman_fairness-Adult-6ff8e57a
    tuned_against: 32ade4dd0585b3e5
  Superhuman Fairness Fixed:
    values:
      SH_FIXED_ITERS: 45
      SH_FIXED_LR_THETA: 0.315219
      SH_FIXED_LAMDA: 0.00721111
    objective: 1.540084
    sweep: superhuman_fairness_fixed-Adult-f1f6945c
    tuned_against: 32ade4dd0585b3e5
  Superhuman Fairness Neural Network:
    values:
      SH_NN_ITERS: 33
      SH_NN_LR_THETA: 1.86883e-05
      SH_NN_LAMDA: 0.00750032
      SH_NN_HIDDEN_NODES: 64
      SH_NN_BASE_FIT_EPOCHS: 803
      SH_NN_BASE_FIT_LR: 0.00816234
      SH_NN_LR_BOOST_FACTOR: 27.3239
      SH_NN_LR_DECAY_GAMMA_FRAC: 0.540686
    objective: 1.495716
    sweep: superhuman_fairness_nn-Adult-cb503bf1
    tuned_against: 32ade4dd0585b3e5
  Superhuman Fairness Neural Network Fixed:
    values:
      SH_NN_FIXED_ITERS: 89
      SH_NN_FIXED_LR_THETA: 0.00369933
      SH_NN_FIXED_LAMDA: 0.000188829
      SH_NN_FIXED_HIDDEN_NODES: 16
      SH_NN_FIXED_BASE_FIT_EPOCHS: 830
      SH_NN_FIXED_BASE_FIT_LR: 0.000628331
      SH_NN_FIXED_LR_BOOST_FACTOR: 1.61626
      SH_NN_FIXED_LR_DECAY_GAMMA_FRAC: 0.715244
    objective: 0.750937
    sweep: superhuman_fairness_nn_fixed-Adult-0c54a13f
    tuned_against: 32ade4dd0585b3e5
  Fair LogLoss DP:
    values:
      FAIR_LOGLOSS_DP_C: 0.000207455
    objective: 0.917573
    sweep: fair_logloss_dp-Adult-a27ed15b
    tuned_against: 38364b00f43b582c
  Fair LogLoss EqOdds:
    values:
      FAIR_LOGLOSS_EQODDS_C: 0.0914886
    objective: 1.336074
    sweep: fair_logloss_eqodds-Adult-54641379
    tuned_against: 9e0d8e8ef6bf9393
  Forest Post Proc DP:
    values:
      FRWO_CLF_N_ESTIMATORS: 50
      FRWO_CLF_MAX_DEPTH: null
      FRWO_CLF_MIN_SAMPLES_LEAF: 10
    objective: 1.158883
    sweep: forest_post_proc_dp-Adult-b3453dcb
    tuned_against: 344de4c495a7ce2f
  Forest Post Proc EqOdds:
    values:
      FRWO_CLF_N_ESTIMATORS: 50
      FRWO_CLF_MAX_DEPTH: 10
      FRWO_CLF_MIN_SAMPLES_LEAF: 10
    objective: 0.613865
    sweep: forest_post_proc_eqodds-Adult-b3453dcb
    tuned_against: 344de4c495a7ce2f
