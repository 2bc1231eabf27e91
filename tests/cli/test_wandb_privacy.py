"""Nothing from the cells of a user's table goes to W&B unless the user asks for its rows to go."""

import re
import shutil
import sqlite3
import warnings
from contextlib import closing

import numpy as np
import pytest

import frwo
from frwo.pipeline.config.yaml_edit import edit_yaml
from frwo.pipeline.mirror import privacy
from frwo.pipeline.mirror.shareable import Shareable
from frwo.pipeline.storage.records import Link, Result, Session, pack_arrays, unpack_arrays
from frwo.studies.sharing import shareable_by_study
from tests.lab import FRWO, Lab, numbers, sets
from tests.loans import loans
from tests.wandb_stand_in import point_at, sync

# Every text in the tables starts with this word.
QUOTED = re.compile(r"secret[ _](?:in a )?\w+")
TABLE = {
    "PATH": "loans.csv",
    "LABEL": "repaid",
    "POSITIVE": "secret yes",
    "GROUP": "sex",
    "DECISIONS": "approved",
    "DECISION_POSITIVE": "secret yes",
    "ID": "client",
}
LOG = {
    "PATH": "visits.csv",
    "Z_LABELS": "sex",
    "STATE_LABELS": ["pain"],
    "ACTION_LABEL": "treatment",
    "REWARD_LABEL": "relief",
    "ID_LABEL": "patient",
    "MODEL": "lm",
}
STUDIES = {
    "moving": {
        "STUDY": "performative",
        "common": {"SCENARIO": "table", "DATASET": "Loans", "ROUNDS": 2},
        "grid": {"GROUP_EPSILON": [{"secret female": 0.5}]},
    },
    "visits": {
        "STUDY": "counterfactual",
        "common": LOG,
        "cases": {"cleaned": {"WORKFLOW": "preprocess"}, "taught": {"WORKFLOW": "learn"}},
    },
    "illness": {
        "STUDY": "dynamics",
        "common": {
            **{"ENV": "SI", "AGENT": "NoTreatmentAgent", "PATH": "contacts.csv"},
            **{"N_STEPS": 3, "N_TRIALS": 1, "MEASURES": "talker:of_one_person"},
        },
    },
}
PRIVATE = ["own", *STUDIES]
TALKER = """
import warnings

class Talker:
    def fit(self, X, y):
        warnings.warn("The cell 'secret in a warning' looks odd.")
        raise ValueError("could not convert 'secret in a traceback'")

    def predict(self, X): ...

def of_one_person(env, agent):
    return {"final_secret_ann": 1, "curve/loss_secret_ann": [1] * len(env.history)}
"""


def visits():
    rng = np.random.default_rng(0)
    lines = ["patient,sex,pain,treatment,relief"]
    for patient in range(60):
        for step in range(4):
            done = f"secret {rng.choice(['pill', 'rest'])},{rng.normal():.3f}" if step else ","
            lines.append(f"secret {patient},secret {'fm'[patient % 2]},{rng.normal():.3f},{done}")
    return "\n".join(lines)


def furnish(lab):
    table = loans(1000).drop(columns="income").dropna()
    for column in table.columns.drop("age"):
        table[column] = "secret " + table[column]
    lab.write("loans.csv", table.to_csv(index=False))
    lab.write("visits.csv", visits())
    lab.write("contacts.csv", "source,target\nsecret ann,secret bo\nsecret bo,secret cy\n")
    lab.write("talker.py", TALKER)
    lab.edit_base(ALGORITHMS=["Post Proc DP"], N_TRIALS=1, EXPERT_ALGOS=["PostProcDemo"])
    base = (lab.root / "configs/base.yaml").read_text("utf-8")
    lab.write("configs/base.yaml", edit_yaml(base, {("datasets", "Loans"): TABLE}))
    algorithms = ["Superhuman Fairness Fixed", "Talker"]
    own = {"ALGORITHMS": algorithms, "TECHNIQUES": {"Talker": "talker:Talker"}}
    lab.write("configs/experiments/own.yaml", {"SELECTED_DATASETS": ["Loans"], "common": own})
    for name, config in STUDIES.items():
        lab.write(f"configs/studies/{name}.yaml", config)
    return lab


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """One session with `main`, on COMPAS, and a config of each study on a table of the user's."""
    lab = furnish(Lab(tmp_path_factory.mktemp("finished")))
    configs = [word for name in ("main", *PRIVATE) for word in ("--config", name)]
    outcome = lab.call(*configs, *sets(CATEGORIES={"treatment": ["secret pill", "secret rest"]}))
    assert "6 runs succeeded, 1 failed" in outcome.out, outcome
    lab.close()
    return lab


