"""A user's measures, experts, biases and datasets, from a config and from Python."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from fairlearn.metrics import MetricFrame
from sklearn.metrics import accuracy_score, precision_score

import frwo
from frwo.data.builtin import read_packaged
from frwo.pipeline.config.project import Project
from frwo.pipeline.mirror.privacy import private_configs
from frwo.pipeline.storage.lookup import open_store
from frwo.studies.imitation.plan import expert_name
from frwo.techniques import TECHNIQUES
from tests.lab import FRWO, numbers, sets
from tests.loans import loans
from tests.studies.test_configs import keys, plan, tune
from tests.test_docs import blocks

EXAMPLES = Path(__file__).parents[2] / "examples"
HEAD = "SELECTED_DATASETS: [COMPAS]\n"
FDR_GAP = {"kind": "gap", "rate": "fp / (fp + tp)"}
MISS_GAP = {"kind": "gap", "rate": "fn / (fn + tp)"}
ROLES = {"LABEL": "repaid", "POSITIVE": "yes", "GROUP": ["sex"], "ID": "client"}
PARTS = """
from dataclasses import replace

import numpy as np
from frwo.data.builtin import load_dataset
from tests.loans import loans

class ByGroup:
    def fit(self, X, y):
        return self

    def predict(self, X, sensitive_features):
        return sensitive_features

def first_rows(values, count=1):
    values[:count] ^= 1
    return values

def halves(values):
    return values / 2

def regroup(values, sensitive_features):
    return values, 1 - sensitive_features

def typo(values, groups):
    return values

def table():
    return loans(300)

def compas():
    data = load_dataset("COMPAS")
    return replace(data, y=data.y.astype(bool), z=list(data.z), group_names=())

def labels_from_one():
    return replace(load_dataset("COMPAS"), y=load_dataset("COMPAS").y + 1)

def offline():
    raise OSError("the warehouse is closed")
