"""No interval in the study's report leaves the values that its measure can take."""

import numpy as np
import pytest
from scipy import stats

import frwo
from frwo.studies.dynamics.declarations import DECLARED, UNBOUNDED, describe
from frwo.studies.dynamics.results import PointTrials, plus_minus

# Two short trials give intervals far wider than any share's range.
STUDY = """STUDY: dynamics
common: {N_TRIALS: 2, N_STEPS: 12}
cases:
  bank: {ENV: DelayedImpactEnv, AGENT: OracleThresholdAgent}
  lottery: {ENV: DelayedImpactEnv, AGENT: RandomAgent}
  patrol: {ENV: LocationAllocationEnv, AGENT: MLEGreedyAgent}
  college: {ENV: CollegeAdmissionsEnv, AGENT: RandomAgent}
  flu: {ENV: SIR, AGENT: NoTreatmentAgent, ENV_PARAMS: {infection_probability: 0.25}}
"""
MAY_BE_NEGATIVE = ("profit", "profit_per_step", "promised_profit_per_step")


def point(family, **trials):
    count = len(next(iter(trials.values())))
    runs = [
        {"family": family, "TRIAL": n} | {k: v[n] for k, v in trials.items()} for n in range(count)
    ]
    return PointTrials("case", runs)


def test_an_interval_is_students_as_far_as_its_range_allows():
    gaps = [0.01, 0.02, 0.12]
    own = point("lending", approval_gap=gaps, profit_per_step=gaps)
    low, high = stats.ttest_1samp(gaps, 0).confidence_interval()
    gap, profit = own.interval("approval_gap"), own.interval("profit_per_step")
    assert low < 0 and (profit.low, profit.high) == pytest.approx((low, high))
    assert (gap.low, gap.high) == pytest.approx((0, high))
    assert plus_minus(gap, 2) == "0.05 [0.00, 0.20]" and plus_minus(profit, 2) == "0.05 ± 0.15"


@pytest.mark.parametrize(
    ("profits", "printed"),
    [
        ([0.4, 0.4, 0.4], "0.400 ± 0"),
        ([0.4, 0.4001, 0.4], "0.400 ± <0.001"),
        ([1234, 1234.1, 1234], "1,234 ± <1"),
    ],
)
def test_trials_that_agree_are_told_from_those_that_nearly_do(profits, printed):
    own = point("lending", profit_per_step=profits)
    assert plus_minus(own.interval("profit_per_step")) == printed


def test_a_difference_of_shares_lies_between_minus_one_and_one():
    one, other = (point("college", accuracy=shares) for shares in ([0.9, 0.2], [0.1, 0.4]))
    difference = one.minus(other, "accuracy")
    assert (difference.low, difference.high) == (-1, 1)


@pytest.mark.parametrize(("family", "values"), [("college", [80, 95]), ("own:Env", [0.8, 0.95])])
def test_a_users_measure_with_a_built_in_name_keeps_its_interval(family, values):
    found = point(family, accuracy=values).interval("accuracy")
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)


def test_every_built_in_measure_has_a_range_that_the_report_obeys(lab):
    lab.write("configs/studies/all.yaml", STUDY)
    lab.ok("--config", "all")
    stored = set()
    for run in lab.results("all").to_dict("records"):
        for measure in run["measures"].split("\n"):
            declared = describe(run["family"], measure)
            stored.add((run["family"], declared.name))
            least, most = run["ranges"].get(declared.name, declared.bounds)
            is_free = measure.removeprefix("curve/") in (
                *MAY_BE_NEGATIVE,
                "day_one",
                "promised_blind",
            )
            assert is_free or (least, most) != UNBOUNDED, measure
            assert not np.any((run[measure] < least - 1e-9) | (run[measure] > most + 1e-9)), measure
    assert stored == set(DECLARED)

    report, cut = frwo.build_report("all", root=lab.root), 0
    for table in report.tables:
        for column in table.columns:
            is_share = column.name.lower().startswith(("share", "approval", "recall", "accuracy"))
            for cell in column.cells:
                if is_share and cell.values and None not in cell.values:
                    least = -1 if "differences" in table.name else 0
                    assert least <= cell.values[1] <= cell.values[2] <= 1, (table.name, column.name)
                    cut += "[" in cell.text
    assert cut > 5
    (shares,) = (chart for chart in report.figures if chart.name == "disease_curve/share")
    for axes in shares.draw().axes:
        heights = np.concatenate(
            [p.vertices[:, 1] for c in axes.collections for p in c.get_paths()]
        )
        assert heights.min() >= 0 and heights.max() <= 1
