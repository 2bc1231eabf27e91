from frwo.studies.imitation.summary import summarise
from tests.lab import FRWO


def run(name, score, **more):
    return {
        **{
            "DATASET": "D",
            "EXPERT_ALGO": "E",
            "BIAS_TYPE": "unbiased",
            "EXPERT_FIT": "train",
            "TRIAL": 0,
        },
        **{"SUBDOMINANCE_PERF_METRICS_LIST": ["Acc"], "SUBDOMINANCE_FAIR_METRICS_LIST": ["dp"]},
        **{"ALGORITHM": name, "converged": True, "sum_abs_subdominance_test": score, **more},
    }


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
