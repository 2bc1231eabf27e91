import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import frwo
from frwo.api.display import Display
from frwo.pipeline.config.user_code import check_named_or_own
from frwo.pipeline.study import Summary
from tests.lab import FRWO, numbers, sets

REPOSITORY = Path(__file__).parents[2]


@pytest.mark.slow
def test_one_set_of_numbers_for_any_worker_count_stored_or_fresh(make_lab):
    lab = make_lab(N_TRIALS=1)
    lab.write("configs/experiments/main.yaml", {"SELECTED_DATASETS": ["COMPAS", "Adult"]})
    lab.run("--jobs", "1")
    first = numbers(lab.results())
    assert len(first) == 60
    assert "0 jobs to run" in lab.run(command=[sys.executable, "-m", "frwo"]).out
    assert numbers(lab.results()) == first
    script = Path(frwo.__file__).with_name("FRWO_Experiments.py")
    assert (
        "60 jobs to run" in lab.run("--fresh", "--jobs", "2", command=[sys.executable, script]).out
    )
    assert numbers(lab.results()) == first


def test_bare_frwo_starts_with_main_and_shares_jobs_between_configs(lab):
    lab.experiment("a_first_by_name", N_TRIALS=3)
    out = lab.ok().out
    assert "20 runs, 0 stored, 12 jobs to run" in out
    assert out.index("main:") < out.index("a_first_by_name:")
    assert "12/12 jobs" in out and "\x1b" not in out


def test_a_dry_run_lists_the_jobs_and_writes_nothing(lab):
    assert lab.ok("--dry-run").out.count("to run  main: COMPAS") == 8
    assert sorted(path.name for path in lab.root.iterdir()) == ["configs"]
    lab.ok(*sets(N_TRIALS=1))
    assert "8 runs: 4 stored, 4 jobs to run" in lab.ok("--dry-run").out


def test_one_techniques_failure_costs_no_other_result_and_is_tried_again(lab):
    lab.add_probe()
    lab.experiment("main", ALGORITHMS=["Probe", "Post Proc DP"])
    lab.write("fail", "")
    outcome = lab.call()
    assert outcome.status == 1 and "RuntimeError: the probe was told to fail" in outcome.err
    runs = lab.results().set_index("ALGORITHM")
    assert runs.loc["Post Proc DP", "converged"].all() and not runs.loc["Probe", "converged"].any()
    assert runs.loc["Probe", "error"].str.contains("Traceback").all()
    (lab.root / "fail").unlink()
    assert "4 stored, 4 jobs to run" in lab.ok().out


@pytest.mark.slow
def test_the_example_technique_runs_with_its_own_setting(lab):
    shutil.copytree(REPOSITORY / "examples", lab.root / "examples")
    lab.run("--config", "examples/reweighing.yaml", "--jobs", "1")
    own = lab.results("reweighing").query("ALGORITHM == 'Reweighing'")
    assert set(own["REWEIGHING_C"]) == {0.1} and own["muL_train_Acc"].min() > 0.6
    arguments = ("--config", "examples/reweighing.yaml", "--dry-run")
    assert "8 stored, 4 jobs" in lab.run(*arguments, *sets(REWEIGHING_C=2)).out
    with (lab.root / "examples/reweighing.py").open("a") as source:
        source.write("EDITED = True\n")
    assert "8 stored, 4 jobs" in lab.run(*arguments).out


def test_a_technique_is_handed_what_it_asks_for_and_must_return_decisions(lab):
    lab.write(
        "my_module.py",
        "class Copycat:\n"
        "    def __init__(self, scale=1): self.scale = scale\n"
        "    def fit(self, X, y, demonstrations, demonstration_rows):\n"
        "        assert demonstration_rows.shape == (8, len(demonstrations))\n"
        "        y[:] = 0\n"
        "    def predict(self, X, sensitive_features): return self.scale * sensitive_features\n",
    )
    lab.edit_base(TECHNIQUES={"Copy [b]": "my_module:Copycat"}, ALGORITHMS=["Copy [b]", "Forest"])
    assert "\nCopy [b] " in lab.ok().out
    runs = lab.results()
    assert set(runs.query("ALGORITHM != 'Forest'")["muL_test_DemPar"]) == {0}
    assert all(counts[:, 1].sum() > 0 for counts in runs["confusion_train"])
    assert "must return a 0 or a 1" in lab.call(*sets(COPY_B_SCALE=0.5)).err


@pytest.mark.parametrize("module", ["run", "pause", "tune", "sync", "init"])
def test_commands_load_nothing_heavy_before_they_need_it(module):
    code = f"import sys, frwo.cli.{module}; print(*{{'numpy', 'yaml', 'rich'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_init_writes_a_working_project_and_overwrites_nothing(lab):
    lab.ok("new", command="frwo-init")
    assert "180 jobs to run" in lab.ok("--root", "new", "--config", "main", "--dry-run").out
    lab.ok("new", command="frwo-init")
    mine = lab.write("new/configs/base.yaml", "# mine")
    assert "new/configs/base.yaml" in lab.refused("new", command="frwo-init")
    assert mine.read_text() == "# mine"
    assert "Did you mean 'paper'" in lab.refused("other", "--preset", "papr", command="frwo-init")


def test_list_names_each_config_with_its_question(lab):
    lab.write("configs/studies/own.yaml", "# Who pays,\n# and when? More.\nSTUDY: dynamics\n")
    listed = lab.ok("--list").out.split()
    assert listed == ["experiments:", "main", "studies:", "own", "Who", "pays,", "and", "when?"]


def test_first_guesses_at_the_command_line_get_an_answer(lab):
    assert lab.ok("--version").out == f"frwo {version('frwo')}\n"
    assert "frwo --config main" in lab.refused("main")
    assert "that command is frwo-report" in lab.refused("report")
    assert "shell" not in lab.refused("--set", "DATA_SPLIT_FRACTIONS=0.5")
    assert """--set 'ALGORITHMS=["a", "b"]'""" in lab.refused("--set", "ALGORITHMS=[Forest]")
    assert f"No session is running in {lab.root}" in lab.refused(command="frwo-pause")


def test_techniques_go_by_the_names_that_the_tables_and_frwo_fit_use(lab):
    loose = sets(ALGORITHMS=["frwo", "FRWO", "fair-logloss-dp", "Superhuman Fairness NN"])
    exact = sets(ALGORITHMS=[FRWO, "Fair LogLoss DP", "Superhuman Fairness Neural Network"])
    assert lab.ok("--dry-run", *loose).out == lab.ok("--dry-run", *exact).out


def test_negative_figures_keep_their_sign_in_any_encoding_and_line_up(capsys):
    Display().summary(
        "own", Summary("risk", ["Case", "Risk"], [["a", "\N{MINUS SIGN}10.5"], ["b", "1.0"]])
    )
    first, second = capsys.readouterr().out.strip().splitlines()[-2:]
    assert first.endswith(" -10.5") and len(first) == len(second)


def test_a_users_module_may_have_any_name_that_can_be_imported():
    for name in ("my-models:Ridge", "own.models_2:make"):
        assert check_named_or_own(name, ["auto"], "a model") == name
    with pytest.raises(frwo.InputError, match="Write your own as module:name"):
        check_named_or_own("models.Ridge", ["auto"], "a model")
