import importlib.util
import sys

import pytest

from frwo import FrwoWarning
from frwo.core.warning_log import WarningLog
from frwo.pipeline.config.experiments import load_experiments
from frwo.pipeline.config.project import Project, find_project, shipped_configs
from frwo.pipeline.config.yaml_files import read_yaml
from frwo.pipeline.sessions import make_plan
from frwo.studies.imitation.schema import SCHEMA
from frwo.studies.registry import STUDIES
from tests.lab import FRWO, sets

NETWORK = "Superhuman Fairness Neural Network"
HEAD = "SELECTED_DATASETS: [COMPAS]\ncommon:\n"
SWEEP = {
    "method": "bayes",
    "metric": {"name": "sum_abs_subdominance_val"},
    "parameters": {"FAIR_LOGLOSS_DP_C": {"min": 0.1, "max": 1.0}},
}


def plan(root, *configs, **overrides):
    project = Project(root)
    experiments = load_experiments(project, STUDIES, configs, overrides)
    return make_plan(project, STUDIES, experiments, WarningLog())


def keys(lab, **overrides):
    return {job.name: job.key for job in plan(lab.root, **overrides)}


def tune(lab, entries):
    tuned = {name: {"values": values} for name, values in entries.items()}
    lab.write("configs/tuned_hyperparameters.yaml", {"COMPAS": tuned})


def test_the_shipped_configs_plan_with_current_tuned_values_and_no_warning(tmp_path):
    jobs = plan(tmp_path).jobs
    assert list(jobs) == [
        "main",
        "controls",
        "dataset_bias",
        "demo_bias",
        "expert_irl",
        "manual_adjust",
    ]
    main = {job.key for job in jobs["main"]}
    assert len(main) == 180
    for name in ("demo_bias", "dataset_bias"):
        assert {job.key for job in jobs[name] if job.settings["BIAS"] is None} <= main


def test_a_new_projects_base_has_every_setting(lab):
    lab.ok("new", command="frwo-init")
    base = read_yaml(lab.root / "new/configs/base.yaml")
    written = {*base.data, *base.section("common")} - {"common", "datasets"}
    assert written == set(SCHEMA) - {"SELECTED_DATASETS"}


def test_later_layers_win(lab):
    key = "FAIR_LOGLOSS_DP_C"

    def value(**overrides):
        return next(job.settings[key] for job in plan(lab.root, **overrides) if key in job.settings)

    lab.write("configs/base.yaml", f"common:\n  {key}: 1\ndatasets:\n  COMPAS:\n")
    assert value() == 1
    lab.write("configs/base.yaml", f"common:\n  {key}: 1\ndatasets:\n  COMPAS: {{{key}: 2}}\n")
    assert value() == 2
    tune(lab, {"Fair LogLoss DP": {key: 3}})
    assert value() == 3
    lab.write("configs/experiments/main.yaml", f"{HEAD}  {key}: 4\n")
    assert value() == 4
    lab.write(
        "configs/experiments/main.yaml", f"{HEAD}  {key}: 4\nexperiments: {{COMPAS: {{{key}: 5}}}}"
    )
    assert value() == 5
    assert value(**{key: 6}) == 6


def test_a_tuned_search_beats_the_bases_optimizer_and_not_the_command_lines(make_lab):
    lab = make_lab(ALGORITHMS=[FRWO], OPT_DEBIAS_OPTIMIZER="optuna/TPE")
    tune(lab, {FRWO: {"WEIGHT_ADJUST_LIST": [["opt_debias", "optuna", "CMA-ES", 9]]}})
    assert any("optuna/CMA-ES/9" in name for name in keys(lab))
    assert any("scipy/DE/9" in name for name in keys(lab, OPT_DEBIAS_OPTIMIZER="scipy/DE"))


