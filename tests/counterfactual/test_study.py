"""The counterfactual study, through the real commands."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from frwo import InputError
from frwo import counterfactual as cf
from frwo.pipeline.config.project import shipped_configs
from frwo.pipeline.jobs import load_function
from frwo.studies.counterfactual.catalog import METHODS, WORKFLOWS
from frwo.studies.counterfactual.centring import CentringPreprocessor
from frwo.studies.counterfactual.refit import train_again
from tests.counterfactual.helpers import sample
from tests.lab import sets, wait_until
from tests.wandb_stand_in import StandIn

ROOT = Path(__file__).parents[2]
SMALL = {"N_INDIVIDUALS": 120, "HORIZON": 4, "N_EVALUATION": 200, "N_RESAMPLES": 5, "MODEL": "lm"}
TABLE = {
    "PATH": "data/visits.csv",
    "Z_LABELS": "sex",
    "STATE_LABELS": ["pain", "sleep"],
    "ACTION_LABEL": "treatment",
    "REWARD_LABEL": "relief",
    "ID_LABEL": "patient",
    "TIME_LABEL": "week",
}
# Counts its fits, and waits in the second for as long as the file "hold" exists.
PROBE = """
import os, pathlib, time
from frwo.counterfactual import FullPreprocessor

class Probe(FullPreprocessor):
    def train_preprocessor(self, *log):
        folder = pathlib.Path(os.environ["PROBE_FOLDER"])
        with (folder / "fits.log").open("a") as fits:
            print(os.getpid(), file=fits)
        while (folder / "hold").exists() and len((folder / "fits.log").read_text().split()) > 1:
            time.sleep(0.01)
