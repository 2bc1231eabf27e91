"""Fresh test sets, nested tuning, raw features and experts that learn from every training row."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import frwo
from frwo.core.seeds import stream
from frwo.data.builtin import load_dataset
from frwo.data.splits import SplitRule, split_rows
from frwo.pipeline.config.project import shipped_configs
from frwo.studies.imitation import plan
from frwo.studies.imitation.tuned import context
from frwo.techniques.catalog import TECHNIQUES
from frwo.techniques.search.latin_hypercube import latin_hypercube
from tests.lab import FRWO, Lab, numbers, pausing_after, sets

C = "FAIR_LOGLOSS_DP_C"
NESTED = {
    "N_TEST_SPLITS": 2,
    "N_TRIALS": 1,
    "FEATURES": "raw",
    "EXPERT_FIT": "full",
    "EXPERT_ALGOS": ["PostProcDemo"],
    "ALGORITHMS": ["Fair LogLoss DP", "Superhuman Fairness Fixed", "Post Proc DP"],
}
OWN = """
import numpy as np

class Threshold:
    def __init__(self, cut=3):
        self.cut = cut

    def fit(self, X, y):
        if self.cut == 13:
            raise ValueError("unlucky")
        return self

    def predict(self, X):
        return (X["priors_count"] >= self.cut).to_numpy(int)

class Counting:
    def fit(self, X, y):
        self.n_rows = len(y)
        return self

    def predict(self, X):
        return np.full(len(X), int(self.n_rows == 540))
