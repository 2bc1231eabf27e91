"""What a run records, and what may not reach it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fairlearn.reductions import EqualizedOdds, ExponentiatedGradient

from frwo.classifiers.base_models.forest import CountedForest
from frwo.classifiers.controls.reduction import _reduce
from frwo.data.builtin import load_dataset
from frwo.data.splits import split_rows
from frwo.studies.imitation import plan, trial
from frwo.techniques import TECHNIQUES
from tests import oracles
from tests.lab import FRWO, Lab, numbers, sets

MEASURES = ["Acc", "AccPar", "DemPar", "EqOpp", "TNRPar"]


@pytest.fixture(scope="module")
def main(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("main"))
    return lab.ok().out, lab.results()


def test_every_row_converges_and_is_printed(main):
    out, runs = main
    assert len(runs) == 15 * 2 * 2 and runs["converged"].all() and runs["error"].isna().all()
    cell = runs.query("ALGORITHM == 'Forest' and EXPERT_ALGO == 'PostProcDemo'")
    scores = cell["sum_abs_subdominance_test"]
    (line,) = (line for line in out.splitlines() if line.split("  ")[0] == "Forest")
    assert line.endswith(f"{scores.mean():.2f} ± {scores.std():.2f}")
    for words in ("FRWO (score states)", "(table states, equal weights)", "(reduced budget)"):
        assert words in out
    assert out.count(runs["SESSION_ID"][0]) == 2 and "easier to beat" in out


def test_the_figures_follow_from_the_stored_decisions(main):
    for run in main[1].to_dict("records"):
        y, z, expert = (
            run[f"test_{k}"].astype(float) for k in ("labels", "groups", "expert_decisions")
        )
        decided = np.unpackbits(run["test_decisions"], count=len(y)).astype(float)
        masks = np.unpackbits(run["test_demonstrations"], axis=1, count=len(y)).astype(bool)
        ours, theirs = (oracles.by_demonstration(y, d, z, masks) for d in (decided, expert))
        assert np.array_equal(y, load_dataset("COMPAS").y[run["test_row_ids"]])
        np.testing.assert_allclose([run["L_test"], run["D_test"]], [ours, theirs], atol=1e-12)
        stored = run["L_test"], run["D_test"]
        assert run["sum_abs_subdominance_test"] == pytest.approx(oracles.sum_abs(*stored))
        assert run["dominance_rate_test"] == (stored[0] <= stored[1]).all(axis=1).mean()
        for pattern, losses in (
            ("muL_test_{}", oracles.default_losses(y, decided, z)),
            ("muE_test_{}", oracles.default_losses(y, expert, z)),
            ("muE_test_{}_mean", theirs.mean(axis=0)),
        ):
            assert [run[pattern.format(name)] for name in MEASURES] == pytest.approx(1 - losses)
        assert run["confusion_test"][1, 0, 1] == ((z == 1) & (y == 0) & (decided == 1)).sum()


def test_searches_and_restarts_are_recorded(main):
    runs = main[1]
    restarted = runs[runs["restart/kept"].notna()]
    assert restarted["ALGORITHM"].nunique() == 6
    objectives = restarted[["restart/objective_0", "restart/objective_1"]].to_numpy()
    assert (objectives.argmin(axis=1) == restarted["restart/kept"]).all()
    loops = restarted[restarted["ALGORITHM"].str.startswith("Superhuman")]
    kept = loops[["restart/objective_0", "restart/objective_1"]].min(axis=1)
    assert kept.to_numpy() == pytest.approx(loops["sum_abs_subdominance_train"].to_numpy())
    weights = runs[runs["ALGORITHM"] == FRWO][[f"wL_{name}" for name in MEASURES]]
    assert weights.abs().sum(axis=1).to_numpy() == pytest.approx(1)
    assert {len(curve) for curve in runs["curve/best"].dropna()} == {25}


def test_a_technique_that_ignores_the_expert_is_the_same_under_each(main):
    blind = main[1][main[1]["restart/kept"].isna()]
    for _, pair in blind.groupby(["ALGORITHM", "TRIAL"]):
        assert np.array_equal(*pair["test_decisions"])


def test_frwo_is_the_same_without_the_baselines_or_the_other_expert(main, make_lab):
    alone = make_lab(ALGORITHMS=[FRWO], EXPERT_ALGOS=["PostProcDemo"])
    alone.run("--jobs", "1")
    assert numbers(alone.results()).items() <= numbers(main[1]).items()


@pytest.mark.parametrize("expert_fit", ["per_split", "train"])
def test_test_rows_reach_no_fitted_model(make_lab, monkeypatch, expert_fit):
    data = load_dataset("COMPAS")
    monkeypatch.setattr(trial, "split_rows", lambda _, *which: split_rows(data, *which))
    names = [name for name in TECHNIQUES if expert_fit == "train" or "Gradient" not in name]
    lab = make_lab(
        ALGORITHMS=names, N_TRIALS=1, EXPERT_FIT=expert_fit, EXPERT_ALGOS=["PostProcDemo"]
    )
    lab.ok()
    before = lab.results()
    rows = before["test_row_ids"][0]
    features, y, others = data.features.copy(), data.y.copy(), rows[len(rows) // 2 :]
    y[rows] ^= 1
    features.loc[others, ["age", "priors_count"]] = 99
    monkeypatch.setattr(plan, "open_dataset", lambda *_: replace(data, y=y, features=features))
    lab.ok()
    after = lab.results()

    assert (before["muL_test_Acc"] != after["muL_test_Acc"]).any()
    # Some warnings are about the test rows.
    unseen = [c for c in before if "test" not in c and c not in ("DATA_CHECKSUM", "warnings")]
    assert numbers(before[unseen]) == numbers(after[unseen])
    for old, new in zip(before["test_decisions"], after["test_decisions"], strict=True):
        assert np.array_equal(*(np.unpackbits(d, count=len(rows) // 2) for d in (old, new)))


def test_the_reduction_is_fairlearns_over_the_plain_forest(train, held_out):
    forest = CountedForest(5, random_state=0)
    ours = _reduce(forest, train.x[:600], train.y[:600], train.z[:600])
    plain = ExponentiatedGradient(forest, EqualizedOdds())
    plain.fit(train.x[:600], train.y[:600], sensitive_features=train.z[:600])
    assert not any(getattr(own, "forest_", None) for own in ours.predictors_)
    assert np.array_equal(ours._pmf_predict(held_out.x), plain._pmf_predict(held_out.x))


def test_adjustments_are_runs_of_their_own(make_lab):
    lab = make_lab(
        ALGORITHMS=[FRWO],
        N_TRIALS=1,
        EXPERT_ALGOS=["PostProcDemo"],
        MANUAL_WEIGHT_ADJUST_LIST=[{"DemPar": 0.5}],
        SUBDOM_WEIGHT_ADJUST_LIST=[dict.fromkeys(MEASURES, 2)],
        OPT_DEBIAS_OPTIMIZER="optuna/TPE",
    )
    lab.ok()
    runs = lab.results()
    search = "opt_debias/optuna/TPE/25"
    assert runs["WEIGHT_ADJUST"].tolist()[:4] == [
        *("equal", "equal + manual(DemPar=0.5)"),
        *(search, f"{search} + manual(DemPar=0.5)"),
    ]
    weights = runs[[f"wL_{name}" for name in MEASURES]].to_numpy()
    for plain in (0, 2):
        shifted = weights[plain] + [0, 0, 0.5, 0, 0]
        assert weights[plain + 1] == pytest.approx(shifted / np.abs(shifted).sum())
    # Doubling every term doubles what the search sees, and nothing that is reported.
    assert runs["restart/objective_0"][4] == pytest.approx(2 * runs["restart/objective_0"][2])
    assert runs["sum_abs_subdominance_val"][4] == runs["sum_abs_subdominance_val"][2]


def test_a_papers_loss_is_recorded_as_a_loss(lab):
    lab.ok(*sets(PERF_MEAS_OBJECTIVE_NAMES=["inacc"], SH_FEATURES=["inacc", "prp"]))
    runs = lab.results()
    pd.testing.assert_series_equal(
        runs["muL_val_inacc"], 1 - runs["muL_val_Acc"], check_names=False
    )
