import numpy as np
import pytest

from frwo.pipeline.config.yaml_edit import edit_yaml
from tests.lab import FRWO, numbers
from tests.loans import SAVED, loans

TABLE = loans(700)
ENTRY = {
    "PATH": "data/loans.csv",
    "LABEL": "repaid",
    "POSITIVE": True,  # What YAML makes of a bare yes.
    "GROUP": "sex",
    "DECISIONS": "approved",
    "DECISION_POSITIVE": "yes",
    "ID": "client",
}


@pytest.fixture
def own(make_lab):
    def make(table=TABLE, name="Loans", entry=(), **common):
        lab = make_lab(**{"N_TRIALS": 1, "N_DATASET_SAMPLES": None, **common})
        lab.write("data/loans.csv", table.to_csv(index=False))
        described = {k: v for k, v in (ENTRY | dict(entry)).items() if v is not None}
        base = (lab.root / "configs/base.yaml").read_text("utf-8")
        lab.write("configs/base.yaml", edit_yaml(base, {("datasets", name): described}))
        lab.write("configs/experiments/main.yaml", {"SELECTED_DATASETS": [name]})
        return lab

    return make


def test_every_technique_runs_against_the_logged_decisions_and_is_reported(own):
    lab = own()
    assert "easier to beat" not in lab.ok("--config", "main").out
    runs = lab.results()
    assert len(runs) == 15 and runs["converged"].all() and set(runs["EXPERT_ALGO"]) == {"Logged"}
    run, rows = runs.iloc[0], TABLE.iloc[runs["test_row_ids"][0]]
    assert np.array_equal(run["test_expert_decisions"], rows["approved"] == "yes")
    assert np.array_equal(run["group_names"][run["test_groups"]], rows["sex"])
    assert (runs["muL_test_Acc"][runs["ALGORITHM"] == FRWO] > 0.65).all()
    lab.ok(command="frwo-report")
    assert "The groups of Loans are" in next(lab.root.rglob("main.html")).read_text("utf-8")


def test_results_follow_the_tables_content_not_its_form(own):
    lab = own(ALGORITHMS=["Forest Post Proc DP"])
    lab.ok("--config", "main")
    clean = numbers(lab.results())
    (lab.root / "data/loans.csv").write_bytes(SAVED["european"](TABLE))
    assert "1 stored" in lab.ok("--config", "main").out and numbers(lab.results()) == clean
    lab.write("data/loans.csv", TABLE.assign(age=TABLE["age"] + 1).to_csv(index=False))
    assert "0 stored" in lab.ok("--config", "main").out


def test_with_more_groups_two_group_techniques_say_so_in_runs_and_sweeps(own):
    entry = {"GROUP": ["sex", "age>=45"], "DISADVANTAGED": "male, age<45"}
    lab = own(entry=entry, ALGORITHMS=["Fair LogLoss DP", "Forest Post Proc DP", FRWO])
    sweep = {
        "method": "random",
        "metric": {"name": "sum_abs_subdominance_val", "goal": "minimize"},
        "run_cap": 2,
        "parameters": {"FRWO_CLF_MAX_DEPTH": {"values": [2, 4]}},
    }
    lab.write("configs/sweeps/forest_post_proc_dp.yaml", sweep)
    assert "frwo-tune --dataset Loans" in lab.refused("--config", "main")
    skipped = "Fair LogLoss DP is for two groups only, so is skipped on Loans, with 4"
    assert skipped in lab.ok(command="frwo-tune").err
    (proposed,) = lab.root.glob("configs/tuned_hyperparameters.yaml*")
    proposed.replace(lab.root / "configs/tuned_hyperparameters.yaml")
    assert skipped in lab.ok("--config", "main").err
    runs = lab.results().set_index("ALGORITHM")
    assert runs["converged"].all() and "Fair LogLoss DP" not in runs.index
    assert runs.loc["Forest Post Proc DP", "FRWO_CLF_MAX_DEPTH"] in (2, 4)
    assert runs["group_names"].iloc[0][0] == "male, age<45"