@pytest.mark.needs_torch
def test_a_named_gpu_is_planned_for_workers_that_may_have_one(make_lab, monkeypatch):
    monkeypatch.setattr("frwo.classifiers.superhuman.device._has_cuda", lambda: False)
    lab = make_lab(ALGORITHMS=["Superhuman Fairness Neural Network"], SH_NN_DEVICE="cuda")
    with pytest.warns(FrwoWarning, match="unless their workers have one"):
        on_gpu = set(keys(lab).values())
    assert not on_gpu & set(keys(lab, SH_NN_DEVICE=None).values())


def test_tuned_values_reach_their_technique_and_its_borrowers_alone(make_lab):
    lab, key = make_lab(), "FRWO_CLF_MIN_SAMPLES_LEAF"
    tune(lab, {FRWO: {key: 3}, "Forest Post Proc DP": {key: 4}})
    leaves = {job.settings["ALGORITHM"]: job.settings.get(key) for job in plan(lab.root)}
    assert {name: leaf for name, leaf in leaves.items() if leaf} == {
        **dict.fromkeys([FRWO, "FRWO Table", "Forest"], 3),
        "Forest Post Proc DP": 4,
        "Forest Post Proc EqOdds": 10,
    }


@pytest.mark.parametrize(
    ("change", "reruns"),
    [
        ({"SH_ITERS": 4}, lambda name: "/ Superhuman Fairness /" in name),
        ({"OPT_DEBIAS_LAMDA": 0.1}, lambda name: "opt_debias" in name),
        ({"SH_DEMO_CONSTRAINTS": "equalized_odds"}, lambda name: "PostProcDemo" in name),
        ({"FRWO_STATES": "table"}, lambda name: FRWO in name),
        ({"RANDOM_SEED": 1}, lambda name: True),
        ({"N_TRIALS": 5, "SH_NN_DEVICE": None, "SH_NN_LR_BOOST_FACTOR": 10}, lambda name: False),
        ({"DEMO_BIAS_TYPE_LIST": ["demo_balanced_redlining"]}, lambda name: False),
    ],
)
def test_a_setting_changes_only_the_keys_that_it_reaches(make_lab, change, reruns):
    lab = make_lab()
    before, after = keys(lab), keys(lab, **change)
    assert {name for name in before if before[name] != after[name]} == set(filter(reruns, before))


def test_a_key_covers_the_code_behind_it_and_no_other_techniques(make_lab):
    code = {job.settings["ALGORITHM"]: set(job.code) for job in plan(make_lab().root)}
    game, network = "frwo/classifiers/fair_logloss/game.py", "Superhuman Fairness Neural Network"
    assert {name for name in code if game in code[name]} == {
        "Fair LogLoss DP",
        "Fair LogLoss EqOdds",
    }
    assert {name for name in code if "torch" in code[name]} == {network, f"{network} Fixed"}
    always = {"numpy", "scikit-learn", "frwo/measures/dominance.py", "frwo/data/splits.py"}
    assert all(always <= own for own in code.values())
    declarations = ("techniques", "studies/imitation/experts", "studies/imitation/biases")
    assert not {f"frwo/{folder}/catalog.py" for folder in declarations} & set().union(
        *code.values()
    )


