from frwo.studies.imitation.summary import summarise
from tests.lab import FRWO
from tests.report.made_up import made_up_run


def test_many_cases_set_frwo_beside_a_rival_that_is_not_frwo():
    scores = {FRWO: 0.5, "FRWO Table": 0.1, "Forest": 0.9}
    (summary,) = summarise(
        [
            made_up_run(n, s, EXPERT_ALGO=e, TEST_SPLIT=k)
            for e in "abcde"
            for k in (0, 1)
            for n, s in scores.items()
        ]
    )
    assert "score states" in summary.header[1]
    assert summary.rows[0] == ("D, a", "0.50 ± 0.00", "0.90 ± 0.00", "Forest")


def test_failed_runs_are_counted_and_one_trial_has_no_spread():
    failed = {"converged": False}
    (summary,) = summarise(
        [made_up_run("A", 2.0), made_up_run("A", 0, **failed), made_up_run("B", 0, **failed)]
    )
    assert summary.rows == [["A", "2.00 (1 failed)"], ["B", "failed"]]
