# Studies on the credit data: frwo --config examples/credit.yaml
# They are fetched from OpenML. For a copy of your own, add --set PATH=cs-training.csv
STUDY: performative

cases:
  descent: {SCENARIO: credit, OPTIMIZER: RGD, SCENARIO_PARAMS: {model: logistic}, ROUNDS: 300}
  decoupled: {SCENARIO: credit, SCENARIO_PARAMS: {model: logistic}, ROUNDS: 300}
  # The experiment of Perdomo et al. (2020), which has no test rows.
  epsilon 0.01: {SCENARIO: table, DATASET: credit, TEST_FRACTION: 0, EPSILON: 0.01}
  epsilon 1: {SCENARIO: table, DATASET: credit, TEST_FRACTION: 0, EPSILON: 1}
  epsilon 100: {SCENARIO: table, DATASET: credit, TEST_FRACTION: 0, EPSILON: 100}
  epsilon 1000: {SCENARIO: table, DATASET: credit, TEST_FRACTION: 0, EPSILON: 1000}
  only the older respond:
    SCENARIO: table
    DATASET: credit
    TEST_FRACTION: 0
    GROUP_EPSILON: {age<40: 0, age>=40: 10}