@pytest.mark.parametrize(
    ("body", "line", "message"),
    [
        ("  N_TRAILS: 2", 3, "Did you mean 'N_TRIALS'"),
        ("  N_TRIALS: 2\n  N_TRIALS: 3", 4, "already set on line 3"),
        ("  N_TRIALS: three", 3, 'must be a whole number, not "three"'),
        ("  N_TRIALS: true", 3, "whole number"),
        ("  N_TRIALS: 2.5", 3, "whole number"),
        ("  N_TRIALS: 0", 3, "greater than or equal to 1"),
        ("  SH_LAMDA: .nan", 3, "finite"),
        ("  SH_NN_DEVICE: gpu", 3, "cpu, cuda"),
        ("  SH_NN_BASE_FIT_LR: 0", 3, "greater than 0"),
        ("  RANDOM_SEED: 1", 3, "may not set RANDOM_SEED"),
        ("  N_DATASET_SAMPLES: 500", 3, "may not set"),
        ("  DATA_SPLIT_STRATIFY: y", 3, "may not set"),
        ("  WEIGHT_ADJUST_LIST: []", 3, "may not set"),
        ("  FAIR_LOGLOSS_DP_C: 1", 3, "--set FAIR_LOGLOSS_DP_C="),
        ("experiments:\n  Adult:\n    RANDOM_SEED: 1", 5, "may not set"),
        ("experiments:\n  Adlut: {}", 4, "Did you mean 'Adult'"),
        ("N_TRIALS: 2", 3, "belongs under 'common:'"),
        ("comon: {}", 3, "Did you mean 'common'"),
        ("STUDY: imitate", 3, "Did you mean 'imitation'"),
        ("  ALGORITHMS:\n    - Forest\n    - Post Proc", 5, "Did you mean 'Post Proc DP'"),
        ("  ALGORITHMS: [Forest, Forest]", 3, "listed twice"),
        ("  ALGORITHMS: Forest", 3, "must be a list"),
        ("  ALGORITHMS:", 3, "at least 1"),
        ("EXPERT_ALGOS: [OptAc]", 3, "Did you mean 'OptAcc'"),
        ("EXPERT_ALGOS:\n  - OptClfMDPPol: {ppv: 1}", 4, "not linear"),
        ("  FEAT_EXP_OBJECTIVE_NAMES: [Acc, PredPar]", 3, "not linear"),
        ("  SH_FEATURES: [PR_Z2]", 3, "Z0 to Z1"),
        ("  SH_NUM_DEMOS: 9", 3, "at most N_SUBDOMINANCE_GROUPS"),
        ("  SUBDOMINANCE_FAIR_METRICS_LIST: [Acc]", 3, "none twice"),
        ("  MANUAL_WEIGHT_ADJUST_LIST: [{EqOdds: 1}]", 3, "not among"),
        ("  DEMO_BIAS_TYPE_LIST:\n    - [demo_noise_bias, 1.5]", 4, "less than or equal to 1"),
        ("  DEMO_BIAS_TYPE_LIST: [demo_noise_bias, 0.2]", 3, "[demo_noise_bias, fraction]"),
        ("  DEMO_BIAS_TYPE_LIST: [dataset_balanced_redlining]", 3, "demo_balanced_redlining"),
        ("TECHNIQUES: {Mine: nowhere:Thing}", 3, "cannot be imported"),
        ("grid:\n  N_TRIALS: 2", 4, "needs a list"),
        ("grid:\n  N_TRIALS:\n    - 1\n    - 0", 6, "greater than or equal to 1"),
        ("grid:\n  N_TRAILS: [1]", 4, "Did you mean 'N_TRIALS'"),
        ("cases:\n  a:\n    ALGORITHMS: [Forrest]", 5, "Did you mean 'Forest'"),
        ("cases:\n  a: {SH_NUM_DEMOS: 9}", 4, "at most N_SUBDOMINANCE_GROUPS"),
        ("cases:\n  a: {N_TRIALS: 1}\ngrid: {N_TRIALS: [2]}", 4, "also under 'grid:'"),
        ("cases:\n  a: {MEASURES: {}}", 4, "Move it to the top level"),
    ],
)
def test_a_bad_config_gets_its_file_line_and_fix_before_any_config_runs(lab, body, line, message):
    lab.write("configs/sweeps/fair_logloss_dp.yaml", SWEEP)
    lab.write("configs/experiments/zebra.yaml", HEAD + body)
    error = lab.refused("--allow-untuned")
    assert f"configs/experiments/zebra.yaml, line {line}:" in error and message in error


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "N_TRIALS"], "KEY=VALUE"),
        (["--set", "=3"], "KEY=VALUE"),
        (["--set", "SH_ITER=3"], "Did you mean 'SH_ITERS'"),
        (["--set", "SH_ITERS=3", "--set", "SH_ITERS=4"], "twice"),
        (["--set", "SH_LAMDA=NaN"], "must be a number"),
        (["--set", "SELECTED_DATASETS=[COMPAS]"], 'Write a list as ["a", "b"]'),
        (["--set", 'MANUAL_WEIGHT_ADJUST_LIST=[{"Acc": 1, "Acc": 2}]'], "Acc twice"),
        (sets(SELECTED_DATASETS=["compas"]), "Did you mean 'COMPAS'"),
        (sets(SELECTED_DATASETS=["Adult"], EXPERT_ALGOS=["COMPAS"]), "no expert"),
        (sets(DATA_SPLIT_FRACTIONS=[0.5, 0.2, 0.2]), "add up to 1"),
        (sets(N_DATASET_SAMPLES=12), "at least 10"),
        (sets(WEIGHT_ADJUST_LIST=[["opt_debias", "scipy", "TPE", 5]]), "not an optimizer"),
        (["--annotate", "note"], "KEY=VALUE"),
        (["--config", "mian"], "Did you mean 'main'"),
        (["--jobs", "0"], "from 1 up"),
        (["--root", "nowhere"], "does not exist"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(lab, arguments, message):
    assert message in lab.refused(*arguments)


def test_selected_datasets_is_required_and_an_empty_key_is_an_empty_list(lab):
    lab.write("configs/experiments/main.yaml", "common:\n")
    assert "SELECTED_DATASETS is missing" in lab.refused()
    lab.write("configs/experiments/main.yaml", HEAD + "  DEMO_BIAS_TYPE_LIST:\n")
    assert "8 jobs to run" in lab.ok("--dry-run").out


def test_a_sweep_without_tuned_values_stops_the_run(lab):
    lab.write("configs/sweeps/fair_logloss_dp.yaml", SWEEP)
    assert "frwo-tune --dataset COMPAS --algorithm 'Fair LogLoss DP'" in lab.refused()
    lab.ok("--allow-untuned", "--dry-run")


def test_moving_the_test_rows_under_tuned_values_warns(lab):
    tune(lab, {"Fair LogLoss DP": {"FAIR_LOGLOSS_DP_C": 1}})
    assert "have seen some" in lab.ok("--dry-run", *sets(RANDOM_SEED=7)).err
    assert not lab.ok("--dry-run", *sets(DATA_SPLIT_FRACTIONS=[0.7, 0.1, 0.2])).err


@pytest.fixture
def without_torch(monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util,
        "find_spec",
        lambda name, *more: None if name == "torch" else find(name, *more),
    )


def test_without_torch_the_networks_run_on_the_cpu(make_lab, without_torch, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    names = [NETWORK, f"{NETWORK} Fixed"]
    lab = make_lab(ALGORITHMS=names, N_TRIALS=1)
    assert "torch" not in lab.ok().err
    assert set(lab.results().query("error.isna()")["ALGORITHM"]) == set(names)


def test_without_torch_an_optimizer_that_needs_it_is_refused(make_lab, without_torch):
    said = make_lab().refused(*sets(OPT_DEBIAS_OPTIMIZER="optuna/GP"))
    assert "The optuna/GP optimizer needs torch" in said


def test_without_torch_a_named_gpu_asks_for_it(make_lab, without_torch):
    said = make_lab(ALGORITHMS=[NETWORK], SH_NN_DEVICE="cuda").refused()
    assert "base.yaml, line" in said and "The device 'cuda' needs torch" in said
    assert "'nn' extra" in said and "Intel Macs" in said


def test_the_project_is_the_nearest_folder_with_a_base(lab, tmp_path, monkeypatch):
    monkeypatch.chdir(lab.root / "configs" / "experiments")
    assert find_project().root == lab.root
    monkeypatch.chdir(tmp_path)
    assert find_project().base_file == shipped_configs() / "base.yaml"


def test_a_folder_without_a_base_lays_its_tuned_file_over_the_shipped_one(lab, tmp_path):
    (lab.root / "configs/base.yaml").unlink()
    tune(lab, {"Fair LogLoss DP": {"FAIR_LOGLOSS_DP_C": 7}})
    shipped, own = ({j.name: j.key for j in plan(root, "main")} for root in (tmp_path, lab.root))
    assert {name.split(" / ")[2] for name in own if own[name] != shipped[name]} == {
        "Fair LogLoss DP"
    }
