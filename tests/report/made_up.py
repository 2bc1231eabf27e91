"""Runs with a chosen score, in which the technique decides as the expert does."""

import numpy as np

from frwo.studies.imitation.conditions import HEADLINE

# By group, label and decision. A quarter of the people are positive.
SOUND = np.array([[[260, 40], [40, 60]]] * 2)
_CELLS = np.repeat(np.arange(8), SOUND.ravel())
SEARCH = {"OPT_DEBIAS_OPTIMIZER": "scipy/DE", "OPT_DEBIAS_BUDGET": 200}


def made_up_run(algorithm, score, **more):
    return {
        **{"DATASET": "D", "EXPERT_ALGO": "E", "BIAS_TYPE": "unbiased", "TRIAL": 0},
        **{"ALGORITHM": algorithm, "FRWO_STATES": "score", "converged": True, HEADLINE: score},
        **{"SUBDOMINANCE_PERF_METRICS_LIST": ["Acc"], "SUBDOMINANCE_FAIR_METRICS_LIST": ["DemPar"]},
        **{"EXPERT_FIT": "full", "DATA_SPLIT_FRACTIONS": [0.6, 0.2, 0.2]},
        **{"confusion_test": SOUND, "expert_confusion_test": SOUND},
        **{"test_row_ids": np.arange(800), "test_groups": _CELLS // 4, "RANDOM_SEED": 0},
        **{"test_labels": _CELLS // 2 % 2, "test_expert_decisions": _CELLS % 2},
        "test_decisions": np.packbits(_CELLS % 2),
        **more,
    }