@pytest.fixture
def owner(finished, make_lab, server):
    lab = make_lab()
    shutil.copytree(finished.root, lab.root, dirs_exist_ok=True)
    return point_at(server, lab)


def arrays_in(record):
    with closing(sqlite3.connect(":memory:")) as db:
        db.deserialize(record)
        rows = db.execute("SELECT arrays FROM results UNION SELECT arrays FROM shared").fetchall()
    return {name: array for (packed,) in rows for name, array in unpack_arrays(packed).items()}


def everything_sent(server):
    """The text of every request, and of the names and arrays that are zipped in records."""
    texts = [path + body.decode("latin-1") for path, body in server.received]
    for _, body in server.received:
        if body.startswith(b"SQLite"):
            texts += [f"{name} {array.tolist()}" for name, array in arrays_in(body).items()]
    return "\n".join(texts)


def runs_of(server, config):
    return [run for run in server.of("frwo").values() if run.config["CONFIG_NAME"] == config]


def test_no_cell_goes_up_by_default_but_the_figures_do(owner, server):
    assert "--rows" in sync(owner).out
    assert not QUOTED.search(everything_sent(server))
    for config in PRIVATE:
        stored, sent = owner.results(config), runs_of(server, config)
        assert len(sent) == len(stored) > 0
        for run, (_, row) in zip(sent, stored.iterrows(), strict=True):
            assert "frwo-record.sqlite" not in run.files
            assert all(n.startswith("curve/") for n in arrays_in(run.files["frwo-reduced.sqlite"]))
            assert run.summary["converged"] == row["converged"]
            assert bool(run.history) == row["converged"]
    expected = {
        "own": ["sum_abs_subdominance_test", "muL_test_Acc", "muE_val_DemPar_mean"],
        "moving": ["final_accuracy", "static_acceptance_gap", "verdict"],
        "visits": ["gap_before", "gap_after", "n_individuals"],
        "illness": ["sick_person_steps", "final_prevalence", "sick_steps/central half"],
    }
    for config, names in expected.items():
        summary, row = runs_of(server, config)[0].summary, owner.results(config).iloc[0]
        assert [summary[name] for name in names] == row[names].tolist()
    (built_in,) = runs_of(server, "main")
    assert "test_labels" in arrays_in(built_in.files["frwo-record.sqlite"])


PICKER = """
class Picker:
    def __init__(self, pick="secret female"):
        self.pick = pick

    def fit(self, X, y):
        return self

    def predict(self, X):
        return (X["age"] > 40).to_numpy(int)

    def decision_function(self, X):
        return X["age"].to_numpy(float)
"""


def test_nested_tuning_sends_its_candidates_and_scores_only_for_built_in_data(lab, server):
    point_at(server, furnish(lab)).write("picker.py", PICKER)
    pick = {"key": "PICK", "argument": "pick", "kind": "text", "default": "secret female"}
    pick["search"] = {"values": ["secret male", "secret other"]}
    picker = {"estimator": "picker:Picker", "features": "table", "parameters": [pick]}
    own = {"ALGORITHMS": ["Picker"], "TECHNIQUES": {"Picker": picker}}
    lab.write("configs/experiments/own.yaml", {"SELECTED_DATASETS": ["Loans"], "common": own})
    lab.edit_base(ALGORITHMS=["Fair LogLoss DP"], N_TEST_SPLITS=2)
    lab.ok("--config", "main", "--config", "own")
    assert "secret" in str(lab.results("own")["tuned_values"][0])
    assert "test_scores" in lab.results("own")
    sync(lab)
    assert not QUOTED.search(everything_sent(server))
    assert [arrays_in(r.files["frwo-reduced.sqlite"]) for r in runs_of(server, "own")] == [{}, {}]
    sent = [run.summary["tuned_values"] for run in runs_of(server, "main")]
    assert sent == lab.results()["tuned_values"].tolist()