def test_learned_experts_and_biases_cope_with_gaps(own):
    entry = {"DECISIONS": None, "DECISION_POSITIVE": None, "DROP": "approved", "CUTS": [0.3, 0.7]}
    bias = [["demo_corruption_bias", "SVM", 0.5, "gaussian", 1.0]]
    lab = own(entry=entry, ALGORITHMS=["Post Proc DP"], DEMO_BIAS_TYPE_LIST=bias)
    assert lab.ok("--config", "main").err == ""
    lab = own(entry=entry | {"CUTS": None}, ALGORITHMS=["Post Proc DP"], DEMO_BIAS_TYPE_LIST=bias)
    assert "Give the dataset CUTS" in lab.ok("--config", "main").err
    assert lab.results()["converged"].tolist() == [True] * 4


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"entry": {"LABEL": None}}, "the table Loans also needs LABEL"),
        ({"entry": {"LABLE": "x"}}, "Did you mean 'LABEL'"),
        ({"entry": {"PATH": "gone.csv"}}, "gone.csv does not exist"),
        ({"entry": {"DISADVANTAGED": "femail"}}, "Did you mean 'female'"),
        ({"entry": {"DECISION_POSITIVE": None}}, "DECISIONS and DECISION_POSITIVE go together"),
        ({"name": "Adult"}, "Adult is a built-in dataset"),
        (
            {"table": TABLE.assign(repaid=TABLE["repaid"][5:])},
            "row 2, column 'repaid': the outcome",
        ),
        ({"table": TABLE.loc[TABLE.index[:40].repeat(20)]}, "splits of (24, 8, 8) people"),
        ({"table": TABLE.assign(sex=["x", *TABLE["sex"][1:]])}, "the group 'x' has 1 rows"),
    ],
)
def test_a_bad_entry_is_refused_before_any_work(own, changes, message):
    assert message in own(**changes).refused("--config", "main")


@pytest.mark.parametrize("cuts", [None, [0.5]])
def test_table_states_on_rows_that_never_repeat_are_warned_of(own, cuts):
    warned = own(entry={"CUTS": cuts}, ALGORITHMS=["FRWO Table"]).ok("--dry-run").err
    assert ("leaves a row that it has not seen to the forest" in warned) == (cuts is None)


NEAREST = """
from sklearn.neighbors import KNeighborsClassifier

class Nearest:
    def fit(self, X, y):
        self.model = KNeighborsClassifier(1).fit(X, y)

    def predict(self, X):
        return self.model.predict(X)
"""


def test_without_an_id_copies_of_a_row_stay_in_one_split(own):
    table = TABLE.loc[TABLE.index[:300].repeat(3)].reset_index(drop=True)
    lab = own(table, entry={"ID": None, "DROP": "client"}, ALGORITHMS=["Post Proc DP"])
    lab.ok("--config", "main")
    tested = table.index.isin(lab.results()["test_row_ids"][0])
    assert tested.any() and not table["client"][tested].isin(table["client"][~tested]).any()


def test_nobody_gains_from_meeting_a_person_again(own):
    people = loans(300).assign(repaid=np.random.default_rng(1).choice(["yes", "no"], 300))
    table = people.loc[people.index.repeat(4)].reset_index(drop=True)
    techniques = ["Nearest", "Forest", "Forest Post Proc DP", FRWO]
    entry = {"EXPERT_ALGOS": ["OptAcc"]}
    lab = own(table, entry=entry, ALGORITHMS=techniques, FRWO_CLF_MIN_SAMPLES_LEAF=1)
    lab.write("nearest.py", NEAREST)
    lab.edit_base(TECHNIQUES={"Nearest": "nearest:Nearest"})
    assert "It is better" not in lab.ok("--config", "main").out
    runs = lab.results()
    tested = table.index.isin(runs["test_row_ids"][0])
    assert not table["client"][tested].isin(table["client"][~tested]).any()
    assert np.bincount(runs["test_people"][0]).tolist() == [4] * 60
    # The labels are coin flips. The forests' training figures are out of bag.
    forests = runs[runs["ALGORITHM"] != "Nearest"]
    assert runs.filter(regex="^(muE_.*|muL_(val|test))_Acc$").max().max() < 0.72
    assert len(forests) == 4 and forests["muL_train_Acc"].max() < 0.68
