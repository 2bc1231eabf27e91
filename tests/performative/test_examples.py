"""The scripts, the shipped configs and the snippets in the docs."""

import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from frwo import performative
from frwo.performative.settings import SCENARIOS
from tests.lab import sets

ROOT = Path(__file__).parents[2]


@pytest.fixture
def script(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")
        return stop.value.code, *capsys.readouterr()

    return run


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


@pytest.mark.needs_torch
@pytest.mark.parametrize("name", SCENARIOS)
def test_each_script_lists_its_settings_and_runs(name, script, made_up_credit, tmp_path):
    default, settings = SCENARIOS[name]
    listed = script(name, "--help")[1]
    assert all(f"--{setting.replace('_', '-')} " in listed for setting in settings)
    made_up_credit.to_csv(tmp_path / "credit.csv")
    files = ["--history", tmp_path / "history.csv", "--rows", tmp_path / "rows.csv"]
    data = ["--data", tmp_path / "credit.csv"] * (name == "credit")
    status, out, _ = script(name, "--rounds", 3, "--n", 12, *files, *data)
    assert status == 0 and f"{default} on {name}" in out
    assert [len(pd.read_csv(path)) for path in files[1::2]] == [3, 12]


@pytest.mark.needs_torch
def test_a_script_explains_a_mistake(script):
    status, _, err = script("linear", "--optimizer", "RGD", "--rho", ".5")
    assert status == 2 and err.startswith("error: 'rho' is not an option of RGD")
    status, _, err = script("linear", "--domain", "[-1e300,1e300]", "--lr", 1e6)
    assert status == 1 and err.startswith("error: The run diverged")


def test_without_torch_every_example_names_the_extra(script, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    for name in performative.__all__:  # A name that has been loaded is kept on the package.
        monkeypatch.delitem(vars(performative), name, raising=False)
    for name in SCENARIOS:
        status, _, err = script(name)
        assert status == 2 and "'nn' extra" in err
    with pytest.raises(ImportError, match="'nn' extra"):
        runpy.run_path(str(ROOT / "examples/own_scenario.py"))


def test_nothing_needs_wandb(script, lab, monkeypatch):
    monkeypatch.setitem(sys.modules, "wandb", None)
    # Each file is run afresh, since this process has imported them all already.
    for file in sorted((ROOT / "src/frwo").glob("**/performative/**/*.py")):
        runpy.run_path(str(file))
    assert script("linear", "--rounds", 2)[0] == 0
    lab.write("bare.yaml", "STUDY: performative\ncommon: {ROUNDS: 2}")
    assert "1 run succeeded" in lab.ok("--config", "bare.yaml").out


def test_the_scenario_of_ones_own_ends_at_its_closed_forms(capsys):
    runpy.run_path(str(ROOT / "examples/own_scenario.py"), run_name="__main__")
    ends = [float(line.split()[2]) for line in capsys.readouterr().out.splitlines()]
    assert ends == pytest.approx([4, 4, 3.2, 3.2], abs=0.05)


def test_planning_the_shipped_configs_needs_no_data_and_no_heavy_import(tmp_path):
    code = (
        "import sys; from frwo.cli.run import main\n"
        "main('--dry-run --config performative_scenarios --config performative_fairness'.split())\n"
        "print({'torch', 'matplotlib', 'wandb'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.endswith("100 jobs to run.\nset()\n"), done.stderr


def test_the_credit_config(lab, made_up_credit):
    lab.write("credit.csv", made_up_credit.to_csv())
    shutil.copy(ROOT / "examples/credit.yaml", lab.root)
    out = lab.ok("--config", "credit.yaml", *sets(PATH="credit.csv", ROUNDS=1)).out
    assert "7 runs succeeded" in out


def test_the_snippets(capsys):
    for page in ("performative.md", "performative-fairness.md"):
        for code in blocks(page, "python"):
            exec(code, {})
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "RGD -0.5 converged" and lines[1].endswith("converged")
    assert lines[2].endswith("cycling (period 2)") and lines[3] == "-0.50 101"
    assert "acceptance" in lines[4] and "Female" in lines[6]


@pytest.mark.parametrize("page", ["performative.md", "performative-fairness.md"])
def test_the_configs_in_the_docs(page, lab, applicants):
    lab.write("loans.csv", applicants.to_csv(index=False))
    lab.write("configs/studies/page.yaml", *blocks(page, "yaml"))
    assert "4 jobs to run" in lab.ok("--config", "page", "--dry-run").out


def test_the_porting_tables_torch_functions_work_in_a_scenario():
    import torch

    from frwo.performative import Scenario, simulate

    module, rows = torch.nn.Linear(2, 1), torch.eye(2, dtype=torch.float64)

    def score(params, x):
        return torch.func.functional_call(module, params, x).squeeze(-1)

    def shift(params):
        return rows - torch.func.vmap(torch.func.grad(score, 1), (None, 0))(params, rows), None

    start = {"weight": torch.zeros(1, 2), "bias": torch.zeros(1)}
    scenario = Scenario(start, lambda params, x, y: -score(params, x), shift)
    run = simulate(scenario, "PerfGDReparam", rounds=2, lr=0.5)
    assert run.params["weight"].flatten().tolist() == pytest.approx([0.25, 0.25])