def test_a_pulled_run_without_rows_is_read_but_never_reused_or_reported(owner, server, make_lab):
    sync(owner)
    colleague = point_at(server, furnish(make_lab()))
    assert "without the rows" in sync(colleague, "--pull").out
    with pytest.warns(frwo.FrwoWarning, match="2 of these runs lack some columns"):
        pulled = colleague.results("own")
    columns = ["SESSION_ID", "ALGORITHM", "converged", "sum_abs_subdominance_test"]
    assert pulled[columns].equals(owner.results("own")[columns]) and "test_labels" not in pulled
    with pytest.warns(frwo.FrwoWarning, match="6 of these runs"):
        assert colleague.results(None)["CONFIG_NAME"].equals(owner.results(None)["CONFIG_NAME"])

    assert numbers(colleague.results("main")) == numbers(owner.results("main"))
    assert frwo.build_report("main", root=colleague.root).tables
    for config in PRIVATE:
        assert "frwo-sync --rows" in colleague.refused("--config", config, command="frwo-report")
    assert "frwo-sync --rows" in colleague.refused("visits", "out", command="frwo-export")
    dry_run = ("--config", "main", "--config", "own", "--dry-run")
    assert "2 stored" in owner.ok(*dry_run).out and "1 stored" in colleague.ok(*dry_run).out

    server.received.clear()
    assert "Sent 0 runs" in sync(colleague, "--rows").out
    assert "Pulled 0 new runs" in sync(colleague, "--pull").out
    assert not any(path.startswith("/stored") for path, _ in server.received)


def test_rows_that_are_asked_for_later_complete_the_same_runs(owner, server, make_lab):
    sync(owner)
    colleague = point_at(server, furnish(make_lab()))
    sync(colleague, "--pull")
    steps = {name: len(run.history) for name, run in server.runs.items()}

    assert "Sent 6 runs" in sync(owner, "--rows").out
    assert {name: len(run.history) for name, run in server.runs.items()} == steps
    assert {
        "secret in a warning",
        "secret in a traceback",
        "secret female",
        "secret yes",
        "secret pill",
    } <= set(QUOTED.findall(everything_sent(server)))
    for arguments in ([], ["--rows"]):
        assert "Sent 0 runs" in sync(owner, *arguments).out

    assert "without the rows" not in sync(colleague, "--pull").out
    with warnings.catch_warnings(action="error"):
        for config in PRIVATE:
            ours, theirs = (lab.results(config).map(repr) for lab in (owner, colleague))
            assert ours.equals(theirs)
    assert frwo.build_report("own", root=colleague.root).tables
    assert "1 stored" in colleague.ok("--config", "own", "--dry-run").out


@pytest.mark.parametrize("asks", [False, True])
def test_a_run_mirrors_its_rows_only_with_the_variable(owner, server, asks):
    owner.env["FRWO_WANDB_ROWS"] = "1" if asks else ""
    outcome = owner.ok("--config", "moving")
    assert "has every run" in outcome.out and ("--rows" in outcome.out) != asks
    assert bool(QUOTED.search(everything_sent(server))) == asks


def test_offline_files_hold_no_cell_either(owner):
    owner.env["WANDB_MODE"] = "offline"
    sync(owner)
    folder = owner.root / "experiment_output/frwo/wandb"
    files = [*folder.glob("offline-run-*/*.wandb"), *folder.glob("offline-run-*/files/*")]
    assert sum(path.name == "frwo-reduced.sqlite" for path in files) == 6
    assert not any(QUOTED.search(path.read_bytes().decode("latin-1")) for path in files)


@pytest.mark.filterwarnings("ignore:Read the `app_url`")
def test_a_sweep_on_a_users_table_goes_without_its_cells(owner, server, make_lab):
    metric = {"name": "sum_abs_subdominance_val", "goal": "minimize"}
    parameters = {"FAIR_LOGLOSS_DP_C": {"values": [0.1]}}
    sweep = {"method": "grid", "metric": metric, "parameters": parameters}
    owner.write("configs/sweeps/fair_logloss_dp.yaml", sweep)
    owner.ok("--dataset", "Loans", "--algorithm", "Fair LogLoss DP", command="frwo-tune")
    assert len(server.of("frwo-tuning")) == 2 and not QUOTED.search(everything_sent(server))

    colleague = point_at(server, make_lab())
    sync(colleague, "--pull")
    assert frwo.load_sweeps(colleague.root).equals(frwo.load_sweeps(owner.root))
    assert "Only frwo.load_sweeps can read" in colleague.refused(command="frwo-report")


