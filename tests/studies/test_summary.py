import math

import pytest

from frwo.studies.imitation.summary import summarise
from tests.lab import FRWO


def run(name, score, acc=0.7, dp=0.1, **more):
    return {
        **{
            "DATASET": "D",
            "EXPERT_ALGO": "E",
            "BIAS_TYPE": "unbiased",
            "EXPERT_FIT": "train",
            "TRIAL": 0,
        },
        **{"SUBDOMINANCE_PERF_METRICS_LIST": ["Acc"], "SUBDOMINANCE_FAIR_METRICS_LIST": ["dp"]},
        **{"muE_test_Acc": 0.7, "muE_test_dp": 0.1, "muL_test_Acc": acc, "muL_test_dp": dp},
        **{"ALGORITHM": name, "converged": True, "sum_abs_subdominance_test": score, **more},
    }


@pytest.mark.parametrize(
    ("figures", "verdict"),
    [
        (
            {"acc": 0.8, "dp": 0.05},
            "is no worse than the expert on any measure. It matches or beats the expert on every "
            "measure in 1 of 1",
        ),
        ({"acc": 0.9, "dp": 0.11}, "is worse than the expert on dp."),
        ({"acc": 0.6}, "is worse than the expert on Acc."),
        ({"dp": math.nan}, "is undefined on dp."),
    ],
)
def test_only_a_model_that_is_no_worse_on_every_measure_beats_the_expert(figures, verdict):
    (summary,) = summarise([run("A", 0.9), run("B", 0.5, **figures)])
    assert summary.notes[0].startswith(f"D, E: B came closest. On average it {verdict}")


def test_a_win_on_average_says_when_no_single_model_has_it():
    (summary,) = summarise([run("A", 0.5, acc=0.9, dp=0.11), run("A", 0.5, acc=0.69, dp=0.0)])
    assert "no worse than the expert on any measure. It matches" in summary.notes[0]
    assert "on every measure in 0 of 2 trials" in summary.notes[0]


def test_many_cases_set_frwo_beside_a_rival_that_is_not_frwo():
    frwo = {"FRWO_STATES": "score", "WEIGHT_ADJUST": "equal"}
    scores = {FRWO: 0.5, "FRWO Table": 0.1, "Forest": 0.9}
    (summary,) = summarise(
        [run(n, s, EXPERT_ALGO=e, **frwo) for e in "abcde" for n, s in scores.items()]
    )
    assert "score states" in summary.header[1]
    assert summary.rows[0] == ("D, a", "0.50", "0.90", "Forest")


def test_failed_runs_are_counted_and_one_trial_has_no_spread():
    failed = {"converged": False}
    (summary,) = summarise([run("A", 2.0), run("A", 0, **failed), run("B", 0, **failed)])
    assert summary.rows == [["A", "2.00 (1 failed)"], ["B", "failed"]]
