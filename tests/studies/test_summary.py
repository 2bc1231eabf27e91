import math

import pytest

from frwo.studies.imitation.summary import summarise


def run(name, score, acc=0.7, dp=0.1, **more):
    return {
        **{"DATASET": "D", "EXPERT_ALGO": "E", "BIAS_TYPE": "unbiased", "EXPERT_FIT": "train"},
        **{"SUBDOMINANCE_PERF_METRICS_LIST": ["Acc"], "SUBDOMINANCE_FAIR_METRICS_LIST": ["dp"]},
        **{"muE_test_Acc": 0.7, "muE_test_dp": 0.1, "muL_test_Acc": acc, "muL_test_dp": dp},
        **{"ALGORITHM": name, "converged": True, "sum_abs_subdominance_test": score, **more},
    }


@pytest.mark.parametrize(
    ("figures", "verdict"),
    [
        ({"acc": 0.8, "dp": 0.05}, "and beats the expert"),
        ({"acc": 0.9, "dp": 0.11}, "but is worse than the expert on dp."),
        ({"acc": 0.6}, "but is worse than the expert on Acc."),
        ({"dp": math.nan}, "but is undefined on dp."),
    ],
)
def test_only_a_model_that_is_no_worse_on_every_measure_beats_the_expert(figures, verdict):
    (summary,) = summarise([run("A", 0.9), run("B", 0.5, **figures)])
    assert summary.notes[0].startswith(f"D, E: B came closest, {verdict}")


def test_failed_runs_are_counted_and_one_trial_has_no_spread():
    failed = {"converged": False}
    (summary,) = summarise([run("A", 2.0), run("A", 0, **failed), run("B", 0, **failed)])
    assert summary.rows == [["A", "2.00 (1 failed)"], ["B", "failed"]]