def test_whatever_a_study_adds_is_private_until_it_is_listed():
    rows = np.arange(5.0)
    new = {"new_rows": rows, "curve/new": rows, "curve/cost of a group": rows}
    result = Result(
        *("id", "key", 0.0, True),
        settings={"TRIAL": 0, "NEW": "text", "NEW_LIST": [1, 2], "NEW_PARAMS": {"a": 1}}
        | {"MODEL_PARAMS": {"a": 1, "b": "c"}},
        metrics={"error": None, "warnings": "", "seconds": 1.0, "new": 2.0, "final_text": "text"},
        arrays=pack_arrays({**new, "curve/cost": rows}),
        shared_digest="digest",
        shared=pack_arrays(new),
    )
    link = Link("own", "name", "key", 0, "id")
    _, reduced = privacy.reduce_run(shareable_by_study()["performative"], link, result, "other")
    assert reduced.settings == {"TRIAL": 0, "MODEL_PARAMS": {"a": 1}}
    assert reduced.metrics == {"error": None, "warnings": "", "seconds": 1.0}
    assert list(unpack_arrays(reduced.arrays)) == ["curve/cost"] and not reduced.shared

    _, undeclared = privacy.reduce_run(Shareable(), link, result, "other")
    assert undeclared.settings == {"TRIAL": 0} and not undeclared.arrays
    assert undeclared.metrics == {"error": None, "warnings": ""}


@pytest.mark.parametrize(
    ("key", "value", "sent"),
    [
        ("BIAS_TYPE", "Noise(gaussian, 0.2) on labels", "Noise(gaussian, 0.2) on labels"),
        ("BIAS_TYPE", "ByTown(Springfield, 0.2)", "ByTown"),
        ("BIAS_TYPE", "ByTown(1) Springfield)", "ByTown"),
        ("BIAS_TYPE", "ByTown(eee)", "ByTown"),
        ("EXPERT_ALGO", "Mine(town=Springfield)", "Mine"),
        ("EXPERT_ALGO", "Policy(Acc=1, DemPar=-1e-05)", "Policy(Acc=1, DemPar=-1e-05)"),
        ("WEIGHT_ADJUST", "equal + manual(AccInSpringfield=2)", "equal + manual"),
        ("SUBDOMINANCE_FAIR_METRICS_LIST", ["DemPar", "TPR_Z1"], ["DemPar", "TPR_Z1"]),
        ("SUBDOMINANCE_FAIR_METRICS_LIST", ["DemPar", "AccInSpringfield"], None),
        ("MEASURES", {"Mine": {"kind": "gap", "rate": "tp / (tp + fp)"}}, None),
        ("POINT", "strict, DROP=Springfield", None),
        ("VARIED", {"DROP": "Springfield"}, None),
        ("FRWO_STATES", "table", "table"),
    ],
)
def test_what_a_user_declares_in_an_imitation_config_is_not_quoted(key, value, sent):
    assert shareable_by_study()["imitation"].filter_settings({key: value}).get(key) == sent


def test_every_figure_of_a_built_in_measure_is_sent_and_none_of_a_users(make_lab):
    techniques = [FRWO, "Superhuman Fairness", "Fair LogLoss DP"]
    lab = make_lab(N_TRIALS=1, EXPERT_ALGOS=["PostProcDemo"], ALGORITHMS=techniques)
    lab.ok()
    is_figure = shareable_by_study()["imitation"].is_figure
    columns = lab.results().columns
    figures = [name for name in columns if re.match(r"(unbiased_)?mu|wL_|\w+/", name)]
    assert {"wL_Acc", "curve/loss_Acc", "restart/kept", "muE_val_Acc_mean"} <= set(figures)
    assert all(map(is_figure, figures))
    assert not any(is_figure(name.replace("Acc", "AccOfAnn")) for name in figures if "Acc" in name)


@pytest.mark.parametrize(
    ("settings", "is_private"),
    [
        ({"SCENARIO": "linear", "PATH": None}, False),
        ({"SCENARIO": "mine:scenario", "PATH": None}, True),
        ({"ENV": "SIR", "AGENT": "mine:Agent", "PATH": None}, False),
        ({"ENV": "mine:Bank", "ENV_PARAMS": {"file": "clients.csv"}, "PATH": None}, True),
        ({"ENV": "SIR", "ENV_PARAMS": {"population_graph": "karate"}}, False),
        ({"ENV": "SIR", "ENV_PARAMS": {"population_graph": [["ann", "bo"]]}}, True),
        ({"ENVIRONMENT": "published", "PATH": None}, False),
        ({"ENVIRONMENT": "mine:clinic", "PATH": None}, True),
        ({"SCENARIO": "credit", "PATH": "credit.csv"}, True),
        ({"DATASET": "COMPAS", "PATH": "not-compas.csv"}, True),
    ],
)
def test_a_config_is_private_if_any_of_its_points_may_read_a_users_table(settings, is_private):
    points = [{"settings": {"SCENARIO": "linear"}}, {"settings": settings}]
    experiment = {"name": "study", "study": "performative", "settings": {"points": points}}
    session = Session("id", "run", 0.0, [], [experiment], {}, False, {})
    assert privacy.private_configs(session) == ({"study"} if is_private else set())