"""


@pytest.fixture(scope="module")
def nested(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("nested"), **NESTED)
    lab.ok()
    return lab


@pytest.fixture
def lab(lab):
    lab.edit_base(**NESTED)
    return lab


def with_threshold(lab, *cuts, name="Cut"):
    lab.write("own.py", OWN)
    cut = {"key": "CUT", "argument": "cut", "kind": "int", "default": cuts[0]}
    entry = {"estimator": "own:Threshold", "features": "table"}
    entry["parameters"] = [cut | {"search": {"values": list(cuts[1:])}}]
    lab.edit_base(TECHNIQUES={name: entry}, ALGORITHMS=[name], N_TEST_SPLITS=1, TUNING="nested")


def test_test_sets_are_independent_draws_and_the_first_is_the_published_one():
    data, rule = load_dataset("COMPAS"), SplitRule(42)
    splits = [split_rows(data, rule, 0, number) for number in range(5)]
    assert np.array_equal(splits[0]["test"], split_rows(data, rule, 0)["test"])
    for number, rows in enumerate(splits):
        assert np.array_equal(np.sort(np.concatenate([*rows.values()])), np.arange(len(data)))
        other_trial = split_rows(data, rule, 1, number)
        assert np.array_equal(rows["test"], other_trial["test"])
        assert not np.array_equal(rows["val"], other_trial["val"])
    for first, second in combinations(splits, 2):
        assert np.isin(first["test"], second["test"]).mean() == pytest.approx(0.2, abs=0.04)


def test_several_test_sets_are_tuned_inside_each_unless_told_otherwise(nested):
    runs = nested.results()
    assert (
        len(runs) == 6 and set(runs["TEST_SPLIT"]) == {0, 1} and set(runs["TUNING"]) == {"nested"}
    )
    assert runs.groupby("TEST_SPLIT")["test_row_ids"].first().map(tuple).nunique() == 2
    budgets = runs.set_index("ALGORITHM")["tuning_candidates"].dropna().map(len)
    assert budgets.to_dict() == {"Fair LogLoss DP": 4, "Superhuman Fairness Fixed": 4}


def test_the_winner_is_the_candidate_that_does_best_on_validation_when_run_alone(nested, lab):
    run = nested.results().query("ALGORITHM == 'Fair LogLoss DP' and TEST_SPLIT == 1").iloc[0]
    assert run["tuning_candidates"][0]["values"] == {C: 0.005}
    alone = []
    for candidate in run["tuning_candidates"]:
        lab.ok(*sets(TUNING="none", ALGORITHMS=["Fair LogLoss DP"], **candidate["values"]))
        alone.append(lab.results().query("TEST_SPLIT == 1").iloc[0])
        assert alone[-1]["sum_abs_subdominance_val"] == candidate["objective"]
    best = min(alone, key=lambda each: each["sum_abs_subdominance_val"])
    assert run["tuned_values"] == {C: best[C]}
    assert np.array_equal(run["test_decisions"], best["test_decisions"])


def test_no_test_label_reaches_the_tuning_the_fit_or_the_expert(lab, monkeypatch):
    lab.edit_base(N_TEST_SPLITS=1, TUNING="nested", DATA_SPLIT_STRATIFY=False)
    lab.ok()
    before, data = lab.results(), load_dataset("COMPAS", "raw")
    is_test = np.isin(np.arange(len(data)), before["test_row_ids"][0])
    flipped = replace(data, y=np.where(is_test, 1 - data.y, data.y))
    monkeypatch.setattr(plan, "open_dataset", lambda *_: flipped)
    lab.ok()
    after = lab.results()
    assert np.array_equal(before["test_labels"][0], 1 - after["test_labels"][0])
    kept = [c for c in before if "test" not in c and c not in ("DATA_CHECKSUM", "warnings")]
    kept += ["test_decisions", "test_scores", "test_expert_decisions"]
    assert "tuning_candidates" in kept and numbers(before[kept]) == numbers(after[kept])


@pytest.mark.slow
def test_a_pause_and_a_cluster_change_no_bit(nested, lab):
    from distributed import LocalCluster

    lab.ok(pool=pausing_after(2))
    assert len(lab.results()) < 6
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with LocalCluster(n_workers=1, processes=False, silence_logs=50, **options) as cluster:
        lab.ok("--scheduler", cluster.scheduler_address, command="frwo-resume")
    assert numbers(lab.results()) == numbers(nested.results())


def test_frwo_and_its_controls_choose_among_the_same_forests(lab):
    names = [FRWO, "FRWO Published Search", "Forest", "Forest Post Proc DP"]
    lab.ok(*sets(ALGORITHMS=names, N_TEST_SPLITS=1, TUNING="nested", FRWO_CLF_N_ESTIMATORS=5))
    runs = lab.results()
    forests = {
        tuple(
            (c["values"]["FRWO_CLF_MAX_DEPTH"], c["values"]["FRWO_CLF_MIN_SAMPLES_LEAF"])
            for c in tried
        )
        for tried in runs["tuning_candidates"]
    }
    assert len(runs) == 5 and len(forests) == 1 and len(set(forests.pop())) > 2
    assert not any("FRWO_CLF_N_ESTIMATORS" in values for values in runs["tuned_values"])


DE, CMA = (["opt_debias", *name.split("/"), 10] for name in ("scipy/DE", "optuna/CMA-ES"))


@pytest.mark.parametrize(("in_base", "with_set"), [([DE, CMA], None), ([DE], [CMA])])
def test_a_search_that_is_compared_or_fixed_keeps_its_optimizer(lab, in_base, with_set):
    lab.edit_base(ALGORITHMS=["FRWO Published Search"], WEIGHT_ADJUST_LIST=in_base, N_RESTARTS=1)
    fixed = {"WEIGHT_ADJUST_LIST": with_set} if with_set else {}
    lab.ok(*sets(N_TEST_SPLITS=1, TUNING="nested", FRWO_CLF_N_ESTIMATORS=5, **fixed))
    runs = lab.results()
    assert len(runs) == len(with_set or in_base)
    for candidate in (each for tried in runs["tuning_candidates"] for each in tried):
        assert "OPT_DEBIAS_LAMDA" in candidate["values"]
        assert "OPT_DEBIAS_OPTIMIZER" not in candidate["values"]


def test_a_failing_candidate_is_passed_over_and_named(lab):
    with_threshold(lab, 13, 2)
    lab.ok()
    (run,) = lab.results().to_dict("records")
    assert run["tuned_values"] == {"CUT": 2} and run["tuning_candidates"][0]["objective"] is None
    assert "unlucky" in str(run["warnings"]) and "test_scores" not in run
    model = frwo.load_fitted(run, root=lab.root)
    assert model.estimator.cut == 2


def test_a_run_fails_if_all_of_its_candidates_do(lab):
    with_threshold(lab, 13, 13, 2)
    outcome = lab.call(*sets(CUT=13))
    assert outcome.status == 1 and "unlucky" in outcome.err


def test_a_config_can_move_the_start_and_narrow_the_range(lab):
    settings = {"TUNING": "nested", C: 0.5, "TUNING_RANGES": {C: [2, 3]}, "TUNING_BUDGET": 3}
    lab.experiment("main", ALGORITHMS=["Fair LogLoss DP"], **settings)
    lab.ok()
    for tried in lab.results()["tuning_candidates"]:
        first, *others = (candidate["values"][C] for candidate in tried)
        assert first == 0.5 and len(others) == 2 and all(2 <= value <= 3 for value in others)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"TUNING": "shipped"}, "Set TUNING to nested or none"),
        ({"TUNING": "nestd"}, "nested"),
        ({"FEATURES": "row"}, "raw"),
        ({"N_TEST_SPLITS": 0}, "N_TEST_SPLITS"),
        ({"DEVELOPMENT_DATASETS": ["Adlt"]}, "Adult"),
        ({"TUNING_RANGES": {"SH_FIXED_LR_THET": [1, 2]}}, "SH_FIXED_LR_THETA"),
        ({"TUNING_RANGES": {C: [2, 1]}}, "[lowest, highest]"),
        ({"TUNING_RANGES": {C: [0, 1]}}, C),
        ({"TUNING_RANGES": {C: [1]}}, "TUNING_RANGES"),
        ({"TUNING_RANGES": {"N_RESTARTS": [1, 2]}}, "no min and max"),
    ],
)
def test_a_bad_protocol_is_refused(lab, settings, words):
    assert words in lab.refused(*sets(**settings))


@pytest.mark.parametrize(
    ("key", "value"), [("N_TEST_SPLITS", 3), ("TUNING_BUDGET", 2), ("TUNING_RANGES", {C: [2, 3]})]
)
def test_a_sweep_refuses_an_override_that_it_would_ignore(lab, key, value):
    assert f"{key} is for runs" in lab.refused(*sets(**{key: value}), command="frwo-tune")


def test_a_config_that_is_nested_by_default_is_told_how_to_set_a_searched_key(lab):
    sweep = {"method": "random", "parameters": {C: {"values": [1, 2]}}}
    lab.write("configs/sweeps/fair_logloss_dp.yaml", sweep)
    lab.experiment("main", **{C: 0.5})
    assert "TUNING is none or nested" in lab.refused()
    lab.experiment("main", TUNING="nested", **{C: 0.5})
    lab.ok("--dry-run")


def test_no_tuning_leaves_the_tuned_values_aside(lab):
    tuned = {"COMPAS": {"Fair LogLoss DP": {"values": {C: 0.25}}}}
    lab.write("configs/tuned_hyperparameters.yaml", tuned)
    for tuning, expected in ((None, 0.25), ("none", 0.005)):
        lab.ok(*sets(N_TEST_SPLITS=1, TUNING=tuning, ALGORITHMS=["Fair LogLoss DP"]))
        assert lab.results()[C].tolist() == [expected]


@pytest.mark.parametrize(("fit", "saw_every_row"), [("full", 1), ("train", 0), ("per_split", 0)])
def test_only_a_full_expert_learns_from_as_many_rows_as_a_technique(lab, fit, saw_every_row):
    lab.write("own.py", OWN)
    experts = {"EXPERTS": {"Counting": "own:Counting"}, "EXPERT_ALGOS": ["Counting"]}
    lab.ok(*sets(ALGORITHMS=["Constant"], N_TEST_SPLITS=1, EXPERT_FIT=fit, **experts))
    (run,) = lab.results().to_dict("records")
    assert run["confusion_train"].sum() == 540
    assert set(run["test_expert_decisions"]) == {saw_every_row}
    assert run["expert_confusion_train"][..., 1].sum() == 0


def test_stored_scores_give_the_decisions_and_an_auc(nested):
    for run in nested.results().query("ALGORITHM == 'Fair LogLoss DP'").to_dict("records"):
        decided = np.unpackbits(run["test_decisions"], count=len(run["test_scores"]))
        assert np.array_equal(decided, run["test_scores"] > 0.5)
        assert 0.6 < roc_auc_score(run["test_labels"], run["test_scores"]) < 0.85


def test_the_benchmark_runs_only_by_name_and_has_a_row_for_everything(tmp_path):
    assert "benchmark" not in set(frwo.run(root=tmp_path, dry_run=True)["CONFIG_NAME"])
    size = {"N_TEST_SPLITS": 1, "ALGORITHMS": [FRWO, "FRWO Published Search", "Constant"]}
    planned = frwo.run("benchmark", root=tmp_path, overrides=size, dry_run=True)
    assert len(planned) == planned["key"].nunique() == (8 * 2 + 2) * 4


def test_an_older_base_is_told_which_datasets_the_benchmark_needs(lab):
    base = (lab.root / "configs/base.yaml").read_text("utf-8")
    lab.write("configs/base.yaml", base.replace("  SUPPORT2: {}\n", ""))
    benchmark = shipped_configs() / "experiments" / "benchmark.yaml"
    assert "Add 'SUPPORT2: {}' under 'datasets:'" in lab.refused("--config", str(benchmark))


def test_a_users_table_and_technique_keep_names_that_ours_have_too(lab):
    rng = np.random.default_rng(0)
    table = {"priors_count": rng.integers(6, size=200), "y": rng.integers(2, size=200)}
    lab.write("own.csv", pd.DataFrame(table | {"g": ["a", "b"] * 100}).to_csv(index=False))
    lab.write("own.py", OWN)
    lab.edit_dataset("GermanCredit", {"PATH": "own.csv", "LABEL": "y", "POSITIVE": 1, "GROUP": "g"})
    lab.edit_base(TECHNIQUES={"Constant": {"estimator": "own:Threshold", "features": "table"}})
    lab.ok(*sets(SELECTED_DATASETS=["GermanCredit"], ALGORITHMS=["Constant"]))
    runs = lab.results()
    assert {len(labels) for labels in runs["test_labels"]} == {40}
    assert runs["positive_share_test"].between(0.2, 0.8).all()


def test_a_users_technique_is_tuned_though_one_of_ours_has_its_name(lab):
    with_threshold(lab, 3, 1, 2, name="Boosting")
    lab.edit_base(TUNING="shipped")
    assert "no tuned values for Boosting" in lab.refused()
    lab.ok(command="frwo-tune")
    (written,) = lab.root.glob("configs/tuned_hyperparameters.yaml*")
    assert "CUT" in written.read_text("utf-8")


def test_a_latin_hypercube_visits_each_part_of_each_distribution_once():
    space = {
        "log": {"distribution": "log_uniform_values", "min": 1e-4, "max": 1.0},
        "whole": {"distribution": "int_uniform", "min": 1, "max": 4},
        "listed": {"distribution": "categorical", "values": ["a", None, "c", "d"]},
        "normal": {"distribution": "normal", "mu": 5, "sigma": 2, "min": -3.0, "max": 13.0},
    }
    for seed in range(20):
        points = pd.DataFrame(latin_hypercube(space, 4, lambda key, s=seed: stream(s, key)))
        assert sorted(np.floor(np.log10(points["log"]))) == [-4, -3, -2, -1]
        assert sorted(points["whole"]) == [1, 2, 3, 4]
        assert points["listed"].nunique(dropna=False) == 4
        assert sorted(np.floor(4 * stats.norm(5, 2).cdf(points["normal"]))) == [0, 1, 2, 3]


def test_the_search_setting_reaches_frwo_alone_and_outdates_tuned_values_only_if_bagged(lab):
    names = [FRWO, "FRWO Published Search"]
    lab.ok(*sets(ALGORITHMS=names, N_TRIALS=1, EXPERT_ALGOS=["OptAcc"], FRWO_SEARCH="bagged"))
    searched = lab.results().query("WEIGHT_ADJUST != 'equal'")
    models = {row["ALGORITHM"]: frwo.load_fitted(row, lab.root) for _, row in searched.iterrows()}
    assert [len(models[name].estimator.policy_weights_) for name in names] == [32, 1]

    data, technique = load_dataset("COMPAS"), TECHNIQUES[FRWO]
    stored = {"EXPERT_ALGOS": [], "SUBDOMINANCE_PERF_METRICS_LIST": []}
    stored |= {"SUBDOMINANCE_FAIR_METRICS_LIST": [], "FEAT_EXP_OBJECTIVE_NAMES": []}
    unset, published, bagged = (
        context(data, stored | search, technique, ())
        for search in ({}, {"FRWO_SEARCH": "published"}, {"FRWO_SEARCH": "bagged"})
    )
    assert unset == published != bagged