"""


@pytest.fixture
def lab(make_lab):
    lab = make_lab(ALGORITHMS=["Post Proc DP"], EXPERT_ALGOS=["PostProcDemo"], N_TRIALS=1)
    lab.write("parts.py", PARTS)
    biases = {name: f"parts:{name}" for name in ("first_rows", "halves", "regroup", "typo")}
    declared = {"EXPERTS": {"ByGroup": "parts:ByGroup"}, "BIASES": biases}
    lab.write("configs/experiments/main.yaml", {"SELECTED_DATASETS": ["COMPAS"], **declared})
    return lab


def decisions(run):
    return np.unpackbits(run["test_decisions"], count=len(run["test_labels"]))


def is_private(lab):
    with open_store(Project(lab.root)) as store:
        return private_configs(max(store.sessions(), key=lambda s: s.started)) == {"main"}


@pytest.mark.slow
def test_the_example_runs_on_a_worker_and_is_reported_without_its_files(make_lab):
    lab = make_lab(N_TRIALS=1)
    (lab.root / "examples").mkdir()
    for path in EXAMPLES.glob("own_parts.*"):
        shutil.copy(path, lab.root / "examples")
    lab.run("--config", "examples/own_parts.yaml", "--jobs", "1")
    runs = lab.results("own_parts")
    assert len(runs) == 6 and runs["converged"].all()
    assert set(runs["EXPERT_ALGO"]) == {"Checklist(questions=3)"}
    assert runs["wL_WorstAcc"].notna().tolist() == (runs["ALGORITHM"] == FRWO).tolist()
    for run in runs.to_dict("records"):
        rows = {"y_true": run["test_labels"], "sensitive_features": run["test_groups"]}
        precision = MetricFrame(metrics=precision_score, y_pred=decisions(run), **rows)
        assert 1 - run["muL_test_FdrGap"] == pytest.approx(precision.difference())
        assert run["L_test"].shape[1] == 3
        is_young = read_packaged("compas")["age"].to_numpy()[run["test_row_ids"]] < 25
        changed = run["test_expert_decisions"] != run["unbiased_test_expert_decisions"]
        assert changed.any() == (run["BIAS_TYPE"] == "Ageism(0.5)")
        assert is_young[changed].all() and run["test_expert_decisions"][changed].all()

    shutil.rmtree(lab.root / "examples")
    lab.ok("--config", "own_parts", command="frwo-report")
    page = next(lab.root.rglob("own_parts.html")).read_text("utf-8")
    assert "gap in false discovery rate" in page and "WorstAcc" in page and "Ageism(0.5)" in page


def test_a_declared_twin_of_a_built_in_measure_gives_its_numbers_in_every_setting(lab):
    def run(name):
        listed = ["Acc", name]
        settings = {
            "MEASURES": {"MissGap": MISS_GAP},
            "ALGORITHMS": [FRWO, "Superhuman Fairness"],
            "EXPERT_ALGOS": ["PostProcDemo"],
            "SUBDOMINANCE_FAIR_METRICS_LIST": [name],
            **dict.fromkeys(["FEAT_EXP_OBJECTIVE_NAMES", "SH_FEATURES"], listed),
            "PERF_MEAS_OBJECTIVE_NAMES": listed,
            "MANUAL_WEIGHT_ADJUST_LIST": [{name: 0.5}],
            "SUBDOM_WEIGHT_ADJUST_LIST": [{name: 3}],
        }
        lab.ok(*sets(**settings))
        runs = lab.results()
        figures = ["sum_abs_subdominance_test", f"muL_test_{name}", f"wL_{name}"]
        return runs[figures].fillna(-1).to_numpy().tolist()

    assert run("MissGap") == run("FNRPar")


def test_a_definition_is_in_the_keys_of_the_jobs_that_use_it_alone(lab):
    def planned(definition):
        return keys(
            lab,
            MEASURES={"Mine": definition, "Unused": definition},
            ALGORITHMS=[FRWO, "Post Proc DP"],
            EXPERT_ALGOS=["PostProcDemo", {"OptClfMDPPol": {"Mine": 1}}],
            FEAT_EXP_OBJECTIVE_NAMES=["Acc", "Mine"],
        )

    before, after = planned(MISS_GAP), planned({"kind": "gap", "rate": "fp / (fp + tn)"})
    (same,) = (name for name in before if before[name] == after[name])
    assert "PostProcDemo / Post Proc DP" in same and len(before) == 6
    assert keys(lab) == {same: before[same]}


def test_an_edit_reruns_only_the_jobs_that_use_the_code(lab):
    lists = sets(EXPERT_ALGOS=["PostProcDemo", "ByGroup"], DEMO_BIAS_TYPE_LIST=["first_rows"])
    lab.ok(*lists)
    lab.write("parts.py", PARTS.replace("count=1", "count=2"))
    assert "1 stored" in lab.ok("--dry-run", *lists).out and len(lab.results()) == 4


def test_one_bias_serves_both_lists_and_alters_only_its_copy(lab):
    entries = [["first_rows", 9]]
    lab.ok(
        *sets(EXPERT_ALGOS=["ByGroup"], DEMO_BIAS_TYPE_LIST=entries, DATASET_BIAS_TYPE_LIST=entries)
    )
    runs = lab.results().set_index("BIAS_TYPE")
    names = ["unbiased", "first_rows(9)", "first_rows(9) on labels"]
    plain, of_decisions, of_labels = (runs.loc[name] for name in names)
    assert np.array_equal(plain["test_expert_decisions"], plain["test_groups"])
    for run, altered, kept in (
        (of_decisions, "test_expert_decisions", "test_labels"),
        (of_labels, "test_labels", "test_expert_decisions"),
    ):
        assert np.flatnonzero(run[altered] != plain[altered]).tolist() == list(range(9))
        assert np.array_equal(run[kept], plain[kept])
        assert np.array_equal(run[f"unbiased_{altered}"], plain[altered])


def test_a_bias_that_returns_the_wrong_thing_fails_its_own_runs_with_the_reason(lab):
    assert lab.call(*sets(DEMO_BIAS_TYPE_LIST=["halves", "regroup"])).status == 1
    unbiased, halves, regrouped = lab.results().to_dict("records")
    assert unbiased["converged"] and "halves must return a value from 0 to 1" in halves["error"]
    assert "changed people's groups" in regrouped["error"]


@pytest.mark.slow
def test_every_technique_can_be_an_expert(lab):
    def shortened(technique):
        budgets = {"n_iterations": 2, "n_restarts": 1, "base_fit_epochs": 60, "n_estimators": 3}
        settings = technique.settings.items()
        return {key: budgets[p.argument] for key, p in settings if p.argument in budgets}

    entries = [{n: shortened(t)} if shortened(t) else n for n, t in TECHNIQUES.items()]
    lab.ok(*sets(EXPERT_ALGOS=entries, EXPERT_FIT="train"))
    runs = lab.results()
    assert len(runs) == len(TECHNIQUES) and runs["converged"].all()
    assert (runs["muE_test_Acc"] > 0.5).all()


def test_an_expert_is_recognised_by_its_whole_label(lab):
    entries = [{"OptClfMDPPol": {"DemPar": 0.5, "Acc": 2}}, "Dummy(mine)"]
    own = {"Dummy(mine)": "sklearn.dummy:DummyClassifier"}
    jobs = plan(lab.root, EXPERT_ALGOS=entries, EXPERTS=own, ALGORITHMS=["Forest"])
    assert {expert_name(job.settings) for job in jobs} == {"OptClfMDPPol", "Dummy(mine)"}


def test_only_its_entry_reaches_a_technique_that_is_an_expert(lab):
    def forest(entry, **overrides):
        (job,) = plan(lab.root, EXPERT_ALGOS=[entry], ALGORITHMS=["Forest"], **overrides)
        return job.arguments["expert"].model

    untuned = forest("forest")
    tune(lab, {FRWO: {"FRWO_CLF_MIN_SAMPLES_LEAF": 3}})
    assert forest("Forest", FRWO_CLF_MAX_DEPTH=2) == untuned
    assert forest({"Forest": {"FRWO_CLF_MAX_DEPTH": 4}}).base_model.arguments["max_depth"] == 4


def test_a_function_and_a_dataframe_give_what_the_file_gives_and_are_private(lab):
    lab.write("loans.csv", loans(300).to_csv(index=False))

    def run(**source):
        overrides = {"datasets": {"Loans": ROLES | source}, "SELECTED_DATASETS": ["Loans"]}
        frwo.run("main", root=lab.root, overrides=overrides, jobs=1)
        assert is_private(lab)
        return numbers(lab.results())

    assert run(PATH="loans.csv") == run(LOADER="parts:table") == run(PATH=loans(300))


def test_a_function_may_return_a_whole_dataset(lab):
    lab.ok(*sets(datasets={"Mine": "parts:compas"}, SELECTED_DATASETS=["COMPAS", "Mine"]))
    runs = lab.results()
    assert runs["converged"].all() and runs["DATASET"].tolist() == ["COMPAS", "Mine"]
    assert runs["DATA_CHECKSUM"].nunique() == 1 and is_private(lab)


def test_an_experiment_adds_to_the_bases_declarations(lab):
    lab.edit_base(TECHNIQUES={"Stump": "sklearn.tree:DecisionTreeClassifier"})
    overrides = {"TECHNIQUES": {"Mine": "parts:ByGroup"}, "ALGORITHMS": ["Stump", "Mine"]}
    assert [job.settings["ALGORITHM"] for job in plan(lab.root, **overrides)] == ["Stump", "Mine"]


@pytest.mark.parametrize(
    ("body", "line", "words"),
    [
        ("EXPERT_ALGOS: [Panel]", 2, ["HardtEqOdds", "Post Proc DP", "under EXPERTS"]),
        ("common:\n  DEMO_BIAS_TYPE_LIST: [x]", 3, ["demo_noise_bias", "under BIASES"]),
        ("common:\n  SH_FEATURES: [FdrGap]", 3, ["NegPredPar", "under MEASURES"]),
        ("common:\n  ALGORITHMS: [Mine]", 3, ["Fair LogLoss DP", "under TECHNIQUES"]),
        ("cases:\n  a: {SELECTED_DATASETS: [x]}", 3, ["COMPAS, Adult", "under 'datasets:'"]),
        ("EXPERTS:\n  A: parts:ByGroup\n  B: parts:table", 4, ["class with fit and predict"]),
        ("EXPERTS:\n  Forest: parts:ByGroup", 3, ["is taken"]),
        ("EXPERTS:\n  A: ByGroup", 3, ["my_module:MyClassifier"]),
        ("EXPERT_ALGOS:\n  - Forest: {DEPTH: 2}", 3, ["no setting 'DEPTH'"]),
        ("EXPERT_ALGOS:\n  - Forest: {FRWO_CLF_MAX_DEPTH: 0}", 3, ["greater than or equal"]),
        ("EXPERT_ALGOS:\n  - OptAcc: {depth: 2}", 3, ["just OptAcc"]),
        ("EXPERT_ALGOS:\n  - OptClfMDPPol: {PR_Z2: 1}", 3, ["Z0 to Z1"]),
        ("BIASES:\n  A: parts:gone", 3, ["cannot be imported"]),
        ("BIASES:\n  A: parts:table", 3, ["first argument"]),
        ("BIASES: {A: parts:typo}\ngrid: {DEMO_BIAS_TYPE_LIST: [[A]]}", 3, ["sensitive_features"]),
        ("MEASURES:\n  A: {kind: gaps, rate: tp / (tp + fn)}", 3, ["gap, ratio"]),
        ("MEASURES:\n  Acc: {kind: gap, rate: tp / (tp + fn)}", 3, ["built-in"]),
        (
            f"MEASURES: {{A: {FDR_GAP}}}\ncommon:\n  FEAT_EXP_OBJECTIVE_NAMES: [A]",
            4,
            ["not linear"],
        ),
        ("datasets:\n  COMPAS: {RANDOM_SEED: 1}", 3, ["under 'experiments:'"]),
        ("datasets:\n  A: {PATH: a.csv, LOADER: parts:table}", 3, ["Keep one"]),
        ("datasets:\n  A: loans.csv", 3, ["my_module:my_function"]),
    ],
)
def test_a_bad_declaration_or_name_gets_its_line_and_the_way_out(lab, body, line, words):
    lab.write("configs/experiments/main.yaml", HEAD + body)
    error = " ".join(lab.refused().split())
    assert f"main.yaml, line {line}:" in error and all(word in error for word in words)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("parts:table", "also needs LABEL and POSITIVE and GROUP"),
        ("parts:offline", "OSError: the warehouse is closed"),
        ("parts:ByGroup", "must return a DataFrame or a Dataset"),
        ("parts:labels_from_one", "y must hold a whole number from 0 to 1"),
        ({"LOADER": "parts:compas", "CUTS": [0.5]}, "remove its CUTS"),
    ],
)
def test_a_loader_that_gives_no_usable_data_is_refused(lab, entry, message):
    assert message in lab.refused(*sets(datasets={"Mine": entry}, SELECTED_DATASETS=["Mine"]))


def test_the_manuals_datasets_are_read_by_their_loaders(lab):
    lab.write(
        "my_data.py",
        "from frwo.data.builtin import DATASETS\n"
        "from tests.loans import loans as read_loans\n"
        "def simulate(): return DATASETS['COMPAS']()\n",
    )
    lab.write("configs/experiments/own.yaml", blocks("extending.md", "yaml")[1])
    planned = lab.ok("--config", "own", "--dry-run").out
    assert "Loans / " in planned and "Simulated / " in planned


def test_the_manuals_snippets(lab, monkeypatch):
    bias, from_python = blocks("extending.md", "python")
    lab.write("harsh.py", bias)
    lab.write("configs/experiments/experts.yaml", blocks("extending.md", "yaml")[0])
    harsh = sets(BIASES={"Harsh": "harsh:harsh"}, DEMO_BIAS_TYPE_LIST=[["Harsh", 0.3]])
    lab.ok("--config", "experts", *harsh)
    assert lab.results("experts")["EXPERT_ALGO"][0] == "Tree(max_depth=2)"
    monkeypatch.chdir(lab.root)
    names = {}
    exec(from_python, names)
    (run,) = lab.results().to_dict("records")
    assert run["MEASURES"] == {"FdrGap": FDR_GAP} and len(names["runs"]) == 1
    accuracy = accuracy_score(run["test_labels"], run["test_expert_decisions"])
    assert run["muE_test_Acc"] == pytest.approx(accuracy) and accuracy > 0.55