"""


def config(lab, name="own", **common):
    return lab.write(f"configs/studies/{name}.yaml", {"STUDY": "counterfactual", "common": common})


def visits():
    """Text for levels, actions and ids, episodes of unequal length, and rows in no order."""
    labels = ["sex"], ["pain", "sleep"], "treatment", "relief", "patient", "week"
    table = cf.convert_trajectory_to_dataframe(
        *sample(cf.nonlinear_environment(), 150, 5), None, *labels
    )
    table = table[table["week"] <= 4 + table["patient"] % 3]
    return table.assign(
        sex=table["sex"].map({0: "f", 1: "<b>m</b>"}),
        treatment=table["treatment"].map({0: "pill", 1: "rest"}),
        patient="p" + table["patient"].astype(str),
    ).sample(frac=1, random_state=0)


def write_visits(lab, table=None):
    lab.write("data/visits.csv", (visits() if table is None else table).to_csv(index=False))


def figures(lab, name="own"):
    runs = lab.results(name).drop(columns=["SESSION_ID", "seconds"])
    exact = runs.map(lambda value: value.tobytes() if hasattr(value, "tobytes") else repr(value))
    return exact.set_index(["POINT", "METHOD", "TRIAL"]).sort_index().to_dict("index")


def report(lab, name="own"):
    lab.ok("--config", name, command="frwo-report")
    return (lab.root / f"experiment_output/frwo/reports/{name}.html").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("preprocess", "The gap between levels, before and after"),
        ("learn", "Action 1, advised"),
        ("assess", "Value against unfairness"),
        ("real_data", "True unfairness"),
        ("sample_size", "Results by N_INDIVIDUALS"),
    ],
)
def test_the_shipped_configs_run_and_report(lab, name, expected):
    name = f"counterfactual_{name}"
    text = (shipped_configs() / f"studies/{name}.yaml").read_text()
    lab.write(f"configs/studies/{name}.yaml", text.replace(", 500, 1000, 2000", ""))
    small = {k: v for k, v in SMALL.items() if "size" not in name or k != "N_INDIVIDUALS"}
    assert " 0 failed" in lab.ok("--config", name, *sets(**small, N_TRIALS=1)).out
    assert expected in report(lab, name)


def test_every_baseline_is_scored_and_only_changed_runs_are_repeated(lab):
    config(lab, **SMALL | {"N_INDIVIDUALS": 400}, N_TRIALS=2)
    lab.ok("--config", "own")
    means = lab.results("own").groupby("METHOD")[["value", "unfairness"]].mean()
    unfairness, value = means["unfairness"], means["value"]
    assert unfairness["oracle"] == unfairness["random"] == 0 < unfairness["sequential"] < 0.1
    assert min(unfairness[["full", "unaware", "behaviour"]]) > 0.25
    assert value["full"] > value["sequential"] > value["random"]
    assert "12 stored" in lab.ok("--config", "own", *sets(TEST_SIZE=0.5)).out
    assert "10 stored" in lab.ok("--config", "own", *sets(CROSS_FOLDS=2)).out


def test_a_users_table_from_the_config_to_the_report(lab):
    write_visits(lab)
    config(lab, **TABLE, WORKFLOW="real_data", MODEL="lm", N_RESAMPLES=10, GAMMA=0.5)
    assert "held-out model" in lab.ok("--config", "own").out
    runs = lab.results("own").set_index("METHOD")
    assert runs.loc["sequential", "held_out_unfairness"] < runs.loc["full", "held_out_unfairness"]
    assert (runs["value_low"] < runs["value"]).all() and "true_unfairness" not in runs
    assert "150 individuals and 600 transitions" in report(lab)
    assert "4 stored" in lab.ok("--config", "own").out
    write_visits(lab, visits().assign(relief=lambda table: table["relief"] + 1))
    assert " 0 stored" in lab.ok("--config", "own").out
    np.testing.assert_allclose(lab.results("own").set_index("METHOD")["value"], runs["value"] + 2)


@pytest.mark.parametrize("workflow", ["learn", "real_data"])
def test_a_policy_is_judged_on_individuals_that_nothing_in_it_has_seen(lab, monkeypatch, workflow):
    seen = {}

    def spy(kind, name):
        real = getattr(kind, name)

        def spied(self, zs, xs, *rest, **options):
            # Individuals are told apart by their first state, which their own level's block keeps.
            first = xs[np.arange(len(zs)), 0, zs[:, 0].astype(int) * (xs.shape[2] - 1)]
            seen.setdefault(name, []).append(set(first))
            return real(self, zs, xs, *rest, **options)

        monkeypatch.setattr(kind, name, spied)

    spy(cf.SequentialPreprocessor, "train_preprocessor")
    spy(cf.FQI, "train")
    spy(cf.FQE, "estimate")
    spy(cf.SimulatedEnvironment, "fit")
    config(lab, **SMALL, WORKFLOW=workflow, METHODS=["sequential"], GAMMA=0.5)
    lab.ok("--config", "own")
    (train,) = seen["train"]
    if workflow == "learn":
        test = set(lab.results("own")["states"][0][:, 0, 0])
    else:
        (test,) = seen["estimate"]
        assert seen["fit"] == [train | test, test]
    assert seen["train_preprocessor"] == [train] and not train & test
    assert (len(train), len(test)) == (96, 24)


def test_exports_hold_the_new_table_the_advice_and_the_policy(lab, tmp_path):
    write_visits(lab)
    cases = {"table": {"WORKFLOW": "preprocess"}, "policy": {"WORKFLOW": "learn"}}
    common = {
        **TABLE,
        "MODEL": "sklearn.linear_model:Ridge",
        "MODEL_PARAMS": {"alpha": 2},
        "GAMMA": 0,
    }
    lab.write(
        "configs/studies/own.yaml", {"STUDY": "counterfactual", "common": common, "cases": cases}
    )
    lab.ok("--config", "own")
    assert "<b>m" not in report(lab)
    listed = lab.ok("own", str(tmp_path / "out"), command="frwo-export").out.splitlines()
    files = {path.name: path for path in (tmp_path / "out").iterdir()}
    assert sorted(listed) == sorted(map(str, files.values())) and len(files) == 3
    given = visits().rename(columns={"week": "timestamp"})
    table = pd.read_csv(files["table-sequential-0.csv"]).merge(
        given, on=["patient", "timestamp", "sex"]
    )
    assert len(table) == len(given) and table["treatment_x"].equals(table["treatment_y"])
    women = table[table["sex"] == "f"]
    np.testing.assert_allclose(women["pain if f"], women["pain"])
    first = pd.read_csv(files["policy-sequential-0.csv"]).query("timestamp == 1")
    actions = cf.load(files["policy-sequential-0.frwo"]).act(
        first[["sex"]], first[["pain", "sleep"]]
    )
    assert np.array(["pill", "rest"])[actions].tolist() == first["recommended_next_action"].tolist()
    write_visits(lab, visits().assign(pain=0.5))
    assert "has changed since" in lab.refused("own", "later", command="frwo-export")
    assert not (lab.root / "later").exists()


@pytest.mark.parametrize("workflow", WORKFLOWS)
def test_a_runs_model_is_trained_again_and_checked(lab, workflow):
    config(lab, **SMALL, WORKFLOW=workflow, METHODS=["sequential"], GAMMA=0.5, CROSS_FOLDS=1)
    lab.ok("--config", "own")
    run = lab.results("own").iloc[0].to_dict()
    model = train_again(run, None)
    if workflow == "preprocess":
        assert model.chosen_models_ == [("linear", "linear")]
    else:
        np.testing.assert_array_equal(model.q_changes_, run["curve/q_change"])
    with pytest.raises(InputError, match="has changed since"):
        train_again(run | {"Z_COEF": 3.0}, None)


def test_the_catalog_names_real_functions_and_settings_and_is_in_no_jobs_key():
    declared = [*METHODS.values(), *WORKFLOWS.values()]
    assert all(callable(load_function(entry.function)) for entry in declared)
    manual = (ROOT / "docs/counterfactual.md").read_text("utf-8")
    assert all(f"`{key}`" in manual for entry in declared for key in entry.settings)
    modules = {entry.function.partition(":")[0] for entry in declared}
    program = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert modules <= set(imported) and "frwo.studies.counterfactual.catalog" not in imported


def test_the_export_command_finds_its_session_and_saves_a_custom_policy(lab):
    own = f"{CentringPreprocessor.__module__}:CentringPreprocessor"
    config(lab, **SMALL, WORKFLOW="learn", METHODS=["custom"], CUSTOM_PREPROCESSOR=own)
    lab.refused("own", "out", command="frwo-export")
    lab.ok("--config", "own")
    session = lab.results("own")["SESSION_ID"][0]
    lab.ok("--config", "own", *sets(WORKFLOW="assess"))
    assert "--set WORKFLOW=learn" in lab.refused("own", "out", command="frwo-export")
    assert "Did you mean 'own'" in lab.refused("onw", "out", command="frwo-export")
    lab.ok("own", "out", "--session", session, command="frwo-export")
    table = pd.read_csv(lab.root / "out/default-custom-0.csv")
    policy = cf.load(lab.root / "out/default-custom-0.frwo", [CentringPreprocessor])
    advised = policy.act(table[["z1"]], table[["state1"]])
    assert advised.tolist() == table["recommended_next_action"].tolist() and advised.std() > 0


@pytest.mark.parametrize(
    ("settings", "key", "message"),
    [
        ({"WORKFLOW": "asses"}, "WORKFLOW", "Did you mean 'assess'"),
        ({"MODEL": "mn"}, "MODEL", "'mn' is not a model"),
        ({"MODEL": "nowhere:Model"}, "MODEL", "lie in the project folder"),
        ({"MODEL_PARAMS": {"alpha": 1}}, "MODEL_PARAMS", "for a scikit-learn MODEL"),
        ({"FQI_PARAMS": {"epoch": 3}}, "epoch", "Did you mean 'epochs'"),
        ({"FQE_PARAMS": {"gamma": 0.5}}, "gamma", "comes from GAMMA"),
        ({"PREPROCESSOR_PARAMS": {"mode": "both"}}, "mode", "mode cannot be 'both'"),
        ({"METHODS": ["custom"]}, "METHODS", "needs CUSTOM_PREPROCESSOR"),
        ({"METHODS": ["random"], "WORKFLOW": "preprocess"}, "METHODS", "preprocesses nothing"),
        ({"CUSTOM_PREPROCESSOR": "json:loads"}, "CUSTOM_PREPROCESSOR", "subclass"),
        ({"ENVIRONMENT": "publishd"}, "ENVIRONMENT", "Did you mean 'published'"),
        ({"N_INDIVIDUALS": 20, "CROSS_FOLDS": 50}, "CROSS_FOLDS", "only 20 individuals"),
        ({"Z_LABELS": "sex"}, "Z_LABELS", "no PATH"),
        (TABLE, "PATH", "WORKFLOW: real_data"),
        ({"PATH": "data/visits.csv", "WORKFLOW": "learn"}, "PATH", "Z_LABELS and STATE_LABELS"),
        (TABLE | {"WORKFLOW": "learn", "PATH": "lost.csv"}, "PATH", "lost.csv"),
        (TABLE | {"WORKFLOW": "learn", "METHODS": ["oracle"]}, "METHODS", "true rules"),
        (TABLE | {"WORKFLOW": "learn", "STATE_LABELS": "pian"}, "PATH", "Did you mean 'pain'"),
        (TABLE | {"WORKFLOW": "real_data", "TEST_SIZE": 0.01}, "PATH", "too few individuals"),
    ],
)
def test_a_bad_setting_is_refused_at_its_line(lab, settings, key, message):
    write_visits(lab)
    lines = config(lab, **settings).read_text().splitlines()
    error = lab.refused("--config", "own")
    assert message in error
    assert key in lines[int(re.search(r"own\.yaml\D+(\d+)", error)[1]) - 1]


@pytest.mark.slow
def test_two_workers_a_pause_and_a_cluster_give_the_same_numbers(make_lab):
    from distributed import LocalCluster

    labs = unbroken, paused, clustered = make_lab(), make_lab(), make_lab()
    for lab in labs:
        lab.write("probe.py", PROBE)
        lab.env["PROBE_FOLDER"] = str(lab.root)
        config(
            lab,
            **SMALL,
            CUSTOM_PREPROCESSOR="probe:Probe",
            METHODS=["custom", "sequential"],
            N_TRIALS=4,
        )
    unbroken.ok("--config", "own")

    paused.hold_after(1)
    process = paused.start("--config", "own", "--jobs", "2")
    wait_until(lambda: len(paused.fits()) > 1 or process.poll() is not None)
    paused.ok(command="frwo-pause")
    paused.release()
    assert "is paused" in paused.finish(process).out
    assert 0 < len(paused.results("own")) < 8
    paused.ok(command="frwo-resume")
    assert figures(paused) == figures(unbroken) and len(paused.fits()) == 4

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", **options
    ) as cluster:
        clustered.ok("--config", "own", "--scheduler", cluster.scheduler_address)
    assert figures(clustered) == figures(unbroken)


@pytest.mark.slow
def test_runs_reach_wandb_with_their_curves(lab):
    server = StandIn()
    try:
        lab.env |= {"WANDB_BASE_URL": server.url, "WANDB_API_KEY": "k" * 40}
        config(lab, **SMALL, METHODS=["sequential"], GAMMA=0.2)
        lab.run("--config", "own", "--wandb", "--jobs", "1")
        (sent,), stored = server.of("frwo").values(), lab.results("own").iloc[0]
    finally:
        server.stop()
    assert sent.summary["unfairness"] == stored["unfairness"]
    assert [row["curve/q_change"] for row in sent.history] == stored["curve/q_change"].tolist()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("preprocess", r"before: 1\.\d+\n.*after: -?0\.0"),
        ("learn", r"step 4: "),
        ("assess", r"sequential: value 3\.\d+, unfairness 0\.0[0-2]"),
        ("real_data", r"sequential: value .* \[.*\], unfairness 0\.0\d+ or 0\.0"),
    ],
)
def test_the_examples(name, expected, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / f"examples/counterfactual_{name}.py"))
    assert re.search(expected, capsys.readouterr().out)


def snippets(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


@pytest.mark.parametrize("page", ["counterfactual.md", "counterfactual-guide.md"])
def test_the_manuals_snippets(page, lab, monkeypatch, capsys):
    monkeypatch.chdir(lab.root)
    exec("\n".join(snippets(page, "python")), {})
    printed = capsys.readouterr().out
    assert printed and all(text in printed for text in snippets(page, "text"))
    for text in snippets(page, "yaml"):
        lab.write("configs/studies/own.yaml", text)
        lab.ok("--config", "own", "--dry-run")
